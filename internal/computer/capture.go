package computer

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	m "github.com/deskhand-engine/deskhand/messages"
)

// An unchanged image is sent again after this many omissions, in case the
// model's context has lost it.
const maxOmissions = 2

var imageSeed = maphash.MakeSeed()

func (t performer) Capture(ctx context.Context, p *action.Plan) (m.Result, error) {
	if action.MeansScreen(p.App) {
		return t.captureScreen(ctx, &p.Action)
	}
	if p.MaxPixels != 0 {
		return m.Result{}, notSent(m.CodeInvalidAction, `max_pixels is only for app "screen"`)
	}
	return observe(t.Tool, func(t *Tool) (m.Result, error) { return t.selectAndCapture(ctx, &p.Action) })
}

func (t *Tool) selectAndCapture(ctx context.Context, a *m.Action) (m.Result, error) {
	chosen, err := t.selectWindow(ctx, a)
	if err != nil {
		t.forget()
		return m.Result{}, err
	}
	return t.captureWindow(ctx, *chosen, a)
}

// forget drops the target and its screenshot. Every capture starts with it, so
// that a failed one leaves no target.
func (t *Tool) forget() {
	t.View.clear()
	t.Host.Keep(nil)
}

// captureWindow captures w and makes it the target.
func (t *Tool) captureWindow(ctx context.Context, w target, a *m.Action) (m.Result, error) {
	t.forget()
	st, err := t.fetchWindow(ctx, &w.window, a)
	if err != nil {
		return m.Result{}, err
	}
	return t.present(ctx, w, st, a)
}

func (t *Tool) walk(a *m.Action) int { return *cmp.Or(a.MaxElements, &t.MaxElements) }

// present makes w the target, and tells the caller what st saw of it.
func (t *Tool) present(ctx context.Context, w target, st *state, a *m.Action) (m.Result, error) {
	res, err := st.assess(a, t.OS)
	if err != nil {
		return m.Result{}, err
	}
	if st.page != nil {
		return t.presentPage(ctx, w, st, a, res)
	}
	last := t.View.lastListing
	if !a.OnlyChanges || last == nil || last.window != w.WindowID || last.query != a.Query {
		last = nil
	} else {
		last.keepNumbers(st.nodes)
	}
	shown, all := newLister(st, a.Query, t.walk(a)), *st
	all.nodes = shown.numberTexts()
	err = t.adopt(ctx, w, &all, func(c *capture, w *target) error {
		res.Screen = m.Screen{
			Mode: a.Mode, App: w.App, WindowTitle: w.Title, PID: w.PID, WindowID: w.WindowID,
			Width: c.space.shown.width, Height: c.space.shown.height, Covered: st.scene != nil && st.scene.covered,
		}
		if a.Mode != m.ModeVision {
			shown.list(c, &res.Screen)
		}
		return t.show(&res.Screen, cmp.Or(st.popupImage, st.image), a)
	})
	if err != nil {
		return m.Result{}, err
	}
	t.View.lastListing = newListingMemo(&res.Screen, a.Query, st.nodes)
	if last != nil {
		last.reduce(&res.Screen, t.View.lastListing)
	}
	return res, nil
}

