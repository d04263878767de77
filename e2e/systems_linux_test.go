package e2e

import (
	"testing"

	"github.com/deskhand-engine/deskhand"
)

// On macOS and Windows the engine crops a picture that must not retire the last
// capture. The driver's code for such pictures is the same on Linux.
func TestZoomByCroppingLeavesElementsUsable(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		app, seen := r.form("--add-entry=Name")
		ok := named(seen, "OK")[0]
		zoomed := r.do(`{"action":"zoom","region":[%d,%d,%d,%d]}`, ok.Bounds.X, ok.Bounds.Y, ok.Bounds.Width, ok.Bounds.Height)
		if zoomed.Image.Width != 4*ok.Bounds.Width || zoomed.Image.Height != 4*ok.Bounds.Height {
			r.Errorf("%v became %dx%d", ok.Bounds, zoomed.Image.Width, zoomed.Image.Height)
		}
		r.do(`{"action":"click","element":%d}`, ok.Index)
		r.submitted(app, "")
	}, func(c *deskhand.Config) { c.Driver.OS = "windows" })
}
