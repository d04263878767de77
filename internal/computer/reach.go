package computer

import (
	"context"
	"errors"
	"image"
	"time"

	"github.com/deskhand-engine/deskhand/internal/atspi"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// routeBus is the Route of input that the engine gave to an app through the accessibility bus.
const routeBus = "atspi"

var errElementGone = notSent(m.CodeElementNotFound, "that element is no longer there; capture again")

// ownElement returns nil unless the engine read that element of the last capture itself.
func (t *Tool) ownElement(index *int) *ownElement {
	if index == nil || t.View.capture == nil || t.View.capture.find(*index) == nil {
		return nil
	}
	return t.View.capture.find(*index).own
}

// hand is the means of one action that the engine carries out itself: the
// accessibility bus and, in the foreground, the pointer and the keyboard.
type hand struct {
	*Tool
	action     *change
	bus        *atspi.Input
	x          *x11.Input
	window     int64
	foreground bool

	changed   bool // something was sent, beyond scrolling
	usedX     bool
	confirmed bool // the effect was seen
	doubtful  bool // a browser may have lost a paste
}

// byHand makes the sender of such an action. Each failure of act must be truthful
// about its own step only; byHand accounts for the steps before it.
func (t *Tool) byHand(act func(context.Context, *hand, *change) error) sender {
	return func(ctx context.Context, c *change) m.Result {
		h := &hand{Tool: t, action: c, window: t.View.target.WindowID, foreground: c.Delivery == m.Foreground}
		res := t.direct(ctx, c, func(in *x11.Input) error {
			return h.explain(t.withBus(ctx, t.Patience/2, func(ctx context.Context, bus *atspi.Bus) error {
				h.x, h.bus = in, bus.Input(in.Beside)
				return act(ctx, h, c)
			}))
		})
		switch {
		case res.Outcome == m.NotSent || res.Outcome == m.Refused:
			res.Route, res.Delivery = "", m.Delivery{}
		case !h.usedX:
			res.Route, res.Delivery.Mode = routeBus, c.Delivery
		}
		if res.OK && h.confirmed {
			res.Effect = m.EffectConfirmed
		} else if res.OK && h.doubtful {
			res.Notes = append(res.Notes, mayLosePaste)
		}
		advise(&res)
		return res
	}
}

func (h *hand) explain(err error) error {
	if stop, stopped := errors.AsType[x11.Stop](err); stopped {
		err = notSent(stopCode(stop), "%v", stop)
	}
	switch {
	case errors.Is(err, atspi.ErrDeclined):
		err = refused(m.CodeUnsupported, "%v", err)
	case errors.Is(err, atspi.ErrUnanswered): // A frozen app finds the request waiting when it wakes.
		h.View.RequireCapture()
		return &m.Error{Outcome: m.Unknown, Code: m.CodeTimeoutOutcomeUnknown, Message: "the app did not answer", Cause: ErrMayStillLand}
	}
	if cause, ok := errors.AsType[*m.Error](err); ok && h.changed && (cause.Outcome == m.NotSent || cause.Outcome == m.Refused) {
		return &m.Error{Outcome: m.Delivered, Code: cause.Code, Message: "it was begun, and then stopped: " + cause.Message}
	}
	return err
}

// sent notes the result of a step that changes the app.
func (h *hand) sent(err error) error {
	h.changed = h.changed || err == nil
	return err
}

func (h *hand) click(ctx context.Context, click x11.Click) error {
	h.usedX = true
	return h.sent(h.x.Click(ctx, h.window, click))
}

func (h *hand) press(ctx context.Context, keys ...string) error {
	h.usedX = true
	return h.sent(h.x.Key(ctx, h.window, keys))
}

// An app often enables a button a moment after the input that makes it usable.
const enableWait, enablePoll = 2 * time.Second, 50 * time.Millisecond

// live reads an element as it is now, and fails if it can take no input.
func (h *hand) live(ctx context.Context, own *ownElement) (*atspi.Node, error) {
	for deadline := time.Now().Add(enableWait); ; {
		n, err := h.readLive(ctx, own)
		if !errors.Is(err, m.CodeElementDisabled) || time.Now().After(deadline) {
			return n, err
		}
		select {
		case <-time.After(enablePoll):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func (h *hand) readLive(ctx context.Context, own *ownElement) (*atspi.Node, error) {
	n, err := h.bus.Node(ctx, own.ref)
	switch at := sceneOf(h.xWindows(ctx), h.window); {
	case at == nil:
		return nil, targetChanged("the window has gone")
	case at.blockedBy != nil:
		return nil, notSent(m.CodeTargetChanged, "the dialog %.80q takes all of this window's input; capture it", at.blockedBy.Title)
	case err != nil && ctx.Err() != nil:
		return nil, notSent(m.CodeTargetChanged, "the app does not answer; wait, and capture again")
	case err != nil || n.Is(atspi.Defunct) || n.Role != own.role || own.reusable && n.Name+n.Text != own.said:
		return nil, errElementGone
	case !n.Is(atspi.Enabled | atspi.Sensitive):
		return nil, refused(m.CodeElementDisabled, "that element is disabled")
	}
	return n, nil
}

// reveal scrolls an element into view, and returns a pixel of the screen that is on it.
func (h *hand) reveal(ctx context.Context, own *ownElement) (image.Point, error) {
	if own.shift != (image.Point{}) {
		own = h.reshifted(ctx, own)
	}
	if own == nil {
		return image.Point{}, errElementGone
	}
	seen := h.seenBounds(ctx, own)
	var err error
	switch {
	case own.inPage && (seen.Empty() || seen != own.seen): // Only the browser knows what clips it where it is now.
		seen, err = h.scrollPage(ctx, own, seen)
	case seen.Empty() && !own.scroller.IsZero():
		err = h.scrollUntilSeen(ctx, own)
		seen = h.seenBounds(ctx, own)
	}
	if err != nil {
		return image.Point{}, err
	}
	if seen.Empty() {
		return image.Point{}, notSent(m.CodeOutOfBounds, "that element is not on screen, and could not be scrolled to; scroll, and capture again")
	}
	return seen.Min.Add(seen.Size().Div(2)), nil
}

// reshifted measures again by how much an app misplaces an element, since
// LibreOffice's error comes and goes as it works. It returns nil if it cannot.
func (h *hand) reshifted(ctx context.Context, own *ownElement) *ownElement {
	read := h.readTarget(ctx)
	for i := 0; read != nil && i < len(read.items); i++ {
		// A sheet makes its cells afresh, so those are known by their names.
		if item := &read.items[i]; item.Source.Ref == own.ref || own.role == "table cell" && item.Source.Role == own.role && item.Source.Name == own.name {
			return nodeOf(item).own
		}
	}
	return nil
}

// seenBounds returns the part of an element that can be seen now, on the screen.
func (h *hand) seenBounds(ctx context.Context, own *ownElement) image.Rectangle {
	const sliver = 4 // Less than this may be under a border.
	bounds := h.bus.Shown(ctx, own.ref).Add(own.shift)
	whole := bounds.Size()
	if !own.scroller.IsZero() {
		bounds = bounds.Intersect(h.bus.Shown(ctx, own.scroller).Add(own.scrollerShift))
	}
	if bounds.Dy() < min(whole.Y, 4*sliver) || bounds.Dx() < min(whole.X, sliver) {
		return image.Rectangle{}
	}
	return bounds
}

// scrollPage returns where an element is once the browser has scrolled to it. A
// browser tells of that late, and not at all if there was nothing to scroll.
func (h *hand) scrollPage(ctx context.Context, own *ownElement, before image.Rectangle) (image.Rectangle, error) {
	const ifSeen, steadyPolls = 500 * time.Millisecond, 3
	if err := h.bus.ScrollTo(ctx, own.ref); err != nil && !errors.Is(err, atspi.ErrDeclined) {
		return before, err
	}
	patience := valueDelay
	if !before.Empty() {
		patience = ifSeen
	}
	h.until(ctx, patience, func() bool { return h.seenBounds(ctx, own) != before })
	seen, steady := before, 0
	h.until(ctx, valueDelay, func() bool {
		steady++
		if now := h.seenBounds(ctx, own); now != seen {
			seen, steady = now, 0
		}
		return steady == steadyPolls
	})
	return seen, nil
}

// scrollUntilSeen moves the scroll bar of a list a part of a view at a time, since
// GTK tells neither where a hidden row is nor how to get to it.
func (h *hand) scrollUntilSeen(ctx context.Context, own *ownElement) error {
	const maxSteps = 2000
	parts, _ := h.bus.Children(ctx, own.scroller)
	for _, part := range parts {
		if part.Role == "filler" { // Qt wraps its scroll bars.
			wrapped, _ := h.bus.Children(ctx, part.Ref)
			parts = append(parts, wrapped...)
		}
	}
	view := h.bus.Shown(ctx, own.scroller)
	for _, bar := range parts {
		upright := bar.Is(atspi.Vertical) || bar.Bounds.Dy() > bar.Bounds.Dx()
		if bar.Role != "scroll bar" || bar.Range == nil || !upright || view.Empty() {
			continue
		}
		step := max(float64(view.Dy())/2, (bar.Range.Max-bar.Range.Min)/maxSteps)
		for at := bar.Range.Min; at < bar.Range.Max+step; at += step {
			if err := h.bus.SetNumber(ctx, bar.Ref, min(at, bar.Range.Max)); err != nil {
				return err
			}
			if !h.seenBounds(ctx, own).Empty() {
				return nil
			}
		}
		return h.bus.SetNumber(ctx, bar.Ref, bar.Range.Current)
	}
	return nil
}

// focus gives an element the keyboard. A cell, or a paragraph, takes it only by a click.
func (h *hand) focus(ctx context.Context, own *ownElement, n *atspi.Node) error {
	h.usedX = true
	if err := h.x.Focus(ctx, h.window); err != nil {
		return err
	}
	hasFocus := func() bool { return h.bus.IsFocused(ctx, n.Ref) }
	if n.Role != "table cell" && hasFocus() {
		return nil
	}
	if n.Role != "table cell" && n.Is(atspi.Focusable) {
		err := h.bus.Focus(ctx, n.Ref)
		if err != nil && !errors.Is(err, atspi.ErrDeclined) || err == nil && h.until(ctx, time.Second, hasFocus) {
			return err
		}
	}
	if !n.Is(atspi.Editable|atspi.Selectable) && n.Action != "" {
		return refused(m.CodeUnsupported, "that element does not take the focus")
	}
	at, err := h.reveal(ctx, own)
	if err != nil {
		return err
	}
	if err := h.click(ctx, x11.Click{At: at, Button: x11.Left, Count: 1}); err != nil {
		return err
	}
	if n.Role == "table cell" && n.Is(atspi.Editable) && !h.until(ctx, busyLimit, hasFocus) { // The keys would go to another cell.
		return notSent(m.CodeTargetChanged, "that cell did not take the focus, so nothing was typed")
	}
	return nil
}

// typeText types at the focus.
func (h *hand) typeText(ctx context.Context, text string) error {
	h.usedX = true
	typed, err := h.x.Type(ctx, h.window, h.textOf(ctx, h.action, &h.View.target.window, []rune(lineEnds.Replace(text))))
	h.changed, h.doubtful = h.changed || typed.Sent > 0, h.doubtful || typed.Doubtful
	return err
}
