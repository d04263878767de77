package computer

import (
	"cmp"
	"context"
	"fmt"
	"image"

	"github.com/cespare/xxhash/v2"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/naming"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// An unchanged image is sent again after this many omissions, in case the
// model's context has lost it.
const maxOmissions = 2

func (t performer) Capture(ctx context.Context, p *action.Plan) (m.Result, error) {
	if action.MeansScreen(p.App) {
		return t.captureScreen(ctx, &p.Action)
	}
	t.View.maxPixels = p.MaxPixels
	return observe(t.Tool, func() (m.Result, error) {
		chosen, err := t.selectWindow(ctx, &p.Action)
		if t.forget(); err != nil {
			return m.Result{}, err
		}
		seen, err := t.sight(ctx, chosen.Window, &p.Action)
		if err != nil {
			return m.Result{}, err
		}
		return t.present(ctx, *chosen, seen, &p.Action)
	})
}

// sighting is a reading for a capture, with what the display adds to it.
type sighting struct {
	*reading
	at *surface.Placement // nil without a display
	// withPopups shows the window with its popups, which the driver's picture leaves out or cuts off.
	withPopups *m.Image
	// ownPixels says that the caller has the driver's picture at its own size, as a raw caller does.
	ownPixels bool
	// secretAreas are where secrets were just before the picture was taken.
	secretAreas []image.Rectangle
}

func (t *Tool) limit(a *m.Action) int { return *cmp.Or(a.MaxElements, &t.MaxElements) }

// sight reads a window for a capture. It retires the tokens of the window's last one.
func (t *Tool) sight(ctx context.Context, w surface.Window, a *m.Action) (*sighting, error) {
	var secretAreas []image.Rectangle
	if a.Mode != m.ModeAX {
		secretAreas = t.secretAreas(ctx, w.WindowID)
	}
	r, err := t.read(ctx, w, surface.ReadOptions{Mode: a.Mode, Limit: t.limit(a), Capture: true, Query: a.Query}, 0)
	if err != nil {
		return nil, err
	}
	s := t.place(ctx, r, w)
	s.secretAreas = secretAreas
	if a.Mode != m.ModeAX && s.at != nil && s.at.OnScreen && (len(s.at.Popups) > 0 || s.Image == nil) {
		if shot, err := t.Display.Picture(ctx, s.at.Area()); err == nil {
			s.withPopups, _ = picture.Encode(shot) // Without it, the driver's will do.
		}
	}
	return s, nil
}

// place adds to a reading where its window is.
func (t *Tool) place(ctx context.Context, r *reading, w surface.Window) *sighting {
	at := t.Display.Windows(ctx).Place(w.WindowID)
	if at == nil || at.PID != 0 && at.PID != w.PID {
		return &sighting{reading: r}
	}
	r.Window.App, r.Window.Title, r.Window.Bounds = cmp.Or(r.Window.App, at.App), cmp.Or(r.Window.Title, at.Title), cmp.Or(r.Window.Bounds, at.Bounds)
	return &sighting{reading: r, at: at}
}

// space is that of the image that a caller is shown.
func (s *sighting) space() surface.Space {
	if s.at == nil || s.withPopups == nil && s.Image != nil {
		space := surface.NewSpace(s.Image, s.Window.Bounds)
		if s.ownPixels && space.HasPixels() {
			space.Shown = space.Driver
		}
		return space
	}
	space := surface.NewSpace(s.withPopups, s.at.Area())
	space.Frame = s.Window.Bounds
	if s.Image != nil {
		space.Driver = image.Pt(s.Image.Width, s.Image.Height)
	}
	return space
}

// present makes w the target, and tells the caller what s saw of it.
func (t *Tool) present(ctx context.Context, w target, s *sighting, a *m.Action) (m.Result, error) {
	res, err := s.assess(a)
	if err == nil {
		err = t.complete(ctx, &w, s)
	}
	if err != nil {
		return m.Result{}, err
	}
	res.Screen = m.Screen{Mode: a.Mode, App: w.App, WindowTitle: w.Title, PID: w.PID, WindowID: w.WindowID, Covered: s.at != nil && s.at.CoveredBy != nil}
	in, wanted, why := naming.ContextOf(s.Elements), make([]bool, len(s.Elements)), forQuery
	if a.Mode != m.ModeVision {
		if wanted = choose(s.Snapshot, in, a.Query, t.limit(a), &res.Screen); a.Query == "" {
			why = forList
		}
	}
	l := t.View.ledgerOf(w.WindowID)
	if !l.goesOn(s.Snapshot) {
		l = nil
	}
	l = l.number(w.WindowID, s.Snapshot, in, wanted, why)
	c := newCapture(s, s.space().Within(t.View.maxPixels))
	res.Width, res.Height = c.Space.Shown.X, c.Space.Shown.Y
	marks := t.tell(&res.Screen, l, c, in, wanted, a)
	if a.Mode != m.ModeSOM || a.NoMarks {
		marks = nil
	}
	res.Notes = append(res.Notes, t.offerSecrets(w.Window, c.Elements)...)
	img, err := t.cover(ctx, cmp.Or(s.withPopups, s.Image), c.Space.Area, w.WindowID, s.secretAreas)
	if err := cmp.Or(err, t.show(&res.Screen, img, marks, a)); err != nil {
		return m.Result{}, err
	}
	t.adopt(ctx, &w, c, l)
	return res, nil
}

// complete gives a target and its sighting what each knows of the window.
func (t *Tool) complete(ctx context.Context, w *target, s *sighting) error {
	// An older driver does not say where the window is, or whose.
	if s.Window.App == "" && w.App == "" || s.Window.Bounds.Empty() && w.Bounds.Empty() {
		row, err := t.Driver.Locate(ctx, w.Window)
		if err != nil && !surface.Answered(err) {
			return err
		}
		w.Window = *cmp.Or(row, &w.Window)
	}
	w.App, w.Title, w.Bounds = cmp.Or(w.App, s.Window.App), cmp.Or(s.Window.Title, w.Title), cmp.Or(s.Window.Bounds, w.Bounds)
	s.Window.Bounds = w.Bounds
	if s.at != nil {
		w.Parent = s.at.Parent
	}
	if w.document = s.Document; w.document == 0 {
		front, _ := t.Pages.Front(ctx, w.Window) // If its browser is silent, the first input finds out.
		w.document = front.Key
	}
	return nil
}

// adopt makes w the target, and c, which the caller is being shown, its capture.
func (t *Tool) adopt(ctx context.Context, w *target, c *capture, l *ledger) {
	v := t.View
	v.target, v.capture, v.stale, v.touched, v.stirred = w, c, false, false, false
	v.browserHasKeys = v.browserHasKeys && c.Page == nil
	v.told = shown{window: w.WindowID, document: l.document, space: c.Space, open: t.openWindows(ctx, false)}
	if v.told.open == nil {
		v.told.open = v.open
	}
	if len(c.Elements) > 0 {
		v.keep(l)
	}
	for i := range c.Elements {
		v.trust(c.Elements[i].Site())
	}
}

// assess fails a capture that has nothing to show in this mode, and notes what another lacks.
func (s *sighting) assess(a *m.Action) (m.Result, error) {
	mode, res := a.Mode, m.Result{OK: true, Outcome: m.Delivered, Degraded: s.Degraded != ""}
	note := func(format string, args ...any) { res.Notes = append(res.Notes, fmt.Sprintf(format, args...)) }
	noImage, noElements := s.Image == nil && s.withPopups == nil, len(s.Elements) == 0
	outOfSight := s.at != nil && !s.at.OnScreen
	switch {
	case outOfSight && noElements:
		return res, surface.ErrOutOfSight
	case outOfSight:
		note("%s", surface.ErrOutOfSight.Message)
	case noImage && (mode == m.ModeVision || mode == m.ModeSOM && noElements):
		return res, surface.Refused(m.CodeCaptureFailed, "%v", s.ImageErr)
	case mode == m.ModeAX && s.Silent != nil && !a.CaptureAfter:
		return res, surface.Refused(m.CodeCaptureFailed, "%v", s.Silent)
	case mode == m.ModeAX && noElements && (!a.CaptureAfter || s.at == nil): // After an action, it stays the target for keys.
		return res, surface.Refused(m.CodeCaptureFailed, `the window shows no accessible elements; try mode "vision", or check accessibility with `+"`engine doctor`")
	case mode == m.ModeSOM && noImage:
		res.Degraded = true
		note("only elements can be used: %v", s.ImageErr)
	}
	switch {
	case mode == m.ModeVision:
	case s.Silent != nil:
		note("%v", s.Silent)
	case s.at != nil && (noElements || s.Degraded != "" && len(s.Elements) == 1):
		note("this window offers no elements; use keys, and coordinates in its image")
	case s.Degraded != "":
		note("%s", s.Degraded)
	}
	if s.Notes != nil {
		res.Notes = append(res.Notes, s.Notes()...)
	}
	if s.passed != "" {
		note("%s", s.passed)
	} else if s.Loading && !s.Hidden {
		note("the page is still loading")
	}
	if s.Slow {
		note("the app answered too slowly for all its elements to be read; capture again")
	}
	if s.at != nil && s.at.BlockedBy != nil {
		note("its dialog %.80q (window_id %d) takes all input until it is closed", s.at.BlockedBy.Title, s.at.BlockedBy.WindowID)
	}
	if s.at != nil && s.at.CoveredBy != nil && s.at.CoveredBy != s.at.BlockedBy {
		note("it is covered by %.40q %.80q (window_id %d)", s.at.CoveredBy.App, s.at.CoveredBy.Title, s.at.CoveredBy.WindowID)
	}
	return res, nil
}

// show puts the screenshot into screen, unless the caller has just had it.
func (t *Tool) show(screen *m.Screen, img *m.Image, marks []m.Element, a *m.Action) error {
	if img == nil {
		return nil
	}
	memo := imageMemo{digest: surface.KeyOf([2]string{screen.App, screen.WindowTitle}) ^ xxhash.Sum64(img.Base64) + uint64(screen.Width)} //nolint:gosec // It is only a digest.
	for _, e := range marks {
		memo.digest ^= surface.KeyOf(m.Element{Index: e.Index, Bounds: e.Bounds})
	}
	if last := t.View.lastImage; last.digest == memo.digest && last.omitted < maxOmissions && !a.ForceImage {
		memo.omitted, screen.ScreenUnchanged = last.omitted+1, true
	} else {
		var err error
		if screen.Image, err = picture.Render(img, image.Pt(screen.Width, screen.Height), marks); err != nil {
			return surface.Refused(m.CodeCaptureFailed, "%v; capture again", err)
		}
	}
	t.Host.Keep(img)
	t.View.lastImage = memo
	return nil
}
