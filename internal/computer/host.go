// Package computer is the computer_use tool: which window an action goes to,
// what is sent for it, and what the driver's answer means. It is straight-line
// code that runs on a call's own goroutine. Restarts, replays and the gate
// belong to its Host.
package computer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Host is what the tool needs of a session. Its errors are *messages.Error.
// Any method that reaches the driver may find a new generation, and then
// retires the tool's View.
type Host interface {
	// Connect makes a driver ready.
	Connect(ctx context.Context) (*driverio.Catalog, error)
	// Call sends a request. A read may be sent again; any other is written at most once.
	Call(ctx context.Context, req Request) (driverio.Reply, error)
	// CallByCLI asks the driver's command line for a second opinion on a read.
	CallByCLI(ctx context.Context, req Request) (driverio.Reply, error)
	// DriverVersion returns the version of the driver that Connect made ready.
	DriverVersion() string

	// Display returns the X server of the driver that Connect made ready. It is nil
	// on other systems, and where a sandbox or a manifest confines the driver.
	Display() *x11.Display
	// Local returns the environment of that driver, and the words to put before a
	// command that is to run as it does. env is nil where Display is, and on a
	// confined desktop, whose programs and buses are not the engine's to touch.
	Local() (env, prefix []string)
	// Direct is Call for input that goes straight to that server, and like Call it
	// belongs behind the gate and the journal. If send fails with a *messages.Error,
	// that stands. Any other failure is unknown once something has been written.
	Direct(ctx context.Context, needs Binding, send func(*x11.Input) error) error

	// Desktop returns the private desktop of the driver that Connect made ready, or nil.
	Desktop() *desktop.Desktop
	// StartProgram starts a program on that desktop, with its variables, home and
	// confinement. The program outlives the driver, and ends with the desktop. Like
	// Call it belongs behind the gate and the journal.
	StartProgram(ctx context.Context, program desktop.Program) (*desktop.Process, error)

	// SendToPage is Direct for input through a browser's DevTools pipe. send asks
	// mayWrite before each write, and any failure after one is unknown.
	SendToPage(ctx context.Context, needs Binding, send func(mayWrite func() bool) error) error

	// Approve passes the gate, and reports whether someone had to be asked.
	Approve(ctx context.Context, key, app string, describe func() m.ApprovalRequest) (asked bool, err error)
	// Precheck returns the refusal that Approve is sure to give, or nil.
	Precheck(ctx context.Context, key string) error
	// Allows reports whether a key is granted already, so that nobody would be asked.
	Allows(ctx context.Context, key, app string) bool
	// TakeSeat waits for the display's foreground, until LeaveSeat.
	TakeSeat(ctx context.Context) error
	LeaveSeat()

	// WhenOver runs f once no call of this session can still land: at once,
	// or after the caller has had its result.
	WhenOver(f func())
	// Checkpoint returns a way to say that whatever is written from now on did
	// nothing. That fails if the caller has already left with an unknown outcome.
	Checkpoint() (didNothing func(m.Outcome) bool)

	// Keep offers the session's last screenshot, or nil, for approvers to see.
	Keep(img *m.Image)
	// Kept returns that screenshot, unless it has been evicted.
	Kept() *m.Image

	// Sleep waits for d, or fails with the reason why ctx ended.
	Sleep(ctx context.Context, d time.Duration) error
}

// Failed turns an error into the result of an action.
func Failed(kind m.Kind, err error) m.Result {
	cause, ok := errors.AsType[*m.Error](err)
	if !ok {
		cause = &m.Error{Outcome: m.NotSent, Code: m.CodeInternalError, Message: err.Error(), Cause: err}
	}
	res := m.Result{Action: kind, Outcome: cause.Outcome, Code: cause.Code, Message: cause.Message, Cause: cause.Cause}
	if listed, ok := errors.AsType[*candidatesError](err); ok {
		res.Windows = listed.windows
	}
	res.MayStillLand = errors.Is(err, ErrMayStillLand)
	advise(&res)
	return res
}

// ErrMayStillLand is the Cause of an unknown input whose executor cannot be stopped.
var ErrMayStillLand = errors.New("the input may still land")

func notSent(code m.Code, format string, args ...any) *m.Error {
	return &m.Error{Outcome: m.NotSent, Code: code, Message: fmt.Sprintf(format, args...)}
}

func refused(code m.Code, format string, args ...any) *m.Error {
	return &m.Error{Outcome: m.Refused, Code: code, Message: fmt.Sprintf(format, args...)}
}
