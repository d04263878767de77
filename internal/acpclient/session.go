package acpclient

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/acpclient/prompt"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/messages"
)

// session is a conversation's place in one process.
type session struct {
	id       string
	models   atomic.Pointer[modelMenu]
	turn     atomic.Pointer[turn] // nil between turns, when updates are dropped
	billed   messages.ChatUsage   // the last total, if the agent's usage is cumulative
	after    aftermath
	oneOff   bool // nothing will ever restore it
	unproven bool // it was restored, and has given no answer since
	// pastMessages holds the message ids of earlier turns. It is nil if the agent reuses them.
	pastMessages map[string]bool

	optionsMu  sync.Mutex
	optionMenu optionMenu

	// Guarded by the process's mu.
	told   chan struct{} // closed once the last session/cancel has been written
	closed bool          // it is kept only to notice late text
}

func (s *session) menu() modelMenu        { return *s.models.Load() }
func (s *session) setMenu(menu modelMenu) { s.models.Store(&menu) }

func (s *session) options() optionMenu {
	s.optionsMu.Lock()
	defer s.optionsMu.Unlock()
	return s.optionMenu
}

func (s *session) changeOptions(change func(optionMenu) optionMenu) {
	s.optionsMu.Lock()
	defer s.optionsMu.Unlock()
	s.optionMenu = change(s.optionMenu)
}

// open finds the conversation a session: its own if that is open here or can be
// restored, else a new one.
func (p *Process) open(ctx context.Context, c *Conversation, req *messages.ChatRequest) (*session, messages.SessionOrigin, error) {
	if c.workspace == p.files.Dir() && c.sessionID != "" && c.history.ContinuedBy(req) {
		if s, origin, err := p.restore(ctx, c, req.MCPServers); s != nil || err != nil {
			return s, origin, err
		}
	}
	p.Forget(c)
	c.lost = c.lost && !prompt.HasReplies(req) || c.history.ReliedOnBy(req)
	s, err := p.newSession(ctx, c, req)
	if c.used || req.Conversation != "" && prompt.HasReplies(req) {
		return s, messages.OriginRebuilt, err
	}
	return s, messages.OriginNew, err
}

// restore returns no session and no error if the agent cannot bring it back.
func (p *Process) restore(ctx context.Context, c *Conversation, servers []messages.MCPServer) (*session, messages.SessionOrigin, error) {
	kept := p.sessionOf(c)
	if kept != nil && !p.awaitQuiet(ctx, kept, kept.after.holdTime()) {
		if ctx.Err() != nil {
			return nil, "", chaterr.Ended(ctx)
		}
		return nil, "", p.Err() // if it lives, it is still talking about the last turn
	}
	switch {
	case kept != nil && !c.used:
		return kept, messages.OriginNew, nil
	case kept != nil:
		return kept, messages.OriginKept, nil
	case c.history.Empty():
		return nil, "", nil
	}
	if !p.awaitClosed(ctx, c.sessionID) && ctx.Err() == nil { // If the caller has left, reopen says so.
		return nil, "", nil
	}
	p.dropClosed(c.sessionID) // a load replays old text, which is not late
	return p.reopen(ctx, c, servers)
}

// reopen prefers a load, whose replay shows what the session really holds.
func (p *Process) reopen(ctx context.Context, c *Conversation, servers []messages.MCPServer) (*session, messages.SessionOrigin, error) {
	for _, way := range []struct {
		offered bool
		method  string
		origin  messages.SessionOrigin
	}{
		{p.can.load, "session/load", messages.OriginLoaded},
		{p.can.resume, "session/resume", messages.OriginResumed},
	} {
		if !way.offered {
			continue
		}
		alive, lacksTurns := p.alive(), p.followReplay(c)
		reply, err := p.callSignedIn(ctx, c, way.method, p.openParams(c.sessionID, servers))
		if err == nil {
			s, err := p.adopt(ctx, c, reply)
			if lacksTurns() && way.origin == messages.OriginLoaded {
				s = nil
			}
			return s, way.origin, err
		}
		lacksTurns()
		if _, refused := errors.AsType[*rpcError](err); !refused {
			if alive && ctx.Err() == nil {
				c.sessionID = "" // a session that breaks its agent must not do so for ever
			}
			return nil, "", err
		}
	}
	return nil, "", nil
}

