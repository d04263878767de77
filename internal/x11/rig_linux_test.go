package x11

import (
	"context"
	"fmt"
	"image"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// A client is another program on the desktop. It keeps the presses that reach it.
type client struct {
	*conn
	t *testing.T

	mu     sync.Mutex
	events []xgb.Event
}

func newClient(t *testing.T, d *Display) *client {
	t.Helper()
	c := &client{t: t}
	var err error
	c.conn, err = dial(t.Context(), d.server, func(event xgb.Event) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.events = append(c.events, event)
	})
	must(t, err)
	t.Cleanup(c.close)
	_, err = c.extension("XTEST")
	must(t, err)
	return c
}

// A bench is a desktop with two apps side by side, of which the first has the focus.
type bench struct {
	*Input
	t               *testing.T
	desk            *desktop.Desktop
	app, other      *client
	window, another xproto.Window
}

func allow(d *Display) *Input { return d.Input(func(write func() error) error { return write() }) }

func newBench(t *testing.T) *bench {
	t.Helper()
	t.Parallel()
	desk := realtest.Desktop(t)
	d := open(t, desk)
	b := &bench{Input: allow(d), t: t, desk: desk, app: newClient(t, d), other: newClient(t, d)}
	b.another = b.other.show("Other", image.Rect(600, 100, 900, 400), false)
	b.window = b.app.show("App", image.Rect(100, 100, 400, 400), false)
	must(t, b.Focus(t.Context(), int64(b.window)))
	return b
}

func (b *bench) run(argv ...string) {
	b.t.Helper()
	cmd := exec.Command(realtest.Program(b.t, argv[0]), argv[1:]...)
	cmd.Env = b.desk.Environ(cmd.Environ())
	if output, err := cmd.CombinedOutput(); err != nil {
		b.t.Fatalf("%v: %v\n%s", argv, err, output)
	}
}

func (b *bench) middle(w xproto.Window) image.Point {
	bounds, err := b.Bounds(b.t.Context(), int64(w))
	must(b.t, err)
	return bounds.Min.Add(bounds.Size().Div(2))
}

func (b *bench) key(names ...string) error { return b.Key(b.t.Context(), int64(b.window), names) }

func (b *bench) typeInto(w xproto.Window, text string) error {
	_, err := b.Type(b.t.Context(), int64(w), Text{Runes: []rune(text)})
	return err
}

func (b *bench) clickApp(button Button, modifiers ...string) error {
	return b.Click(b.t.Context(), int64(b.window), Click{At: b.middle(b.window), Button: button, Count: 1, Modifiers: modifiers})
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for !holds() {
		if sleep(ctx, time.Millisecond) != nil {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (c *client) show(title string, at image.Rectangle, popup bool) xproto.Window {
	w, err := xproto.NewWindowId(c.x)
	must(c.t, err)
	values := []uint32{0, xproto.EventMaskKeyPress | xproto.EventMaskButtonPress}
	if popup {
		values[0] = 1
	}
	xproto.CreateWindow(c.x, 0, w, c.root, int16(at.Min.X), int16(at.Min.Y), uint16(at.Dx()), uint16(at.Dy()), 0,
		xproto.WindowClassInputOutput, 0, xproto.CwOverrideRedirect|xproto.CwEventMask, values)
	xproto.ChangeProperty(c.x, xproto.PropModeReplace, w, xproto.AtomWmName, xproto.AtomString, 8, uint32(len(title)), []byte(title))
	const placedByUser = 1
	xproto.ChangeProperty(c.x, xproto.PropModeReplace, w, xproto.AtomWmNormalHints, xproto.AtomWmSizeHints, 32, 18, encodeNumbers([]uint32{placedByUser, 17: 0}))
	xproto.MapWindow(c.x, w)
	until(c.t, title+" to show", func() bool { return c.isViewable(w) })
	return w
}

func (c *client) takeKeyboard(w xproto.Window) {
	c.t.Helper()
	if status := c.grabKeyboard(w); status != xproto.GrabStatusSuccess {
		c.t.Fatalf("the grab gave %d", status)
	}
}

func (c *client) takePointer(w xproto.Window, keyboardMode byte) {
	c.t.Helper()
	reply, err := xproto.GrabPointer(c.x, false, w, xproto.EventMaskButtonPress|xproto.EventMaskPointerMotion, xproto.GrabModeAsync, keyboardMode, 0, 0, xproto.TimeCurrentTime).Reply()
	if err != nil || reply.Status != xproto.GrabStatusSuccess {
		c.t.Fatalf("the grab gave %+v, %v", reply, err)
	}
}

// openMenu shows a popup that takes all input, as a toolkit's menu does.
func (c *client) openMenu() xproto.Window {
	menu := c.show("", image.Rect(700, 450, 800, 550), true)
	c.takeKeyboard(menu)
	c.takePointer(menu, xproto.GrabModeAsync)
	return menu
}

// take returns the events that have come since the last call.
func (c *client) take() []xgb.Event {
	c.t.Helper()
	own, err := c.ownWindow()
	must(c.t, err)
	xproto.SendEvent(c.x, false, own, xproto.EventMaskNoEvent, c.clientMessage(own, "LAST", [5]uint32{}))
	var events []xgb.Event
	until(c.t, "the client's events", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		events, c.events = append(events, c.events...), nil
		return slices.ContainsFunc(events, func(event xgb.Event) bool {
			message, ok := event.(xproto.ClientMessageEvent)
			return ok && message.Window == own
		})
	})
	return events
}

// got checks the presses since the last call: a character or "button N", after a mask of modifiers if there are any.
func (c *client) got(want ...string) {
	c.t.Helper()
	var got []string
	note := func(state uint16, what string) {
		if state != 0 {
			what = fmt.Sprintf("%#x+%s", state, what)
		}
		got = append(got, what)
	}
	for _, event := range c.take() {
		switch press := event.(type) {
		case xproto.ButtonPressEvent:
			note(press.State, fmt.Sprint("button ", press.Detail))
		case xproto.KeyPressEvent:
			mapping, err := xproto.GetKeyboardMapping(c.x, press.Detail, 1).Reply()
			must(c.t, err)
			if symbol := mapping.Keysyms[0]; isCharacter(symbol) && symbol != 0 {
				note(press.State, string(rune(symbol)))
			}
		}
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("the client got %q, want %q", got, want)
	}
}
