// Package xorg is the X server as a back end: its windows and pictures, and the
// real pointer and keyboard. The driver takes no account of the keyboard's layout,
// types on when its window has gone, and waits most of a second after each input.
package xorg

import (
	"context"
	"image"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Host is the worker's way to the X server.
type Host interface {
	// Display returns that of the driver that is ready. It is nil on other systems,
	// and where a sandbox or a manifest confines the driver.
	Display() *x11.Display
}

// Backend is a surface.Display and Route.
type Backend struct {
	surface.Env
	host Host
	// Driver tells whether it is on this display.
	Driver  surface.Driver
	Prompts surface.Prompts
}

// New returns the back end for one call.
func New(env surface.Env, host Host) *Backend { return &Backend{Env: env, host: host} }

// ask puts a question to the server, if there is one.
func ask[T any](ctx context.Context, b *Backend, question func(*x11.Display, context.Context) (T, error)) (answer T, err error) {
	err = x11.ErrUnreachable
	if display := b.host.Display(); display != nil {
		answer, err = question(display, ctx)
	}
	if err == nil || ctx.Err() != nil {
		return answer, err
	}
	failure := surface.NotSent(m.CodeDriverUnavailable, "the screen could not be looked at: %v", err)
	failure.Cause = err
	return answer, failure
}

var kinds = map[x11.WindowKind]surface.WindowKind{x11.Splash: surface.Splash, x11.Shell: surface.Shell, x11.Popup: surface.Popup}

func windowOf(w x11.Window) surface.Window {
	return surface.Window{
		Window: m.Window{App: w.Class, Title: w.Title, PID: w.PID, WindowID: w.ID, OnScreen: w.Shown},
		Bounds: w.Bounds, Kind: kinds[w.Kind], Parent: w.Parent, Modal: w.Modal, Client: x11.ClientOf(w.ID),
	}
}

// Windows implements surface.Display.
func (b *Backend) Windows(ctx context.Context) surface.Windows {
	if b.host.Display() == nil {
		return nil
	}
	listed, err := b.host.Display().Windows(ctx)
	if err != nil {
		return nil
	}
	all := make(surface.Windows, len(listed))
	for i, w := range listed {
		all[i] = windowOf(w)
		all[i].ZIndex = len(listed) - i
	}
	return all
}

// Has implements surface.Display. A server that does not answer is left to the driver.
func (b *Backend) Has(ctx context.Context, w surface.Window) (has bool) {
	if display := b.host.Display(); display != nil {
		has, _ = display.Has(ctx, w.WindowID, w.PID)
	}
	return has
}

// Active implements surface.Display.
func (b *Backend) Active(ctx context.Context) int64 {
	id, _ := ask(ctx, b, (*x11.Display).ActiveWindow)
	return id
}

// Size implements surface.Display.
func (b *Backend) Size(ctx context.Context) (image.Point, error) {
	return ask(ctx, b, (*x11.Display).Size)
}

// Pointer implements surface.Screen.
func (b *Backend) Pointer(ctx context.Context) (image.Point, error) {
	return ask(ctx, b, (*x11.Display).Pointer)
}

// Picture implements surface.Display.
func (b *Backend) Picture(ctx context.Context, area image.Rectangle) (*image.RGBA, error) {
	return ask(ctx, b, func(d *x11.Display, ctx context.Context) (*image.RGBA, error) { return d.Picture(ctx, area) })
}

// Screenshot implements surface.Screen.
func (b *Backend) Screenshot(ctx context.Context) (surface.Shot, error) {
	size, err := b.Size(ctx)
	if err != nil {
		return surface.Shot{}, err
	}
	pixels, err := b.Picture(ctx, image.Rectangle{Max: size})
	return surface.Shot{Size: size, Units: size, Pixels: pixels}, err
}

// Receiver implements surface.Screen.
func (b *Backend) Receiver(ctx context.Context, at *image.Point) (surface.Window, error) {
	r, err := ask(ctx, b, func(d *x11.Display, ctx context.Context) (x11.Receiver, error) {
		if at == nil {
			return d.ReceiverOfKeys(ctx)
		}
		return d.ReceiverAt(ctx, *at)
	})
	w := windowOf(r.Window)
	w.Guard = r.Guard
	return w, err
}

// ClipboardIsEmpty implements surface.Display.
func (b *Backend) ClipboardIsEmpty(ctx context.Context) bool {
	empty, err := ask(ctx, b, (*x11.Display).ClipboardIsEmpty)
	return empty && err == nil
}

// AwaitRead implements surface.Display.
func (b *Backend) AwaitRead(ctx context.Context, w surface.Window) {
	if display := b.host.Display(); display != nil {
		display.AwaitRead(ctx, w.WindowID, settle.Busy)
	}
}

// Backlog implements surface.Display.
func (b *Backend) Backlog(w surface.Window) surface.Pending {
	display, machine := b.host.Display(), b.Machine()
	return func(ctx context.Context) bool {
		if display == nil {
			return true
		}
		return settle.Until(ctx, settle.Busy, func() bool { return !machine.IsStopped(w.PID) }) && display.HasRead(ctx, w.WindowID, settle.Busy)
	}
}

// IsBehind implements surface.Display.
func (b *Backend) IsBehind() bool {
	display := b.host.Display()
	return display != nil && display.IsBehind()
}

// Holding implements surface.Display. It errs towards yes.
func (b *Backend) Holding(ctx context.Context) bool {
	display := b.host.Display()
	if display == nil {
		return false
	}
	holding, err := display.Holding(ctx)
	if holding || err != nil {
		display.LimitHold(settle.Hold)
	}
	return holding || err != nil
}

// Release implements surface.Display.
func (b *Backend) Release(ctx context.Context) {
	if display := b.host.Display(); display != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settle.Effect)
		defer cancel()
		_ = display.Release(ctx) // If the server does not answer, it takes no other input either.
	}
}
