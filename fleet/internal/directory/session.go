package directory

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// These bound the commands that have no deadline from their caller. A node
// that is frozen would otherwise hold them for most of its lease.
const (
	// cleanUpWait is for a clean-up, which goes on without its caller.
	cleanUpWait    = 50 * time.Millisecond
	screenshotWait = 5 * time.Second
	closeWait      = 30 * time.Second
)

// session is the port of a session that is on a node, or will be at its first call.
type session struct {
	directory *Directory
	id        string
	open      context.Context // ends when the session or the directory begins to close
	stop      context.CancelCauseFunc
	close     func() error
	// changing is held while the session is set up, placed, saved or ended. It guards the fields below it.
	changing chan struct{}
	opened   time.Time
	grants   []messages.Grant // as they were last saved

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
	case port.EndTransfer, port.CloseView:
		return s.cleanUp(cmd)
	case port.Screenshot:
		bounded, stop := context.WithTimeout(ctx, screenshotWait)
		defer stop()
		reply = s.forward(bounded, cmd)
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
	if cmd.Op == port.Close && s.isDeposed() {
		return port.Done(errDeposed) // The session goes on under the other gate.
	}
	switch cmd.Op {
	case port.Describe:
		reply.Info = messages.SessionInfo{ID: s.id, State: messages.StateClosed}
	case port.Close, port.Screenshot, port.EndTransfer, port.CloseView:
	default:
		return cmd.Failed(context.Cause(s.open))
	}
	return reply
}

func (s *session) isDeposed() bool {
	return context.Cause(s.open) == error(errDeposed) //nolint:errorlint // Both of our causes have one code, by which errors.Is goes.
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
	err = s.change(ctx, func() error {
		if ran = s.placed() == nil; !ran {
			return nil
		}
		return change()
	})
	return ran, err
}

// change runs f with s.changing held, unless the session has begun to close.
func (s *session) change(ctx context.Context, f func() error) error {
	select {
	case s.changing <- struct{}{}:
		defer func() { <-s.changing }()
	case <-ctx.Done():
		return ended(ctx)
	}
	if s.open.Err() != nil {
		return context.Cause(s.open)
	}
	return f()
}

// cleanUp sends a command that follows a call, whose deadline it must not outlast.
func (s *session) cleanUp(cmd port.Command) port.Reply {
	p, replies := s.placed(), make(chan port.Reply, 1)
	if p == nil {
		return port.Done(nil)
	}
	s.directory.running.Go(func() { replies <- s.deliver(s.open, p, wire.Command{Command: cmd}) })
	select {
	case reply := <-replies:
		return reply
	case <-time.After(cleanUpWait):
		return port.Done(nil)
	}
}

func (s *session) forward(ctx context.Context, cmd port.Command) port.Reply {
	if s.placed() == nil {
		switch cmd.Op { // These are no reason to take a place.
		case port.Screenshot, port.Resume:
			return port.Done(nil)
		case port.OpenView:
			return port.Done(wire.NotSent(messages.CodeUnsupported, "a live view needs a private desktop that is running"))
		case port.Decline, port.GiveSecret:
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
		if err := s.change(ctx, func() error { return s.save(ctx, p, &options) }); err != nil {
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
	closing, stop := context.WithTimeout(d.open, closeWait)
	defer stop()
	reply := s.deliver(closing, p, wire.Command{Command: port.Command{Op: port.Close}})
	ctx, cancel := context.WithTimeout(d.open, etcdTimeout)
	defer cancel()
	if err := d.dropRecords(ctx, p.scope); err != nil {
		return wire.NotSent(messages.CodeStoreError, "the session is closed, but etcd has not been told; a gate that restarts before it is will list the session again: %v", err)
	}
	_ = d.save(ctx) // Its caller may want to forget its keys. Any that come later expire.
	switch reply.Result.Code {
	case messages.CodeNodeLost:
		return nil
	case messages.CodeNodeUnreachable, messages.CodeTransportOutcomeUnknown, messages.CodeTimeoutOutcomeUnknown:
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
	return wire.NotSent(messages.CodeNodeUnreachable, "the session's node %s is out of reach; try again, since its desktop is kept for its return", node)
}
