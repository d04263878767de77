package acpclient

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/acpclient/guard"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/tempdir"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/messages"
)

// guards go by the name of a shipped profile, or of its program.
var guards = map[string]func(guard.Start) (guard.Plan, error){
	"claude": guard.Claude, "claude-agent-acp": guard.Claude, "codex": guard.Codex, "codex-acp": guard.Codex,
	"copilot": guard.Copilot, "gemini": guard.Gemini, "opencode": guard.OpenCode, "opencode-ai": guard.OpenCode, "gemini-cli": guard.Gemini,
}

// guarded is how one process was made to ask.
type guarded struct {
	guard.Plan
	replan     func() (guard.Plan, error) // nil for an agent that we do not know
	temp       *tempdir.Dir               // holds the policy
	rulesKnown bool                       // OpenCode has told us its user's rules
}

func (l *Launcher) guard(spec child.Spec) (*guarded, error) {
	plan, takesArgs := guards[l.profile.Name], slices.Contains(spec.Argv, acpFlag)
	for _, word := range spec.Argv {
		if known := guards[strings.TrimSuffix(filepath.Base(word), filepath.Ext(word))]; known != nil && !strings.HasPrefix(word, "-") {
			if takesArgs = takesArgs || strings.Contains(word, "codex-acp"); plan == nil {
				plan = known
			}
		}
	}
	g := &guarded{}
	if plan == nil {
		return g, nil
	}
	start := guard.Start{Project: &guard.Project{}, Env: spec.Env, TakesArgs: takesArgs}
	for _, kind := range []string{guard.Edit, guard.Execute, guard.Fetch} {
		if l.Denies(approval.AgentKey(l.profile.Name, kind)) {
			start.Denied = append(start.Denied, kind)
		}
	}
	if !l.profile.TrustProject {
		start.Project = guard.Find(spec.Dir, guard.Home(spec.Env))
	}
	g.replan = func() (guard.Plan, error) { return plan(start) }
	var err error
	if g.Plan, err = g.replan(); err != nil {
		return g, chaterr.New(messages.ChatInvalidRequest, "%s was not started: %w", l.profile.Label, err)
	}
	return g, nil
}

func (l *Launcher) startGuarded(ctx context.Context, spec child.Spec, g *guarded) (_ *child.Process, err error) {
	spec.Env, spec.Argv = child.Merge(spec.Env, g.Env), slices.Concat(spec.Argv, g.Args)
	if g.OpenCode != nil {
		var env []string
		if env, g.rulesKnown, err = l.configureOpenCode(ctx, spec, *g.OpenCode); err != nil {
			return nil, err
		}
		spec.Env = child.Merge(spec.Env, env)
	}
	if g.Policy != "" {
		if g.temp, err = tempdir.New("", "deskhand-policy-"); err != nil {
			return nil, err
		}
		path := filepath.Join(g.temp.Path, "deskhand.toml")
		if err := os.WriteFile(path, []byte(g.Policy), 0o600); err != nil {
			return nil, err
		}
		spec.Argv = append(spec.Argv, "--admin-policy="+path)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return l.host.Start(spec)
}

// check refuses an OpenCode that was not made to ask, given the name that the agent gave.
func (g *guarded) check(name string) error {
	if name != "OpenCode" || g.rulesKnown {
		return nil
	}
	return chaterr.New(messages.ChatUnavailable, "OpenCode would act without asking, because its command gave no answer to `debug config` in place of `acp`. "+
		"Name the agent opencode, and let a wrapper pass on its arguments and the OPENCODE_ variables, as `exec opencode \"$@\"` does")
}

// current reports whether the project still calls for the same start. An agent reads
// its settings for each session, and may have edited them.
func (g *guarded) current() bool {
	if g.replan == nil {
		return true
	}
	now, err := g.replan()
	return err == nil && reflect.DeepEqual(now, g.Plan)
}

// projectNotes returns what a session's first prompt must say, and warns of what is left out.
func (t *turn) projectNotes() []string {
	g := t.process.guarded
	if !t.conversation.history.Empty() {
		return nil
	}
	if len(g.Ignored) > 0 {
		t.warn(messages.WarnProjectIgnored, "only instructions and deny rules were taken from %s; %s", strings.Join(g.Ignored, ", "), guard.Remedy)
	}
	return g.Instructions
}
