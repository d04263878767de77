// Package web is the pages of a launched browser as a back end. Accessibility shows
// a page slowly and in part, and cannot set most of its fields. So the engine starts
// Chromium itself, and reads and works its pages through the
// DevTools protocol. The browser's own controls and dialogs are left to the others.
package web

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Host is the worker's way to the session's browsers.
type Host interface {
	Browsers() []surface.Browser
	// Adopt gives a browser that has just been started to an actor.
	Adopt(b surface.Browser)
	// Local returns where the engine may start a browser, with or without a display of its own, or nil.
	Local() *process.Machine
}

// Driver is what the back end needs of the driver.
type Driver interface {
	surface.Reader
	Windows(ctx context.Context, pid int, onScreenOnly bool) (surface.Windows, error)
}

// Backend is a surface.Pages, Reader and Route.
type Backend struct {
	surface.Env
	Prompts surface.Prompts
	host    Host
	display surface.Display
	driver  Driver
	// These are for a browser that the call starts.
	holds bool
	judge surface.Judge
}

// New returns the back end for one call.
func New(env surface.Env, host Host, display surface.Display, driver Driver) *Backend {
	return &Backend{Env: env, host: host, display: display, driver: driver}
}

func (b *Backend) browsers(yield func(*browser) bool) {
	for _, launched := range b.host.Browsers() {
		if own, ok := launched.(*browser); ok && !own.Ended() && !yield(own) {
			return
		}
	}
}

// windows asks the display, which is quicker, or else the driver. It is empty if neither answers.
func (b *Backend) windows(ctx context.Context) surface.Windows {
	all := b.display.Windows(ctx)
	if all == nil {
		all, _ = b.driver.Windows(ctx, 0, false)
	}
	return all
}

// tabsOf returns the tabs of a window, or nil if it has none or the engine did not start its browser.
func (b *Backend) tabsOf(ctx context.Context, w surface.Window) (*chromium.Window, error) {
	for running := range b.browsers {
		if !running.owns(w) {
			continue
		}
		shown := b.windows(ctx).Open().Where(func(other surface.Window) bool { return other.PID == w.PID && other.Parent == 0 })
		if own := shown.Find(w.WindowID); own != nil {
			return running.Window(ctx, *own, shown)
		}
	}
	return nil, nil
}

// Launched implements surface.Pages.
func (b *Backend) Launched(w surface.Window) bool {
	return slices.ContainsFunc(slices.Collect(b.browsers), func(running *browser) bool { return running.owns(w) })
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

// Unchanged implements surface.Pages.
func (b *Backend) Unchanged(ctx context.Context, e *surface.Element, withRow bool) bool {
	h, isOwn := e.Handle.(*chromium.Handle)
	return isOwn && h.Unchanged(ctx, withRow)
}

// News implements surface.Pages.
func (b *Backend) News(ctx context.Context) (notes []string, files []m.Download) {
	for running := range b.browsers {
		told, saved := running.News(ctx)
		notes, files = append(notes, told...), append(files, saved...)
	}
	for i := range files {
		if on := b.host.Local(); on != nil && on.Desktop != nil {
			files[i].Path = strings.TrimPrefix(files[i].Path, on.Desktop.Home()+"/")
		}
	}
	return notes, files
}

// ReadLog implements surface.Pages.
func (b *Backend) ReadLog(ctx context.Context, w surface.Window, source string) (string, error) {
	tabs, err := b.tabsOf(ctx, w)
	switch {
	case err != nil:
		return "", failure(ctx, err)
	case tabs == nil:
		return "", surface.Refused(m.CodeUnsupported, "only a page of a browser that the engine has started has a %s to read", source)
	}
	tabs.Front.Await(ctx)
	if source == m.SourceConsole {
		return tabs.Front.Console(), nil
	}
	return tabs.Front.Requests(ctx), nil
}

// tabWithKeys returns nil for a page that cannot answer too, since real keys need no protocol.
func (b *Backend) tabWithKeys(ctx context.Context, w surface.Window) *chromium.Tab {
	if tabs, _ := b.tabsOf(ctx, w); tabs != nil {
		if view, err := tabs.Front.Viewport(ctx); view.Focused || !b.Private && err == nil || errors.Is(err, chromium.ErrDialog) || errors.Is(err, chromium.ErrLoading) {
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
	case errors.Is(cause, chromium.ErrLoading):
		err = surface.NotSent(m.CodePageUnavailable, "%v", cause)
	case errors.Is(cause, chromium.ErrGone):
		err = surface.NotSent(m.CodeElementNotFound, "%v; capture again", cause)
	case errors.Is(cause, chromium.ErrClosed) || errors.Is(cause, chromium.ErrDialog) || errors.Is(cause, chromium.ErrLeft):
		err = surface.NotSent(m.CodeTargetChanged, "%v; capture again", cause)
	}
	err.Cause = cause
	return err
}
