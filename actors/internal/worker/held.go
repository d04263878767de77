package worker

import (
	"context"
	"time"

	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/x11"
)

// releaseLimit bounds the release of keys at the end of a call.
const releaseLimit = 2 * time.Second

// pressing is what a call may have left down on an X11 desktop. If its driver is
// lost, the Lifecycle releases that, once the driver can press nothing more.
type pressing struct {
	display *x11.Display // nil until the call's first input there
	// cutShort says that an input did not run to its end.
	cutShort bool
	// onPurpose says that a raw call has put a button down, for a later one to lift.
	onPurpose bool
}

// beginInput precedes an input that the driver may give as real keys and buttons.
func (w *Worker) beginInput(ctx context.Context, tool string) {
	display := w.Display()
	if display == nil || w.leaveSeat == nil && w.Command.Op != port.CallRaw {
		return
	}
	if w.pressing.cutShort {
		w.endInput()
	}
	w.pressing = pressing{display: display, onPurpose: tool == "mouse_button_down"}
	_ = display.BeginInput(ctx) // If the server does not answer, the driver's input fails too.
}

// endInput releases what an input that was cut short has left down.
func (w *Worker) endInput() {
	p := w.pressing
	w.pressing = pressing{}
	if p.display == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseLimit)
	defer cancel()
	// After a failure here, whoever next uses the display releases it all.
	if p.cutShort {
		_ = p.display.Release(ctx)
	} else if !p.onPurpose {
		_ = p.display.EndInput(ctx)
	}
}
