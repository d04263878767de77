package x11

import (
	"context"
	"slices"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

const (
	// readLimit is how long an app may leave its input unread when more is to follow.
	readLimit = 20 * time.Second
	// lastReadLimit is the same after the last of an action's input, which may
	// well set the app to work for a long time.
	lastReadLimit = 100 * time.Millisecond
)

// awaitRead waits until the app of a window has read all the input sent so far,
// by sending it pings, which queue behind that input. It takes two, because Qt
// answers a ping before it acts on the keys that came with it. It returns at once,
// with false, for an app that takes no pings.
func (d *Display) awaitRead(ctx context.Context, w xproto.Window, limit time.Duration) (answered bool, err error) {
	deadline := time.Now().Add(limit)
	answered, err = d.ping(ctx, w, limit)
	if !answered {
		return false, err
	}
	return d.ping(ctx, w, time.Until(deadline))
}

func (d *Display) ping(ctx context.Context, w xproto.Window, limit time.Duration) (answered bool, err error) {
	serial, err := ask(ctx, d, func(c *conn) (uint32, error) {
		w = c.orActive(w)
		return d.sendPing(c, w)
	})
	if serial == 0 || err != nil {
		return false, err
	}
	answered, err = d.poll(ctx, limit, func(c *conn) (bool, error) {
		gone := c.checkShown(w)
		if d.lastPong.Load() == serial {
			return true, nil
		}
		return false, gone
	})
	if err == nil && !answered {
		return false, ErrStalled
	}
	return answered, err
}

// orActive returns w, or the active window if w stands for the whole screen.
func (c *conn) orActive(w xproto.Window) xproto.Window {
	if w != Screen {
		return w
	}
	active, _ := c.number(c.root, "_NET_ACTIVE_WINDOW")
	return xproto.Window(active)
}

// sendPing returns the serial that the answer will carry, or 0 for an app that takes no pings.
func (d *Display) sendPing(c *conn, w xproto.Window) (uint32, error) {
	protocols, _ := c.numbers(w, "WM_PROTOCOLS") // A window that has gone has none.
	ping := uint32(c.atom("_NET_WM_PING"))
	if !slices.Contains(protocols, ping) {
		return 0, c.checkShown(w)
	}
	serial := d.lastPing.Add(1)
	// The app sends the message back to the root window: Qt with the second mask, others with the first.
	xproto.ChangeWindowAttributes(c.x, c.root, xproto.CwEventMask, []uint32{xproto.EventMaskSubstructureNotify | xproto.EventMaskStructureNotify})
	xproto.SendEvent(c.x, false, w, xproto.EventMaskNoEvent, c.clientMessage(w, "WM_PROTOCOLS", [5]uint32{ping, xproto.TimeCurrentTime, uint32(w), serial}))
	return serial, nil
}

// awaitLastRead is awaitRead after an action's last input, which may have closed the window.
func (d *Display) awaitLastRead(ctx context.Context, w xproto.Window) {
	_, _ = d.awaitRead(ctx, w, lastReadLimit)
}

func (d *Display) notePong(event xgb.Event) {
	if message, ok := event.(xproto.ClientMessageEvent); ok && message.Format == 32 && message.Data.Data32[3] == d.lastPing.Load() {
		d.lastPong.Store(message.Data.Data32[3])
	}
}
