package computer

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"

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
	if meansScreen(p.App) {
		return t.captureScreen(ctx, &p.Action)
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
	walk := *cmp.Or(a.MaxElements, &t.MaxElements)
	st, err := t.fetchState(ctx, &w.window, a.Mode, walk)
	if err != nil {
		return m.Result{}, err
	}
	res := m.Result{OK: true, Outcome: m.Delivered, Degraded: st.degraded}
	switch {
	case st.image == nil && (a.Mode == m.ModeVision || a.Mode == m.ModeSOM && len(st.nodes) == 0):
		return res, refused(m.CodeCaptureFailed, "%v; %s", st.imageErr, whyNoPicture(t.OS))
	case a.Mode == m.ModeAX && len(st.nodes) == 0:
		return res, refused(m.CodeCaptureFailed, `the window shows no accessible elements; try mode "vision", or check accessibility with `+"`engine doctor`")
	case a.Mode == m.ModeSOM && st.image == nil:
		res.Degraded, res.Notes = true, []string{st.imageErr.Error() + ", so only elements can be used; " + whyNoPicture(t.OS)}
	}
	if st.degraded && a.Mode != m.ModeVision {
		res.Notes = append(res.Notes, fmt.Sprintf("elements may be missing (%.200q); %s",
			cmp.Or(st.degradedReason, "the driver gave no reason"), degradedAdvice(st.degradedReason)))
	}
	if st.outOfTime {
		res.Notes = append(res.Notes, "the app answered too slowly for all its elements to be read; capture again")
	}
	err = t.adopt(ctx, w, st, func(c *capture, w *target) error {
		res.Screen = m.Screen{
			Mode: a.Mode, App: w.App, WindowTitle: w.Title, PID: w.PID, WindowID: w.WindowID,
			Width: c.space.shown.width, Height: c.space.shown.height,
		}
		if a.Mode != m.ModeVision {
			res.Elements, res.TotalElements, res.Truncated = c.list(a.Query), st.found, st.truncated
		}
		return t.show(&res.Screen, st.image, a)
	})
	if err != nil {
		return m.Result{}, err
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
	c := newCapture(newSpace(st.image, w.bounds), st.snapshot, st.nodes)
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
	t.Host.Keep(img)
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
