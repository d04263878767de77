package computer

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

var (
	pointerInputs = []m.Kind{m.Click, m.DoubleClick, m.TripleClick, m.RightClick, m.MiddleClick, m.Hover, m.Scroll, m.Drag, m.MouseDown, m.MouseUp}
	keyInputs     = []m.Kind{m.Type, m.Key, m.KeyDown, m.KeyUp}
)

// screenAim is where on the screen a change is going.
type screenAim struct {
	*screen
	// path has the pixels that the pointer visits. It is empty for keys to the focus.
	path []image.Point
	// receivers has the input's receiver and then, for a drag, the one at its end.
	receivers []receiver
	// lapsed says that what an earlier input left down has been released since.
	lapsed bool
}

// receiver is the window that an input would reach. It is zero for the bare desktop.
type receiver struct {
	window
	guard int64 // as in x11.Receiver
}

// goesToScreen reports whether an action is for the screen, which may be the target, and not for a window.
func goesToScreen(p *action.Plan, isTarget bool) bool {
	works := p.Kind == m.Zoom || slices.Contains(pointerInputs, p.Kind) || slices.Contains(keyInputs, p.Kind)
	return works && (isTarget || action.MeansScreen(p.App) || p.NeedsScreen())
}

// OnScreen performs an action whose target is the screen.
func (t performer) OnScreen(ctx context.Context, p *action.Plan) (m.Result, error) {
	if p.Kind == m.Zoom {
		if err := t.checkScreenView(p); err != nil {
			return m.Result{}, err
		}
		return t.zoomScreen(ctx, *p.Region)
	}
	c := &change{Plan: p.Via(m.Foreground), onScreen: &screenAim{}}
	res, err := t.admit(ctx, c)
	if err != nil || res.Replayed {
		return res, err
	}
	if p.Delivery == m.Background && !p.DeliveryUnset && t.View.onScreen() {
		return res, errNeedsForeground("the whole screen takes input")
	}
	if err := t.aimAtScreen(ctx, c); err != nil {
		// Capturing again would be in vain if the gate is sure to refuse.
		return res, cmp.Or(t.Host.Precheck(ctx, approval.ScreenKey), t.Host.Precheck(ctx, t.gateKey(c)), err)
	}
	asked, err := t.passGate(ctx, c)
	if err != nil {
		return res, err
	}
	if err := t.Host.TakeSeat(ctx); err != nil {
		return res, err
	}
	defer t.Host.LeaveSeat()
	if !asked { // The grant may have been revoked during the wait.
		asked, err = t.passGate(ctx, c)
		if err != nil {
			return res, err
		}
	}
	if err := t.recheckReceivers(ctx, c, asked); err != nil {
		return res, err
	}
	entry := m.JournalEntry{Action: string(c.Kind), Key: c.key(), App: c.onScreen.receivers[0].App, IdempotencyKey: c.IdempotencyKey}
	return t.journaled(ctx, entry, p.Fingerprint(), aim{}, func() m.Result { return t.sendToScreen(ctx, c) })
}

func (t *Tool) checkScreenView(p *action.Plan) error {
	switch {
	case !t.View.onScreen():
		return t.View.Holds(ToScreen)
	case p.App != "" && !action.MeansScreen(p.App) || p.PID != 0 || p.WindowID != 0 || p.BringToFront:
		return notSent(m.CodeInputTargetMismatch, "the action names a window, and the target is the whole screen; capture the window that you mean first")
	case p.Element != nil || p.FromElement != nil || p.ToElement != nil:
		return notSent(m.CodeElementNotFound, "the whole screen has no elements; give a coordinate, or capture an app")
	}
	return nil
}