// adopt takes up a restored session. Some agents replay its history after their
// reply, so it waits for quiet, and returns no session if there is none.
func (p *Process) adopt(ctx context.Context, c *Conversation, reply gjson.Result) (*session, error) {
	s, err := p.addSession(c, c.sessionID, reply, false)
	if err != nil {
		return nil, err
	}
	s.unproven = true
	s.after.begin(false, trialWait)
	switch {
	case p.awaitQuiet(ctx, s, trialWait):
		return s, nil
	case ctx.Err() != nil:
		return nil, chaterr.Ended(ctx)
	}
	c.sessionID = ""
	return nil, p.Err()
}

func (p *Process) newSession(ctx context.Context, c *Conversation, req *messages.ChatRequest) (*session, error) {
	c.opened++
	reply, err := p.callSignedIn(ctx, c, "session/new", p.openParams("", req.MCPServers))
	if err != nil {
		return nil, err
	}
	s, err := p.addSession(c, reply.Get("sessionId").Str, reply, req.Conversation == "")
	if err != nil {
		return nil, err
	}
	c.sessionID, c.workspace, c.defaultModel, c.history = s.id, p.files.Dir(), s.menu().current, prompt.History{}
	c.originals, c.turns, c.lastAnswered = nil, 0, 0
	if mode := s.options().find(categoryMode); mode != nil { // The agent may leave it by itself.
		c.noteOriginal(mode)
	}
	return s, nil
}

func (p *Process) addSession(c *Conversation, id string, reply gjson.Result, oneOff bool) (*session, error) {
	s := &session{id: id, oneOff: oneOff, pastMessages: map[string]bool{}, optionMenu: optionMenu{}.updatedBy(reply)}
	menu, _ := readMenu(reply, p.hides)
	s.setMenu(menu)
	p.mu.Lock()
	defer p.mu.Unlock()
	if other := p.sessions[id]; id == "" || other != nil && !other.closed {
		c.sessionID = ""
		return nil, chaterr.New(messages.ChatAgentError, "%s opened a session without an id of its own", p.profile.Label)
	}
	p.sessions[id], p.byConversation[c] = s, s
	return s, nil
}

func (p *Process) callSignedIn(ctx context.Context, c *Conversation, method string, params openParams) (gjson.Result, error) {
	reply, err := p.call(ctx, c, method, params)
	if refusal, ok := errors.AsType[*rpcError](err); !ok || !needsLogin(refusal) || p.profile.AuthMethod == "" {
		return reply, err
	}
	if _, authErr := p.call(ctx, c, "authenticate", authenticateParams{p.profile.AuthMethod}); authErr != nil {
		if refusal, ok := errors.AsType[*rpcError](authErr); ok {
			return reply, &rpcError{Code: codeAuthRequired, Message: p.describe(refusal)}
		}
		return reply, authErr
	}
	return p.call(ctx, c, method, params)
}

func (p *Process) openParams(sessionID string, servers []messages.MCPServer) openParams {
	params := openParams{SessionID: sessionID, Cwd: p.files.Dir(), MCPServers: []mcpServer{}, Meta: p.guarded.Meta}
	for _, server := range servers {
		headers := []mcpHeader{}
		for _, name := range slices.Sorted(maps.Keys(server.Headers)) {
			headers = append(headers, mcpHeader{name, server.Headers[name]})
		}
		params.MCPServers = append(params.MCPServers, mcpServer{"http", server.Name, server.URL, headers})
	}
	return params
}

func (p *Process) sessionOf(c *Conversation) *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byConversation[c]
}
