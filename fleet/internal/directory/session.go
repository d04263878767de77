package directory

import (
	"context"
	"errors"
	"sync"

	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// session is the port of a session that is on a node, or will be at its first call.
type session struct {
	directory *Directory
	id        string
	open      context.Context // ends when the session or the directory begins to close
	stop      context.CancelCauseFunc
	close     func() error
	// changing is held while the session is placed, or set up before that.
	changing chan struct{}

	// These are under Directory.mu.
	placement *placement // nil until it is placed
	options   port.Options
	doubt     string               // see port.Command
	last      messages.SessionInfo // as its node last described it
}

// newSession is called with the lock held.
func (d *Directory) newSession(id string) *session {
	s := &session{directory: d, id: id, changing: make(chan struct{}, 1)}
	s.open, s.stop = context.WithCancelCause(d.open)
	s.close = sync.OnceValue(s.end)
	d.sessions[id] = s
	return s
}

// Send implements port.Port.
func (s *session) Send(ctx context.Context, cmd port.Command) port.Reply {
	d := s.directory
	if !d.enter() {
		return s.closed(cmd)
	}
	defer d.running.Done()
	if cmd.Op == port.Close {
		return port.Done(s.close())
	}
	if s.open.Err() != nil {
		return s.closed(cmd)
	}
	ctx, release := cmd.Context(ctx)
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.open, func() { cancel(context.Cause(s.open)) })()

	var reply port.Reply
	switch cmd.Op {
	case port.Describe:
		return s.describe(ctx, cmd)
	case port.Configure:
		reply = s.configure(ctx, cmd)
	default:
		reply = s.forward(ctx, cmd)
	}
	if reason := closedBy(ctx); reason != nil {
		wire.Blame(&reply.Result, reason)
	}
	return reply
}

func (s *session) closed(cmd port.Command) port.Reply {
	reply := port.Done(nil)
	switch cmd.Op {
	case port.Describe:
		reply.Info = messages.SessionInfo{ID: s.id, State: messages.StateClosed}
	case port.Close, port.Screenshot, port.EndTransfer, port.CloseView:
	default:
		return cmd.Failed(context.Cause(s.open))
	}
	return reply
}

func (s *session) placed() *placement {
	s.directory.mu.Lock()
	defer s.directory.mu.Unlock()
	return s.placement
}

// whileUnplaced runs change, unless the session has been placed.
func (s *session) whileUnplaced(ctx context.Context, change func() error) (ran bool, err error) {
	if s.placed() != nil {
		return false, nil
	}
	select {
	case s.changing <- struct{}{}:
		defer func() { <-s.changing }()
	case <-ctx.Done():
		return false, ended(ctx)
	}
	switch {
	case s.open.Err() != nil:
		return false, context.Cause(s.open)
	case s.placed() != nil:
		return false, nil
	}
	return true, change()
}

func (s *session) forward(ctx context.Context, cmd port.Command) port.Reply {
	if s.placed() == nil {
		switch cmd.Op { // These are no reason to take a place.
		case port.Screenshot, port.Resume, port.EndTransfer, port.CloseView:
			return port.Done(nil)
		case port.OpenView:
			return port.Done(wire.NotSent(messages.CodeUnsupported, "a live view needs a private desktop that is running"))
		case port.Decline:
			return port.Done(wire.NotSent(messages.CodeInvalidAction, "the session is not asking for a person"))
		}
	}
	if _, err := s.whileUnplaced(ctx, func() error { return s.place(ctx) }); err != nil {
		return cmd.Failed(err)
	}
	reply := s.deliver(ctx, s.placed(), wire.Command{Command: cmd})
	if res := &reply.Result; res.Outcome == messages.NotSent && (res.Code == messages.CodeNodeUnreachable || res.Code == messages.CodeNodeLost) {
		s.answerRepeat(ctx, &cmd, res)
	}
	return reply
}

// configure takes no place on a node: a client that only connects costs the fleet nothing.
func (s *session) configure(ctx context.Context, cmd port.Command) port.Reply {
	d, given := s.directory, *cmd.Options
	options, err := d.host.Complete(given)
	if err != nil {
		return port.Done(err)
	}
	keep := func() error {
		d.mu.Lock()
		defer d.mu.Unlock()
		s.options = given
		return nil
	}
	if kept, err := s.whileUnplaced(ctx, keep); kept || err != nil {
		return port.Done(err)
	}

	d.mu.Lock()
	p, before := s.placement, s.options
	m := d.members[p.node]
	misplaced := m != nil && !hasLabels(m.record.Labels, options.Labels)
	d.mu.Unlock()
	if misplaced {
		return port.Done(wire.NotSent(messages.CodeInvalidAction,
			"the session is on node %s, which lacks the labels %s, and a session never moves; set its labels before its first call", p.node, showLabels(options.Labels)))
	}
	if options.Note != before.Note || options.Owner != before.Owner {
		if err := s.save(ctx, p, &options); err != nil {
			return port.Done(err)
		}
	}
	cmd.Options = &options
	reply := s.deliver(ctx, p, wire.Command{Command: cmd})
	if reply.Result.OK {
		_ = keep()
	}
	return reply
}

// end frees the session's id at once, and its place once the node has answered.
func (s *session) end() error {
	d := s.directory
	s.stop(errClosed)
	d.mu.Lock()
	delete(d.sessions, s.id)
	d.mu.Unlock()
	defer d.host.Publish(messages.Event{Kind: messages.EventState, Session: s.id, State: messages.StateClosed})
	s.changing <- struct{}{} // Its holder has just been cancelled.
	defer func() { <-s.changing }()
	p := s.placed()
	if p == nil {
		return nil
	}
	defer d.release(p)
	d.host.ForgetScope(p.scope)
	reply := s.deliver(d.open, p, wire.Command{Command: port.Command{Op: port.Close}})
	ctx, cancel := context.WithTimeout(d.open, etcdTimeout)
	defer cancel()
	if err := d.dropRecords(ctx, p.scope); err != nil {
		return wire.NotSent(messages.CodeStoreError, "the session is closed, but etcd has not been told; a gate that restarts before it is will list the session again: %v", err)
	}
	switch reply.Result.Code {
	case messages.CodeNodeLost:
		return nil
	case messages.CodeNodeUnreachable, messages.CodeTransportOutcomeUnknown:
		return wire.NotSent(messages.CodeNodeUnreachable, "the session is closed, but its node %s is out of reach; the desktop ends when that is back", p.node)
	}
	return reply.Result.Err()
}

// closedBy returns the close that has ended ctx, or nil. A caller's own cause
// may be any error, so ours are known by identity.
func closedBy(ctx context.Context) *messages.Error {
	if cause, ok := errors.AsType[*messages.Error](context.Cause(ctx)); ok && (cause == errClosed || cause == errDeposed) {
		return new(*cause)
	}
	return nil
}

// ended says why ctx is done.
func ended(ctx context.Context) *messages.Error {
	if reason := closedBy(ctx); reason != nil {
		return reason
	}
	err := wire.NotSent(messages.CodeCancelled, "the caller gave up: %v", ctx.Err())
	err.Cause = ctx.Err()
	return err
}

func unreachable(node string) *messages.Error {
	return wire.NotSent(messages.CodeNodeUnreachable, "the session's node %s is out of reach; try again, since it may come back with the desktop", node)
}