// aimAtScreen finds all that is wrong with an input before anyone is asked about it.
func (t *Tool) aimAtScreen(ctx context.Context, c *change) (err error) {
	if t.View.stale {
		return notSent(m.CodeFreshStateRequired, "the screen may have changed unseen, as after an unknown outcome; capture first")
	}
	if err := cmp.Or(t.checkScreenView(c.Plan), checkText(c.Text)); err != nil {
		return err
	}
	to := c.onScreen
	to.screen, err = t.currentScreen(ctx)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.tracePath(ctx, c), t.checkHeld(ctx, c)); err != nil {
		return err
	}
	if !to.direct {
		if err := t.buildForDesktop(ctx, c); err != nil {
			return err
		}
	}
	if !t.View.held.any { // The last input may yet open the menu or the dialog that this one is for.
		t.settle(ctx)
	}
	to.receivers, err = t.findReceivers(ctx, c)
	return err
}

// tracePath fills in c's path. A pointer's input without a point starts where the pointer is.
func (t *Tool) tracePath(ctx context.Context, c *change) error {
	to, start := c.onScreen, &c.Coordinate
	if c.drags() {
		start = &c.FromCoordinate
	}
	var points []m.Point
	switch {
	case *start != nil:
		points = append(points, **start)
	case slices.Contains(pointerInputs, c.Kind):
		at, err := t.pointerPixel(ctx, to.screen)
		if err != nil {
			return unsent(err)
		}
		to.path, *start = append(to.path, at), new(to.toShown(at))
	}
	if c.drags() {
		points = slices.Concat(points, c.Waypoints, []m.Point{*c.ToCoordinate})
	}
	for _, p := range points {
		pixel, err := to.toPixel(p)
		if err != nil {
			return err
		}
		to.path = append(to.path, pixel)
	}
	return nil
}

// findReceivers fails if one of them shows the approval page.
func (t *Tool) findReceivers(ctx context.Context, c *change) (found []receiver, err error) {
	if err := t.View.Holds(ToScreen); err != nil {
		return nil, err
	}
	to := c.onScreen
	places := []*image.Point{nil}
	if len(to.path) > 0 {
		places[0] = &to.path[0]
	}
	if c.drags() {
		places = append(places, &to.path[len(to.path)-1])
	}
	for _, place := range places {
		r, err := t.receiverAt(ctx, to.screen, place)
		if err != nil {
			return nil, err
		}
		if showsPage(&r.window) {
			return nil, errOwnPage
		}
		found = append(found, r)
	}
	return found, nil
}

// receiverAt returns the receiver of a click on a pixel or, for nil, of a key.
func (t *Tool) receiverAt(ctx context.Context, s *screen, pixel *image.Point) (receiver, error) {
	if !s.direct {
		return t.listedReceiver(ctx, s, pixel)
	}
	var r x11.Receiver
	var err error
	if pixel == nil {
		r, err = t.Host.Display().ReceiverOfKeys(ctx)
	} else {
		r, err = t.Host.Display().ReceiverAt(ctx, *pixel)
	}
	if err != nil {
		return receiver{}, t.displayFailure(ctx, err)
	}
	row := m.Window{App: r.Class, Title: r.Title, PID: r.PID, WindowID: r.ID}
	return receiver{window{Window: row, bounds: toRect(r.Bounds)}, r.Guard}, nil
}

// recheckReceivers looks at the screen just before input goes to it.
func (t *Tool) recheckReceivers(ctx context.Context, c *change, asked bool) error {
	to := c.onScreen
	now, err := t.findReceivers(ctx, c)
	if err != nil {
		return err
	}
	for i, before := range to.receivers {
		if !before.is(&now[i].window) {
			return targetChanged("another window has taken the place of the one that was approved")
		}
		if asked && before.Title != now[i].Title {
			return targetChanged("the window's title changed while approval was awaited")
		}
	}
	to.receivers = now
	if to.direct {
		if size, err := t.Host.Display().Size(ctx); err == nil && size != to.pixels {
			return errScreenResized
		}
	}
	return t.View.Holds(ToScreen)
}

