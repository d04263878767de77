package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"
)

// Profile says how to run one agent. A profile that has the Name of a shipped
// one takes that one's value for each field that it leaves unset.
type Profile struct {
	// Name identifies the agent, in approval keys too. It is made of letters,
	// digits, '.', '_' and '-'.
	Name string
	// Label is the name that messages use. Default: Name.
	Label string

	// Command is the program and its arguments. The program is found from the
	// current directory, but runs in the workspace.
	Command []string
	// InProcess, if set, runs instead of a program and is given Command's
	// arguments. It must return promptly once ctx is cancelled.
	InProcess func(ctx context.Context, args, env []string, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int
	// CommandVar and ArgsVar name variables that, when set, replace the program
	// and the arguments (shell-style words). Default: none, except for a shipped
	// profile's own Command.
	CommandVar, ArgsVar string
	// Env holds NAME=value overrides of the agent's environment, which is the
	// host's without the secrets that an agent has no use for. An empty value
	// removes the variable.
	Env []string
	// IsolateEnv makes the agent inherit nothing, so that it gets Env alone.
	IsolateEnv bool
	// Workspace is where the agent works unless a request says otherwise.
	// Default: the current directory.
	Workspace string
	// Protected lists files and directories that the file bridge neither reads nor
	// writes. Default: credential stores and the engine's state directory alone.
	Protected []string

	// InstallHint and LoginHint are the remedies that errors give for a missing
	// program and for a signed-out agent.
	InstallHint, LoginHint string
	// AuthMethod is the method to authenticate with when the agent asks for it.
	// Default: none, since a method may open a browser.
	AuthMethod string
	// ModelDisabled hides a model, given its id and its raw entry in the agent's
	// list. Default: only entries marked "disabled" are hidden.
	ModelDisabled func(id string, entry []byte) bool
	// ExplainExit may turn the stderr of an agent that exited into advice.
	ExplainExit func(stderr string) string
	// CumulativeUsage says that the agent reports a session's total token usage
	// rather than the turn's.
	CumulativeUsage bool

	// Timeout bounds a request: queueing, start and turn. Default: 15 minutes.
	Timeout time.Duration
	// IdleTimeout bounds the agent's silence, except while it waits for an
	// approval. Default: 10 minutes.
	IdleTimeout time.Duration
	// StartTimeout bounds a new process's handshake. Default: 2 minutes.
	StartTimeout time.Duration
	// ListTimeout bounds listing models. Default: 15 seconds.
	ListTimeout time.Duration
	// StopTimeout bounds each wait for the agent to comply: with a cancellation,
	// with closing a session, and with stopping. Default: 5 seconds.
	StopTimeout time.Duration

	// Pool bounds the agent's processes.
	Pool PoolOptions
}

// PoolOptions bounds the processes of one agent and the requests on them.
type PoolOptions struct {
	// MaxProcesses is the most that run at once. Default: 4.
	MaxProcesses int
	// MaxTurns is the most turns that one process runs at once. Default: 4.
	MaxTurns int
	// MaxQueue is the most requests that wait for room. Default: 256.
	MaxQueue int
	// MaxSessions is how many sessions a process opens before it is retired,
	// since some agents never free one. Default: 32.
	MaxSessions int
	// MaxConversations is how many named conversations are remembered. Beyond it
	// the least recently used is ended. Default: 1024.
	MaxConversations int
	// KeepIdle is how long an unused process stays warm. Default: 5 minutes.
	KeepIdle time.Duration
	// PerRequest gives each request a process of its own.
	PerRequest bool
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)

// resolve returns the profile with every default filled in, or says what is
// wrong with it.
func (p Profile) resolve() (Profile, error) {
	if !validName.MatchString(p.Name) {
		return p, fmt.Errorf("agent name %q: use up to 64 letters, digits, '.', '_' and '-'", p.Name)
	}
	if base, ok := Lookup(p.Name); ok {
		p.inherit(base)
	}
	if err := p.check(); err != nil {
		return p, fmt.Errorf("agent %s: %w", p.Name, err)
	}
	p.Command, p.Env = slices.Clone(p.Command), slices.Clone(p.Env)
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

func (p *Profile) inherit(base Profile) {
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
	if p.ModelDisabled == nil {
		p.ModelDisabled = base.ModelDisabled
	}
	if p.ExplainExit == nil {
		p.ExplainExit = base.ExplainExit
	}
}

// hides and explains call the embedder's hooks. They run on our goroutines, where
// a panic would end the program, so one counts as no answer.
func (p *Profile) hides(id string, entry []byte) bool {
	defer func() { _ = recover() }()
	return p.ModelDisabled != nil && p.ModelDisabled(id, entry)
}

func (p *Profile) explains(stderr string) string {
	defer func() { _ = recover() }()
	if p.ExplainExit == nil {
		return ""
	}
	return p.ExplainExit(stderr)
}

func (p *Profile) check() error {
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
