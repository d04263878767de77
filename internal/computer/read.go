package computer

import (
	"cmp"
	"context"
	"image"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// pageLength is in characters, and makes a page of a few thousand tokens.
const pageLength = 12_000

func (t performer) Read(ctx context.Context, p *action.Plan) (m.Result, error) {
	if p.File != "" {
		return t.readFile(ctx, p)
	}
	if p.Source != "" {
		return t.readLog(ctx, p)
	}
	if p.HasName() && p.Element == nil {
		return t.byName(ctx, p, func(numbered *action.Plan) (m.Result, error) { return t.Read(ctx, numbered) })
	}
	needs, first := surface.ToWindow, 0
	if p.Element != nil {
		needs = surface.ToCapture
	}
	_, err := t.View.watched(&p.Action, needs)
	var at surface.Spot
	var now *reading
	if err == nil && p.Element != nil {
		at, err = t.View.capture.spot(p.Element, nil, p.HasName())
		first, now = t.View.capture.reader, t.View.capture.fresh
	}
	if err != nil {
		return m.Result{}, err
	}
	if t.View.lastText.isContinuedBy(p, t.View.target) {
		return t.View.lastText.page(p)
	}
	return t.continueObserving(func() (m.Result, error) {
		res := m.Result{OK: true, Outcome: m.Delivered}
		if now == nil || now.Text == nil { // A capture has cut the texts of its elements short.
			if now, err = t.look(ctx, first); err != nil {
				return res, err
			}
		}
		var text string
		var complete bool
		switch {
		case p.Range == "":
			text, complete, err = now.text(ctx, at.Element)
		case now.Cells != nil:
			text, complete, err = now.Cells(ctx, p.Range)
		default:
			err = surface.Refused(m.CodeUnsupported, "this window shows no sheet; read it without range")
		}
		if !complete {
			res.Truncated, res.Notes = true, []string{cmp.Or(now.Rest, now.More, "there may be more text than could be read in time")}
		}
		if now.Notes != nil {
			res.Notes = append(res.Notes, now.Notes()...)
		}
		if err != nil {
			return res, err
		}
		whole := &longText{target: t.View.target, element: p.Element, cells: p.Range, readAt: time.Now(), result: res, text: t.mask().Text(text)}
		t.View.lastText = whole
		return whole.page(p)
	})
}

// longText is what the last read found. Its later pages come from it, so that they
// join up, and so that a long text is not read again for each.
type longText struct {
	target  *target
	element *int
	cells   string
	readAt  time.Time
	result  m.Result
	text    string
}

// isContinuedBy reports whether p asks for a later page of the same text. l may be nil.
func (l *longText) isContinuedBy(p *action.Plan, now *target) bool {
	return l != nil && p.Page > 1 && l.target == now && l.cells == p.Range && reflect.DeepEqual(l.element, p.Element) && time.Since(l.readAt) < time.Minute
}

func (l *longText) page(p *action.Plan) (m.Result, error) {
	res := l.result
	res.Notes = slices.Clone(res.Notes)
	err := paginate(&res, l.text, p)
	return res, err
}

// text returns all that can be read of an element of the last capture or, for nil, of the window.
func (r *reading) text(ctx context.Context, of *surface.Element) (text string, complete bool, err error) {
	if of != nil {
		i := slices.IndexFunc(r.Elements, func(e surface.Element) bool { return e.Key == of.Key })
		if i < 0 {
			return "", false, surface.ErrElementGone
		}
		of = &r.Elements[i]
	}
	switch {
	case of != nil && surface.IsPassword(of.Role):
		return "", false, surface.ErrPassword
	case r.Text != nil:
		return r.Text(ctx, of)
	case of != nil:
		return cmp.Or(of.Value, of.Label), true, nil
	case len(r.Elements) == 0 || len(r.Elements) == 1 && r.Degraded != "":
		return "", false, surface.ErrNoText
	}
	var lines []string
	for _, e := range r.Elements {
		parts := slices.DeleteFunc(slices.Compact([]string{e.Label, strings.TrimSpace(e.Value)}), func(part string) bool { return part == "" })
		if len(parts) > 0 && !e.Noise && e.Zone != surface.InBrowser && !surface.IsPassword(e.Role) {
			lines = append(lines, strings.Join(parts, ": "))
		}
	}
	return strings.Join(lines, "\n"), !r.Truncated, nil
}

// paginate puts one page of text into res, or of the parts of it that a query finds.
// The pages join up to the whole, and end at the end of a line where there is one near.
func paginate(res *m.Result, text string, p *action.Plan) error {
	if strings.TrimSpace(p.Query) != "" {
		var matches int
		text, matches = excerpt(text, p.Query)
		res.Count = &matches
	}
	res.Page = max(p.Page, 1)
	for res.Pages == 0 || text != "" {
		head, cut := surface.FirstRunes(text, pageLength)
		if end := strings.LastIndexByte(head, '\n'); cut && end > len(head)/2 {
			head = head[:end+1]
		}
		res.Pages++
		if res.Pages == res.Page {
			res.Content = head
		}
		text = text[len(head):]
	}
	if res.Page > res.Pages {
		return surface.NotSent(m.CodeOutOfBounds, "the text ends with page %d", res.Pages)
	}
	return nil
}

const onlyForReading = "this image is only for reading; coordinates are still those of the last capture"

func (t performer) Zoom(ctx context.Context, p *action.Plan) (m.Result, error) {
	zoom := t.zoomWindow
	if t.View.onScreen() || action.MeansScreen(p.App) {
		zoom = t.zoomScreen
	}
	img, err := zoom(ctx, p, surface.FromRect(*p.Region))
	return m.Result{OK: true, Outcome: m.Delivered, Screen: m.Screen{Image: img}, Message: onlyForReading}, err
}

func (t *Tool) zoomWindow(ctx context.Context, p *action.Plan, region image.Rectangle) (*m.Image, error) {
	w, err := t.View.watched(&p.Action, surface.ToCapture)
	if err != nil {
		return nil, err
	}
	space := t.View.capture.Space
	if err := cmp.Or(space.Check(m.Point(region.Min)), space.Check(m.Point(region.Max.Sub(image.Pt(1, 1))))); err != nil {
		return nil, err
	}
	if err := t.approveShown(ctx, w.Window, false); err != nil {
		return nil, err
	}
	zoom := t.Driver.Zoom
	if len(t.secretAreas(ctx, w.WindowID)) > 0 {
		zoom = t.coveredZoom
	}
	img, err := zoom(ctx, w.Window, space, region)
	if err == nil {
		err = t.approveShown(ctx, w.Window, false)
	}
	if err != nil {
		return nil, err
	}
	return img, nil
}
