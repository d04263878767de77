package actors

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/actors/internal/placement"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/actors/internal/turn"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/secret"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// Agent is an ACP agent used as a chat model. Its processes start on first use
// and stay warm. It is safe for concurrent use.
type Agent struct {
	launcher *acpclient.Launcher
	runner   *turn.Runner
	pool     *poolLink
}

// agentLaunchers returns those of the configured agents and the shipped ones, by name.
func agentLaunchers(config *Config) (map[string]*acpclient.Launcher, error) {
	launchers := map[string]*acpclient.Launcher{}
	for i, given := range slices.Concat(config.Agents, acpclient.Shipped()) {
		if launchers[given.Name] != nil && i < len(config.Agents) {
			return nil, fmt.Errorf("%w: two agents are named %q", ErrInvalidConfig, given.Name)
		} else if launchers[given.Name] != nil {
			continue
		}
		if config.StateDir != "" {
			given.Protected = append(slices.Clone(given.Protected), config.StateDir)
		}
		given.Env, given.Protected = slices.Concat(secret.Unset(config.Secrets), given.Env), slices.Concat(given.Protected, secret.Files(config.Secrets))
		launcher, err := acpclient.NewLauncher(given)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrInvalidConfig, err)
		}
		launcher.Log, launcher.Denies = config.Logger, config.Policy.Denies
		launchers[given.Name] = launcher
	}
	return launchers, nil
}

// newAgent wires up an agent. Its pool is spawned on first use.
func (e *Engine) newAgent(launcher *acpclient.Launcher) *Agent {
	profile, log := launcher.Profile(), e.config.Logger
	children, spawned := &agentDeps{launcher: launcher, open: e.open, tasks: e.tasks, log: log.With("agent", profile.Name)}, new(uint64)
	link := &poolLink{engine: e, name: profile.Name, produce: func() tree.Actor {
		return &pool{
			children: children, restart: e.config.Restart, forgetScope: e.gate.ForgetScope, spawned: spawned,
			state: placement.New(profile.Pool), tickets: map[*placement.Ticket]bool{},
		}
	}}
	return &Agent{launcher: launcher, pool: link, runner: &turn.Runner{
		Profile: profile, Pool: link, Gate: e.gate, Store: e.config.Store, Events: e.events,
		Tasks: e.tasks, Log: log, Tracer: e.gate.Tracer, Open: e.open, Describe: e.describeSession,
		Step: func(step string) { e.tree.Step("turn", step) },
	}}
}

func (e *Engine) describeSession(ctx context.Context, id string) (messages.SessionInfo, error) {
	session, err := e.FindSession(id)
	if err != nil {
		return messages.SessionInfo{}, err
	}
	return session.Info(ctx)
}

// Agent returns the agent of this name in Config.Agents, or else the shipped one,
// such as claude, codex, copilot, gemini or opencode. It starts nothing.
func (e *Engine) Agent(name string) (*Agent, error) {
	if agent := e.agents[name]; agent != nil {
		return agent, nil
	}
	known := strings.Join(slices.Sorted(maps.Keys(e.agents)), ", ")
	return nil, chaterr.New(messages.ChatUnknownAgent, "there is no agent %.64q: use one of %s, or configure it", name, known)
}

// Agents returns the names in Config.Agents.
func (e *Engine) Agents() []string {
	var names []string
	for _, profile := range e.config.Agents {
		names = append(names, profile.Name)
	}
	return names
}

// Name returns the agent's name.
func (a *Agent) Name() string { return a.runner.Profile.Name }

// Chat runs one turn. The prompt is written at most once, and a [messages.ChatError] says
// whether it was. Ending ctx cancels the turn. Requests in one named
// conversation run in the order that they arrive.
func (a *Agent) Chat(ctx context.Context, req messages.ChatRequest) (*messages.ChatResponse, error) {
	return a.Stream(ctx, req, nil)
}

// Stream is Chat, and also calls yield with the answer as it arrives, and with
// the agent's own tool calls and plans, in [messages.ChatChunk.Work].
//
// yield runs on the caller's goroutine, and not before the agent has produced
// something, unless the request has AnnounceStart. It may be slow: text merges
// meanwhile, and no other conversation waits. An error from it cancels the turn.
func (a *Agent) Stream(ctx context.Context, req messages.ChatRequest, yield func(messages.ChatChunk) error) (*messages.ChatResponse, error) {
	if err := acpclient.Validate(&req); err != nil {
		return nil, err
	}
	if err := checkConversation(req.Owner, req.Conversation); err != nil {
		return nil, err
	}
	return a.chatIfAdmitted(ctx, req, yield)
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

// Models lists the agent's enabled models. An agent that offers no choice has none.
func (a *Agent) Models(ctx context.Context) ([]messages.ChatModel, error) {
	return a.runner.Models(ctx)
}

// Options lists the agent's modes, efforts and other config options, for its
// default model. A request sets them with Mode, Effort and Options.
func (a *Agent) Options(ctx context.Context) ([]messages.AgentOption, error) {
	return a.runner.Options(ctx)
}

// EndConversation cancels a named conversation's requests, closes its session,
// drops its grants and removes it from the store. An unknown name is no error.
func (a *Agent) EndConversation(ctx context.Context, name string) error {
	return a.EndConversationOf(ctx, "", name)
}

// EndConversationOf is EndConversation for one whose requests name an Owner.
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

// PIDs returns the ids of the agent's running processes, with 0 for an
// in-process one.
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
	engine  *Engine
	name    string
	produce func() tree.Actor
	pid     atomic.Pointer[actor.PID] // nil until the first message
}

func (l *poolLink) Admit(ctx context.Context, ticket *placement.Ticket) error {
	return l.send(ctx, admitTicket{ticket})
}

func (l *poolLink) Release(ticket *placement.Ticket, receipt placement.Receipt) {
	l.engine.tree.Send(l.pid.Load(), releaseTicket{ticket, receipt})
}

func (l *poolLink) send(ctx context.Context, msg any) error {
	if l.pid.Load() == nil {
		pid, err := l.engine.service(ctx, "pool", l.name, l.produce)
		if err != nil {
			return l.chatError(ctx, err)
		}
		l.pid.Store(pid)
	}
	l.engine.tree.Send(l.pid.Load(), msg)
	return nil
}

// chatError explains the failure of a wait on an actor.
func (l *poolLink) chatError(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case l.engine.open.Err() != nil:
		return chaterr.From(turn.ErrClosed)
	case ctx.Err() != nil:
		return chaterr.Ended(ctx)
	}
	return chaterr.From(err)
}
