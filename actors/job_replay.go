package actors

// fate is how one attempt at a driver call ended.
type fate int

const (
	fateAnswered  fate = iota
	fateUnwritten      // the connection had gone, and not one byte was written
	fateDeaf           // the driver took not one byte before the timeout
	fateUnfit          // the request cannot be put in a frame
	fateDropped        // written, and then the connection ended
	fateTimedOut
	fateAbandoned // written, and then the caller gave up
	fateCongested // the way to the driver's daemon failed, before or after the effect
	fateEnded     // the driver did nothing, as its session had ended
	fateOutdated  // the same, as its daemon is no longer the one that the catalog describes
)

// move is what to do next about a call.
type move int

const (
	moveReport move = iota
	moveResend      // on the next generation
	moveCLI
	moveRevive // declare the session again, then resend
)

// history is what has been tried for one call.
type history struct{ resent, revived bool }

// nextMove is the replay policy. An input is sent again only when it is certain
// that nothing was done; everything is tried again at most once.
func nextMove(f fate, isRead, isLifecycle bool, h history) move {
	switch {
	case f == fateUnwritten && !h.resent, f == fateDropped && isRead && !h.resent, f == fateOutdated && isRead && !h.resent:
		return moveResend
	case f == fateCongested && isRead:
		return moveCLI
	case f == fateEnded && !isLifecycle && !h.revived:
		return moveRevive
	default:
		return moveReport
	}
}
