package acpclient

import (
	"context"
	"maps"
	"slices"
	"time"
)

// deleteWait is how long Stop stays for sessions to be deleted.
const deleteWait = 3 * time.Second

// Forget closes the conversation's session in this process, if it has one, and
// deletes it if it is a one-off. It does not wait for the agent.
func (p *Process) Forget(c *Conversation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.byConversation[c]
	if s == nil {
		return
	}
	delete(p.byConversation, c)
	s.closed = true
	time.AfterFunc(lateLimit, func() { p.dropClosed(s.id) })
	switch {
	case s.oneOff && p.can.delete:
		deleted := make(chan struct{})
		p.deleting = append(slices.DeleteFunc(p.deleting, isDone), deleted)
		go p.closeAndDelete(s, deleted)
	case p.can.close:
		maps.DeleteFunc(p.closing, func(_ string, done <-chan struct{}) bool { return isDone(done) })
		p.closing[s.id] = p.send("session/close", sessionParams{s.id}).done
	}
}

// awaitClosed reports whether the agent has finished closing a session, if it was asked to.
// A close that overtook the session's restoring would end it in the middle of a conversation.
func (p *Process) awaitClosed(ctx context.Context, id string) bool {
	p.mu.Lock()
	done := p.closing[id]
	p.mu.Unlock()
	if done == nil {
		return true
	}
	select {
	case <-done:
		return true
	case <-ctx.Done():
	case <-time.After(p.profile.StopTimeout):
	}
	return false
}

// closeAndDelete keeps the session out of the user's own list of sessions.
func (p *Process) closeAndDelete(s *session, deleted chan<- struct{}) {
	defer close(deleted)
	if p.can.close {
		<-p.send("session/close", sessionParams{s.id}).done
	}
	<-p.send("session/delete", sessionParams{s.id}).done
}

// flushDeletes deletes the one-off sessions that are left, and waits a while for that.
func (p *Process) flushDeletes() {
	if !p.can.delete {
		return
	}
	p.mu.Lock()
	open := maps.Clone(p.byConversation)
	p.mu.Unlock()
	for c, s := range open {
		if s.oneOff {
			p.Forget(c)
		}
	}
	p.mu.Lock()
	pending := slices.Clone(p.deleting)
	p.mu.Unlock()
	awaitAll(pending, min(deleteWait, p.profile.StopTimeout))
}

func (p *Process) dropClosed(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.sessions[id]; s != nil && s.closed {
		delete(p.sessions, id)
	}
}
