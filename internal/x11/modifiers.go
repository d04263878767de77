package x11

import (
	"slices"

	"github.com/jezek/xgb/xproto"
)

// modifiers has each modifier's usual mask, and the symbols that its keys may bear, the best first.
var modifiers = []struct {
	mask    byte
	symbols []xproto.Keysym
}{
	{xproto.ModMaskShift, []xproto.Keysym{symShift, symShift + 1}},
	{xproto.ModMaskControl, []xproto.Keysym{symControl, symControl + 1}},
	{xproto.ModMask1, []xproto.Keysym{symAlt, symAlt + 1, symMeta, symMeta + 1}},
	{xproto.ModMask4, []xproto.Keysym{symSuper, symSuper + 1}},
}

// readModifiers finds each modifier's key, wherever the user has moved it. A key that
// bears a modifier's symbol need not set its mask, and the mask is what apps go by.
func (k *keymap) readModifiers(symbolOn map[xproto.Keycode]xproto.Keysym) error {
	reply, err := xproto.GetModifierMapping(k.x).Reply()
	if err != nil {
		return err
	}
	k.masks = map[byte]byte{}
	for i, key := range reply.Keycodes {
		if key != 0 {
			k.masks[byte(key)] |= 1 << (i / int(reply.KeycodesPerModifier))
		}
	}
	for _, modifier := range modifiers {
		// Alt and Super may have any of the numbered masks.
		masks := modifier.mask
		if masks >= xproto.ModMask1 {
			masks = ^byte(xproto.ModMask1 - 1)
		}
		find := func(fits func(xproto.Keycode) bool) bool {
			i := slices.IndexFunc(reply.Keycodes, fits)
			if i >= 0 {
				k.strokes[modifier.symbols[0]] = stroke{key: reply.Keycodes[i]}
			}
			return i >= 0
		}
		delete(k.strokes, modifier.symbols[0])
		found := slices.ContainsFunc(modifier.symbols, func(symbol xproto.Keysym) bool {
			return find(func(key xproto.Keycode) bool { return symbolOn[key] == symbol && k.masks[byte(key)]&masks != 0 })
		})
		if !found {
			find(func(key xproto.Keycode) bool { return k.masks[byte(key)] == modifier.mask })
		}
	}
	return nil
}

func isModifier(symbol xproto.Keysym) bool {
	return symbol == symShift || symbol == symControl || symbol == symAlt || symbol == symSuper
}

// maskOf returns the modifiers that keys set while they are down.
func (k *keymap) maskOf(codes ...byte) (mask byte) {
	for _, code := range codes {
		mask |= k.masks[code]
	}
	return mask
}

// ensure puts modifiers in effect until restore, if their keys are down and have done
// something else. Many users have Ctrl+Shift or Alt+Shift switch the layout.
func (k *keymap) ensure(mask byte, before keyboardState) (restore func()) {
	now, err := k.keyboardState()
	if err != nil || now.held&mask == mask && now.layout == before.layout {
		return func() {}
	}
	k.setLocks(before.locked|mask, before.layout)
	return func() { k.setLocks(before.locked, before.layout) }
}
