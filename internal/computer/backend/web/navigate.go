package web

import (
	"context"
	"errors"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// ownFlags are for a browser that navigate starts, which has no errand but its pages.
var ownFlags = []string{"--disable-sync", "--password-store=basic"}

func (b *Backend) prepareNavigation(ctx context.Context, in *surface.Input) (surface.Delivery, error) {
	isAddress := !slices.Contains([]string{m.Back, m.Forward, m.Reload}, in.URL)
	in.Page = surface.PageAim{Site: surface.OriginOf(in.URL), CanHold: true}
	if shown, tabs := b.windowFor(ctx, in.Window); shown != nil && (isAddress || in.Window.WindowID == 0 || shown.Is(in.Window)) {
		if in.Window = *shown; !isAddress {
			in.Page.Site = tabs.Front.Aim().Site
		}
		return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
			return b.navigate(ctx, in, *shown, in.NewTab, w, r)
		}, nil
	}
	on := b.host.Local()
	switch {
	case !isAddress:
		return nil, surface.NotSent(m.CodeNoTarget, "%s needs a page of a browser that the engine has started; navigate to an address first", in.URL)
	case on == nil:
		return nil, surface.NotSent(m.CodeUnsupported, "under this driver the engine may start no browser itself; use launch_app with urls")
	}
	program, err := anyBrowser(on)
	in.Launches = true
	return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
		if err := b.launch(ctx, on, slices.Concat([]string{program}, ownFlags, []string{"about:blank"}), in.Files, w, r); err != nil {
			return err
		}
		if r.Landed = "a browser was started"; r.Windows == nil || r.Route == "" {
			return surface.NotSent(m.CodePageUnavailable, "it shows no page that the engine can work. %s", r.Message)
		}
		return b.navigate(ctx, in, surface.Window{Window: r.Windows[0]}, false, w, r)
	}, err
}

// windowFor returns the target if it is a launched browser's window with tabs, or else the front one that is, or nil.
func (b *Backend) windowFor(ctx context.Context, target surface.Window) (*surface.Window, *chromium.Window) {
	if len(b.host.Browsers()) == 0 {
		return nil, nil
	}
	open := b.windows(ctx).Open()
	for _, w := range append(open.Where(target.Is), open...) {
		if tabs, _ := b.tabsOf(ctx, w); tabs != nil {
			return &w, tabs
		}
	}
	return nil, nil
}

func (b *Backend) navigate(ctx context.Context, in *surface.Input, shown surface.Window, newTab bool, w surface.Writer, r *surface.Report) error {
	now, tabs := b.windowFor(ctx, shown)
	if now == nil || !now.Is(shown) {
		return surface.TargetChanged("the browser's window has gone")
	}
	input, effect := tabs.Front.Input(w, 0), m.Effect("")
	var err error
	if newTab {
		err = input.OpenTab(ctx)
	}
	if err == nil {
		effect, err = input.Navigate(ctx, in.URL)
	}
	if r.Windows = (surface.Windows{*now}).Public(); newTab { // It opens in the window that was last used.
		for _, other := range b.windows(ctx).Open() {
			if tabs, _ := b.tabsOf(ctx, other); tabs != nil && tabs.Front == input.Tab() {
				r.Windows = surface.Windows{other}.Public()
			}
		}
	}
	return report(ctx, input, effect, err, r)
}

var moves = map[string]string{"f5": m.Reload, "ctrl+r": m.Reload, "alt+left": m.Back, "alt+right": m.Forward}

// shortcut returns what a chord of the browser's does, if the protocol can do it too, or nil.
func shortcut(in *surface.Input, tabs *chromium.Window) func(context.Context, *chromium.Input) (m.Effect, error) {
	chord := in.Chord.String()
	if where := moves[chord]; where != "" {
		return func(ctx context.Context, input *chromium.Input) (m.Effect, error) { return input.Navigate(ctx, where) }
	}
	if places := map[string]int{"ctrl+tab": 1, "ctrl+pagedown": 1, "ctrl+shift+tab": -1, "ctrl+pageup": -1}[chord]; places != 0 {
		return func(ctx context.Context, input *chromium.Input) (m.Effect, error) {
			return input.Activate(ctx, tabs.Beside(places))
		}
	}
	if chord == "ctrl+w" || chord == "cmd+w" {
		return func(ctx context.Context, input *chromium.Input) (m.Effect, error) { return input.CloseTab(ctx) }
	}
	return nil
}

// report gives the pipeline a page's account of an input.
func report(ctx context.Context, input *chromium.Input, effect m.Effect, err error, r *surface.Report) error {
	r.Route, r.Effect, r.Message, r.Arrived = surface.RouteDevTools, effect, input.Note, true
	if input.Landed {
		r.Begin()
	}
	notLoaded, failed := errors.AsType[chromium.NotLoaded](err)
	switch {
	case failed:
		return &m.Error{Outcome: m.Delivered, Code: m.CodePageUnavailable, Message: notLoaded.Error()}
	case err != nil && input.InDoubt:
		return err
	case err != nil:
		return failure(ctx, err)
	case effect == m.EffectPartial && input.Note != "":
		return surface.Mismatch("it now holds another value: %s", input.Note)
	case effect == m.EffectPartial:
		return surface.Mismatch("it now holds another value; the page may have formatted or limited it")
	}
	return nil
}
