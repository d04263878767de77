package actors

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"
)

// seatClaim is one action's wish to have a display's focus to itself.
type seatClaim struct {
	request[struct{}]
	display string
}

// The root routes both to the display's Seat. leaveSeat also withdraws a claim
// that is still waiting.
type (
	takeSeat  struct{ *seatClaim }
	leaveSeat struct{ *seatClaim }
)

// seat lets one action at a time use a display's foreground. Such input goes to
// whichever window has the focus, so two at once could swap their targets. A
// session has at most one claim, which bounds the line.
type seat struct {
	line []*seatClaim // the first holds the seat
}

func (s *seat) receive(_ actor.Context, msg any) {
	switch msg := msg.(type) {
	case takeSeat:
		if !slices.Contains(s.line, msg.seatClaim) {
			s.line = append(s.line, msg.seatClaim)
		}
	case leaveSeat:
		s.line = slices.DeleteFunc(s.line, func(c *seatClaim) bool { return c == msg.seatClaim })
	default:
		return
	}
	if len(s.line) > 0 {
		s.line[0].answer(struct{}{})
	}
}
