package x11

import (
	"errors"
	"testing"

	"github.com/jezek/xgb/xproto"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// focusedApp returns an app, its window, which has the focus, and the engine's display.
func focusedApp(t *testing.T) (app *Display, window xproto.Window, d *Display) {
	t.Helper()
	desk := realtest.Desktop(t)
	app, d = open(t, desk), open(t, desk)
	window, err := ask(t.Context(), app, func(c *conn) (xproto.Window, error) {
		w, err := c.ownWindow()
		xproto.MapWindow(c.x, w)
		return w, errors.Join(err, xproto.SetInputFocusChecked(c.x, xproto.InputFocusPointerRoot, w, xproto.TimeCurrentTime).Check())
	})
	must(t, err)
	return app, window, d
}

func amongKeys(t *testing.T, d *Display, window xproto.Window, happen func(*conn) error) {
	t.Helper()
	must(t, d.Input(func(write func() error) error { return write() }).atKeyboard(t.Context(), window, func(*keymap, keyboardState) error { return happen(d.conn) }))
}

func focusOf(t *testing.T, d *Display) *xproto.GetInputFocusReply {
	t.Helper()
	focus, err := ask(t.Context(), d, func(c *conn) (*xproto.GetInputFocusReply, error) { return xproto.GetInputFocus(c.x).Reply() })
	must(t, err)
	return focus
}

func TestKeysGoNowhereIfTheirAppDiesAmongThem(t *testing.T) {
	app, window, d := focusedApp(t)
	var focus *xproto.GetInputFocusReply
	amongKeys(t, d, window, func(c *conn) (err error) {
		app.disconnect()
		for range 1000 { // Each question gives the server a turn to notice.
			if !c.isViewable(window) {
				break
			}
		}
		focus, err = xproto.GetInputFocus(c.x).Reply()
		return err
	})
	// A server may also keep the window until the keys are out.
	if focus.Focus != xproto.InputFocusNone && focus.Focus != window {
		t.Errorf("the rest would go to the focus %d", focus.Focus)
	}
}

// Without a window manager, nothing else gives the keyboard to another window.
func TestTheFocusFallsAsBeforeOnceTheKeysAreOut(t *testing.T) {
	_, window, d := focusedApp(t)
	amongKeys(t, d, window, func(*conn) error { return nil })
	if focus := focusOf(t, d); focus.Focus != window || focus.RevertTo != xproto.InputFocusPointerRoot {
		t.Errorf("the focus is on %d, not %d, or reverts to %d", focus.Focus, window, focus.RevertTo)
	}
}

func TestTheKeyboardIsNotLeftDeadByAWindowThatWentAmongTheKeys(t *testing.T) {
	_, window, d := focusedApp(t)
	var focus *xproto.GetInputFocusReply
	must(t, d.Input(func(write func() error) error { return write() }).press(t.Context(), func(c *conn) error { // Its grab keeps the window manager out.
		release, err := c.holdFocus(window)
		if err != nil {
			return err
		}
		xproto.UnmapWindow(c.x, window)
		release()
		focus, err = xproto.GetInputFocus(c.x).Reply()
		return err
	}))
	if focus.Focus != xproto.InputFocusPointerRoot {
		t.Errorf("the focus is on %d", focus.Focus)
	}
}

func TestAnAppCanMoveTheFocusInAnswerToAKey(t *testing.T) {
	app, window, d := focusedApp(t)
	var pressed xproto.Timestamp
	amongKeys(t, d, window, func(c *conn) (err error) {
		pressed, err = c.now()
		for later := pressed; later == pressed && err == nil; {
			later, err = c.now()
		}
		return err
	})
	must(t, app.do(t.Context(), func(c *conn) error {
		return xproto.SetInputFocusChecked(c.x, xproto.InputFocusParent, window, pressed).Check()
	}))
	if focusOf(t, d).RevertTo != xproto.InputFocusParent {
		t.Error("the server ignored a request with the key's time")
	}
}
