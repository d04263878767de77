// Package computer is the computer_use tool: what a session has observed, the one
// pipeline that every input takes, and what a result says. It is straight-line code
// that runs on a call's own goroutine. It reaches apps only through the interfaces
// of package surface, and leaves restarts, replays and the gate to its Host.
package computer

import (
	"context"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Host is what the tool needs of a session. Its errors are *messages.Error.
// Whatever reaches the driver may find a new generation, which retires the tool's View.
type Host interface {
	// Connect makes a driver ready.
	Connect(ctx context.Context) (*driverclient.Catalog, error)
	// Desktop returns the private desktop of that driver, or nil.
	Desktop() *desktop.Desktop
	// Deliver lends send the Writer. It belongs behind the gate and the journal. If
	// send fails with a *messages.Error, that stands. Any other failure is unknown
	// once something has been written.
	Deliver(ctx context.Context, needs surface.Binding, send func(surface.Writer) error) error

	// Approve passes the gate, and reports whether someone had to be asked. It may be called beside any other method.
	Approve(ctx context.Context, key string, at approval.Place, describe func() m.ApprovalRequest) (asked bool, err error)
	// Precheck returns the refusal that Approve is sure to give, or nil.
	Precheck(ctx context.Context, key string) error
	// Allows reports whether a key is granted already, so that nobody would be asked.
	Allows(ctx context.Context, key string, at approval.Place) bool
	// TakeSeat waits for the display's foreground, until LeaveSeat.
	TakeSeat(ctx context.Context) error
	LeaveSeat()

	// WhenOver runs f once no call of this session can still land: at once,
	// or after the caller has had its result.
	WhenOver(f func())
	// Checkpoint returns a way to say that whatever is written from now on did
	// nothing. That fails if the caller has already left with an unknown outcome.
	Checkpoint() (didNothing func(m.Outcome) bool)

	// Keep offers the session's last screenshot, or nil, for those who watch it.
	Keep(img *m.Image)

	// Ended says why ctx has ended.
	Ended(ctx context.Context) error
	// Trace tells of the step of the pipeline that comes next.
	Trace(step string)
}

// PageTitle is the title of the approval page, which takes no input.
const PageTitle = surface.PageTitle

// ErrMayStillLand is the Cause of an unknown input whose executor cannot be stopped.
var ErrMayStillLand = surface.ErrMayStillLand
