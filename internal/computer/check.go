package computer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file is the last look before an input is written: it must reach the window,
// the document and the element that the caller and the approver were told of.

var errRestarted = surface.TargetChanged("the driver was restarted meanwhile")

func (t *Tool) check(ctx context.Context, in *input) error {
	if t.PageIsLive && in.Raw != nil && in.Raw.Unmatched && !raw.IsLifecycle(in.Raw.Tool) {
		if err := t.checkPageIsClosed(ctx); err != nil {
			return err
		}
	}
	if in.Screen != nil {
		return t.checkReceivers(ctx, in)
	}
	for _, check := range []func(context.Context, *input) error{t.checkWindow, t.checkDocument, t.checkElements, t.checkPixel} {
		if in.Binding == surface.Unbound {
			return nil
		}
		if t.View.target == nil {
			return errRestarted
		}
		if err := check(ctx, in); err != nil {
			return surface.Unsent(err)
		}
	}
	if c := t.View.capture; c != nil {
		in.Capture = &c.Capture
	}
	if err := t.View.Holds(in.Binding); err != nil || in.At.Pixel == nil {
		return err
	}
	return in.Capture.Space.Check(*in.At.Pixel)
}

func (t *Tool) checkWindow(ctx context.Context, in *input) error {
	// The driver validates an element or a pixel itself, but will report success
	// for a key sent to a window that has gone.
	if !in.asked && !in.takesFocus() && !t.PageIsLive && in.Binding != surface.ToWindow {
		return nil
	}
	now, err := t.Driver.Locate(ctx, in.Window)
	byPixel := in.At.Pixel != nil || in.ByPixel || in.drags()
	switch {
	case err != nil:
		return err
	case t.View.target == nil:
		return errRestarted
	case now == nil || now.App != "" && in.Window.App != "" && !strings.EqualFold(now.App, in.Window.App):
		t.forget()
		return surface.TargetChanged("the window has gone")
	case now.ShowsOwnPage():
		return surface.ErrOwnPage
	case in.asked && now.Title != in.title:
		return errRetitled
	case byPixel && in.Capture != nil && !now.Bounds.Empty() && !in.Capture.Space.Frame.Empty() && now.Bounds.Size() != in.Capture.Space.Frame.Size():
		return surface.TargetChanged("the window was resized since its capture")
	}
	return nil
}

var errRetitled = surface.TargetChanged("the window's title changed while approval was awaited")

// checkDocument keeps input to a browser with the tab and the page that were seen.
func (t *Tool) checkDocument(ctx context.Context, in *input) error {
	if e := in.At.Element; e != nil && !e.InPage || in.Raw == nil && !in.row.Takes("delivery_mode") {
		return nil
	}
	now, err := t.Pages.Front(ctx, in.Window)
	if err != nil {
		return err
	}
	if t.View.target == nil { // Finding the window may have needed a new driver.
		return errRestarted
	}
	if t.View.target.document == 0 && now.Key != 0 { // It was only selected, so this is the page from here on.
		pinned := *t.View.target
		pinned.document, t.View.target = now.Key, &pinned
	}
	in.Document = now.Key
	switch forKeys := in.At.IsZero() && (in.Kind == m.Type || in.Kind == m.Key); {
	case strings.Contains(now.Title, PageTitle):
		return surface.ErrOwnPage
	case now.Key == t.View.target.document:
		return nil
	// Keys may go on to the address bar of a tab that the last key opened. Its page hears of that late.
	case forKeys && in.BrowserHasKeys && now.Key != 0 && settle.Until(ctx, settle.Glimpse, func() bool { return !t.Pages.HasKeys(ctx, in.Window) }):
		return nil
	default:
		return surface.TargetChanged("the window now shows another tab, page or question, %.120q", now.Title)
	}
}

// checkElements finds the input's elements again, and aims it at them as they are now.
func (t *Tool) checkElements(ctx context.Context, in *input) error {
	for _, spot := range []*surface.Spot{&in.At, &in.To} {
		c, was := t.View.capture, spot.Element
		if was == nil || c == nil {
			continue
		}
		spot.Element = c.find(&was.Index) // The driver may have been asked again.
		account := accountOf(c.Elements, spot.Element, t.View.touched)
		told := account(c.Elements, spot.Element)
		if told == "" || t.trustsCapture(ctx, in, was) {
			continue
		}
		if alone := told == says(was); (alone || was.Row != 0) && t.Pages.Unchanged(ctx, was, !alone) {
			continue
		} else if alone {
			if same, err := t.Tree.Unchanged(ctx, was); err != nil {
				return err
			} else if same {
				continue
			}
		}
		err := t.compare(ctx, fmt.Sprintf("element %d", was.Index), told, func(now []surface.Element) (string, error) {
			found := findAgain(now, was)
			if found == nil {
				return "", surface.ErrElementGone
			}
			if spot.Element = new(*found); found.Handle != nil && found.Key == was.Key {
				spot.Element.Address = t.View.capture.find(&was.Index).Address
			}
			spot.Element.Index = was.Index
			return account(now, found), nil
		})
		if err != nil {
			return err
		}
	}
	if in.At.Element != nil && in.At.Element.Handle == nil && in.To.Element != nil { // The second reading retired the first's token.
		in.At.Element = t.View.capture.find(&in.At.Element.Index)
	}
	return nil
}

