package x11

import (
	"context"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// propertyLimit bounds how much of a property is read, in bytes. One request can write that back.
const propertyLimit = 1 << 17

// ActiveWindow returns the window that the window manager calls active, or 0.
func (d *Display) ActiveWindow(ctx context.Context) (int64, error) {
	return ask(ctx, d, func(c *conn) (int64, error) {
		id, err := c.number(c.root, "_NET_ACTIVE_WINDOW")
		return int64(id), err
	})
}

// property returns the value of a window's property, which is empty if it is not set.
func (c *conn) property(w xproto.Window, name string) ([]byte, error) {
	reply, err := xproto.GetProperty(c.x, false, w, c.atom(name), xproto.GetPropertyTypeAny, 0, propertyLimit/4).Reply()
	if err != nil {
		return nil, err
	}
	return reply.Value, nil
}

// numbers reads a property that lists numbers, atoms or windows.
func (c *conn) numbers(w xproto.Window, name string) ([]uint32, error) {
	value, err := c.property(w, name)
	list := make([]uint32, len(value)/4)
	for i := range list {
		list[i] = xgb.Get32(value[4*i:])
	}
	return list, err
}

// number returns the first of numbers, or 0.
func (c *conn) number(w xproto.Window, name string) (uint32, error) {
	list, err := c.numbers(w, name)
	if len(list) == 0 {
		return 0, err
	}
	return list[0], nil
}

// setNumbers sets a property that lists numbers, or removes it if there are none.
func (c *conn) setNumbers(w xproto.Window, name string, list []uint32) {
	if len(list) == 0 {
		xproto.DeleteProperty(c.x, w, c.atom(name))
		return
	}
	xproto.ChangeProperty(c.x, xproto.PropModeReplace, w, c.atom(name), xproto.AtomCardinal, 32, uint32(len(list)), encodeNumbers(list))
}

func encodeNumbers[T ~uint32](list []T) []byte {
	encoded := make([]byte, 4*len(list))
	for i, n := range list {
		xgb.Put32(encoded[4*i:], uint32(n))
	}
	return encoded
}
