package x11

import (
	"context"
	"image"
	"slices"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// Some apps grab with no menu to show for it: Swing draws its menus inside the window,
// and a password prompt or a virtual machine's viewer grabs for the window itself. The
// only way to tell such a grab from a stranger's is to send something that means
// nothing, and have the server's RECORD extension say who got it.

// A device is named by the event that finds its grabber.
type device byte

const (
	keyboard device = xproto.KeyPress
	pointer  device = xproto.MotionNotify
)

// grabbersHold is how long a finding is relied on.
const grabbersHold = 500 * time.Millisecond

// grabbers are the clients that were last found to have each device, by the base of their ids.
type grabbers struct {
	of    map[device]xproto.Window
	found time.Time
}

func (c *conn) isGrabbedBy(what device, w xproto.Window) bool {
	client, known := c.grabbers.of[what]
	return known && time.Since(c.grabbers.found) < grabbersHold && c.sameClient(client, w)
}

// findGrabbers leaves them unknown if it fails, as it does on a server without RECORD.
func (in *Input) findGrabbers(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, busyLimit)
	defer cancel()
	recorder, err := dial(ctx, in.server, func(xgb.Event) {})
	if err != nil {
		return
	}
	defer recorder.close()
	defer context.AfterFunc(ctx, recorder.cut)()
	r, err := startRecording(recorder)
	if err != nil {
		return
	}
	_ = in.write(ctx, func(c *conn) error {
		if c.isKeyboardGrabbed() { // The first key has no symbol.
			c.fake(xproto.KeyPress, byte(c.firstKey))
			c.fake(xproto.KeyRelease, byte(c.firstKey))
		}
		if at, err := c.pointer(); err == nil && c.isPointerGrabbed() {
			c.move(image.Pt(at.X^1, at.Y))
			c.move(at)
		}
		c.grabbers = grabbers{r.stop(c), time.Now()}
		return nil
	})
}

// A recording notes which client each key press and each motion is delivered to.
type recording struct {
	*conn
	id          uint32
	began, over chan struct{}
	receivers   map[device]xproto.Window // whole once over is closed
}

const recordCreate, recordEnable, recordDisable = 1, 5, 6

func startRecording(c *conn) (r *recording, err error) {
	r = &recording{conn: c, began: make(chan struct{}), over: make(chan struct{}), receivers: map[device]xproto.Window{}}
	if r.id, err = c.x.NewId(); err != nil {
		return nil, err
	}
	const allClients, delivered = 3, xproto.GeGeneric<<8 | xproto.KeyPress // The events from the one to the other
	if _, err := c.request("RECORD", recordCreate, false, encodeNumbers([]uint32{r.id, 0, 1, 1, allClients, 0, 0, 0, 0, delivered, 0})); err != nil {
		return nil, err
	}
	c.socket.divert.Store(new(r.read)) // xgb cannot take many replies to one request.
	_, _ = c.request("RECORD", recordEnable, false, encodeNumbers([]uint32{r.id}))
	select {
	case <-r.began:
		return r, nil
	case <-c.ended:
		return nil, ErrUnreachable
	}
}

func (r *recording) read(reply []byte) {
	const fromServer, startOfData, endOfData, size = 0, 4, 5, 32
	switch reply[1] {
	case startOfData:
		close(r.began)
	case endOfData:
		close(r.over)
	case fromServer:
		for event := range slices.Chunk(reply[size:], size) {
			what := device(event[0])
			if what == xproto.GeGeneric && len(event) == size { // XInput 2 numbers these two alike.
				what = device(event[8])
			}
			r.receivers[what] = xproto.Window(xgb.Get32(reply[12:]))
		}
	}
}

// stop takes another connection, since the recording's own is served no more until then.
func (r *recording) stop(other *conn) map[device]xproto.Window {
	_, _ = other.request("RECORD", recordDisable, false, encodeNumbers([]uint32{r.id}))
	select {
	case <-r.over:
		return r.receivers
	case <-r.ended:
		return nil
	}
}
