package chat

import (
	"github.com/deskhand-engine/deskhand"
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
	p, id := a.computers, conversationID{parts[0], parts[1], parts[2]}
	c, err := p.serve(id, session, closeSession)
	if err != nil {
		a.log.Error("a conversation cannot have its desktop back", "session", session.ID(), "err", err)
		return
	}
	p.registry.Adopt(computerKey{conversationID: id}, p.opts.IdleTimeout, c)
}
