package cua

import (
	"context"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file works the whole screen through the driver's scope "desktop".

// Screenshot implements surface.Screen. It asks for the full size, since after a shrunk
// one the driver would scale the points that it is given, but not those that it reports.
func (b *Backend) Screenshot(ctx context.Context) (surface.Shot, error) {
	req := driver.Request{Tool: "get_desktop_state", Args: func(a *driver.Args) {
		if a.Accepts(driver.ImageLimit) {
			a.Set(driver.ImageLimit, 0)
		}
	}}
	reply, err := b.read(ctx, req)
	if surface.Answered(err) && strings.Contains(err.Error(), "capture_scope") {
		reply, err = b.readInDesktopScope(ctx, req)
	}
	if err != nil {
		return surface.Shot{}, b.explain(ctx, surface.Window{}, err)
	}
	s, fields := b.decodeState(reply, 0), driver.Structure(reply)
	if s.Image == nil {
		return surface.Shot{}, surface.Refused(m.CodeCaptureFailed, "%v", s.ImageErr)
	}
	shot := surface.Shot{File: s.Image, Size: image.Pt(s.Image.Width, s.Image.Height)}
	shot.Units = image.Pt(int(raw.Number(fields.Get("screen_width"))), int(raw.Number(fields.Get("screen_height"))))
	if min(shot.Units.X, shot.Units.Y) <= 0 {
		shot.Units = shot.Size
	}
	return shot, nil
}

// readInDesktopScope serves a driver that shows the screen only under a setting.
func (b *Backend) readInDesktopScope(ctx context.Context, req driver.Request) (driverclient.Reply, error) {
	config, err := b.read(ctx, driver.Request{Tool: "get_config"})
	if err != nil {
		return driverclient.Reply{}, err
	}
	setScope := func(ctx context.Context, scope string) error {
		_, err := b.read(ctx, driver.Request{Tool: "set_config", Args: func(a *driver.Args) {
			a.Set("key", "capture_scope")
			a.Set("value", scope)
		}})
		return err
	}
	if err := setScope(ctx, "desktop"); err != nil {
		return driverclient.Reply{}, err
	}
	reply, err := b.read(ctx, req)
	if old := driver.Structure(config).Get("capture_scope").Text(); old != "" {
		b.host.WhenOver(func() {
			if err := setScope(context.WithoutCancel(ctx), old); err != nil {
				b.Log.Warn("could not restore the driver's capture scope")
			}
		})
	}
	return reply, err
}

// Pointer implements surface.Screen.
func (b *Backend) Pointer(ctx context.Context) (image.Point, error) {
	reply, err := b.read(ctx, driver.Request{Tool: "get_cursor_position", Binding: surface.ToScreen})
	at := driver.Structure(reply)
	return image.Pt(int(raw.Number(at.Get("x"))), int(raw.Number(at.Get("y")))), err
}

// Receiver implements surface.Screen. The front window stands for the one with the focus.
func (b *Backend) Receiver(ctx context.Context, at *image.Point) (surface.Window, error) {
	all, err := b.Windows(ctx, 0, true)
	for _, w := range all {
		// The approval page is never passed over for want of its bounds, or because the point is on its frame.
		const frame = 40
		if w.OnScreen && (at == nil || at.In(w.Bounds) || w.ShowsOwnPage() && (w.Bounds.Empty() || at.In(w.Bounds.Inset(-frame)))) {
			return w, nil
		}
	}
	return surface.Window{}, err
}

func needsDisplay(what any, instead string) error {
	return surface.NotSent(m.CodeUnsupported, "%v needs an X11 desktop that the engine may use itself; %s", what, instead)
}

// screenCall returns the call for an input to the screen, or says what the driver lacks.
func (b *Backend) screenCall(in *surface.Input, catalog *driverclient.Catalog, keys []string) (toolCall, error) {
	const cannot = "this driver cannot do it"
	switch path := in.Screen.Path; {
	case slices.Contains([]m.Kind{m.MouseDown, m.MouseUp, m.KeyDown, m.KeyUp}, in.Kind):
		return toolCall{}, needsDisplay(in.Kind, cannot)
	case in.Button == "back" || in.Button == "forward":
		return toolCall{}, needsDisplay("the "+in.Button+" button", cannot)
	case len(in.Waypoints) > 0:
		return toolCall{}, needsDisplay("a drag through waypoints", cannot)
	case len(keys) > 0 && (in.Kind == m.Hover || in.Kind == m.Scroll || in.Kind == m.Drag && dropsDragModifiers(b.OS, catalog)):
		return toolCall{}, needsDisplay(in.Kind+" with modifiers", cannot)
	case len(path) > 0 && (in.Kind == m.Type || in.Kind == m.Key):
		return toolCall{}, surface.NotSent(m.CodeUnsupported, "on this screen, keys go only to the focus; click first, and leave the coordinate out")
	case in.Kind == m.Type:
		return typing(in.Text), nil
	case in.Kind == m.Key: // hotkey would drop a modifier that it does not know.
		return pressing(keys), nil
	case in.Kind == m.Hover:
		return toolCall{tool: "move_cursor", args: func(*driver.Args) {}}, nil
	case in.Kind == m.Scroll:
		return scrolling(in, nil), nil
	case in.Kind == m.Drag:
		return dragging(in, path[0], path[1], keys), nil
	default:
		return clicking(in, keys), nil
	}
}
