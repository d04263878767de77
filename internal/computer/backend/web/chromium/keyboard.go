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

// mostKeystrokes is the longest text that is typed key by key. A longer one goes in at once, like a paste.
const mostKeystrokes = 256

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

func (in *Input) press(ctx context.Context, k key, modifiers int64) error {
	if k.shifted {
		modifiers |= shiftBit
	}
	event := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeRawKeyDown, Key: k.name, Code: k.code, WindowsVirtualKeyCode: k.number, Modifiers: modifiers}
	down := event
	if k.text != "" && modifiers&^shiftBit == 0 {
		down.Type, down.Text = input.DispatchKeyEventTypeKeyDown, k.text
	}
	event.Type = input.DispatchKeyEventTypeKeyUp
	return pressAndRelease(ctx, in, input.DispatchKeyEvent, down, event)
}

// takeFocus takes the keyboard from the address bar or another window, as a real click would.
func (in *Input) takeFocus(ctx context.Context) error {
	_, err := call(ctx, in.tab.top, page.BringToFront, cdp.Empty{})
	return err
}

// focusOn gives the keyboard to an element. With replace, its text is selected.
func (in *Input) focusOn(ctx context.Context, r *Ref, replace bool) error {
	if r.focus {
		return nil
	}
	if err := in.takeFocus(ctx); err != nil || r.node == 0 {
		return err
	}
	_, err := ask[any](ctx, r, "focus", replace)
	return err
}

// keyTarget returns the element that keys for a spot go to. A point is clicked first.
func (in *Input) keyTarget(ctx context.Context, spot *Spot) (*Ref, error) {
	switch {
	case spot == nil:
		return in.tab.focus(), nil
	case spot.Ref != nil:
		return spot.Ref, nil
	}
	_, err := in.Click(ctx, *spot, Press{Button: "left"}, 1)
	return in.tab.focus(), err
}

// Key presses a chord that Takes accepts, at a spot or, for nil, at the focus.
func (in *Input) Key(ctx context.Context, spot *Spot, chord keyboard.Chord) (m.Effect, error) {
	if open := in.tab.openDialog(); open != nil {
		part, answers := map[string]dialogPart{"return": dialogAccept, "escape": dialogCancel}[chord.String()]
		if !answers {
			return "", ErrDialog
		}
		return in.clickDialog(ctx, &Ref{dialog: open, part: part})
	}
	r, err := in.keyTarget(ctx, spot)
	if err != nil {
		return "", err
	}
	if _, err := usable(ctx, r); err != nil {
		return "", err
	}
	if err := in.focusOn(ctx, r, false); err != nil {
		return "", err
	}
	modifiers := modifierBits(chord.Modifiers)
	k, named := namedKeys[chord.Key]
	if !named {
		k = keyOf(withShift(chord.Key, modifiers&shiftBit != 0))
	}
	return m.EffectUnverifiable, in.press(ctx, k, modifiers)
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

// Type adds text, whose lines end in a newline, at a spot or, for nil, at the focus. A select or a date takes it as its value.
func (in *Input) Type(ctx context.Context, spot *Spot, text string) (m.Effect, error) {
	if open := in.tab.openDialog(); open != nil && spot == nil {
		spot = &Spot{Ref: &Ref{dialog: open, part: dialogEntry}}
	}
	r, err := in.keyTarget(ctx, spot)
	if err != nil {
		return "", err
	}
	if r.dialog != nil {
		return in.fillDialog(r, text)
	}
	before, err := usable(ctx, r)
	switch {
	case err != nil:
		return "", err
	case before.ReadOnly:
		return "", errReadOnly
	case before.Kind == "select" || before.Kind == "picker":
		// Keys would do what the browser's language makes of them, so try the text as a value first.
		if _, err := ask[string](ctx, r, "expect", text); err == nil {
			return in.SetValue(ctx, r, text)
		}
	}
	if err := in.focusOn(ctx, r, false); err != nil {
		return "", err
	}
	if err := in.typeText(ctx, text); err != nil {
		return "", err
	}
	switch now, known := valueOf(ctx, r); {
	case !known || before.Kind != "text":
	case strings.Contains(now, text) && now != before.Value:
		return m.EffectConfirmed, nil
	case !strings.ContainsAny(text, "\n\t") && !r.focus && !strings.Contains(now, text):
		return m.EffectPartial, nil
	}
	return m.EffectUnverifiable, nil
}

func (in *Input) typeText(ctx context.Context, text string) error {
	if utf8.RuneCountInString(text) > mostKeystrokes {
		return in.insert(ctx, text)
	}
	for _, r := range text {
		if err := in.press(ctx, keyOf(r), 0); err != nil {
			return err
		}
	}
	return nil
}

func (in *Input) insert(ctx context.Context, text string) error {
	_, err := writeOne(ctx, in, in.tab.top, input.InsertText, input.InsertTextParams{Text: text})
	return err
}
