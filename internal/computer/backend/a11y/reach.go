package a11y

import (
	"cmp"
	"context"
	"errors"
	"image"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// live reads an element as it is now, and fails if it can take no input. An app
// often enables a button a moment after the input that makes it usable.
func (d *delivery) live(ctx context.Context, h *handle) (n *atspi.Node, err error) {
	settle.Until(ctx, settle.Effect, func() bool {
		n, err = d.bus.Node(ctx, h.ref)
		switch blocked := d.checkTakesInput(ctx, d.in.Window); {
		case err != nil && ctx.Err() != nil:
			err = errNoAnswer
		case blocked != nil:
			err = blocked
		case err != nil || n.Is(atspi.Defunct) || n.Role != h.role:
			err = surface.ErrElementGone
		case !n.Is(atspi.Enabled | atspi.Sensitive):
			err = surface.Refused(m.CodeElementDisabled, "that element is disabled")
			return false
		}
		return true
	})
	return n, err
}

func (b *Backend) checkTakesInput(ctx context.Context, w surface.Window) error {
	switch at := b.display.Windows(ctx).Place(w.WindowID); {
	case at == nil:
		return surface.TargetChanged("the window has gone")
	case at.BlockedBy != nil:
		return surface.NotSent(m.CodeTargetChanged, "the dialog %.80q takes all of this window's input; capture it", at.BlockedBy.Title)
	}
	return nil
}

func (d *delivery) placement(ctx context.Context) *surface.Placement {
	return d.display.Windows(ctx).Place(d.in.Window.WindowID)
}

// reveal scrolls an element into view, and returns a pixel of the screen that is on it.
func (d *delivery) reveal(ctx context.Context, h *handle) (image.Point, error) {
	if h.shift != (image.Point{}) {
		h = d.reshifted(ctx, h)
	}
	if h == nil {
		return image.Point{}, surface.ErrElementGone
	}
	seen := d.seenBounds(ctx, h)
	var err error
	switch {
	case h.inPage && (seen.Empty() || seen != h.seen): // Only the browser knows what clips it where it is now.
		seen, err = d.scrollPage(ctx, h, seen)
	case seen.Empty() && !h.scroller.IsZero():
		err = d.scrollUntilSeen(ctx, h)
		seen = d.seenBounds(ctx, h)
	}
	if err == nil && seen.Empty() {
		err = surface.NotSent(m.CodeOutOfBounds, "that element is not on screen, and could not be scrolled to; scroll, and capture again")
	}
	return surface.Centre(seen), err
}

// reshifted measures again by how much an app misplaces an element, since
// LibreOffice's error comes and goes as it works. It returns nil if it cannot.
func (d *delivery) reshifted(ctx context.Context, h *handle) *handle {
	at := d.placement(ctx)
	if at == nil {
		return nil
	}
	at.PID = d.in.Window.PID
	read := d.readTree(ctx, at)
	for i := 0; read != nil && i < len(read.items); i++ {
		// A sheet makes its cells afresh, so those are known by their names.
		if n := read.items[i].Source; n.Ref == h.ref || h.role == "table cell" && n.Role == h.role && n.Name == h.name {
			return read.element(i).Handle.(*handle)
		}
	}
	return nil
}

// seenBounds returns the part of an element that can be seen now, on the screen.
func (d *delivery) seenBounds(ctx context.Context, h *handle) image.Rectangle {
	const sliver = 4 // Less than this may be under a border.
	bounds := d.bus.Shown(ctx, h.ref).Add(h.shift)
	whole := bounds.Size()
	if !h.scroller.IsZero() {
		bounds = bounds.Intersect(d.bus.Shown(ctx, h.scroller).Add(h.scrollerShift))
	}
	if bounds.Dy() < min(whole.Y, 4*sliver) || bounds.Dx() < min(whole.X, sliver) {
		return image.Rectangle{}
	}
	return bounds
}

// scrollPage returns where an element is once the browser has scrolled to it. A
// browser tells of that late, and not at all if there was nothing to scroll.
func (d *delivery) scrollPage(ctx context.Context, h *handle, before image.Rectangle) (image.Rectangle, error) {
	const ifSeen, steadyPolls = 500 * time.Millisecond, 3
	if err := d.bus.ScrollTo(ctx, h.ref); err != nil && !errors.Is(err, atspi.ErrDeclined) {
		return before, err
	}
	patience := settle.Effect
	if !before.Empty() {
		patience = ifSeen
	}
	settle.Until(ctx, patience, func() bool { return d.seenBounds(ctx, h) != before })
	seen, steady := before, 0
	settle.Until(ctx, settle.Effect, func() bool {
		steady++
		if now := d.seenBounds(ctx, h); now != seen {
			seen, steady = now, 0
		}
		return steady == steadyPolls
	})
	return seen, nil
}

// scrollUntilSeen moves the scroll bar of a list a part of a view at a time, since
// GTK tells neither where a hidden row is nor how to get to it.
func (d *delivery) scrollUntilSeen(ctx context.Context, h *handle) error {
	const maxSteps = 2000
	parts, _ := d.bus.Children(ctx, h.scroller)
	for _, part := range parts {
		if part.Role == "filler" { // Qt wraps its scroll bars.
			wrapped, _ := d.bus.Children(ctx, part.Ref)
			parts = append(parts, wrapped...)
		}
	}
	view := d.bus.Shown(ctx, h.scroller)
	for _, bar := range parts {
		upright := bar.Is(atspi.Vertical) || bar.Bounds.Dy() > bar.Bounds.Dx()
		if bar.Role != "scroll bar" || bar.Range == nil || !upright || view.Empty() {
			continue
		}
		step := max(float64(view.Dy())/2, (bar.Range.Max-bar.Range.Min)/maxSteps)
		for at := bar.Range.Min; at < bar.Range.Max+step; at += step {
			if err := d.bus.SetNumber(ctx, bar.Ref, min(at, bar.Range.Max)); err != nil {
				return err
			}
			if !d.seenBounds(ctx, h).Empty() {
				return nil
			}
		}
		return d.bus.SetNumber(ctx, bar.Ref, bar.Range.Current)
	}
	return d.wheelUntilSeen(ctx, h)
}

// wheelUntilSeen is for a view that offers no scroll bar, as Qt's tables and GTK 4's do not,
// but that places what it has scrolled away. It learns how far a notch goes from the last turn.
func (d *delivery) wheelUntilSeen(ctx context.Context, h *handle) error {
	const maxTurns, maxNotches = 20, 200
	view, perNotch := d.bus.Shown(ctx, h.scroller).Add(h.scrollerShift), 0
	away := func() int { return surface.Centre(d.bus.Place(ctx, h.ref).Add(h.shift)).Y - surface.Centre(view).Y }
	if !d.in.Foreground() || view.Empty() || d.bus.Place(ctx, h.ref).Empty() {
		return nil
	}
	for turn := 0; turn < maxTurns && d.seenBounds(ctx, h).Empty(); turn++ {
		before := away()
		notches := cmp.Compare(before, 0)
		if perNotch > 0 && before/perNotch != 0 {
			notches = min(max(before/perNotch, -maxNotches), maxNotches)
		}
		if notches == 0 { // It is off to one side.
			break
		}
		// At the edge the wheel is on no control, which could take it for a new value.
		if err := d.devices.Wheel(ctx, image.Pt(view.Min.X+2, surface.Centre(view).Y), notches); err != nil {
			return err
		}
		last := before
		moved := settle.Every(ctx, settle.Still, settle.Effect, func() bool {
			was := last
			last = away()
			return last != before && last == was
		})
		if !moved {
			break
		}
		perNotch = (before - last) / notches
	}
	return nil
}

// focus gives the input's element, or a part of it, the keyboard. A cell, or a
// paragraph, takes it only by a click.
func (d *delivery) focus(ctx context.Context, n *atspi.Node) error {
	if err := d.devices.Focus(ctx); err != nil {
		return err
	}
	hasFocus := func() bool { return d.bus.IsFocused(ctx, n.Ref) }
	if n.Role != "table cell" && hasFocus() {
		return nil
	}
	if n.Role != "table cell" && n.Is(atspi.Focusable) {
		err := d.bus.Focus(ctx, n.Ref)
		if err != nil && !errors.Is(err, atspi.ErrDeclined) || err == nil && settle.Until(ctx, settle.Answer, hasFocus) {
			return err
		}
	}
	if !n.Is(atspi.Editable|atspi.Selectable) && n.Action != "" {
		return surface.Refused(m.CodeUnsupported, "that element does not take the focus")
	}
	if err := d.tap(ctx, d.element()); err != nil {
		return err
	}
	if n.Role == "table cell" && n.Is(atspi.Editable) && !settle.Until(ctx, settle.Busy, hasFocus) { // The keys would go to another cell.
		return surface.NotSent(m.CodeTargetChanged, "that cell did not take the focus")
	}
	return nil
}

func (d *delivery) tap(ctx context.Context, h *handle, modifiers ...string) error {
	at, err := d.reveal(ctx, h)
	if err != nil {
		return err
	}
	return d.devices.Tap(ctx, at, modifiers...)
}

// press presses keys, one after another.
func (d *delivery) press(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		if err := d.devices.Key(ctx, key); err != nil {
			return err
		}
	}
	return nil
}
