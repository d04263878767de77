package computer

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// describe shows an approver what an input would do to a window. name is the
// input's own kind, unless it is the raising of that window that is asked about.
func (t *Tool) describe(ctx context.Context, in *input, w surface.Window, name m.Kind) m.ApprovalRequest {
	seen := cmp.Or(in.seen, &moment{at: in.At.Element, to: in.To.Element}) // There is none if a rule refuses.
	shown := m.ApprovalRequest{
		Session: t.Session, Action: string(name), App: w.App, WindowTitle: w.Title, Foreground: in.takesFocus(),
		Text: in.Entered(), Detail: strings.TrimSpace(in.endsWith(seen.at) + " " + in.detail()),
		Screenshot: seen.picture, Element: public(seen.at), ToElement: public(seen.to),
		Coordinate: cmp.Or(in.Coordinate, in.FromCoordinate), ToCoordinate: in.ToCoordinate,
		Address: seen.outlook.Address, Download: seen.outlook.Download,
	}
	if in.Screen != nil {
		in.describeOnScreen(&shown, w)
	} else if w.WindowID != 0 {
		shown.WindowTitle = t.titleNow(ctx, in)
	}
	if in.Screen != nil || w.WindowID != 0 {
		t.maskPassword(&shown, in)
	}
	if form := seen.outlook.Sends; form != nil {
		shown.Requests = []m.PageRequest{form.PageRequest}
	}
	if shown.Summary = in.summary(seen.at, seen.to, shown.Text); name != in.Kind {
		shown.Summary, shown.Requests = "Bring the window to the front", nil
	}
	return shown
}

func (in *input) describeOnScreen(shown *m.ApprovalRequest, w surface.Window) {
	if keys := in.Screen.Held; len(keys) > 0 {
		shown.Detail = strings.TrimSpace(fmt.Sprintf("%s (with %s down)", shown.Detail, strings.Join(keys, "+")))
	}
	if outline := surface.ConvertRect(w.Bounds, in.screen.units, in.screen.shown).Intersect(image.Rectangle{Max: in.screen.shown}); !outline.Empty() {
		shown.Element = &m.Element{Role: "window", Label: w.Title, Bounds: surface.ToRect(outline)}
	}
}

// maskPassword errs towards masking, since the focus may be anywhere by the time that text arrives.
func (t *Tool) maskPassword(shown *m.ApprovalRequest, in *input) {
	c, e := t.View.capture, in.At.Element
	surely := e != nil && surface.IsPassword(e.Role)
	maybe := e == nil && (c == nil || !c.noPassword) || e != nil && e.MayHidePassword() && strings.Trim(e.Value, "•●*\uf79a") == ""
	if shown.Text == "" || in.secret != nil || !surely && !maybe {
		return
	}
	shown.Text = strings.Repeat("•", min(utf8.RuneCountInString(strings.TrimSuffix(in.Lines(), "\n")), 64))
	if !surely {
		shown.Unmasked, shown.Detail = in.Entered(), strings.TrimSpace(shown.Detail+" (masked: it may go to a password field)")
	}
}

// titleNow notes, once, the title that the approver's answer will rest on. If it
// cannot be had, neither can the check that follows the answer have it.
func (t *Tool) titleNow(ctx context.Context, in *input) string {
	if in.title == "" {
		now, _ := t.Driver.Locate(ctx, in.Window) // The title may have moved on since the capture.
		in.title = cmp.Or(now, &in.Window).Title
	}
	return in.title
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