// trustsCapture reports whether an element is not read again: one that has just been
// found by its name, or that only the driver knows. Another reading would retire the token in a raw call.
func (t *Tool) trustsCapture(ctx context.Context, in *input, e *surface.Element) bool {
	c := t.View.capture
	justFound := c != nil && c.forName && in.HasName() && !in.asked && time.Since(c.readAt) < settle.Still
	if justFound || e.Handle != nil {
		return justFound
	}
	// Where the engine has the display, the driver only stood in for a slow app, and reads quickly.
	return in.Raw != nil || c == nil || !in.asked && time.Since(c.readAt) < settle.Fresh && !t.Display.Has(ctx, in.Window)
}

// checkPixel refuses a click whose pixel was on one thing, and is now on another.
// A pixel is also the way into an app that cannot be read, so that refuses nothing.
func (t *Tool) checkPixel(ctx context.Context, in *input) error {
	if in.under == nil || t.trustsCapture(ctx, in, in.under) {
		return nil
	}
	if same, err := t.Tree.Unchanged(ctx, in.under); same || err != nil {
		return ctx.Err()
	}
	read := false
	err := t.compare(ctx, "that pixel", says(in.under), func(now []surface.Element) (string, error) {
		read = true
		under := elementAt(now, *in.At.Pixel)
		if t.View.touched && !in.asked && !isSameControl(in.under, under) { // The caller may be aiming at what its last input brought up.
			under = in.under
		}
		return says(under), nil
	})
	if !read {
		return ctx.Err()
	}
	return err
}

// compare fails unless saysNow finds in the target's elements what the caller was told.
func (t *Tool) compare(ctx context.Context, what, told string, saysNow func([]surface.Element) (string, error)) (err error) {
	var first, latest string
	same := false
	isSettled := func() bool {
		var now []surface.Element
		if now, err = t.elementsNow(ctx); err == nil {
			latest, err = saysNow(now)
		}
		first = cmp.Or(first, latest)
		var mayTick bool
		same, mayTick = sameButForTicks(told, first, latest)
		return same || !mayTick || err != nil
	}
	if !isSettled() { // The time for a tick starts after the first reading, which may be slow.
		settle.Every(ctx, settle.Still, settle.Tick, isSettled)
	}
	if same || err != nil {
		return err
	}
	return cmp.Or(ctx.Err(), surface.TargetChanged("%s was %.200s, and is now %.200s", what, told, cmp.Or(latest, "something without a name")))
}

// elementsNow reads the target as its capture was read, and returns its elements as that would tell them.
func (t *Tool) elementsNow(ctx context.Context) ([]surface.Element, error) {
	if err := t.View.Holds(surface.ToCapture); err != nil {
		return nil, err
	}
	c, id := t.View.capture, t.View.target.WindowID
	r, err := t.look(ctx, c.reader)
	if err := cmp.Or(err, t.View.Holds(surface.ToCapture)); err != nil {
		return nil, err
	}
	if r.reader != c.reader {
		return nil, surface.ErrElementGone
	}
	space := c.Space
	if shown := t.Display.Windows(ctx).Find(id); shown != nil {
		r.Window.Bounds = shown.Bounds
	}
	if r.Window.Bounds.Size() == space.Frame.Size() {
		space = space.MovedTo(r.Window.Bounds)
	}
	for i := range r.Elements {
		shorten(&r.Elements[i], space)
	}
	if slices.EqualFunc(r.Elements, c.Elements, func(now, was surface.Element) bool { return now.Key == was.Key && says(&now) == says(&was) }) {
		confirmed := *t.View.capture // The next steps of a batch need not read it again.
		confirmed.readAt, confirmed.forName, t.View.capture = time.Now(), false, &confirmed
	}
	return r.Elements, nil
}

// checkPageIsClosed guards the approval page against a tool whose destination cannot
// be checked.
func (t *Tool) checkPageIsClosed(ctx context.Context) error {
	open, err := t.Driver.Windows(ctx, 0, true)
	if slices.ContainsFunc(open, surface.Window.ShowsOwnPage) {
		return surface.NotSent(m.CodeBlocked, "BLOCKED: the approval page is on screen, and this tool could reach it. Use an action of computer_use.")
	}
	return surface.Unsent(err)
}
