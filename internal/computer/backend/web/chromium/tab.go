package chromium

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// A Tab is one tab of a Browser, whose mutex guards it.
type Tab struct {
	top *session
	id  target.ID

	// awaited says that the tab was opened for an address, so its first, blank document is not the page.
	awaited bool
	// isSetUp says that its page tells of its events, and that the next will have follow.js from its start.
	isSetUp bool

	hasSocket bool // its page has opened a connection whose messages cannot be held
	origin    string
	dialog    *dialog
	questions []*dialog
	// challenges are the requests that wait for a sign-in, oldest first.
	challenges []challenge
	// These count the dialogs and the questions that it has had, and the loads that have ended.
	dialogs, asked, moves int

	loading   bool
	loadBegan time.Time
	requested time.Time // when it last had cause to start a load
	opened    time.Time // when it last opened another tab
	// navigation is the request for the next document, and shown was that for this one. Each may be nil.
	navigation, shown, statusTold *request

	requests []*request // oldest first, as is console
	console  []string

	uncaught, failedRequests, programs, invalid tally

	catching *time.Timer // ends catchChoosers
	// unseenTold has the digests of the hidden texts that have been counted for the caller, uncovered the keys of the
	// texts that have been in plain sight, and cleared those of the doubts that came to nothing. No map changes once it is here.
	unseenTold, uncovered, cleared map[uint64]bool
	// foldedSite is the last site whose menus a capture has folded.
	foldedSite string

	inFront atomic.Bool // when that was last asked
}

// documentKey changes when the tab navigates, and when a dialog opens or closes.
func (t *Tab) documentKey() uint64 {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	type identity struct {
		tab           target.ID
		visit, dialog int
	}
	id := identity{tab: t.id, visit: t.top.visit}
	if t.dialog != nil {
		id.dialog = t.dialogs
	}
	return surface.KeyOf(id)
}

// Picture returns the viewport as the page draws it.
func (t *Tab) Picture(ctx context.Context) (image.Image, error) {
	shot, err := call(ctx, t.top, page.CaptureScreenshot, page.CaptureScreenshotParams{OptimizeForSpeed: new(true)})
	if err != nil {
		return nil, err
	}
	return png.Decode(bytes.NewReader(shot.Data))
}

// A Viewport is the part of a window that shows the page.
type Viewport struct {
	// Width and Height are in pixels of the screen, of which Scale make one of the page's.
	Width   float64 `json:"width"`
	Height  float64 `json:"height"`
	Scale   float64 `json:"scale"`
	Visible bool    `json:"visible"`
	// Focused says that keys go to the page, and not to the address bar or another window.
	Focused  bool   `json:"focused"`
	Loaded   bool   `json:"loaded"`
	URL      string `json:"url"`
	PDF      bool   `json:"pdf"`
	Elements int    `json:"elements"`
	// Status is that of the server's answer, or 0.
	Status int `json:"status"`
}

func (t *Tab) viewport(ctx context.Context) (Viewport, error) {
	return ask[Viewport](ctx, t.document(), "viewport")
}

// Viewport describes the tab's viewport as it is now.
func (t *Tab) Viewport(ctx context.Context) (Viewport, error) {
	return despiteNavigation(ctx, t.viewport)
}

// In places the viewport within a window of this size: at the bottom, inside an
// even border. It returns nothing if a side panel makes that untrue.
func (v Viewport) In(width, height int) m.Rect {
	const widestBorder = 16
	r := m.Rect{Width: round(v.Width), Height: round(v.Height)}
	r.X = (width - r.Width) / 2
	r.Y = height - r.Height - r.X
	if r.X < 0 || r.X > widestBorder || r.Y < 0 {
		return m.Rect{}
	}
	return r
}

// despiteNavigation repeats a read whose document was replaced under it.
func despiteNavigation[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	const attempts = 5
	for attempt := 1; ; attempt++ {
		result, err := read(ctx)
		if attempt == attempts || !errors.Is(err, errRejected) && !errors.Is(err, ErrGone) {
			return result, err
		}
		if err := settle.Sleep(ctx, settle.Poll); err != nil {
			return result, err
		}
	}
}

// sessions returns the tab's own, and those of its frames.
func (t *Tab) sessions() []*session {
	all := []*session{t.top}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].innerSessions()...)
	}
	return all
}

// emulateFocus lets a page on a shared desktop act as if its window had the focus. It then also takes itself to be in view.
func (t *Tab) emulateFocus(enabled bool) {
	if s := t.top; s.options.Shared {
		s.conn.post(s.id, emulation.CommandSetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: enabled})
	}
}
