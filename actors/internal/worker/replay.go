package worker

// ending is how one attempt at a driver call ended.
type ending int

const (
	answered  ending = iota
	unwritten        // the connection or the caller had gone, and not one byte was written
	unread           // the driver took not one byte before the timeout
	tooLarge         // the request cannot be put in a frame
	dropped          // written, and then the connection ended
	timedOut
	abandoned    // written, and then the caller gave up
	congested    // the way to the driver's daemon failed, before or after the effect
	sessionEnded // the driver did nothing, as its session had ended
	outdated     // the same, as its daemon is no longer the one that the catalog describes
)

// move is what to do next about a call.
type move int

const (
	moveReport move = iota
	moveResend      // on the next generation
	moveCLI
	moveRevive  // declare the session again, then resend
	moveReplace // give the driver up, and resend only a read
)

// history is what has been tried for one call.
type history struct{ resent, revived bool }

// nextMove is the replay policy. An input is sent again only when it is certain
// that nothing was done; everything is tried again at most once.
func nextMove(end ending, isRead, isLifecycle bool, h history) move {
	switch {
	case end == unwritten && !h.resent, end == dropped && isRead && !h.resent, end == outdated && isRead && !h.resent:
		return moveResend
	case end == congested && isRead:
		return moveCLI
	case end == sessionEnded && !isLifecycle && !h.revived:
		return moveRevive
	case end == sessionEnded && !isLifecycle && !h.resent:
		return moveReplace
	default:
		return moveReport
	}
}
