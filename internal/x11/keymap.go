package x11

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jezek/xgb/xproto"
)

// borrowedProperty lists the keys that had no meaning until we gave them one. It
// is on the root window, so that the next engine knows them if this one is killed.
const borrowedProperty = "_DESKHAND_BORROWED_KEYS"

const (
	symReturn    xproto.Keysym = 0xff0d
	symTab       xproto.Keysym = 0xff09
	symBackSpace xproto.Keysym = 0xff08
	symEscape    xproto.Keysym = 0xff1b
	symInsert    xproto.Keysym = 0xff63
	symShift     xproto.Keysym = 0xffe1
	symControl   xproto.Keysym = 0xffe3
	symMeta      xproto.Keysym = 0xffe7
	symAlt       xproto.Keysym = 0xffe9
	symSuper     xproto.Keysym = 0xffeb
	symF1        xproto.Keysym = 0xffbe
	// symUnicode plus a code point is the symbol of any character beyond Latin-1.
	symUnicode xproto.Keysym = 0x1000000
)

// namedKeys has the canonical names of package keyboard.
var namedKeys = map[string]xproto.Keysym{
	"return": symReturn, "tab": symTab, "space": ' ', "escape": symEscape, "backspace": symBackSpace, "delete": 0xffff, "insert": symInsert,
	"home": 0xff50, "left": 0xff51, "up": 0xff52, "right": 0xff53, "down": 0xff54, "pageup": 0xff55, "pagedown": 0xff56, "end": 0xff57,
	"capslock": 0xffe5, "numlock": 0xff7f, "printscreen": 0xff61, "menu": 0xff67, "pause": 0xff13, "scrolllock": 0xff14,
	"shift": symShift, "ctrl": symControl, "alt": symAlt, "win": symSuper, "cmd": symSuper,
}

// symbolsOf looks up keys by name: one of namedKeys, "f1" to "f24", or a character.
func symbolsOf(names []string) ([]xproto.Keysym, error) {
	symbols := make([]xproto.Keysym, len(names))
	for i, name := range names {
		r, size := utf8.DecodeRuneInString(name)
		number, _ := strconv.Atoi(strings.TrimPrefix(name, "f"))
		switch {
		case namedKeys[name] != 0:
			symbols[i] = namedKeys[name]
		case size == len(name) && size > 0:
			symbols[i] = symbolOf(r)
		case number > 0:
			symbols[i] = symF1 + xproto.Keysym(number-1)
		default:
			return nil, ErrNoKey
		}
	}
	return symbols, nil
}

func symbolOf(r rune) xproto.Keysym {
	switch {
	case r == '\n':
		return symReturn
	case r == '\t':
		return symTab
	case r == '\b':
		return symBackSpace
	case r == '\x1b':
		return symEscape
	case r <= unicode.MaxLatin1:
		return xproto.Keysym(r)
	default:
		return symUnicode + xproto.Keysym(r)
	}
}

func isCharacter(symbol xproto.Keysym) bool {
	return symbol <= unicode.MaxLatin1 || symbol >= symUnicode
}

// A stroke is how a symbol is typed in the keyboard's first layout.
type stroke struct {
	key     xproto.Keycode
	shifted bool
}

// keymap is the keyboard as it is now. A symbol that needs more than Shift, or
// that the layout lacks, is put on a spare key for as long as it is needed.
type keymap struct {
	*conn
	strokes  map[xproto.Keysym]stroke
	masks    map[byte]byte // the modifiers that each key sets
	borrowed []uint32      // the least recently used first
	unused   []uint32
	inUse    map[xproto.Keycode]bool // by the input that is being prepared
	// remapped says that find has given a key a new meaning, and settled that the
	// app has already had its time to hear of that.
	remapped, settled bool
}

// errRemapped asks for an input to be prepared again, once the app has read the new map.
var errRemapped = errors.New("the keyboard's map has changed")

// checkKnown holds back keys whose meaning the app may not know yet. Chromium hears
// of the map on another connection than that of its keys, and drops those that come first.
func (k *keymap) checkKnown() error {
	if k.remapped && !k.settled {
		return errRemapped
	}
	return nil
}

