package computer

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

var treeTitle = regexp.MustCompile(`AXWindow\s+(?:= )?"([^"\n]*)"`)

// state is a decoded get_window_state.
type state struct {
	app, title, snapshot string
	bounds               m.Rect
	nodes                []node
	texts                []staticText
	scene                *scene     // nil without an X server
	page                 *pageState // nil unless the window was read through DevTools
	note                 string
	silent               bool // its app does not answer the accessibility bus
	// popupImage shows the window with its popups, which image leaves out or cuts off.
	popupImage          *m.Image
	found               int  // elements, before nodes was cut down
	outOfTime           bool // it was time, not the bound, that cut the walk
	truncated, degraded bool
	degradedReason      string
	noPassword          bool // as in capture
	image               *m.Image
	imageErr            error // why image is nil
}

// fetchState looks at a window. It retires the tokens of the window's last capture.
func (t *Tool) fetchState(ctx context.Context, w *window, mode m.CaptureMode, walk int) (*state, error) {
	if t.View.generation == 0 { // Only a driver that has started tells which display it is on.
		if st, err := t.askDriver(ctx, w, mode, walk); err != nil || t.Host.Display() == nil {
			return st, err
		}
	}
	at := sceneOf(t.xWindows(ctx), w.WindowID)
	if at == nil || at.PID != 0 && at.PID != w.PID {
		return t.askDriver(ctx, w, mode, walk)
	}
	var read *tree
	if mode != m.ModeVision {
		read = t.readLoaded(ctx, w.PID, at)
		at = cmp.Or(sceneOf(t.xWindows(ctx), w.WindowID), at) // A page brings its title.
	}
	st, err := &state{app: at.Class, title: at.Title, bounds: toRect(at.Bounds)}, error(nil)
	switch {
	case read == nil || !read.alone:
		st, err = t.askDriver(ctx, w, mode, walk)
	case mode != m.ModeAX:
		st, err = t.askDriver(ctx, w, m.ModeVision, 1)
	}
	if err != nil {
		return nil, err
	}
	st.scene = at
	if read != nil {
		st.replaceElements(read)
	}
	if mode != m.ModeAX && at.Shown && (len(at.popups) > 0 || st.image == nil) {
		if shot, err := t.Host.Display().Picture(ctx, at.area()); err == nil {
			st.popupImage, _ = picture.Encode(shot) // Without it, the driver's will do.
		}
	}
	return st, nil
}

// space is the space of the image that a caller is shown of st.
func (st *state) space() space {
	if st.scene == nil || st.popupImage == nil && st.image != nil {
		return newSpace(st.image, st.bounds)
	}
	s := newSpace(st.popupImage, toRect(st.scene.area()))
	s.frame = st.bounds
	if st.image != nil {
		s.driver = size{st.image.Width, st.image.Height}
	}
	return s
}

func (t *Tool) askDriver(ctx context.Context, w *window, mode m.CaptureMode, walk int) (*state, error) {
	req := Request{Tool: "get_window_state", Args: func(a *Args) {
		a.window(w)
		askForElements(a)
		if walk > 0 && a.Accepts("max_elements") {
			a.Int("max_elements", int64(walkBudget(t.OS, a.catalog, walk)))
		}
		if limit := t.walkTime(); limit > 0 && mode != m.ModeVision && a.Accepts("timeout_ms") {
			a.Int("timeout_ms", limit.Milliseconds())
		}
		if mode != m.ModeAX && a.Accepts(imageLimit) && t.DriverSettings[imageLimit] == "" { // The argument would override the setting.
			a.Int(imageLimit, picture.MaxSide)
		}
		if mode == m.ModeAX && a.Accepts("include_screenshot") {
			a.Bool("include_screenshot", false)
		}
		if mode == m.ModeVision && a.Accepts("include_accessibility_tree") {
			a.Bool("include_accessibility_tree", false)
		}
	}}
	reply, err := t.read(ctx, req)
	if all := t.xWindows(ctx); answered(err) && all != nil { // The display is there, so it is not to blame.
		return nil, explainFailure(sceneOf(all, w.WindowID), err)
	}
	if err != nil {
		return nil, t.captureFailure(err)
	}
	st := decodeState(reply, walk)
	if st.image == nil && len(st.nodes) == 0 { // A strained daemon can answer with nothing.
		if reply, err := t.Host.CallByCLI(ctx, req); err == nil && !reply.IsError {
			st = decodeState(reply, walk)
		}
	}
	switch mode {
	case m.ModeAX:
		st.image = nil
	case m.ModeVision:
		st.nodes, st.texts = nil, nil
	default:
	}
	return st, nil
}

