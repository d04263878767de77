package chromium

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"

	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	altBit int64 = 1 << iota
	ctrlBit
	metaBit
	shiftBit
)

func modifierBits(names []string) (bits int64) {
	for _, name := range names {
		bits |= map[string]int64{"alt": altBit, "ctrl": ctrlBit, "cmd": metaBit, "win": metaBit, "shift": shiftBit}[name]
	}
	return bits
}

// A key is what a page's handlers are told, as for a US keyboard.
type key struct {
	name, code string
	number     int64
	text       string
	shifted    bool
}

var namedKeys = map[string]key{
	"return": {"Enter", "Enter", 13, "\r", false}, "space": {" ", "Space", 32, " ", false},
	"tab": plainKey("Tab", 9), "escape": plainKey("Escape", 27), "backspace": plainKey("Backspace", 8),
	"delete": plainKey("Delete", 46), "insert": plainKey("Insert", 45), "home": plainKey("Home", 36), "end": plainKey("End", 35),
	"pageup": plainKey("PageUp", 33), "pagedown": plainKey("PageDown", 34),
	"left": plainKey("ArrowLeft", 37), "up": plainKey("ArrowUp", 38), "right": plainKey("ArrowRight", 39), "down": plainKey("ArrowDown", 40),
}

func plainKey(name string, number int64) key { return key{name: name, code: name, number: number} }

// The keys with a symbol, without and with shift.
const (
	symbols        = "0123456789;=,-./`[\\]'"
	shiftedSymbols = `)!@#$%^&*(:+<_>?~{|}"`
)

var punctuation = []key{
	{code: "Semicolon", number: 186}, {code: "Equal", number: 187}, {code: "Comma", number: 188}, {code: "Minus", number: 189},
	{code: "Period", number: 190}, {code: "Slash", number: 191}, {code: "Backquote", number: 192}, {code: "BracketLeft", number: 219},
	{code: "Backslash", number: 220}, {code: "BracketRight", number: 221}, {code: "Quote", number: 222},
}

func keyOf(r rune) key {
	if name := map[rune]string{'\n': "return", '\t': "tab", ' ': "space"}[r]; name != "" {
		return namedKeys[name]
	}
	var k key
	const digits = 10
	switch at, upper := max(strings.IndexRune(symbols, r), strings.IndexRune(shiftedSymbols, r)), unicode.ToUpper(r); {
	case at >= digits:
		k = punctuation[at-digits]
	case at >= 0:
		k = key{code: "Digit" + symbols[at:at+1], number: int64(symbols[at])}
	case r < utf8.RuneSelf && unicode.IsLetter(r):
		k = key{code: "Key" + string(upper), number: int64(upper)}
	}
	k.name, k.text, k.shifted = string(r), string(r), unicode.IsUpper(r) || strings.ContainsRune(shiftedSymbols, r)
	return k
}

// Takes reports whether a chord is for the page alone. Any other may be one of the
// browser's shortcuts, which only a real key press reaches.
func Takes(chord keyboard.Chord) bool {
	_, named := namedKeys[chord.Key]
	switch modifierBits(chord.Modifiers) {
	case 0, shiftBit:
		return named || utf8.RuneCountInString(chord.Key) == 1
	case ctrlBit:
		return slices.Contains(strings.Fields("a b c i v x y z return backspace delete home end left right up down space"), chord.Key)
	case ctrlBit | shiftBit:
		return slices.Contains(strings.Fields("v z home end left right up down"), chord.Key)
	}
	return false
}

// press presses a key. Only macOS needs to be told the editing commands that it stands for.
func (in *Input) press(ctx context.Context, k key, modifiers int64, commands ...string) error {
	if k.shifted {
		modifiers |= shiftBit
	}
	event := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeRawKeyDown, Key: k.name, Code: k.code, WindowsVirtualKeyCode: k.number, Modifiers: modifiers}
	down := event
	down.Commands = commands
	if k.text != "" && modifiers&^shiftBit == 0 {
		down.Type, down.Text = input.DispatchKeyEventTypeKeyDown, k.text
	}
	event.Type = input.DispatchKeyEventTypeKeyUp
	return pressAndRelease(ctx, in, input.DispatchKeyEvent, down, event)
}

// takeFocus takes the keyboard from the address bar or another window, as a real click would.
func (in *Input) takeFocus(ctx context.Context) error {
	if in.tab.top.options.Shared {
		in.tab.emulateFocus(true)
		return nil
	}
	_, err := call(ctx, in.tab.top, page.BringToFront, cdp.Empty{})
	return err
}

// keyTarget returns the element that keys for a spot go to. A point is clicked first.
func (in *Input) keyTarget(ctx context.Context, spot *Spot) (*Ref, state, error) {
	switch {
	case spot == nil:
		in.tab.emulateFocus(true)
	case spot.Ref != nil:
		s, err := usable(ctx, spot.Ref)
		return spot.Ref, s, err
	default:
		if _, err := in.Click(ctx, *spot, leftButton, 1); err != nil {
			return nil, state{}, err
		}
	}
	return in.tab.focused(ctx)
}

// Key presses a chord that Takes accepts, at a spot or, for nil, at the focus.
func (in *Input) Key(ctx context.Context, spot *Spot, chord keyboard.Chord) (m.Effect, error) {
	if open := in.tab.openDialog(); open != nil {
		return in.keyDialog(ctx, open, chord.String())
	}
	if open := in.tab.chooser(); open != nil && chord.String() == "escape" {
		return in.keyDialog(ctx, open, chord.String())
	}
	activates := chord.Key == "return" || chord.Key == "space"
	if activates {
		in.tab.catchChoosers()
	}
	r, field, err := in.keyTarget(ctx, spot)
	if err == nil && spot != nil && spot.Ref != nil {
		err = in.focusOn(ctx, r, field, false)
	}
	if err != nil {
		return "", err
	}
	modifiers := modifierBits(chord.Modifiers)
	k, named := namedKeys[chord.Key]
	if !named {
		k = keyOf(withShift(chord.Key, modifiers&shiftBit != 0))
	}
	if !activates {
		return m.EffectUnverifiable, in.press(ctx, k, modifiers)
	}
	if err := in.press(ctx, k, modifiers); err != nil {
		return "", err
	}
	in.follow(ctx)
	return m.EffectUnverifiable, nil
}

func withShift(key string, shift bool) rune {
	r, _ := utf8.DecodeRuneInString(key)
	if !shift {
		return r
	}
	if at := strings.IndexRune(symbols, r); at >= 0 {
		return rune(shiftedSymbols[at])
	}
	return unicode.ToUpper(r)
}
