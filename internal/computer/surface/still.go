package surface

import (
	"context"
	"fmt"
	"image"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
)

// AwaitStill waits until an app's windows have stopped changing, no window comes or
// goes, and the app has no work left. It watches area, if that is not empty, in
// place of those windows. It does nothing without a display.
func AwaitStill(ctx context.Context, display Display, on *process.Machine, app Window, area image.Rectangle) {
	var last string
	began := time.Now()
	changed, worked := began, began
	settle.Until(ctx, settle.Busy, func() bool {
		all, watched := display.Windows(ctx), area
		if all == nil {
			return true
		}
		for _, w := range all {
			if w.OnScreen && (w.PID == app.PID || w.WindowID == app.WindowID) && area.Empty() {
				watched = watched.Union(w.Bounds)
			}
		}
		looks := fmt.Sprint(all, Digest(ctx, display, watched))
		now := time.Now()
		if looks != last {
			last, changed = looks, now
		}
		if on.IsBusy(app.PID) {
			worked = now
		}
		return (now.Sub(changed) >= settle.Still || now.Sub(began) > settle.Restless) && now.Sub(worked) >= 2*settle.Poll
	})
}

// Digest identifies what an area of the screen shows now, or is 0 if that is not known.
func Digest(ctx context.Context, display Display, area image.Rectangle) uint64 {
	shot, err := display.Picture(ctx, area)
	if err != nil {
		return 0
	}
	return xxhash.Sum64(shot.Pix)
}
