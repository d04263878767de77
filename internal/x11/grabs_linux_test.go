package x11

import (
	"context"
	"errors"
	"image"
	"strings"
	"testing"

	"github.com/jezek/xgb/xproto"
)

func stops(t *testing.T, err error, want Stop, naming string) {
	t.Helper()
	if stop, _ := errors.AsType[Stop](err); !errors.Is(err, want) || !strings.Contains(string(stop), naming) {
		t.Errorf("got %v, want %q with %q", err, want, naming)
	}
}

func (b *bench) receiverOfKeys() Receiver {
	r, err := b.ReceiverOfKeys(b.t.Context())
	must(b.t, err)
	return r
}

func (b *bench) clickScreen(at image.Point) error {
	r, err := b.ReceiverAt(b.t.Context(), at)
	must(b.t, err)
	return b.ClickOn(b.t.Context(), r.Guard, Click{At: at, Button: Left, Count: 1})
}

func TestAltTabOnTheScreenSwitchesAndLeavesNoGrab(t *testing.T) {
	b := newBench(t)
	altTab := []string{"alt", "tab"}
	ways := []func() error{
		func() error { return b.KeyOn(t.Context(), b.receiverOfKeys().Guard, altTab) },
		func() error { return b.KeyOn(t.Context(), Screen, altTab) },
		func() error {
			defer b.awaitManager(t.Context())
			return errors.Join(b.KeepKeys(t.Context(), altTab, true), b.KeepKeys(t.Context(), altTab, false))
		},
	}
	for i := range 4 * len(ways) {
		must(t, ways[i%len(ways)]())
		next, w := b.other, b.another
		if i%2 == 1 {
			next, w = b.app, b.window
		}
		until(t, "the switch", func() bool { return b.receiverOfKeys().ID == int64(w) })
		must(t, b.typeInto(Screen, "ok"))
		next.got("o", "k")
	}
}

func TestAltTabThatIsCancelledLeavesNoGrab(t *testing.T) {
	b := newBench(t)
	for writes := 1; writes <= 2; writes++ {
		ctx, cancel := context.WithCancel(t.Context())
		_ = cancelAtWrite(b.Display, writes, cancel).KeyOn(ctx, Screen, []string{"alt", "tab"})
		cancel()
		b.awaitManager(t.Context())
		if holding, _ := b.Holding(t.Context()); holding || b.app.isKeyboardGrabbed() {
			t.Errorf("after a cancel at write %d, a key is down (%t) or the keyboard is grabbed", writes, holding)
		}
	}
}

func TestAShortcutOfAnotherProgramIsNotSentToAWindow(t *testing.T) {
	b := newBench(t)
	// The manager drops its grabs for a moment at a new keymap, such as the first key from XTEST brings.
	must(t, b.key("shift"))
	b.awaitManager(t.Context())
	stops(t, b.key("alt", "tab"), ErrShortcut, "")
	stops(t, b.key("ctrl", "alt", "right"), ErrShortcut, "")
	stops(t, b.clickApp(Left, "alt"), ErrShortcut, "")
	stops(t, b.Drag(t.Context(), int64(b.window), Click{At: b.middle(b.window), Button: Left, Modifiers: []string{"alt"}}, image.Pt(5, 5)), ErrShortcut, "")
	must(t, b.key("alt", "x"))
	must(t, b.clickApp(Left, "ctrl"))
	b.app.got("0x8+x", "0x4+button 1")

	keys, err := b.other.readKeymap()
	must(t, err)
	must(t, xproto.GrabKeyChecked(b.other.x, false, b.other.root, 0, keys.strokes['c'].key, xproto.GrabModeAsync, xproto.GrabModeAsync).Check())
	typed, err := b.Type(t.Context(), int64(b.window), Text{Runes: []rune("aCbcd")})
	if stops(t, err, ErrShortcut, ""); typed.Sent != 3 {
		t.Errorf("it says that %d characters were sent", typed.Sent)
	}
	b.app.got("a", "0x1+c", "b")

	// GNOME grabs its keys through XInput 2, on the master keyboard.
	const passiveGrab, master, key, async = 54, 3, 1, 1
	asked, err := b.other.request("XInputExtension", passiveGrab, true, encodeNumbers([]uint32{
		0, uint32(b.other.root), 0, uint32(keys.strokes['g'].key), 1<<16 | master, async<<24 | key<<16, async, xproto.ModMaskControl,
	}))
	must(t, err)
	_, err = asked.Reply()
	must(t, err)
	stops(t, b.key("ctrl", "g"), ErrShortcut, "")
	b.app.got()
	b.other.got()
}

