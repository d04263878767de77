package computer

import (
	"cmp"
	"context"
	"image"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file looks at an input's target just before a person is asked, so that all they are shown is of one moment.

// A moment is what they are shown. Each part is zero if it is not known.
type moment struct {
	// at is the element that the input names, or that is at its pixel, or that has the focus.
	at, to  *surface.Element
	picture *m.Image
	outlook surface.Outlook
}

// lookBeforeAsking takes the moment, once. It fails if the input would be refused whatever the answer.
func (t *Tool) lookBeforeAsking(ctx context.Context, in *input) error {
	if in.seen != nil {
		return nil
	}
	in.seen = &moment{at: in.At.Element, to: in.To.Element}
	if in.Screen != nil {
		in.seen.picture = t.currentPicture(ctx)
	}
	if in.Screen != nil || in.Binding == surface.Unbound {
		return nil
	}
	now := t.takeMoment(ctx, in)
	if err := t.check(ctx, in); err != nil {
		return err
	}
	if now != nil && in.At.Pixel != nil && in.Clicks() > 0 {
		in.under = elementAt(now, *in.At.Pixel) // The check after the answer goes by what the person saw.
	}
	if at := in.seen.at; at != nil && in.presses() && !in.drags() && in.Kind != m.SetValue {
		in.seen.outlook = t.Pages.Outlook(ctx, at, in.Chord.Key == "return")
	}
	return nil
}

// takeMoment reads the elements before the picture and after, until they agree. It returns them, or nil.
func (t *Tool) takeMoment(ctx context.Context, in *input) (now []surface.Element) {
	const attempts = 3
	read := func() (found moment) {
		if now = nil; in.Raw == nil { // A reading would retire the token in a raw call.
			now, _ = t.elementsNow(ctx) // The check that follows tells of a failure that matters.
		}
		if now == nil {
			return moment{at: in.At.Element, to: in.To.Element}
		}
		found = moment{at: elementFor(in.At, now), to: elementFor(in.To, now)}
		if in.goesToFocus() {
			found.at = t.focusAmong(ctx, in, now)
		}
		return moment{at: t.numbered(found.at), to: t.numbered(found.to)}
	}
	*in.seen = read()
	// The driver's readings take seconds on some systems.
	readsQuickly := slices.ContainsFunc(now, func(e surface.Element) bool { return e.Handle != nil })
	for range attempts {
		surface.AwaitStill(ctx, t.Display, t.Machine(), in.Window, image.Rectangle{})
		before, shot := *in.seen, t.currentPicture(ctx)
		if readsQuickly {
			*in.seen = read()
		}
		if boundsOf(before.at) == boundsOf(in.seen.at) && boundsOf(before.to) == boundsOf(in.seen.to) {
			in.seen.picture = shot
			break
		}
	}
	return now
}

func boundsOf(e *surface.Element) m.Rect { return cmp.Or(e, &surface.Element{}).Bounds }

// numbered returns a copy of an element of a later reading, under the number that the caller knows it by. e may be nil.
func (t *Tool) numbered(e *surface.Element) *surface.Element {
	if e == nil || t.View.capture == nil {
		return e
	}
	known := *e
	known.Index = cmp.Or(findAgain(t.View.capture.Elements, e), &surface.Element{Element: m.Element{Index: surface.Unnumbered}}).Index
	return &known
}

// elementFor returns a spot's element as it is now, or nil.
func elementFor(spot surface.Spot, now []surface.Element) *surface.Element {
	switch {
	case spot.Element != nil:
		return cmp.Or(findAgain(now, spot.Element), spot.Element)
	case spot.Pixel != nil:
		return controlAt(now, *spot.Pixel)
	default:
		return nil
	}
}

// focusAmong returns the element that keys would reach, or nil if that is not known.
func (t *Tool) focusAmong(ctx context.Context, in *input, elements []surface.Element) *surface.Element {
	if in.Page.Site == "" && !in.Page.CanHold {
		if i := slices.IndexFunc(elements, func(e surface.Element) bool { return e.Focused && !isContainer(&e) }); i >= 0 {
			return &elements[i]
		}
		return nil
	}
	// The page is asked about each in turn, so the likeliest come first.
	page := &surface.Capture{Elements: elements}
	if field := t.Pages.Focused(ctx, page, isField); field != nil {
		return field
	}
	return t.Pages.Focused(ctx, page, func(e *surface.Element) bool { return !e.Static && !isField(e) && !e.Bounds.Empty() })
}

// checkMoment refuses an input whose keys or link would now go elsewhere than its approver was shown.
func (t *Tool) checkMoment(ctx context.Context, in *input) error {
	if in.seen == nil || in.seen.at == nil {
		return nil
	}
	shown := in.seen
	if was := shown.outlook.Address; was != "" {
		if now := t.Pages.Outlook(ctx, shown.at, false).Address; now != "" && now != was {
			return surface.TargetChanged("the link's address changed while approval was awaited")
		}
	}
	if !in.goesToFocus() {
		return nil
	}
	elements, _ := t.elementsNow(ctx) // A window that cannot be read says nothing of its focus.
	if now := t.focusAmong(ctx, in, elements); now != nil && !isSameControl(shown.at, now) {
		return surface.TargetChanged("the focus moved to %s while approval was awaited", targetName(now, nil))
	}
	return nil
}

// currentPicture shows an approver the target as it is now, at the size of the
// last capture, whose elements and pixels stay usable. It returns nil if it
// cannot: no picture is better than an old one, or than a misplaced outline.
func (t *Tool) currentPicture(ctx context.Context) (img *m.Image) {
	switch view := *t.View; {
	case view.onScreen():
		img, _ = t.shoot(ctx, new(*view.screen))
	case view.target != nil && view.capture != nil && view.capture.Space.Shown.X > 0:
		img, _ = t.coveredWindow(ctx, view.target.Window, view.capture.Space)
	}
	return img
}

func (t *Tool) shootWindow(ctx context.Context, w surface.Window, space surface.Space) (*m.Image, error) {
	if at := t.Display.Windows(ctx).Place(w.WindowID); at != nil && at.OnScreen && at.CoveredBy == nil {
		shot, err := t.Display.Picture(ctx, space.Area.Add(at.Bounds.Min.Sub(space.Frame.Min))) // It may have moved.
		if err != nil {
			return nil, err
		}
		return picture.Scale(shot, shot.Rect, space.Shown)
	}
	if space.Frame != space.Area { // The driver's picture would lack the popups.
		return nil, picture.ErrNoImage
	}
	whole, err := t.Driver.Picture(ctx, w)
	if err != nil {
		return nil, err
	}
	size := image.Pt(whole.Width, whole.Height)
	return surface.Shot{File: whole, Size: size}.Scale(image.Rectangle{Max: size}, space.Shown)
}
