package computer

import (
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	m "github.com/deskhand-engine/deskhand/messages"
)

// PageTitle is the title of the approval page. An agent that could click in it
// could approve its own requests.
const PageTitle = "Deskhand approvals"

var errOwnPage = notSent(m.CodeBlocked, "BLOCKED: that window shows the approval page, which only a person may use.")

func showsPage(w *window) bool { return strings.Contains(w.Title, PageTitle) }

// checkView refuses input that does not rest on what the session has observed.
func (t *Tool) checkView(c *change) error {
	v := t.View
	selectsOnly := c.row.Target == action.ChoosesTarget && !c.raises()
	if v.stale && !selectsOnly && (c.raw == nil || !IsLifecycle(c.raw.tool)) {
		return notSent(m.CodeFreshStateRequired,
			`the screen may have changed unseen, as after an unknown outcome; capture first (app "screen" if the window has gone)`)
	}
	if c.binding() == Unbound {
		return nil
	}
	if v.target == nil && c.Kind == action.Raise {
		return notSent(m.CodeBringToFrontTargetRequired, "there is no window to raise; capture one first")
	}
	if err := v.Holds(c.binding()); err != nil {
		return err
	}
	if err := v.target.checkNames(&c.Action); err != nil {
		return err
	}
	if showsPage(&v.target.window) {
		return errOwnPage
	}
	if c.binding() == ToCapture {
		return v.capture.checkSpots(&c.Action)
	}
	return nil
}

// checkSpots checks bounds too, since the driver will click outside the window.
func (c *capture) checkSpots(a *m.Action) error {
	for _, index := range []*int{a.Element, a.FromElement, a.ToElement} {
		if index != nil && c.find(*index) == nil {
			return notSent(m.CodeElementNotFound, "that element is not one of the last capture's %d; capture again, and use one from that", len(c.anchors))
		}
	}
	for _, pixel := range []*m.Point{a.Coordinate, a.FromCoordinate, a.ToCoordinate} {
		if pixel == nil {
			continue
		}
		if err := c.checkPixel(*pixel); err != nil {
			return err
		}
	}
	return nil
}

func (c *capture) checkPixel(p m.Point) error {
	if !c.space.hasPixels() {
		return notSent(m.CodeFreshStateRequired, `this needs pixels, and the last capture had no image; capture with mode "som" or "vision"`)
	}
	if !c.space.contains(p) {
		return notSent(m.CodeOutOfBounds, "[%d, %d] is outside the %dx%d screenshot; use its pixels, not the screen's", p.X, p.Y, c.space.shown.width, c.space.shown.height)
	}
	return nil
}

const restartedMeanwhile = "the driver was restarted meanwhile"

func targetChanged(how string) error {
	return notSent(m.CodeTargetChanged, "%s, so the action was not sent; capture again", how)
}

// recheck looks at the target just before input goes to it.
func (t *Tool) recheck(ctx context.Context, c *change) error {
	if t.View.target == nil {
		return targetChanged(restartedMeanwhile)
	}
	target := t.View.target
	now, err := t.locate(ctx, &target.window)
	switch {
	case err != nil:
		return unsent(err)
	case t.View.target == nil:
		return targetChanged(restartedMeanwhile)
	case now == nil || now.App != "" && target.App != "" && !strings.EqualFold(now.App, target.App):
		t.forget()
		return targetChanged("the window has gone")
	case showsPage(now):
		return errOwnPage
	case c.live != nil && now.Title != c.live.Title:
		return targetChanged("the window's title changed while approval was awaited")
	case c.byPixel() && t.View.capture != nil && resized(t.View.capture.space.frame, now.bounds):
		return targetChanged("the window was resized since its capture")
	}
	return t.View.Holds(c.binding())
}

// checkPageIsClosed guards the page against a tool whose destination cannot be
// checked, such as one that drives a browser by its tab.
func (t *Tool) checkPageIsClosed(ctx context.Context) error {
	open, err := t.windows(ctx, 0)
	if err != nil {
		return unsent(err)
	}
	if slices.ContainsFunc(open, func(w window) bool { return showsPage(&w) }) {
		return notSent(m.CodeBlocked, "BLOCKED: the approval page is on screen, and this tool could reach it. Use an action of computer_use.")
	}
	return nil
}

func resized(before, after m.Rect) bool {
	return !before.Empty() && !after.Empty() && (before.Width != after.Width || before.Height != after.Height)
}

// watched returns the target for a read that is about it.
func (t *Tool) watched(a *m.Action, needs Binding) (*target, error) {
	if err := t.View.Holds(needs); err != nil {
		return nil, err
	}
	return t.View.target, t.View.target.checkNames(a)
}
