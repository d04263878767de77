package computer

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Input performs an action of the pointer, the keyboard, the clipboard or the window
// manager. It goes on to the next delivery mode only when the last has proved that it did nothing.
func (t performer) Input(ctx context.Context, p *action.Plan) (res m.Result, err error) {
	row, err := action.Find(p.Kind)
	if err != nil {
		return res, err
	}
	switch {
	case p.HasName() || p.Expect != "": // A repeat is answered before any look, since the element may have gone with the first.
		if res, err = t.admit(ctx, newInput(p, row, false)); err != nil || res.Replayed {
			return res, err
		}
		if t.View.stale {
			return res, errStale
		}
		return t.byName(ctx, p, func(numbered *action.Plan) (m.Result, error) { return t.inputToWindow(ctx, numbered, row), nil })
	case goesToScreen(p, t.View.onScreen()):
		return t.send(ctx, newInput(p, row, true))
	default:
		return t.inputToWindow(ctx, p, row), nil
	}
}

func (t *Tool) inputToWindow(ctx context.Context, p *action.Plan, row *action.Row) (res m.Result) {
	var err error
	modes := t.modes(ctx, row, p)
	for _, mode := range modes {
		if res, err = t.send(ctx, newInput(p.Via(mode), row, false)); err != nil {
			res = t.failed(ctx, p.Kind, err)
		}
		didNothing := res.Outcome == m.Refused || res.Outcome == m.NotSent
		if res.Delivery.Mode == "" && !res.Replayed && !didNothing && (len(modes) > 1 || mode != p.Delivery) {
			res.Delivery.Mode = mode
		}
		if !didNothing || escalationFor[res.Code] == "" && res.Code != m.CodeUnsupported {
			break
		}
	}
	if p.Kind == m.SetClipboard && res.OK {
		res.Verdict = m.Verdict{Decision: m.VerdictDone} // No capture would show more.
	}
	return res
}

// modes returns the delivery modes to try for an input, in order.
//
// On a private desktop nobody's focus needs guarding, so input goes the way that a
// person's does. Elsewhere the foreground is only for what the background cannot do.
func (t *Tool) modes(ctx context.Context, row *action.Row, p *action.Plan) []m.DeliveryMode {
	asked := p.Delivery == m.Auto
	if !row.Takes("delivery_mode") || !asked && (!p.DeliveryUnset || !t.Private) {
		return []m.DeliveryMode{p.Delivery}
	}
	c := t.View.capture
	app, _ := t.View.Target()
	denied := func(mode m.DeliveryMode) bool { return t.deniedKey(newInput(p.Via(mode), row, false), c) != "" }
	granted := func(key string) bool { return t.Host.Allows(ctx, key, approval.Place{App: app}) }
	byName := func(mode m.DeliveryMode) bool { return granted(approval.DesktopKey(row.Key(p), mode)) }
	allowed := func(mode m.DeliveryMode) bool {
		return !denied(mode) && (byName(mode) || !byName(m.Background) && granted(approval.PrepareKey))
	}
	onlyDriverKnows := p.Element != nil && (c.find(p.Element) == nil || c.find(p.Element).Handle == nil)
	suitsForeground := t.Private && (c == nil || c.Page == nil) && !onlyDriverKnows
	switch foreground := allowed(m.Foreground); {
	case !asked && (denied(m.Background) || !foreground && (denied(m.Foreground) || byName(m.Background))): // A default never leads round a rule.
		return []m.DeliveryMode{m.Background}
	case p.BringToFront, foreground && (suitsForeground || !allowed(m.Background)):
		return []m.DeliveryMode{m.Foreground}
	case suitsForeground && p.Kind == m.Key && !denied(m.Foreground) && !byName(m.Background): // Few keys work in the background, so a person would be asked twice.
		return []m.DeliveryMode{m.Foreground}
	default:
		return []m.DeliveryMode{m.Background, m.Foreground}
	}
}

var errStale = surface.NotSent(m.CodeFreshStateRequired,
	`the screen may have changed unseen, as after an unknown outcome; capture first (app "screen" if the window has gone)`)

