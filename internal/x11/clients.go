package x11

import (
	"context"
	"image"

	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/xproto"
)

// ownWindow returns a window that is never shown, and ends with the connection.
func (c *conn) ownWindow() (xproto.Window, error) {
	if c.own != xproto.WindowNone {
		return c.own, nil
	}
	w, err := xproto.NewWindowId(c.x)
	if err == nil {
		c.own = w
		xproto.CreateWindow(c.x, 0, w, c.root, 0, 0, 1, 1, 0, xproto.WindowClassInputOnly, 0, xproto.CwOverrideRedirect, []uint32{1})
	}
	return w, err
}

func (c *conn) isViewable(w xproto.Window) bool {
	attributes, err := xproto.GetWindowAttributes(c.x, w).Reply()
	return err == nil && attributes.MapState == xproto.MapStateViewable
}

// sameClient reports whether one connection made both windows.
func (c *conn) sameClient(a, b xproto.Window) bool { return uint32(a^b)&^c.idMask == 0 }

func (c *conn) sameProcess(a, b xproto.Window) bool {
	if a == xproto.WindowNone || b == xproto.WindowNone {
		return false
	}
	return c.sameClient(a, b) || c.processOf(a) != 0 && c.processOf(a) == c.processOf(b)
}

// processOf returns the process that made a window, or 0 if the server cannot tell.
func (c *conn) processOf(w xproto.Window) int {
	if _, err := c.extension("X-Resource"); err != nil {
		return 0
	}
	reply, err := res.QueryClientIds(c.x, 1, []res.ClientIdSpec{{Client: uint32(w), Mask: res.ClientIdMaskLocalClientPID}}).Reply()
	if err != nil || len(reply.Ids) == 0 || len(reply.Ids[0].Value) == 0 {
		return 0
	}
	return int(reply.Ids[0].Value[0])
}

// clientMessage encodes a message about w for SendEvent.
func (c *conn) clientMessage(w xproto.Window, kind string, data [5]uint32) string {
	return string(xproto.ClientMessageEvent{Format: 32, Window: w, Type: c.atom(kind), Data: xproto.ClientMessageDataUnionData32New(data[:])}.Bytes())
}

// Bounds returns where a window is on the screen, without its frame.
func (d *Display) Bounds(ctx context.Context, window int64) (image.Rectangle, error) {
	return ask(ctx, d, func(c *conn) (image.Rectangle, error) {
		size, sizeErr := xproto.GetGeometry(c.x, xproto.Drawable(window)).Reply()
		at, err := xproto.TranslateCoordinates(c.x, xproto.Window(window), c.root, 0, 0).Reply()
		if err != nil || sizeErr != nil {
			return image.Rectangle{}, ErrGone
		}
		return image.Rect(0, 0, int(size.Width), int(size.Height)).Add(image.Pt(int(at.DstX), int(at.DstY))), nil
	})
}
