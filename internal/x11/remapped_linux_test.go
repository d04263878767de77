package x11

import (
	"image"
	"slices"
	"testing"

	"github.com/jezek/xgb/xproto"
)

func TestButtonsArriveAsAskedHoweverTheyAreMapped(t *testing.T) {
	b := newBench(t)
	remap := func(first ...byte) {
		_, err := xproto.SetPointerMapping(b.other.x, 10, append(first, 6, 7, 8, 9, 10)).Reply()
		must(t, err)
	}
	remap(3, 2, 1, 5, 4)
	for _, button := range []Button{Left, Right, WheelDown} {
		must(t, b.clickApp(button))
	}
	at := b.middle(b.window)
	must(t, b.Drag(t.Context(), int64(b.window), Click{At: at, Button: Left}, at.Add(image.Pt(20, 0))))
	b.awaitManager(t.Context())
	b.app.got("button 1", "button 3", "button 5", "button 1")
	if pointer, err := xproto.QueryPointer(b.app.x, b.app.root).Reply(); err != nil || pointer.Mask != 0 {
		t.Errorf("still down: %+v, %v", pointer, err)
	}
	remap(1, 0, 3, 4, 5)
	stops(t, b.clickApp(Middle), ErrNoButton, "")
}

func TestModifiersArriveAsAskedWhereverTheyAre(t *testing.T) {
	b := newBench(t)
	check := func(t *testing.T) {
		b.app.t = t
		for _, chord := range [][]string{{"ctrl", "a"}, {"alt", "b"}, {"win", "c"}, {"ctrl", "shift", "d"}, {"alt", "shift", "f"}} {
			must(t, b.key(chord...))
		}
		must(t, b.typeInto(b.window, "Gh"))
		must(t, b.clickApp(WheelUp, "ctrl"))
		b.app.got("0x4+a", "0x8+b", "0x40+c", "0x5+d", "0x9+f", "0x1+g", "h", "0x4+button 4")
		if state, err := b.app.keyboardState(); err != nil || state != (keyboardState{}) {
			t.Errorf("the keyboard is left as %+v (%v)", state, err)
		}
	}
	for _, option := range []string{
		"ctrl:swapcaps", "ctrl:swap_lalt_lctl", "ctrl:swap_lwin_lctl", "ctrl:lctrl_meta", "altwin:swap_alt_win", "altwin:ctrl_alt_win",
		"caps:ctrl_modifier", "lv3:lalt_switch", "grp:ctrl_shift_toggle", "grp:alt_shift_toggle", "grp:lctrl_toggle", "grp:lshift_toggle", "grp:lwin_toggle",
	} {
		b.run("setxkbmap", "-layout", "us,ru", "-option", "", "-option", option)
		t.Run(option, check)
	}

	b.run("setxkbmap", "-layout", "us", "-option", "")
	mapping, err := xproto.GetModifierMapping(b.other.x).Reply()
	must(t, err)
	rows := slices.Collect(slices.Chunk(mapping.Keycodes, int(mapping.KeycodesPerModifier)))
	set := func() {
		_, err := xproto.SetModifierMapping(b.other.x, mapping.KeycodesPerModifier, mapping.Keycodes).Reply()
		must(t, err)
	}
	rows[xproto.MapIndexControl][0] = 0
	set()
	t.Run("the left Ctrl is no modifier", check)

	clear(rows[xproto.MapIndexControl])
	set()
	b.app.t = t
	stops(t, b.key("ctrl", "a"), ErrNoKey, "")
	b.app.got()
}

func TestKeysPassTheFiltersForUnsteadyHands(t *testing.T) {
	b := newBench(t)
	const slow, bounce, sticky = 2, 4, 8
	for _, filter := range []byte{slow, bounce, sticky} {
		b.other.enableControls(slow|bounce|sticky, filter)
		must(t, b.other.sync())
		must(t, b.typeInto(b.window, "All"))
		must(t, b.clickApp(WheelUp, "ctrl"))
		must(t, b.clickApp(WheelUp))
		b.app.got("0x1+a", "l", "l", "0x4+button 4", "button 4")
		if reply, err := b.other.xkb(xkbGetControls, true, 0, 1, 0, 0); err != nil || reply[56]&(slow|bounce|sticky) != filter {
			t.Errorf("the user's filter %d is not back (%v)", filter, err)
		}
	}
}