// resolve aims an input at the target, and refuses one that does not rest on what the session has observed.
func (t *Tool) resolve(ctx context.Context, in *input) error {
	selectsOnly := in.row.Target == action.ChoosesTarget && !in.raises()
	if t.View.stale && !selectsOnly && (in.Raw == nil || !raw.IsLifecycle(in.Raw.Tool)) {
		return errStale
	}
	err := in.checkText()
	if err == nil && in.Binding == surface.Unbound { // Nothing has started a driver yet, and a refusal should not.
		err = t.refuseEarly(ctx, in)
	} else if err == nil {
		err = t.aimAtTarget(in)
	}
	if err != nil {
		return err
	}
	if _, err := t.Host.Connect(ctx); err != nil {
		return err
	}
	if err := t.View.Holds(in.Binding); err != nil || in.Kind != m.MoveWindow || !in.Region.Empty() {
		return err
	}
	now, err := t.Driver.Locate(ctx, in.Window) // It keeps its size.
	if now == nil {
		return cmp.Or(surface.Unsent(err), surface.TargetChanged("the window has gone"))
	}
	in.Region = &m.Rect{X: in.Region.X, Y: in.Region.Y, Width: now.Bounds.Dx(), Height: now.Bounds.Dy()}
	return nil
}

func (t *Tool) aimAtTarget(in *input) error {
	if t.View.target == nil && in.Kind == action.Raise {
		return surface.NotSent(m.CodeBringToFrontTargetRequired, "there is no window to raise; capture one first")
	}
	w, err := t.View.watched(&in.Action, in.Binding)
	if err != nil {
		return err
	}
	if w.ShowsOwnPage() {
		return surface.ErrOwnPage
	}
	c := t.View.capture
	in.Window, in.BrowserHasKeys = w.Window, t.View.browserHasKeys
	if c != nil {
		in.Capture = &c.Capture
	}
	if in.Binding != surface.ToCapture {
		return nil
	}
	if in.At, err = c.spot(cmp.Or(in.Element, in.FromElement), cmp.Or(in.Coordinate, in.FromCoordinate), in.HasName()); err != nil {
		return err
	}
	if in.At.Pixel != nil && in.Clicks() > 0 {
		in.under = elementAt(c.Elements, *in.At.Pixel)
		if t.View.touched && in.under != nil && (in.under.Static || in.under.HoldsText()) {
			in.under = nil
		}
	}
	in.To, err = c.spot(in.ToElement, in.ToCoordinate, in.HasName())
	return err
}

// checkText refuses characters that no route would enter as text.
func (in *input) checkText() error {
	if in.Kind != m.Type && in.Kind != m.SetValue || in.Raw != nil && !in.Foreground() {
		return nil
	}
	for _, r := range in.Entered() {
		if unicode.IsControl(r) && !strings.ContainsRune("\n\r\t\b\x1b", r) {
			return surface.NotSent(m.CodeInvalidAction, "the text holds the control character %U; leave it out, and press keys with the key action", r)
		}
	}
	return nil
}

// FocusApp makes a window the target. The old target stands if that is not allowed.
func (t performer) FocusApp(ctx context.Context, p *action.Plan) (m.Result, error) {
	row, _ := action.Find(p.Kind) // Run has found it.
	in := newInput(p, row, false)
	if res, err := t.admit(ctx, in); err != nil || res.Replayed {
		return res, err
	}
	if err := t.refuseEarly(ctx, in); err != nil {
		return m.Result{}, err
	}
	chosen, err := observe(t.Tool, func() (*target, error) { return t.selectOpenWindow(ctx, &p.Action) })
	if surface.Answered(err) {
		return m.Result{}, err
	}
	if err != nil {
		return m.Result{}, surface.Unsent(err)
	}
	before := *t.View
	t.View.target = chosen
	if before.target == nil || !before.target.Is(chosen.Window) {
		t.View.RetireCapture()
	}
	res, err := t.send(ctx, in)
	if (err != nil || !res.OK || res.Replayed) && t.View.generation == before.generation {
		t.View.target, t.View.capture = before.target, nil
		if err != nil {
			t.View.capture = before.capture
		}
		return res, err
	}
	res.Screen = m.Screen{App: chosen.App, WindowTitle: chosen.Title, PID: chosen.PID, WindowID: chosen.WindowID}
	if !in.raises() {
		res.Verdict = m.Verdict{} // Nothing was sent.
	}
	return res, err
}

// GetClipboard passes the gate, unless the desktop is private and no rule denies it.
func (t performer) GetClipboard(ctx context.Context, p *action.Plan) (res m.Result, err error) {
	row, _ := action.Find(p.Kind) // Run has found it.
	in := newInput(p, row, false)
	in.IdempotencyKey, in.fingerprint = "", nil // A stored outcome would have no content.
	if !t.Private || t.deniedKey(in, nil) != "" {
		res, err = t.send(ctx, in)
	} else if read, failure := t.firstRoute(ctx, &in.Input); failure != nil {
		err = failure
	} else {
		res = t.write(ctx, in, read)
	}
	if err != nil || !res.OK {
		return res, err
	}
	text := res.Content
	res = m.Result{OK: true, Outcome: m.Delivered}
	if text == "" {
		res.Message = "the clipboard holds no text"
	}
	return res, paginate(&res, t.mask().Text(text), p)
}
