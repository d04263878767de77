package chromium

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"sync/atomic"
	"time"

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

	dialog   *dialog
	loading  bool
	requests map[string]time.Time // those unfinished that may change the page, and their starts
	stirred  time.Time            // when an input or a load last gave the page cause to change
	typed    bool                 // that was a key

	dialogs, fileChoosers int // how many it has opened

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
	Focused bool   `json:"focused"`
	Loaded  bool   `json:"loaded"`
	Title   string `json:"title"`
	URL     string `json:"url"`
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
		if err := settle.Sleep(ctx, pollInterval); err != nil {
			return result, err
		}
	}
}

// Stir notes that the page may be about to change, so that Settled waits for it.
func (t *Tab) Stir() { t.stir(false) }

func (t *Tab) stir(typed bool) {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	t.stirred, t.typed = time.Now(), typed
}
