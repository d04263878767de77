package actors

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/tree"
	"github.com/deskhand-engine/deskhand/messages"
)

type (
	// seatClaim is one action's wish to have a display's focus to itself.
	seatClaim struct {
		tree.Request[struct{}]
		left atomic.Bool
	}
	// seatLeft only wakes the Seat. The claim itself says that it was left, so
	// that a panic cannot lose the news.
	seatLeft struct{}
)

// seat is the Seat actor, which lets one action at a time use a display's
// foreground. Such input goes to whichever window has the focus, so two at once
// could swap their targets. A session has at most one claim, which bounds the line.
type seat struct {
	// The first in line holds the seat. The line outlives a restart, since its
	// holder may be in the middle of an input.
	line *[]*seatClaim
}

func (s seat) Receive(_ tree.Context, msg any) {
	if claim, ok := msg.(*seatClaim); ok {
		*s.line = append(*s.line, claim)
	}
	*s.line = slices.DeleteFunc(*s.line, func(c *seatClaim) bool { return c.left.Load() })
	if len(*s.line) > 0 {
		(*s.line)[0].Answer(struct{}{})
	}
}

// takeSeat waits for a shared display's foreground, for at most the queue timeout.
func (e *Engine) takeSeat(ctx context.Context, display string) (leave func(), err error) {
	line := new([]*seatClaim)
	pid, err := e.service(ctx, "seat", display, func() tree.Actor { return seat{line} })
	if err != nil {
		return nil, err
	}
	claim := &seatClaim{Request: tree.NewRequest[struct{}]()}
	leave = func() {
		claim.left.Store(true)
		e.tree.Send(pid, seatLeft{})
	}
	e.tree.Send(pid, claim)
	waiting, cancel := context.WithTimeout(ctx, e.config.QueueTimeout)
	defer cancel()
	_, err = claim.Await(waiting, e.open)
	if err == nil {
		return leave, nil
	}
	leave()
	if ctx.Err() == nil && waiting.Err() != nil {
		return nil, callerr.NotSent(messages.CodeOverloaded, "other sessions kept this display's foreground for %v", e.config.QueueTimeout)
	}
	return nil, err
}
