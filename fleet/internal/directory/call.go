package directory

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/fleet/internal/link"
	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// call is a command in flight, about which its node may ask.
type call struct {
	ctx      context.Context // the caller's, whose values an approver may need
	conn     *link.Conn
	session  *session
	scope    string
	approver approval.Approver
}

// deliver sends a command once, and says what became of it.
func (s *session) deliver(ctx context.Context, p *placement, request wire.Command) port.Reply {
	d, cmd := s.directory, &request.Command
	request.Session, request.Policy = wire.Held{ID: s.id, Scope: p.scope}, d.host.Policy
	cmd.Deadline = time.Time{} // The link carries it, free of the wall clocks.

	d.mu.Lock()
	m := d.members[p.node]
	if m == nil || m.dead {
		d.mu.Unlock()
		return cmd.Failed(wire.Lost(p.node))
	}
	conn := m.conn.Load()
	cmd.Doubt, request.Trouble = s.doubt, cmp.Or(d.shortage, d.journal.trouble())
	owner := s.options.Owner
	if cmd.CallID != "" {
		d.calls[cmd.CallID] = &call{ctx, conn, s, p.scope, s.options.Approver}
		defer d.forgetCall(cmd.CallID)
	}
	d.mu.Unlock()

	if key := idempotencyKey(cmd); key != "" && mayChange(cmd) {
		var end func()
		request.Free, end = d.beginKeyed(ctx, store.OwnedKey{Owner: owner, Key: key})
		defer end()
	}

	answer, err := send(ctx, conn, request)
	switch {
	case err == nil:
		d.journal.add(answer.Entries...)
		return answer.Reply
	case errors.Is(err, wire.ErrUnfit):
		return cmd.Failed(wire.NotSent(messages.CodeInvalidAction, "%v", err))
	case errors.Is(err, link.ErrNotSent) && ctx.Err() != nil:
		return cmd.Failed(ended(ctx))
	case errors.Is(err, link.ErrNotSent):
		return cmd.Failed(unreachable(p.node))
	}
	if cmd.UsesScreen() {
		d.mu.Lock()
		s.doubt = cmd.CallID
		d.mu.Unlock()
	}
	return port.Reply{Result: d.withoutReply(ctx, p.node, conn, cmd)}
}

// send is the one place where a command leaves the gate.
func send(ctx context.Context, conn *link.Conn, request wire.Command) (wire.Answer, error) {
	return wire.Call(ctx, conn, wire.KindCommand, request)
}

func (d *Directory) forgetCall(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.calls, id)
}

func (d *Directory) inFlight(id string) *call {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.calls[id]
}

// handler takes what nodes send.
type handler struct{ *Directory }

// Notice implements link.Handler.
func (h handler) Notice(m link.Message) {
	if event, err := wire.Decode[messages.Event](m); err == nil && m.Kind == wire.KindEvent {
		h.notePause(event)
		h.host.Publish(event)
	}
}

// Serve implements link.Handler.
func (h handler) Serve(ctx context.Context, conn *link.Conn, m link.Message) link.Message {
	switch m.Kind {
	case wire.KindQuestion:
		return wire.Serve(m, func(q wire.Question) wire.Answer { return h.rule(ctx, conn, q) })
	case wire.KindKey:
		return wire.Serve(m, func(key wire.Key) wire.Answer { return h.journal.lookUp(ctx, key) })
	}
	return wire.Unsupported(m, nil)
}

// rule approves only for a call that still has its caller, on the connection by which that was sent.
func (h handler) rule(ctx context.Context, conn *link.Conn, q wire.Question) wire.Answer {
	c := h.inFlight(q.CallID)
	if c == nil || c.conn != conn {
		return wire.Answer{Reply: port.Done(wire.NotSent(messages.CodeCancelled, "the caller has gone"))}
	}
	if q.Request != nil {
		q.Request.Screenshot, q.Request.Unmasked = q.Screenshot, q.Unmasked
	}
	asking, stop := context.WithCancel(c.ctx)
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	ruling, err := h.host.Rule(asking, c.scope, c.approver, q.Question)
	if ruling.Asked && ruling.Allowed { // The answer may have made a grant. One that is not saved is asked for again.
		_ = c.session.saveGrants(asking, false)
	}
	return wire.Answer{Reply: port.Done(err), Ruling: ruling}
}