func (c *conn) readKeymap() (*keymap, error) {
	// The server shows the map of the keyboard that was used last. Releasing a key
	// that is up tells no app anything, and makes that keyboard the one of XTEST.
	c.fake(xproto.KeyRelease, byte(c.firstKey))
	reply, err := xproto.GetKeyboardMapping(c.x, c.firstKey, byte(c.lastKey-c.firstKey+1)).Reply()
	if err != nil {
		return nil, err
	}
	k := &keymap{conn: c, strokes: map[xproto.Keysym]stroke{}, inUse: map[xproto.Keycode]bool{}}
	k.borrowed, err = c.numbers(c.root, borrowedProperty)
	key, symbolOn := c.firstKey, map[xproto.Keycode]xproto.Keysym{}
	for symbols := range slices.Chunk(reply.Keysyms, max(int(reply.KeysymsPerKeycode), 1)) {
		for level, symbol := range symbols[:min(2, len(symbols))] {
			if _, known := k.strokes[symbol]; !known && symbol != 0 {
				k.strokes[symbol] = stroke{key, level == 1}
			}
		}
		symbolOn[key] = symbols[0]
		// Chromium reads the first key as no key at all.
		if slices.Max(symbols) == 0 && key != c.firstKey && !slices.Contains(k.borrowed, uint32(key)) {
			k.unused = append(k.unused, uint32(key))
		}
		key++
	}
	return k, errors.Join(err, k.readModifiers(symbolOn))
}

// find returns the stroke for a symbol, and borrows a key if need be. An app looks a
// key up when it reads it, not when it was pressed. So a key keeps its meaning for
// as long as possible, and never changes it within one piece of input.
func (k *keymap) find(symbol xproto.Keysym) (stroke, bool) {
	s, known := k.strokes[symbol]
	if _, hasShift := k.strokes[symShift]; s.shifted && !hasShift {
		s, known = stroke{}, false
	}
	switch {
	case isModifier(symbol): // A borrowed key would set no mask.
		return s, known
	case known && !slices.Contains(k.borrowed, uint32(s.key)):
		return s, true
	case known:
	case len(k.unused) > 0:
		s.key, k.unused = xproto.Keycode(k.unused[0]), k.unused[1:]
	case len(k.borrowed) > 0 && !k.inUse[xproto.Keycode(k.borrowed[0])]:
		s.key = xproto.Keycode(k.borrowed[0])
	default:
		return s, false
	}
	k.inUse[s.key] = true
	k.borrowed = append(slices.DeleteFunc(k.borrowed, func(key uint32) bool { return key == uint32(s.key) }), uint32(s.key))
	k.setNumbers(k.root, borrowedProperty, k.borrowed)
	if !known {
		for old, at := range k.strokes {
			if at.key == s.key {
				delete(k.strokes, old)
			}
		}
		k.strokes[symbol], k.hasBorrowed, k.remapped = s, true, true
		// Given once, a capital letter would need Shift.
		xproto.ChangeKeyboardMapping(k.x, 1, s.key, 2, []xproto.Keysym{symbol, symbol})
	}
	return s, true
}

// returnKeys takes their meanings from the borrowed keys.
func (c *conn) returnKeys() error {
	borrowed, err := c.numbers(c.root, borrowedProperty)
	if len(borrowed) == 0 {
		return err
	}
	for _, key := range borrowed {
		xproto.ChangeKeyboardMapping(c.x, 1, xproto.Keycode(key), 1, []xproto.Keysym{0})
	}
	c.setNumbers(c.root, borrowedProperty, nil)
	c.hasBorrowed = false
	return c.sync()
}

// shortcutOf returns a stroke as a grab would see it.
func (k *keymap) shortcutOf(s stroke, state keyboardState) shortcut {
	if s.shifted {
		state.held |= xproto.ModMaskShift
	}
	return state.with(control{xproto.KeyPress, byte(s.key)})
}

// tap presses and releases a stroke's key.
func (k *keymap) tap(s stroke) {
	if s.shifted {
		shift := byte(k.strokes[symShift].key)
		k.fake(xproto.KeyPress, shift)
		defer k.fake(xproto.KeyRelease, shift)
	}
	k.fake(xproto.KeyPress, byte(s.key))
	k.fake(xproto.KeyRelease, byte(s.key))
}
