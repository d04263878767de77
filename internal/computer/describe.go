package computer

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// describe shows an approver what an input would do to a window.
func (t *Tool) describe(ctx context.Context, in *input, w surface.Window, name m.Kind) m.ApprovalRequest {
	shown := m.ApprovalRequest{Session: t.Session, Action: string(name), App: w.App, Foreground: in.takesFocus(), Text: in.Entered(), Detail: in.detail()}
	if in.Screen == nil && w.WindowID == 0 {
		return shown
	}
	shown.WindowTitle = w.Title
	if in.Screen == nil {
		t.lookBeforeAsking(ctx, in)
		shown.WindowTitle = in.title
	}
	// It errs towards masking, since nothing tells which field has the focus.
	c, e := t.View.capture, in.At.Element
	surely := e != nil && surface.IsPassword(e.Role)
	maybe := e == nil && (c == nil || !c.noPassword) || e != nil && e.MayHidePassword() && strings.Trim(e.Value, "•●*\uf79a") == ""
	if shown.Text != "" && in.secret == nil && (surely || maybe) {
		shown.Text = strings.Repeat("•", min(utf8.RuneCountInString(shown.Text), 64))
		if !surely {
			shown.Unmasked, shown.Detail = in.Entered(), strings.TrimSpace(shown.Detail+" (masked: it may go to a password field)")
		}
	}
	if c == nil && in.Screen == nil {
		return shown
	}
	shown.Screenshot, shown.Coordinate, shown.ToCoordinate = t.currentPicture(ctx), cmp.Or(in.Coordinate, in.FromCoordinate), in.ToCoordinate
	shown.Element, shown.ToElement = public(in.At.Element), public(in.To.Element)
	if in.Screen == nil {
		return shown
	}
	if keys := in.Screen.Held; len(keys) > 0 {
		shown.Detail = strings.TrimSpace(fmt.Sprintf("%s (with %s down)", shown.Detail, strings.Join(keys, "+")))
	}
	if outline := surface.ConvertRect(w.Bounds, in.screen.units, in.screen.shown).Intersect(image.Rectangle{Max: in.screen.shown}); !outline.Empty() {
		shown.Element = &m.Element{Role: "window", Label: w.Title, Bounds: surface.ToRect(outline)}
	}
	return shown
}

// lookBeforeAsking notes, once, what the approver's answer will rest on. If it
// cannot, neither can the check that follows the answer.
func (t *Tool) lookBeforeAsking(ctx context.Context, in *input) {
	if in.title != "" {
		return
	}
	now, _ := t.Driver.Locate(ctx, in.Window) // The title may have moved on since the capture.
	in.title = cmp.Or(now, &in.Window).Title
	if in.At.Pixel != nil && in.Clicks() > 0 && t.View.touched && in.Raw == nil {
		elements, _ := t.elementsNow(ctx)
		if now := elementAt(elements, *in.At.Pixel); !isSameControl(in.under, now) {
			in.under = now
		}
	}
}

// public returns a copy of an element for a caller, or nil for nil.
func public(e *surface.Element) *m.Element {
	if e == nil {
		return nil
	}
	return new(e.Element)
}

func (in *input) detail() string {
	if in.secret != nil {
		return in.secretDetail()
	}
	if in.Raw != nil {
		return in.Raw.Summary()
	}
	return strings.Join(in.row.Describe(in.Plan), ", ")
}

// currentPicture shows an approver the target as it is now, at the size of the
// last capture, whose elements and pixels stay usable. It returns nil if it
// cannot: no picture is better than an old one, or than a misplaced outline.
func (t *Tool) currentPicture(ctx context.Context) (img *m.Image) {
	kept, view := t.Host.Kept(), *t.View
	switch {
	case kept == nil:
	case !view.touched:
		img = kept
		if view.capture != nil && kept.Width != view.capture.Space.Shown.X {
			img, _ = picture.Render(kept, view.capture.Space.Shown, nil)
		}
	case view.onScreen():
		img, _ = t.shoot(ctx, new(*view.screen))
	case view.capture != nil:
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
