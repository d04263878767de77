package chat

import (
	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/server/internal/agentmcp"
	"github.com/deskhand-engine/deskhand/server/internal/note"
)

const noteKind = "server/conversation/1"

// note is that of the conversation's desktop session.
func (id conversationID) note() string {
	if id.name == "" {
		return note.Passing
	}
	return note.Write(noteKind, [3]string{id.agent, id.name, id.owner})
}

// Adopt gives a named conversation the desktop that it had under an earlier
// server in the fleet, if the session's note is a conversation's.
func (a *API) Adopt(session *deskhand.Session, sessionNote string, closeSession func()) {
	parts, ok := note.Read[[3]string](noteKind, sessionNote)
	if !ok {
		return
	}
	endpoint, err := agentmcp.New(session, agentmcp.CallLimit)
	if err != nil {
		a.log.Error("a conversation cannot have its desktop back", "session", session.ID(), "err", err)
		closeSession()
		return
	}
	p := a.computers
	c := &computer{id: conversationID{parts[0], parts[1], parts[2]}, endpoint: endpoint, closeSession: closeSession, turns: 1}
	p.mu.Lock()
	if p.named[c.id] == nil {
		p.named[c.id] = c
	}
	p.count++
	p.open.Add(1)
	p.mu.Unlock()
	p.release(c, false)
}
