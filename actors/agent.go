package actors

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

var (
	errAgentClosed       = chaterr.New(messages.ChatClosed, "the engine is closed")
	errConversationEnded = chaterr.New(messages.ChatCancelled, "the conversation was ended")
)

// Agent is the callers' handle on one agent's pool. Its methods are documented
// on deskhand.Agent.
type Agent struct {
	sys      *System
	profile  acp.Profile
	launcher *acp.Launcher
}

// agentSet holds the configured agents and the shipped ones. It never changes.
type agentSet map[string]*Agent

func newAgentSet(s *System) (agentSet, error) {
	agents := agentSet{}
	for i, given := range slices.Concat(s.opts.Agents, acp.Shipped()) {
		if agents[given.Name] != nil && i < len(s.opts.Agents) {
			return nil, fmt.Errorf("%w: two agents are named %q", ErrInvalidOptions, given.Name)
		} else if agents[given.Name] != nil {
			continue
		}
		if s.opts.StateDir != "" {
			given.Protected = append(slices.Clone(given.Protected), s.opts.StateDir)
		}
		launcher, err := acp.NewLauncher(given)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrInvalidOptions, err)
		}
		launcher.Log = s.log
		agents[given.Name] = &Agent{sys: s, profile: launcher.Profile(), launcher: launcher}
	}
	return agents, nil
}

func (agents agentSet) close() {
	for _, agent := range agents {
		agent.launcher.Close()
	}
}

// Agent returns the configured or shipped agent of this name.
func (s *System) Agent(name string) (*Agent, error) {
	if agent := s.agents[name]; agent != nil {
		return agent, nil
	}
	var known []string
	for _, agent := range s.agents {
		known = append(known, agent.Name())
	}
	slices.Sort(known)
	return nil, chaterr.New(messages.ChatUnknownAgent, "there is no agent %.64q: use one of %s, or configure it", name, strings.Join(known, ", "))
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
func (a *Agent) Name() string { return a.profile.Name }

func (a *Agent) pool(ctx context.Context) (*actor.PID, error) {
	s := a.sys
	pid, err := s.service(ctx, "agent/"+a.Name(), func() *actor.Props {
		return s.props("pool", newPool(a), supervisor.Resume(s.opts.Restart))
	})
	return pid, a.interruption(ctx, err)
}

// interruption explains the failure of a wait on an actor.
func (a *Agent) interruption(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case a.sys.ctx.Err() != nil:
		return chaterr.From(errAgentClosed)
	case ctx.Err() != nil:
		return chaterr.Ended(ctx)
	}
	return chaterr.From(err)
}

// Stream runs one turn. yield may be nil.
func (a *Agent) Stream(ctx context.Context, req messages.ChatRequest, yield func(messages.ChatChunk) error) (*messages.ChatResponse, error) {
	if err := acp.Validate(&req); err != nil {
		return nil, err
	}
	if len(req.Conversation) > maxSessionID || visible.Text(req.Conversation) != req.Conversation {
		return nil, chaterr.New(messages.ChatInvalidRequest, "a conversation's name must be at most %d bytes of printable text", maxSessionID)
	}
	t := &agentTurn{agent: a, request: &req}
	if yield != nil {
		t.relay = newChunkRelay()
	}
	job := a.begin(ctx, agentWork{
		budget: a.profile.Timeout, conversation: req.Conversation, servers: req.MCPServers,
		workspace: cmp.Or(req.Workspace, a.profile.Workspace), run: t.run, ended: t.announce,
	})
	return t.deliver(job, yield)
}

// Models lists the agent's models.
func (a *Agent) Models(ctx context.Context) ([]messages.ChatModel, error) {
	var models []messages.ChatModel
	job := a.begin(ctx, agentWork{
		budget: a.profile.ListTimeout, workspace: a.profile.Workspace,
		run: func(ctx context.Context, grant poolGrant) (err error) {
			models, err = grant.process.Models(ctx, grant.conversation)
			return err
		},
	})
	<-job.done
	return models, job.err
}

// EndConversation ends a named conversation.
func (a *Agent) EndConversation(ctx context.Context, name string) error {
	if name == "" {
		return chaterr.New(messages.ChatInvalidRequest, "give the name of the conversation to end")
	}
	pool, err := a.pool(ctx)
	if err != nil {
		return err
	}
	done := make(chan struct{})
	a.sys.send(pool, endConversation{name, done})
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return chaterr.Ended(ctx)
	case <-a.sys.ctx.Done():
		return chaterr.From(errAgentClosed)
	}
}

// PIDs returns the ids of the agent's running processes.
func (a *Agent) PIDs() []int {
	s := a.sys
	pool, err := a.pool(s.ctx)
	if err != nil {
		return nil
	}
	msg := listAgentPIDs{newRequest[[]int]()}
	s.send(pool, msg)
	pids, _ := msg.await(s.ctx, s.ctx) // a closed engine has none
	return pids
}