// walkTime is a third of a call's timeout, or 0 if that is no more than the
// driver's own limit, under which a slow app shows only its first elements.
func (s *Settings) walkTime() time.Duration {
	const driversDefault, driversMost = 2 * time.Second, 2 * time.Minute
	if third := s.Patience / 6; third > driversDefault {
		return min(third, driversMost)
	}
	return 0
}

// explainFailure says why the driver could not capture a window, which is nil if it has gone.
func explainFailure(at *scene, err error) error {
	switch {
	case !errors.Is(err, m.CodeDriverError) && !errors.Is(err, m.CodeWindowNotFound):
		return err
	case at == nil:
		return refused(m.CodeWindowNotFound, "that window is not open; list_windows shows those that are")
	case !at.Shown:
		return errOutOfSight
	default:
		return refused(m.CodeCaptureFailed, "%s", Failed(m.Capture, err).Message)
	}
}

var errOutOfSight = refused(m.CodeCaptureFailed, "the window is minimised or on another workspace; focus_app with raise_window brings it back")

// captureFailure adds the likely causes, which the driver leaves out.
func (t *Tool) captureFailure(err error) error {
	switch cause, ok := errors.AsType[*m.Error](err); {
	case ok && cause.Code == m.CodeDriverError:
		return refused(m.CodeCaptureFailed, `%s (a window may have closed, or lie partly off screen, where only mode "ax" works; or %s)`, cause.Message, whyNoPicture(t.OS))
	case ok && cause.Code == m.CodeWindowNotFound: // The driver says the same without a display.
		return refused(cause.Code, "%s (if it should be there, %s)", cause.Message, whyNoPicture(t.OS))
	default:
		return err
	}
}

func decodeState(reply driverio.Reply, walk int) *state {
	st := &state{}
	encoded, mimeType := reply.ImageBase64, reply.ImageMIME
	var count, total int
	var screenshotError jsonscan.Value
	var markdown, whyTruncated string
	c := structure(reply).Cursor()
	for key := range c.Members() {
		if string(key) == "elements" && c.Kind() == jsonscan.Array {
			st.nodes = decodeNodes(&c, count)
			continue
		}
		switch v := c.Take(); string(key) {
		case "app_name":
			st.app = v.Text()
		case "window_title":
			st.title = v.Text()
		case "snapshot_id":
			st.snapshot = v.Text()
		case "window_bounds":
			st.bounds = decodeRect(v)
		case "element_count":
			count = int(number(v))
		case "total_element_count":
			total = int(number(v))
		case "truncated":
			st.truncated = st.truncated || v.True()
		case "tree_markdown":
			markdown, st.truncated = v.Text(), st.truncated || saysTreeWasCut(v)
		case "truncation_reason":
			whyTruncated = v.Text()
		case "degraded":
			st.degraded = v.True()
		case "degraded_reason":
			st.degradedReason = v.Text()
		case "screenshot_error":
			screenshotError = v
		case "screenshot_png_b64", "png_b64":
			if len(encoded) == 0 {
				encoded, mimeType = v.Bytes(), ""
			}
		}
	}
	st.image, st.imageErr = picture.Measure(mimeType, encoded)
	st.imageErr = withScreenshotError(st.imageErr, screenshotError)
	if st.nodes == nil { // There was no list, not even an empty one.
		text := reply.Text()
		st.nodes, markdown = parseTree(text), cmp.Or(markdown, text)
		if title := treeTitle.FindStringSubmatch(text); title != nil {
			st.title = cmp.Or(st.title, title[1])
		}
	}
	st.found = max(total, len(st.nodes))
	sawAll := !st.truncated && !st.degraded && st.found > 0 && st.found == len(st.nodes)
	st.noPassword = sawAll && !slices.ContainsFunc(st.nodes, func(n node) bool { return isPassword(n.role) || mayHidePassword(n.role) })
	st.nodes = keepBest(st.nodes, walk)
	st.texts, st.outOfTime = parseTexts(markdown, st.nodes), strings.Contains(whyTruncated, "time")
	// A sheet's billions of empty cells are not missing, and no higher bound would list them.
	st.truncated = st.truncated && whyTruncated != "huge_container" || st.found > len(st.nodes)
	st.tidy()
	return st
}
