// Package web is the pages of a launched browser as a back end. Accessibility shows
// a page slowly and in part, and cannot set most of its fields. So the engine starts
// Chromium itself on a private desktop, and reads and works its pages through the
// DevTools protocol. The browser's own controls and dialogs are left to the others.
package web

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Host is the worker's way to the session's browsers.
type Host interface {
	Browsers() []surface.Browser
	// Adopt gives a browser that has just been started to an actor.
	Adopt(b surface.Browser)
}

// Backend is a surface.Pages, Reader and Route.
type Backend struct {
	surface.Env
	host    Host
	display surface.Display
	driver  surface.Reader
}

// New returns the back end for one call.
func New(env surface.Env, host Host, display surface.Display, driver surface.Reader) *Backend {
	return &Backend{Env: env, host: host, display: display, driver: driver}
}

// browser is a surface.Browser.
type browser struct {
	*chromium.Browser
	pid atomic.Int64 // that of its windows, once it has told
}

func (b *Backend) browsers(yield func(*browser) bool) {
	for _, launched := range b.host.Browsers() {
		if own, ok := launched.(*browser); ok && !own.Ended() && !yield(own) {
			return
		}
	}
}

// tabsOf returns the tabs of a window, or nil if it has none or the engine did not start its browser.
func (b *Backend) tabsOf(ctx context.Context, w surface.Window) (*chromium.Window, error) {
	for running := range b.browsers {
		if int(running.pid.Load()) != w.PID || len(running.Tabs()) == 0 { // One that does not speak its protocol tells of no tabs.
			continue
		}
		shown := b.display.Windows(ctx).Open().Where(func(other surface.Window) bool { return other.PID == w.PID && other.Parent == 0 })
		if own := shown.Find(w.WindowID); own != nil {
			return running.Window(ctx, *own, shown)
		}
	}
	return nil, nil
}

// Front implements surface.Pages.
func (b *Backend) Front(ctx context.Context, w surface.Window) (surface.Document, error) {
	tabs, err := b.tabsOf(ctx, w)
	if tabs == nil || err != nil {
		return surface.Document{}, failure(ctx, err)
	}
	return tabs.Document(), nil
}

// HasKeys implements surface.Pages.
func (b *Backend) HasKeys(ctx context.Context, w surface.Window) bool {
	return b.tabWithKeys(ctx, w) != nil
}

// Permit implements surface.Pages.
func (b *Backend) Permit(access surface.FileAccess) {
	for running := range b.browsers {
		running.Permit(access)
	}
}

// tabWithKeys returns nil for a page that cannot answer too, since real keys need no protocol.
func (b *Backend) tabWithKeys(ctx context.Context, w surface.Window) *chromium.Tab {
	if tabs, _ := b.tabsOf(ctx, w); tabs != nil {
		if view, err := tabs.Front.Viewport(ctx); view.Focused || errors.Is(err, chromium.ErrDialog) {
			return tabs.Front
		}
	}
	return nil
}

// failure types the error of a step that a page was never sent.
func failure(ctx context.Context, cause error) error {
	if _, typed := errors.AsType[*m.Error](cause); typed || cause == nil || ctx.Err() != nil {
		return cause
	}
	err := surface.NotSent(m.CodePageUnavailable, "%v; wait, or reload it with f5 or close it with ctrl+w", cause)
	switch refusal, isRefusal := errors.AsType[chromium.Refusal](cause); {
	case refusal.Disabled():
		err = surface.NotSent(m.CodeElementDisabled, "%v", cause)
	case isRefusal:
		err = surface.NotSent(m.CodeElementUnavailable, "%v", cause)
	case errors.Is(cause, chromium.ErrGone):
		err = surface.NotSent(m.CodeElementNotFound, "%v; capture again", cause)
	case errors.Is(cause, chromium.ErrClosed) || errors.Is(cause, chromium.ErrDialog) || errors.Is(cause, chromium.ErrLeft):
		err = surface.NotSent(m.CodeTargetChanged, "%v; capture again", cause)
	}
	err.Cause = cause
	return err
}