// assess fails a capture that has nothing to show in this mode, and notes what another lacks.
func (st *state) assess(a *m.Action, goos string) (m.Result, error) {
	mode, res := a.Mode, m.Result{OK: true, Outcome: m.Delivered, Degraded: st.degraded}
	note := func(format string, args ...any) { res.Notes = append(res.Notes, fmt.Sprintf(format, args...)) }
	noImage, noElements := st.image == nil && st.popupImage == nil, len(st.nodes)+len(st.texts) == 0
	outOfSight := st.scene != nil && !st.scene.Shown
	switch {
	case outOfSight && noElements:
		return res, errOutOfSight
	case outOfSight:
		note("%s", errOutOfSight.Message)
	case noImage && (mode == m.ModeVision || mode == m.ModeSOM && noElements):
		return res, refused(m.CodeCaptureFailed, "%v; %s", st.imageErr, whyNoPicture(goos))
	case mode == m.ModeAX && st.silent && !a.CaptureAfter:
		return res, refused(m.CodeCaptureFailed, "%v", errSilent)
	case mode == m.ModeAX && noElements && (!a.CaptureAfter || st.scene == nil): // After an action, it stays the target for keys.
		return res, refused(m.CodeCaptureFailed, `the window shows no accessible elements; try mode "vision", or check accessibility with `+"`engine doctor`")
	case mode == m.ModeSOM && noImage:
		res.Degraded = true
		note("%v, so only elements can be used; %s", st.imageErr, whyNoPicture(goos))
	}
	switch {
	case mode == m.ModeVision || st.silent:
	case st.scene != nil && (noElements || st.degraded && len(st.nodes) == 1):
		note("this window offers no elements; use keys, and coordinates in its image")
	case st.degraded:
		note("elements may be missing (%.200q); %s", cmp.Or(st.degradedReason, "the driver gave no reason"), degradedAdvice(st.degradedReason))
	}
	if st.note != "" {
		note("%s", st.note)
	}
	if st.outOfTime {
		note("the app answered too slowly for all its elements to be read; capture again")
	}
	if st.scene != nil && st.scene.blockedBy != nil {
		note("its dialog %.80q (window_id %d) takes all input until it is closed", st.scene.blockedBy.Title, st.scene.blockedBy.ID)
	}
	return res, nil
}

// adopt makes w the target and st its capture, unless present, which puts them
// into the caller's result, fails.
func (t *Tool) adopt(ctx context.Context, w target, st *state, present func(*capture, *target) error) error {
	// An older driver does not say where the window is, or whose.
	if st.app == "" && w.App == "" || st.bounds.Empty() && w.bounds.Empty() {
		row, err := t.locate(ctx, &w.window)
		if err != nil && !answered(err) {
			return err
		}
		w.window = *cmp.Or(row, &w.window)
	}
	w.App, w.Title, w.bounds = cmp.Or(w.App, st.app), cmp.Or(st.title, w.Title), cmp.Or(st.bounds, w.bounds)
	st.bounds = w.bounds
	if st.scene != nil {
		w.parent = st.scene.Parent
	}
	c := newCapture(st.space(), st.snapshot, st.nodes)
	c.noPassword = st.noPassword
	if err := present(c, &w); err != nil {
		return err
	}
	t.View.target, t.View.capture, t.View.stale = &w, c, false
	return nil
}

// show puts the screenshot into screen, unless the caller has just had it.
func (t *Tool) show(screen *m.Screen, img *m.Image, a *m.Action) error {
	if img == nil {
		return nil
	}
	var marks []m.Element
	if a.Mode == m.ModeSOM && !a.NoMarks {
		marks = screen.Elements
	}
	if isText := func(e m.Element) bool { return e.Role == roleStatic }; slices.ContainsFunc(marks, isText) { // A mark would hide it.
		marks = slices.DeleteFunc(slices.Clone(marks), isText)
	}
	t.Host.Keep(img)
	t.View.touched = false
	memo := imageMemo{digest: digest(screen, img, marks)}
	if last := t.View.lastImage; last.digest == memo.digest && last.omitted < maxOmissions && !a.ForceImage {
		memo.omitted, screen.ScreenUnchanged = last.omitted+1, true
	} else {
		rendered, err := picture.Render(img, marks)
		if err != nil {
			t.Host.Keep(nil)
			return refused(m.CodeCaptureFailed, "%v; capture again", err)
		}
		screen.Image = rendered
	}
	t.View.lastImage = memo
	return nil
}

func digest(screen *m.Screen, img *m.Image, marks []m.Element) uint64 {
	var h maphash.Hash
	h.SetSeed(imageSeed)
	maphash.WriteComparable(&h, [2]string{screen.App, screen.WindowTitle})
	maphash.WriteComparable(&h, xxhash.Sum64(img.Base64)) // three times as fast on a megabyte
	for i := range marks {
		maphash.WriteComparable(&h, marks[i].Index)
		maphash.WriteComparable(&h, marks[i].Bounds)
	}
	return h.Sum64()
}