func TestAHiddenGrabOfTheKeyboardGetsNothing(t *testing.T) {
	b := newBench(t)
	tip := b.app.show("", image.Rect(10, 10, 60, 30), true) // A tooltip does not make the grab the app's.
	b.app.setNumbers(tip, "_NET_WM_WINDOW_TYPE", []uint32{uint32(b.app.atom("_NET_WM_WINDOW_TYPE_TOOLTIP"))})
	must(t, b.app.sync())
	b.other.takeKeyboard(b.other.root)
	stops(t, b.Focus(t.Context(), int64(b.window)), ErrGrabbed, "")
	stops(t, b.key("a"), ErrGrabbed, "")
	guard := b.receiverOfKeys().Guard
	stops(t, b.typeInto(xproto.Window(guard), "lost"), ErrGrabbed, "")
	stops(t, b.KeyOn(t.Context(), guard, []string{"a"}), ErrGrabbed, "")
	stops(t, b.KeepKeys(t.Context(), []string{"a"}, true), ErrGrabbed, "")
	must(t, b.KeyOn(t.Context(), guard, []string{"escape"}))
	b.other.got()
	b.app.got()
}

func TestAHiddenGrabOfThePointerGetsNothing(t *testing.T) {
	b := newBench(t)
	b.other.takePointer(b.other.root, xproto.GrabModeAsync)
	stops(t, b.clickApp(Left), ErrGrabbed, "")
	stops(t, b.clickScreen(b.middle(b.window)), ErrGrabbed, "")
	stops(t, b.Hover(t.Context(), int64(b.window), b.middle(b.window)), ErrGrabbed, "")
	must(t, b.key("a"))
	b.other.takePointer(b.other.root, xproto.GrabModeSync) // Keys would wait, and go wherever the focus is by then.
	stops(t, b.key("b"), ErrGrabbed, "")
	b.other.got()
	must(t, xproto.UngrabPointerChecked(b.other.x, xproto.TimeCurrentTime).Check())
	must(t, b.clickApp(Left))
	b.app.got("a", "button 1")
}

func TestAnotherAppsMenuIsNamedAndGetsOnlyWhatIsMeantForIt(t *testing.T) {
	b := newBench(t)
	menu := b.other.openMenu()
	stops(t, b.key("a"), ErrGrabbed, `"Other"`)
	stops(t, b.clickApp(Left), ErrGrabbed, `"Other"`)
	stops(t, b.clickScreen(b.middle(b.window)), ErrGrabbed, `"Other"`)
	b.other.got()

	r := b.receiverOfKeys()
	if r.Title != "Other" {
		t.Errorf("keys are said to go to %+v", r)
	}
	must(t, b.KeyOn(t.Context(), r.Guard, []string{"m"}))
	must(t, b.clickScreen(b.middle(menu)))
	must(t, b.clickScreen(image.Pt(5, 700))) // The bare desktop, to close it
	b.other.got("m", "button 1", "button 1")
	b.app.got()
}

func TestAnAppsOwnMenuTakesItsInput(t *testing.T) {
	b := newBench(t)
	menu := b.app.openMenu()
	must(t, b.key("a"))
	must(t, b.Click(t.Context(), int64(b.window), Click{At: b.middle(menu), Button: Left, Count: 1}))
	b.app.got("a", "button 1")
}

// Swing does this for a menu, which it draws inside its window.
func TestAnAppsOwnGrabWithNoPopupTakesItsInput(t *testing.T) {
	b := newBench(t)
	b.app.takeKeyboard(b.window)
	b.app.takePointer(b.window, xproto.GrabModeAsync)
	must(t, b.Focus(t.Context(), int64(b.window)))
	must(t, b.key("a"))
	must(t, b.clickApp(Left))
	must(t, b.typeInto(xproto.Window(b.receiverOfKeys().Guard), "b"))
	must(t, b.clickScreen(b.middle(b.window)))
	stops(t, b.clickScreen(b.middle(b.another)), ErrGrabbed, "")
	b.app.got("a", "button 1", "b", "button 1")
	b.other.got()
}

func TestWhatCoversAPixelIsNamed(t *testing.T) {
	b := newBench(t)
	b.other.show("", image.Rect(0, 0, 500, 500), true)
	stops(t, b.clickApp(Left), ErrCovered, `"Other"`)
	b.other.got()
}

func cancelAtWrite(d *Display, n int, cancel func()) *Input {
	return d.Input(func(write func() error) error {
		if n--; n == 0 {
			cancel()
		}
		if n < 0 {
			return context.Canceled
		}
		return write()
	})
}
