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
	found                int  // elements, before nodes was cut down
	outOfTime            bool // it was time, not the bound, that cut the walk
	truncated, degraded  bool
	degradedReason       string
	noPassword           bool // as in capture
	image                *m.Image
	imageErr             error // why image is nil
}

func (t *Tool) fetchState(ctx context.Context, w *window, mode m.CaptureMode, walk int) (*state, error) {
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
		st.nodes = nil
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
			st.truncated = st.truncated || saysTreeWasCut(v)
		case "truncation_reason":
			st.outOfTime = strings.Contains(v.Text(), "time")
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
		st.nodes = parseTree(text)
		if title := treeTitle.FindStringSubmatch(text); title != nil {
			st.title = cmp.Or(st.title, title[1])
		}
	}
	st.found = max(total, len(st.nodes))
	sawAll := !st.truncated && !st.degraded && st.found > 0 && st.found == len(st.nodes)
	st.noPassword = sawAll && !slices.ContainsFunc(st.nodes, func(n node) bool { return isPassword(n.role) || mayHidePassword(n.role) })
	st.nodes = keepBest(st.nodes, walk)
	st.truncated = st.truncated || st.found > len(st.nodes)
	return st
}
