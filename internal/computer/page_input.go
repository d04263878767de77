package computer

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/chromium"
	m "github.com/deskhand-engine/deskhand/messages"
)

const devToolsRoute = "devtools"

// pageInput is a change, aimed at a tab.
type pageInput struct {
	tab      *chromium.Tab
	at       *chromium.Spot // nil for the focus
	dragsTo  *chromium.Spot
	observed bool // it rests on a capture of this tab
}

// pageSender returns the sender for a change that starts Chromium or goes to one
// of its pages, and nil for any other.
func (t *Tool) pageSender(ctx context.Context, c *change) (sender, error) {
	if c.Kind == m.LaunchApp && c.raw == nil && t.Host.Desktop() != nil && t.Host.Display() != nil && chromiumCommand(&c.Action) != nil {
		return t.launchBrowser, nil
	}
	if len(t.Browsers.running()) == 0 || c.binding() == Unbound {
		return nil, nil
	}
	page := t.View.capturedPage()
	in := t.aimAtPage(ctx, c, page)
	switch {
	case in != nil:
		c.spot = spot{c.Element, c.Coordinate}
		if c.Element != nil {
			c.spot.pixel = nil
		}
		return func(ctx context.Context, c *change) m.Result { return t.sendToPage(ctx, c, in) }, nil
	case page != nil && c.Element != nil: // The driver would take the number for one of its own.
		return nil, notSent(m.CodeUnsupported, "this goes to the browser and not to its page, so it takes no element of the page; send it without one")
	case page != nil && c.raw == nil && c.row.Takes("delivery_mode") && c.Delivery != m.Foreground:
		return nil, errNeedsForeground("the browser's shortcuts and its own controls take input")
	case page != nil:
		page.tab.Stir()
	}
	t.View.frameHasKeys = true
	return nil, nil
}

// aimAtPage returns nil for a change that is the browser's own to take.
func (t *Tool) aimAtPage(ctx context.Context, c *change, page *pageView) *pageInput {
	_, clicks := clickCounts[c.Kind]
	forKeyboard := c.Kind == m.Type || c.Kind == m.Key && chromium.Takes(c.Chord)
	switch {
	case c.raw != nil || !clicks && !forKeyboard && c.Kind != m.Hover && c.Kind != m.Scroll && c.Kind != m.Drag && c.Kind != m.SetValue:
		return nil
	case forKeyboard && c.binding() == ToWindow:
		return t.aimAtFocus(ctx)
	case page == nil:
		return nil
	}
	in := &pageInput{tab: page.tab, observed: true}
	switch {
	case c.drags():
		in.at, in.dragsTo = page.spot(c.FromElement, c.FromCoordinate), page.spot(c.ToElement, c.ToCoordinate)
	case c.binding() == ToWindow: // a scroll
		in.at = page.spot(new(0), nil)
	default:
		in.at = page.spot(c.Element, c.Coordinate)
	}
	if in.at == nil || c.drags() && in.dragsTo == nil {
		return nil
	}
	return in
}

// aimAtFocus returns nil if the keys would go to the browser's frame, as after
// ctrl+l. The page hears of that late, so until the next capture it is not asked.
func (t *Tool) aimAtFocus(ctx context.Context) *pageInput {
	if t.View.frameHasKeys {
		return nil
	}
	tabs, _ := t.browserWindow(ctx, &t.View.target.window) // Real keys need no protocol.
	if tabs == nil {
		return nil
	}
	view, err := tabs.Front.Viewport(ctx)
	if !view.Focused && !errors.Is(err, chromium.ErrDialog) {
		return nil
	}
	return &pageInput{tab: tabs.Front}
}

// spot returns nil for a pixel that is not the page's.
func (p *pageView) spot(element *int, pixel *m.Point) *chromium.Spot {
	if element != nil {
		return &chromium.Spot{Ref: p.refs[*element]}
	}
	at, inside := p.inViewport(*pixel)
	if !inside {
		return nil
	}
	return &chromium.Spot{Point: at}
}

func (t *Tool) sendToPage(ctx context.Context, c *change, in *pageInput) m.Result {
	res := m.Result{OK: true, Outcome: m.Delivered, Route: devToolsRoute}
	opensWindow := false
	err := t.Host.SendToPage(ctx, c.binding(), func(mayWrite func() bool) error {
		if err := in.check(ctx); err != nil {
			return t.pageFailure(ctx, err)
		}
		wrote := false
		input := in.tab.Input(func() bool {
			may := mayWrite()
			wrote = wrote || may
			return may
		})
		effect, err := in.perform(ctx, input, c)
		res.Effect, res.Message, opensWindow = effect, input.Note, input.OpensWindow
		if err != nil && !wrote {
			return t.pageFailure(ctx, err)
		}
		if errors.Is(err, chromium.ErrFrozen) || ctx.Err() != nil && err != nil {
			return errors.Join(err, ErrMayStillLand)
		}
		return err
	})
	if err != nil {
		return Failed(c.Kind, err)
	}
	t.View.frameHasKeys = false
	if opensWindow {
		t.awaitDialog(ctx)
	}
	if res.Effect == m.EffectPartial {
		res.OK, res.Code, res.Message = false, m.CodeTextMismatch, "it now holds another value; the page may have formatted or limited it"
	}
	advise(&res)
	if res.OK { // A page takes every input that reaches it, so there is no other route to advise on.
		res.Verdict.Hint = ""
	}
	return res
}

// awaitDialog gives a native dialog time to open, so that the result can name it.
func (t *Tool) awaitDialog(ctx context.Context) {
	deadline := time.Now().Add(busyLimit)
	for !t.windowsChanged(ctx, t.View.target.PID) && time.Now().Before(deadline) {
		if t.Host.Sleep(ctx, launchPoll) != nil {
			return
		}
	}
}

// check looks at the tab just before input goes to it.
func (in *pageInput) check(ctx context.Context) error {
	if in.at != nil && in.at.Ref != nil && in.at.Ref.IsTab() {
		return nil
	}
	view, err := in.tab.Viewport(ctx)
	switch {
	case errors.Is(err, chromium.ErrDialog): // Only its own parts will take the input.
		return nil
	case err != nil:
		return err
	case strings.Contains(view.Title, PageTitle):
		return errOwnPage
	case in.observed && !view.Visible:
		return targetChanged("another tab is now in front, or the window is minimised")
	}
	return nil
}

func (in *pageInput) perform(ctx context.Context, input *chromium.Input, c *change) (m.Effect, error) {
	press := chromium.Press{Button: c.Button, Modifiers: c.Modifiers}
	switch c.Kind {
	case m.Hover:
		return input.Hover(ctx, *in.at)
	case m.Scroll:
		return input.Scroll(ctx, *in.at, c.Direction, c.Amount, c.Modifiers)
	case m.Drag:
		return input.Drag(ctx, *in.at, *in.dragsTo, press)
	case m.Type:
		return input.Type(ctx, in.at, c.Text)
	case m.Key:
		return input.Key(ctx, in.at, c.Chord)
	case m.SetValue:
		return input.SetValue(ctx, in.at.Ref, *c.Value)
	default:
		return input.Click(ctx, *in.at, press, clickCounts[c.Kind])
	}
}
