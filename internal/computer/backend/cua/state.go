package cua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

var treeTitle = regexp.MustCompile(`AXWindow\s+(?:= )?"([^"\n]*)"`)

// Read implements surface.Reader. It retires the tokens of the window's last reading.
func (b *Backend) Read(ctx context.Context, w surface.Window, opts surface.ReadOptions) (*surface.Snapshot, error) {
	req := driver.Request{Tool: "get_window_state", Args: func(a *driver.Args) {
		a.Window(w)
		askForElements(a)
		if opts.Limit > 0 && a.Accepts("max_elements") {
			a.Set("max_elements", walkBudget(b.OS, a.Catalog(), opts.Limit))
		}
		// Under the driver's own limit, a slow app shows only its first elements.
		const driversDefault, driversMost = 2 * time.Second, 2 * time.Minute
		if limit := b.Limits.Read(); limit > driversDefault && opts.Mode != m.ModeVision && a.Accepts("timeout_ms") {
			a.Set("timeout_ms", min(limit, driversMost).Milliseconds())
		}
		if opts.Mode != m.ModeAX && a.Accepts(driver.ImageLimit) && b.DriverSettings[driver.ImageLimit] == "" { // The argument would override the setting.
			a.Set(driver.ImageLimit, picture.MaxSide)
		}
		if opts.Mode == m.ModeAX && a.Accepts("include_screenshot") {
			a.Set("include_screenshot", false)
		}
		if opts.Mode == m.ModeVision && a.Accepts("include_accessibility_tree") {
			a.Set("include_accessibility_tree", false)
		}
	}}
	reply, err := b.read(ctx, req)
	if err != nil {
		return nil, b.explain(ctx, w, err)
	}
	s := b.decodeState(reply, opts.Limit)
	if s.Image == nil && len(s.Elements) == 0 { // A strained daemon can answer with nothing.
		if reply, err := b.host.CallByCLI(ctx, req); err == nil && !reply.IsError {
			s = b.decodeState(reply, opts.Limit)
		}
	}
	switch opts.Mode {
	case m.ModeAX:
		s.Image = nil
	case m.ModeVision:
		s.Elements = nil
	default:
	}
	return s, nil
}

// explain says why the driver could not capture a window.
func (b *Backend) explain(ctx context.Context, w surface.Window, err error) error {
	cause, _ := errors.AsType[*m.Error](err)
	if !surface.Answered(err) || cause.Code != m.CodeDriverError && cause.Code != m.CodeWindowNotFound {
		return err
	}
	switch all := b.display.Windows(ctx); {
	case all != nil && w.WindowID != 0 && all.Find(w.WindowID) == nil:
		return surface.Refused(m.CodeWindowNotFound, "that window is not open; list_windows shows those that are")
	case all.Find(w.WindowID) != nil && !all.Find(w.WindowID).OnScreen:
		return surface.ErrOutOfSight
	case all != nil: // The display is there, so it is not to blame.
		return surface.Refused(m.CodeCaptureFailed, "%s", cause.Message)
	case cause.Code == m.CodeWindowNotFound: // The driver says the same without a display.
		return surface.Refused(cause.Code, "%s (if it should be there, %s)", cause.Message, whyNoPicture(b.OS))
	default:
		return surface.Refused(m.CodeCaptureFailed, `%s (a window may have closed, or lie partly off screen, where only mode "ax" works; or %s)`, cause.Message, whyNoPicture(b.OS))
	}
}

func (b *Backend) decodeState(reply driverclient.Reply, limit int) *surface.Snapshot {
	s := &surface.Snapshot{Issued: true}
	encoded, mimeType := reply.ImageBase64, reply.ImageMIME
	var count, total int
	var degraded bool
	var screenshotError jsonscan.Value
	var markdown, whyTruncated, whyDegraded string
	for key, v := range driver.Structure(reply).Members() {
		switch string(key) {
		case "elements":
			if v.Kind() == jsonscan.Array {
				s.Elements = decodeElements(v, count)
			}
		case "app_name":
			s.Window.App = v.Text()
		case "window_title":
			s.Window.Title = v.Text()
		case "snapshot_id":
			s.ID = v.Text()
		case "window_bounds":
			s.Window.Bounds = surface.FromRect(decodeRect(v))
		case "element_count":
			count = int(raw.Number(v))
		case "total_element_count":
			total = int(raw.Number(v))
		case "truncated":
			s.Truncated = s.Truncated || v.True()
		case "tree_markdown":
			markdown, s.Truncated = v.Text(), s.Truncated || saysTreeWasCut(v)
		case "truncation_reason":
			whyTruncated = v.Text()
		case "degraded":
			degraded = v.True()
		case "degraded_reason":
			whyDegraded = v.Text()
		case "screenshot_error":
			screenshotError = v
		case "screenshot_png_b64", "png_b64":
			if len(encoded) == 0 {
				encoded, mimeType = v.Bytes(), ""
			}
		}
	}
	if s.Image, s.ImageErr = picture.Measure(mimeType, encoded); s.ImageErr != nil {
		s.ImageErr = fmt.Errorf("%w; %s", withScreenshotError(s.ImageErr, screenshotError), whyNoPicture(b.OS))
	}
	if degraded {
		s.Degraded = fmt.Sprintf("elements may be missing (%.200q); %s", cmp.Or(whyDegraded, "the driver gave no reason"), degradedAdvice(whyDegraded))
	}
	if s.Elements == nil { // There was no list, not even an empty one.
		text := reply.Text()
		s.Elements, markdown = parseTree(text), cmp.Or(markdown, text)
		if title := treeTitle.FindStringSubmatch(text); title != nil {
			s.Window.Title = cmp.Or(s.Window.Title, title[1])
		}
	}
	s.Found, s.Slow = max(total, len(s.Elements)), strings.Contains(whyTruncated, "time")
	s.NoPassword = s.IsWhole() && s.Found == len(s.Elements) &&
		!slices.ContainsFunc(s.Elements, func(e surface.Element) bool { return surface.IsPassword(e.Role) || e.MayHidePassword() })
	s.Elements = keepBest(s.Elements, limit)
	// A sheet's billions of empty cells are not missing, and no higher bound would list them.
	s.Truncated = s.Truncated && whyTruncated != "huge_container" || s.Found > len(s.Elements)
	tidy(s.Elements)
	markEntries(s.Elements, markdown)
	s.Elements = withTexts(s.Elements, markdown)
	giveKeys(s.Elements, s.Window.Bounds.Min)
	return s
}
