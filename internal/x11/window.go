package x11

import (
	"cmp"
	"context"
	"errors"
	"image"
	"image/draw"
	"slices"
	"strings"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// Window is a window that the window manager lists, or a popup.
type Window struct {
	ID           int64
	PID          int // 0 if neither the window nor the server says
	Class, Title string
	// Bounds is on the screen, without the window manager's frame.
	Bounds image.Rectangle
	// Shown is false for a window that is minimised or on another workspace.
	Shown bool
	// Parent is the window that a dialog belongs to, or 0.
	Parent int64
	Modal  bool
	Kind   WindowKind
}

// WindowKind tells an app's real windows from its passing ones.
type WindowKind int

// The kinds of window.
const (
	Ordinary WindowKind = iota
	Splash
	Shell // the desktop's background or a panel
	Popup // a menu or a list, which bypasses the window manager
)

// Windows returns the windows, front first. Tooltips are left out.
func (d *Display) Windows(ctx context.Context) ([]Window, error) {
	return ask(ctx, d, func(c *conn) ([]Window, error) {
		managed, err := c.numbers(c.root, "_NET_CLIENT_LIST_STACKING")
		if err != nil {
			return nil, err
		}
		var windows []Window
		for _, id := range managed {
			if w, ok := c.describe(xproto.Window(id)); ok {
				windows = append(windows, w)
			}
		}
		popups, err := c.popups()
		windows = append(windows, popups...)
		slices.Reverse(windows)
		return windows, err
	})
}

// popups returns the windows on the screen that bypass the window manager, front last.
func (c *conn) popups() (found []Window, err error) {
	tree, err := xproto.QueryTree(c.x, c.root).Reply()
	if err != nil {
		return nil, err
	}
	for _, id := range c.unmanaged(tree.Children) {
		if w, ok := c.describe(id); ok && min(w.Bounds.Dx(), w.Bounds.Dy()) > 1 && w.Bounds.Max.X > 0 && w.Bounds.Max.Y > 0 {
			w.Kind = cmp.Or(w.Kind, Popup)
			found = append(found, w)
		}
	}
	return found, nil
}

// unmanaged returns those of the windows that are drawn and bypass the window manager.
func (c *conn) unmanaged(windows []xproto.Window) (found []xproto.Window) {
	asked := make([]xproto.GetWindowAttributesCookie, len(windows))
	for i, id := range windows {
		asked[i] = xproto.GetWindowAttributes(c.x, id)
	}
	for i, id := range windows {
		a, err := asked[i].Reply()
		if err == nil && a.OverrideRedirect && a.MapState == xproto.MapStateViewable && a.Class == xproto.WindowClassInputOutput {
			found = append(found, id)
		}
	}
	return found
}

// describe reports false for a tooltip, and for a window that has just closed.
func (c *conn) describe(id xproto.Window) (w Window, ok bool) {
	attributes, err1 := xproto.GetWindowAttributes(c.x, id).Reply()
	size, err2 := xproto.GetGeometry(c.x, xproto.Drawable(id)).Reply()
	at, err3 := xproto.TranslateCoordinates(c.x, id, c.root, 0, 0).Reply()
	if errors.Join(err1, err2, err3) != nil {
		return w, false
	}
	text := func(name string) string {
		value, _ := c.property(id, name)
		return strings.ToValidUTF8(string(value), "?")
	}
	types, _ := c.numbers(id, "_NET_WM_WINDOW_TYPE")
	isType := func(name string) bool { return slices.Contains(types, uint32(c.atom("_NET_WM_WINDOW_TYPE_"+name))) }
	states, _ := c.numbers(id, "_NET_WM_STATE")
	pid, _ := c.number(id, "_NET_WM_PID")
	if pid == 0 { // Tk does not say.
		pid = uint32(c.processOf(id))
	}
	parent, _ := c.number(id, "WM_TRANSIENT_FOR")
	_, class, _ := strings.Cut(text("WM_CLASS"), "\x00")
	w = Window{
		ID: int64(id), PID: int(pid), Class: strings.TrimRight(class, "\x00"), Title: cmp.Or(text("_NET_WM_NAME"), text("WM_NAME")),
		Bounds: image.Rect(0, 0, int(size.Width), int(size.Height)).Add(image.Pt(int(at.DstX), int(at.DstY))),
		Shown:  attributes.MapState == xproto.MapStateViewable,
		Parent: int64(parent), Modal: slices.Contains(states, uint32(c.atom("_NET_WM_STATE_MODAL"))),
	}
	switch {
	case isType("SPLASH"):
		w.Kind = Splash
	case isType("DESKTOP") || isType("DOCK"):
		w.Kind = Shell
	}
	return w, !isType("TOOLTIP") && !isType("DND") && !isType("NOTIFICATION")
}

// ClientOf is the same for the windows that one connection has made, since the
// server gives each its own range of ids.
func ClientOf(window int64) int64 {
	const smallestRange = 1 << 18
	return window / smallestRange
}

// Picture returns what the screen shows in an area. What lies off the screen is black.
func (d *Display) Picture(ctx context.Context, area image.Rectangle) (*image.RGBA, error) {
	return ask(ctx, d, func(c *conn) (*image.RGBA, error) {
		screen, err := xproto.GetGeometry(c.x, xproto.Drawable(c.root)).Reply()
		if err != nil {
			return nil, err
		}
		part := area.Intersect(image.Rect(0, 0, int(screen.Width), int(screen.Height)))
		if part.Empty() {
			return nil, errors.New("the area is off the screen")
		}
		const allPlanes = 1<<32 - 1
		reply, err := xproto.GetImage(c.x, xproto.ImageFormatZPixmap, xproto.Drawable(c.root),
			int16(part.Min.X), int16(part.Min.Y), uint16(part.Dx()), uint16(part.Dy()), allPlanes).Reply()
		if err != nil {
			return nil, err
		}
		if reply.Depth != 24 && reply.Depth != 32 || len(reply.Data) < 4*part.Dx()*part.Dy() {
			return nil, errors.New("the screen does not have 24-bit colour")
		}
		shown := &image.RGBA{Pix: reply.Data[:4*part.Dx()*part.Dy()], Stride: 4 * part.Dx(), Rect: part}
		for rest := shown.Pix; len(rest) >= 4; rest = rest[4:] {
			rest[0], rest[2], rest[3] = rest[2], rest[0], 0xff
		}
		if part == area {
			return shown, nil
		}
		picture := image.NewRGBA(area)
		draw.Draw(picture, area, image.Black, image.Point{}, draw.Src)
		draw.Draw(picture, part, shown, part.Min, draw.Src)
		return picture, nil
	})
}

// CloseWindow asks a window to close, as its close button does. The app may ask first.
func (in *Input) CloseWindow(ctx context.Context, id int64) error {
	const fromPager = 2 // A request in a person's name, which no window manager second-guesses.
	return in.write(ctx, func(c *conn) error {
		return c.tellManager(id, "_NET_CLOSE_WINDOW", xproto.TimeCurrentTime, fromPager)
	})
}

// PlaceWindow asks the window manager to give a window these Bounds.
func (in *Input) PlaceWindow(ctx context.Context, id int64, bounds image.Rectangle) error {
	const remove, allFourGiven, fromPager = 0, 0xf << 8, 2 << 12
	return in.write(ctx, func(c *conn) error {
		err := c.tellManager(id, "_NET_WM_STATE", remove, uint32(c.atom("_NET_WM_STATE_MAXIMIZED_VERT")), uint32(c.atom("_NET_WM_STATE_MAXIMIZED_HORZ")))
		if err != nil {
			return err
		}
		return c.tellManager(id, "_NET_MOVERESIZE_WINDOW", xproto.GravityStatic|allFourGiven|fromPager,
			uint32(bounds.Min.X), uint32(bounds.Min.Y), uint32(bounds.Dx()), uint32(bounds.Dy()))
	})
}

func (c *conn) tellManager(id int64, message string, data ...uint32) error {
	var words [5]uint32
	copy(words[:], data)
	var event xgb.Event = xproto.ClientMessageEvent{
		Format: 32, Window: xproto.Window(id), Type: c.atom(message), Data: xproto.ClientMessageDataUnionData32New(words[:]),
	}
	const toManager = xproto.EventMaskSubstructureRedirect | xproto.EventMaskSubstructureNotify
	return xproto.SendEventChecked(c.x, false, c.root, toManager, string(event.Bytes())).Check()
}

// Hover puts the pointer on a pixel of a window or of its popups, and raises the
// window first if another is in the way.
func (in *Input) Hover(ctx context.Context, window int64, at image.Point) error {
	if err := in.uncover(ctx, xproto.Window(window), at); err != nil {
		return err
	}
	return in.write(ctx, func(c *conn) error {
		c.move(at.Sub(image.Pt(1, 0))) // A toolkit may take the first motion only for an entry.
		c.move(at)
		return nil
	})
}