// approveOnScreen needs both keys, for each app that the input reaches.
func (t *Tool) approveOnScreen(ctx context.Context, c *change) (asked bool, err error) {
	keys := []string{approval.ScreenKey, t.gateKey(c)}
	if t.Host.Precheck(ctx, keys[0]) == nil && t.Host.Precheck(ctx, keys[1]) != nil {
		keys = keys[1:] // Nobody is asked about the first in vain.
	}
	sameApp := func(a, b receiver) bool { return a.App == b.App }
	for _, r := range slices.CompactFunc(slices.Clone(c.onScreen.receivers), sameApp) {
		for _, key := range keys {
			askedNow, err := t.Host.Approve(ctx, key, r.App, func() m.ApprovalRequest { return t.describeOnScreen(ctx, c, r) })
			asked = asked || askedNow
			if err != nil {
				return asked, err
			}
		}
	}
	return asked, nil
}

// describeOnScreen outlines the receiver. It masks text, since nothing tells
// whether the field with the focus is for a password.
func (t *Tool) describeOnScreen(ctx context.Context, c *change, r receiver) m.ApprovalRequest {
	shown := m.ApprovalRequest{
		Session: t.Session, Action: string(c.Kind), Foreground: true, Detail: c.detail(), App: r.App, WindowTitle: r.Title,
		Screenshot: t.currentPicture(ctx), Coordinate: cmp.Or(c.Coordinate, c.FromCoordinate), ToCoordinate: c.ToCoordinate,
	}
	if c.Text != "" {
		shown.Text = strings.Repeat("•", min(utf8.RuneCountInString(c.Text), 64))
		shown.Unmasked, shown.Detail = c.Text, "(masked: it may go to a password field)"
	}
	if keys := t.View.held.keys; len(keys) > 0 {
		shown.Detail = strings.TrimSpace(fmt.Sprintf("%s (with %s down)", shown.Detail, strings.Join(keys, "+")))
	}
	s, b := c.onScreen.screen, r.bounds
	outline := image.Rectangle{Min: convert(image.Pt(b.X, b.Y), s.units, s.shown), Max: convert(image.Pt(b.X+b.Width, b.Y+b.Height), s.units, s.shown)}
	if outline = outline.Intersect(image.Rectangle{Max: s.shown}); !outline.Empty() {
		shown.Element = &m.Element{Role: "window", Label: r.Title, Bounds: toRect(outline)}
	}
	return shown
}

func (t *Tool) sendToScreen(ctx context.Context, c *change) (res m.Result) {
	input := &pastInput{receiver: c.onScreen.receivers[0].window, late: isAnsweredLate(c)}
	if !slices.Contains([]m.Kind{m.Hover, m.MouseDown, m.KeyDown, m.KeyUp}, c.Kind) {
		input.before = t.screenDigest(ctx)
	}
	if c.onScreen.direct {
		res = t.sendToDisplay(ctx, c)
	} else {
		res = t.sendToDesktop(ctx, c)
	}
	if c.onScreen.lapsed {
		res.Notes = append(res.Notes, "what was down had been released before this, as it is after a pause or "+holdLimit.String()+" without input")
	}
	if res.Outcome == m.Delivered || res.Outcome == m.Unknown {
		input.at, res.Delivery.Mode = time.Now(), m.Foreground
		t.noteInput(input)
	}
	return res
}

// Confirm asks a person, whatever has been granted.
func (t performer) Confirm(ctx context.Context, p *action.Plan) (m.Result, error) {
	if p.IdempotencyKey != "" {
		res, err := t.earlier(ctx, p.IdempotencyKey, p.Fingerprint(), aim{})
		if err != nil || res.Replayed {
			return res, err
		}
	}
	_, err := t.Host.Approve(ctx, approval.ConfirmKey, "", func() m.ApprovalRequest {
		return m.ApprovalRequest{Session: t.Session, Action: string(p.Kind), Detail: p.Text, Screenshot: t.currentPicture(ctx)}
	})
	if err != nil {
		return m.Result{}, err
	}
	entry := m.JournalEntry{Action: string(p.Kind), Key: approval.ConfirmKey, IdempotencyKey: p.IdempotencyKey}
	return t.journaled(ctx, entry, p.Fingerprint(), aim{}, func() m.Result { return m.Result{OK: true, Outcome: m.Delivered} })
}
