package acpclient

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/acp"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)

// resolve returns p with every default filled in, or says what is
// wrong with it.
func resolve(p acp.Profile) (acp.Profile, error) {
	if !validName.MatchString(p.Name) {
		return p, fmt.Errorf("agent name %q: use up to 64 letters, digits, '.', '_' and '-'", p.Name)
	}
	if base, ok := Lookup(p.Name); ok {
		inherit(&p, base)
	}
	if err := check(&p); err != nil {
		return p, fmt.Errorf("agent %s: %w", p.Name, err)
	}
	p.Command, p.Env, p.Options = slices.Clone(p.Command), slices.Clone(p.Env), maps.Clone(p.Options)
	if p.Credentials == nil {
		p.Credentials = modelCredentials
	}
	p.Credentials = slices.Clone(p.Credentials)
	p.Label = cmp.Or(p.Label, p.Name)
	p.Timeout = cmp.Or(p.Timeout, 15*time.Minute)
	p.IdleTimeout = cmp.Or(p.IdleTimeout, 10*time.Minute)
	p.StartTimeout = cmp.Or(p.StartTimeout, 2*time.Minute)
	p.ListTimeout = cmp.Or(p.ListTimeout, 15*time.Second)
	p.StopTimeout = cmp.Or(p.StopTimeout, 5*time.Second)
	p.Pool.MaxProcesses = cmp.Or(p.Pool.MaxProcesses, 4)
	p.Pool.MaxTurns = cmp.Or(p.Pool.MaxTurns, 4)
	p.Pool.MaxQueue = cmp.Or(p.Pool.MaxQueue, 256)
	p.Pool.MaxSessions = cmp.Or(p.Pool.MaxSessions, 32)
	p.Pool.MaxConversations = cmp.Or(p.Pool.MaxConversations, 1024)
	p.Pool.KeepIdle = cmp.Or(p.Pool.KeepIdle, 5*time.Minute)
	return p, nil
}

func inherit(p *acp.Profile, base acp.Profile) {
	// A command given outright ranks above the variables that replace the default.
	if len(p.Command) == 0 && p.InProcess == nil {
		p.Command = base.Command
		p.CommandVar = cmp.Or(p.CommandVar, base.CommandVar)
		p.ArgsVar = cmp.Or(p.ArgsVar, base.ArgsVar)
	}
	p.Label = cmp.Or(p.Label, base.Label)
	p.InstallHint = cmp.Or(p.InstallHint, base.InstallHint)
	p.LoginHint = cmp.Or(p.LoginHint, base.LoginHint)
	p.CumulativeUsage = p.CumulativeUsage || base.CumulativeUsage
	if p.Credentials == nil {
		p.Credentials = base.Credentials
	}
	if p.ModelDisabled == nil {
		p.ModelDisabled = base.ModelDisabled
	}
	if p.ExplainExit == nil {
		p.ExplainExit = base.ExplainExit
	}
}

// hides and explains call the embedder's hooks. They run on our goroutines, where
// a panic would end the program, so one counts as no answer.
func (p *Process) hides(id string, entry []byte) bool {
	defer func() { _ = recover() }()
	return p.profile.ModelDisabled != nil && p.profile.ModelDisabled(id, entry)
}

func (p *Process) explains(stderr string) string {
	defer func() { _ = recover() }()
	if p.profile.ExplainExit == nil {
		return ""
	}
	return p.profile.ExplainExit(stderr)
}

func check(p *acp.Profile) error {
	pool := p.Pool
	switch {
	case p.InProcess == nil && (len(p.Command) == 0 || p.Command[0] == ""):
		return errors.New("it is not a shipped agent, so it needs a command")
	case min(p.Timeout, p.IdleTimeout, p.StartTimeout, p.ListTimeout, p.StopTimeout, pool.KeepIdle) < 0:
		return errors.New("a duration is negative: use zero for the default")
	case min(pool.MaxProcesses, pool.MaxTurns, pool.MaxQueue, pool.MaxSessions, pool.MaxConversations) < 0:
		return errors.New("a pool limit is negative: use zero for the default")
	}
	return nil
}
