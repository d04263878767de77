package directory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deskhand-engine/deskhand/fleet/internal/wire"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// listTimeout keeps one stalled node from holding up the page. A session that is
// not described in time is listed as it last was.
const listTimeout = time.Second

// Sessions implements port.Directory.
func (d *Directory) Sessions(ctx context.Context) ([]messages.SessionInfo, error) {
	d.mu.Lock()
	open := slices.Collect(maps.Values(d.sessions))
	d.mu.Unlock()
	bounded, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	infos := make([]messages.SessionInfo, len(open))
	var asking errgroup.Group
	asking.SetLimit(maxAtOnce)
	for i, s := range open {
		asking.Go(func() error {
			if reply := s.Send(bounded, port.Command{Op: port.Describe}); reply.Result.OK {
				infos[i] = reply.Info
			} else {
				infos[i] = s.lastKnown()
			}
			return nil
		})
	}
	_ = asking.Wait() // None fails.
	switch {
	case d.open.Err() != nil:
		return nil, context.Cause(d.open)
	case ctx.Err() != nil:
		return nil, ended(ctx)
	}
	infos = slices.DeleteFunc(infos, func(info messages.SessionInfo) bool { return info.State == messages.StateClosed })
	slices.SortFunc(infos, func(a, b messages.SessionInfo) int { return strings.Compare(a.ID, b.ID) })
	return infos, nil
}

// describe answers for a node that cannot.
func (s *session) describe(ctx context.Context, cmd port.Command) port.Reply {
	reply, p := port.Done(nil), s.placed()
	if p == nil {
		reply.Info = s.lastKnown()
		return reply
	}
	own := s.deliver(ctx, p, wire.Command{Command: cmd})
	switch {
	case own.Result.OK:
		own.Info.Node = p.node
		s.directory.mu.Lock()
		defer s.directory.mu.Unlock()
		s.last = own.Info
		return own
	case s.open.Err() != nil:
		return s.closed(cmd)
	case ctx.Err() != nil:
		return port.Done(ended(ctx))
	}
	info := s.lastKnown()
	info.State, info.Reason = messages.StateSuspect, unreachable(p.node).Error()
	if own.Result.Code == messages.CodeNodeLost {
		info.State, info.Reason = messages.StateFailed, own.Result.Err().Error()
	}
	info.DriverPID, info.Queued, info.Controlled, info.Person, info.Batch = 0, 0, false, nil, nil
	reply.Info = info
	return reply
}

func (s *session) lastKnown() messages.SessionInfo {
	s.directory.mu.Lock()
	defer s.directory.mu.Unlock()
	info := s.last
	info.ID, info.State = s.id, cmp.Or(info.State, messages.StateIdle)
	info.Owner, info.Note, info.Client = s.options.Owner, s.options.Note, cmp.Or(s.options.Client, info.Client)
	if s.placement != nil {
		info.Node = s.placement.node
	}
	return info
}

// notePause lets a pause hold an agent's own tools even while the node is out of reach.
func (d *Directory) notePause(event messages.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s := d.sessions[event.Session]; s != nil && event.Kind == messages.EventPause {
		s.last.Paused = event.Paused
	}
}
