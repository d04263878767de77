package actors

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/actors/internal/placement"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/actors/internal/turn"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// Agent is the callers' handle on one agent's pool. Its methods are documented
// on deskhand.Agent.
type Agent struct {
	launcher *acp.Launcher
	runner   *turn.Runner
	pool     *poolLink
}

// agentLaunchers returns those of the configured agents and the shipped ones, by name.
func agentLaunchers(opts *Options) (map[string]*acp.Launcher, error) {
	launchers := map[string]*acp.Launcher{}
	for i, given := range slices.Concat(opts.Agents, acp.Shipped()) {
		if launchers[given.Name] != nil && i < len(opts.Agents) {
			return nil, fmt.Errorf("%w: two agents are named %q", ErrInvalidOptions, given.Name)
		} else if launchers[given.Name] != nil {
			continue
		}
		if opts.StateDir != "" {
			given.Protected = append(slices.Clone(given.Protected), opts.StateDir)
		}
		launcher, err := acp.NewLauncher(given)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrInvalidOptions, err)
		}
		launcher.Log = opts.Logger
		launchers[given.Name] = launcher
	}
	return launchers, nil
}

// newAgent wires up an agent. Its pool is spawned on first use.
func (s *System) newAgent(launcher *acp.Launcher) *Agent {
	profile, log := launcher.Profile(), s.opts.Logger
	children, spawned := &agentDeps{launcher: launcher, open: s.open, tasks: s.tasks, log: log.With("agent", profile.Name)}, new(uint64)
	link := &poolLink{sys: s, name: profile.Name, produce: func() tree.Actor {
		return &pool{
			children: children, restart: s.opts.Restart, forgetScope: s.gate.ForgetScope, spawned: spawned,
			state: placement.New(profile.Pool), tickets: map[*placement.Ticket]bool{},
		}
	}}
	return &Agent{launcher: launcher, pool: link, runner: &turn.Runner{
		Profile: profile, Pool: link, Gate: s.gate, Store: s.opts.Store, Events: s.events,
		Tasks: s.tasks, Log: log, Tracer: s.gate.Tracer, Open: s.open, Describe: s.describeSession,
		Step: func(step string) { s.tree.Step("turn", step) },
	}}
}

func (s *System) describeSession(ctx context.Context, id string) (messages.SessionInfo, error) {
	session, err := s.FindSession(id)
	if err != nil {
		return messages.SessionInfo{}, err
	}
	return session.Info(ctx)
}

// Agent returns the configured or shipped agent of this name.
func (s *System) Agent(name string) (*Agent, error) {
	if agent := s.agents[name]; agent != nil {
		return agent, nil
	}
	known := strings.Join(slices.Sorted(maps.Keys(s.agents)), ", ")
	return nil, chaterr.New(messages.ChatUnknownAgent, "there is no agent %.64q: use one of %s, or configure it", name, known)
}

// Agents returns the names of the configured agents, in their order.
func (s *System) Agents() []string {
	var names []string
	for _, profile := range s.opts.Agents {
		names = append(names, profile.Name)
	}
	return names
}

// Name returns the profile's name.
func (a *Agent) Name() string { return a.runner.Profile.Name }

// Stream runs one turn. yield may be nil.
func (a *Agent) Stream(ctx context.Context, req messages.ChatRequest, yield func(messages.ChatChunk) error) (*messages.ChatResponse, error) {
	if err := acp.Validate(&req); err != nil {
		return nil, err
	}
	if err := checkConversation(req.Owner, req.Conversation); err != nil {
		return nil, err
	}
	return a.runner.Chat(ctx, req, yield)
}

func checkConversation(owner, name string) error {
	if len(name) > maxSessionID || visible.Text(name) != name {
		return chaterr.New(messages.ChatInvalidRequest, "a conversation's name must be at most %d bytes of printable text", maxSessionID)
	}
	if err := store.CheckOwner(owner); err != nil {
		return chaterr.New(messages.ChatInvalidRequest, "%w", err)
	}
	return nil
}

// Models lists the agent's models.
func (a *Agent) Models(ctx context.Context) ([]messages.ChatModel, error) {
	return a.runner.Models(ctx)
}

// Options lists the agent's config options.
func (a *Agent) Options(ctx context.Context) ([]messages.AgentOption, error) {
	return a.runner.Options(ctx)
}

// EndConversation ends a named conversation that has no owner.
func (a *Agent) EndConversation(ctx context.Context, name string) error {
	return a.EndConversationOf(ctx, "", name)
}

// EndConversationOf ends an owner's named conversation.
func (a *Agent) EndConversationOf(ctx context.Context, owner, name string) error {
	if name == "" {
		return chaterr.New(messages.ChatInvalidRequest, "give the name of the conversation to end")
	}
	if checkConversation(owner, name) != nil {
		return nil // There is no such conversation, though the name might spell another's key.
	}
	key := turn.ConversationKey(owner, name)
	msg := endConversation{tree.NewRequest[struct{}](), key}
	if err := a.pool.send(ctx, msg); err != nil {
		return err
	}
	if _, err := msg.Await(ctx, a.runner.Open); err != nil {
		return a.pool.chatError(ctx, err)
	}
	return a.runner.DeleteConversation(ctx, key)
}

// PIDs returns the ids of the agent's running processes.
func (a *Agent) PIDs() []int {
	open, msg := a.runner.Open, listAgentPIDs{tree.NewRequest[[]int]()}
	if err := a.pool.send(open, msg); err != nil {
		return nil
	}
	pids, _ := msg.Await(open, open) // A closed engine has none.
	return pids
}

// poolLink is the way to an agent's pool. It implements turn.Pool.
type poolLink struct {
	sys     *System
	name    string
	produce func() tree.Actor
	pid     atomic.Pointer[actor.PID] // nil until the first message
}

func (l *poolLink) Admit(ctx context.Context, ticket *placement.Ticket) error {
	return l.send(ctx, admitTicket{ticket})
}

func (l *poolLink) Release(ticket *placement.Ticket, receipt placement.Receipt) {
	l.sys.tree.Send(l.pid.Load(), releaseTicket{ticket, receipt})
}

func (l *poolLink) send(ctx context.Context, msg any) error {
	if l.pid.Load() == nil {
		pid, err := l.sys.service(ctx, "pool", l.name, l.produce)
		if err != nil {
			return l.chatError(ctx, err)
		}
		l.pid.Store(pid)
	}
	l.sys.tree.Send(l.pid.Load(), msg)
	return nil
}

// chatError explains the failure of a wait on an actor.
func (l *poolLink) chatError(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case l.sys.open.Err() != nil:
		return chaterr.From(turn.ErrClosed)
	case ctx.Err() != nil:
		return chaterr.Ended(ctx)
	}
	return chaterr.From(err)
}
