package web

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Prepare implements surface.Route.
func (b *Backend) Prepare(ctx context.Context, in *surface.Input) (surface.Delivery, error) {
	if in.Kind == m.LaunchApp && in.Raw == nil {
		return b.prepareLaunch(in)
	}
	if in.Kind == m.Navigate {
		return b.prepareNavigation(ctx, in)
	}
	if in.Binding == surface.Unbound || in.Screen != nil || len(b.host.Browsers()) == 0 {
		return nil, surface.NotMine("it goes to no launched browser")
	}
	var captured *page
	if in.Capture != nil {
		captured, _ = in.Capture.Page.(*page)
	}
	if slices.ContainsFunc([]*surface.Element{in.At.Element, in.To.Element}, func(e *surface.Element) bool { return captured != nil && e != nil && !isOwn(e) }) {
		captured.tab.Stir()
		return nil, surface.NotMine("it is for a prompt of the browser's own")
	}
	if in.Kind == m.Key && in.Raw == nil && in.At.IsZero() && shortcut(in, nil) != nil {
		// A real key may be meant for the page's own handler. One that would send a form again is asked about first.
		if tabs, _ := b.tabsOf(ctx, in.Window); tabs != nil && (!in.Foreground() || in.Chord.String() == "f5" || moves[in.Chord.String()] == m.Reload && tabs.Front.WouldResend()) {
			in.Page = surface.PageAim{Site: tabs.Front.Aim().Site, CanHold: true} // The page does not get the key.
			return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
				input := tabs.Front.Input(w, in.Document)
				effect, err := shortcut(in, tabs)(ctx, input)
				return report(ctx, input, effect, err, r)
			}, nil
		}
	}
	tab := b.tabFor(ctx, in, captured)
	switch {
	case tab != nil:
		in.Page = aimAt(tab, in, captured)
		return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
			return b.send(ctx, in, captured, tab, w, r)
		}, nil
	case captured == nil:
	case in.Element != nil:
		return nil, surface.NotSent(m.CodeUnsupported, "this goes to the browser and not to its page, so it takes no element of the page; send it without one")
	case in.Raw == nil && !in.Foreground() && (in.Kind == m.Key || in.Kind == m.Type || in.Kind == m.Menu || !in.At.IsZero()):
		return nil, surface.NeedsForeground("the browser's shortcuts and its own controls take input")
	default:
		captured.tab.Stir()
	}
	return nil, surface.NotMine("it is for the browser's own controls, or for another app")
}

// tabFor returns nil for an input that is not a page's to take.
func (b *Backend) tabFor(ctx context.Context, in *surface.Input, captured *page) *chromium.Tab {
	forKeyboard := in.Kind == m.Type || in.Kind == m.Key && chromium.Takes(in.Chord)
	switch {
	case in.Raw != nil || in.Clicks() == 0 && !forKeyboard && !slices.Contains([]m.Kind{m.Hover, m.Scroll, m.Drag, m.SetValue}, in.Kind):
		return nil
	case captured != nil && captured.blocked && in.At.Element == nil && b.promptOver(ctx, in.Window, captured.tab) != nil:
		return nil
	case forKeyboard && in.At.IsZero():
		// A page hears late that the address bar has the keyboard, so it is not asked after input there.
		if in.BrowserHasKeys {
			return nil
		}
		return b.tabWithKeys(ctx, in.Window)
	case captured == nil:
		return nil
	case in.Foreground() && in.At.Pixel != nil && in.To.Element == nil: // The real pointer reaches whatever is on top.
		return nil
	}
	for _, pixel := range []*m.Point{in.At.Pixel, in.To.Pixel} {
		if pixel != nil && !in.Capture.Space.ToScreen(*pixel).In(captured.viewport) {
			return nil
		}
	}
	return captured.tab
}

// spot converts a place in the capture to the page's.
func (p *page) spot(in *surface.Input, s surface.Spot) *chromium.Spot {
	switch {
	case s.Element != nil:
		return &chromium.Spot{Ref: &s.Element.Handle.(*chromium.Handle).Ref}
	case s.Pixel != nil:
		at := in.Capture.Space.ToScreen(*s.Pixel).Sub(p.viewport.Min)
		return &chromium.Spot{Point: chromium.Point{X: float64(at.X) / p.scale, Y: float64(at.Y) / p.scale}}
	case in.Kind == m.Scroll:
		return p.spot(in, surface.Spot{Element: &in.Capture.Elements[0]})
	default:
		return nil
	}
}

func (b *Backend) send(ctx context.Context, in *surface.Input, captured *page, tab *chromium.Tab, w surface.Writer, r *surface.Report) error {
	if err := b.checkUnprompted(ctx, in, captured, tab); err != nil {
		return err
	}
	if err := b.checkUncovered(ctx, in, captured); err != nil {
		return err
	}
	b.concealPassword(ctx, in, tab)
	input := tab.Input(w, in.Document)
	if in.Kind == m.SetValue || in.Kind == m.Type {
		input.Files = b.filesOf(in)
	}
	effect, err := perform(ctx, input, in, captured.spot(in, in.At), captured.spot(in, in.To))
	if presses := in.Clicks() > 0 || in.Kind == m.Key; presses && err == nil && input.Note == "" && !in.CaptureAfter {
		if p := b.promptOver(ctx, in.Window, tab); p != nil {
			input.Note = tellOf(p)
		}
	}
	return report(ctx, input, effect, err, r)
}

// filesOf returns the files that an input's lines would name, or nil unless the gate has allowed them all.
func (b *Backend) filesOf(in *surface.Input) (files []string) {
	const mostFiles = 100
	home := in.Files.Home
	if home == "" {
		home, _ = os.UserHomeDir()
	}
	for line := range strings.Lines(in.Lines()) {
		file := strings.TrimSpace(line)
		if rest, fromHome := strings.CutPrefix(file, "~/"); fromHome || !filepath.IsAbs(file) && b.Private {
			file = home + string(filepath.Separator) + rest // Join would drop a link that comes before "..".
		}
		if len(files) == mostFiles || !filepath.IsAbs(file) || !in.Files.Allows(file, false) {
			return nil
		}
		files = append(files, file)
	}
	return files
}

func perform(ctx context.Context, input *chromium.Input, in *surface.Input, at, to *chromium.Spot) (m.Effect, error) {
	press := chromium.Press{Button: in.Button, Modifiers: in.Modifiers}
	switch in.Kind {
	case m.Hover:
		return input.Hover(ctx, *at)
	case m.Scroll:
		return input.Scroll(ctx, *at, in.Direction, in.Amount, in.Modifiers)
	case m.Drag:
		return input.Drag(ctx, *at, *to, press)
	case m.Type:
		return input.Type(ctx, at, in.Lines())
	case m.Key:
		return input.Key(ctx, at, in.Chord)
	case m.SetValue:
		if !at.Ref.IsDocument() {
			return input.SetValue(ctx, at.Ref, *in.Value)
		}
		where, err := action.Destination(*in.Value)
		if err != nil {
			return "", chromium.Refusal(err.Error())
		}
		return input.Navigate(ctx, where)
	default:
		return input.Click(ctx, *at, press, in.Clicks())
	}
}
