package chromium

import (
	"cmp"
	"context"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"

	m "github.com/deskhand-engine/deskhand/messages"
)

// mostKeystrokes is the longest text that is typed key by key. A longer one goes in at once.
const mostKeystrokes = 256

const pressedEnter = "a newline pressed Enter, since it was not in a field of many lines"

// Type adds text, whose lines end in a newline, at a spot or, for nil, at the focus. A select or a date takes it as its value.
func (in *Input) Type(ctx context.Context, spot *Spot, text string) (m.Effect, error) {
	if open := cmp.Or(in.tab.openDialog(), in.tab.chooser()); open != nil && spot == nil {
		return in.typeDialog(ctx, open, nil, text)
	}
	if spot != nil && spot.Ref != nil && spot.Ref.dialog != nil {
		return in.typeDialog(ctx, spot.Ref.dialog, spot.Ref, text)
	}
	r, before, err := in.keyTarget(ctx, spot)
	switch {
	case err != nil:
		return "", err
	case before.Kind == kindSelect || before.Kind == kindPicker:
		// Keys would do what the browser's language makes of them, so try the text as a value first.
		if _, err := ask[string](ctx, r, "expect", text); err == nil {
			return in.SetValue(ctx, r, text)
		}
	case before.ReadOnly && before.Kind != kindCombo:
		return "", errReadOnly
	}
	if spot != nil && spot.Ref != nil {
		if err := in.focusOn(ctx, r, before, false); err != nil {
			return "", err
		}
	}
	left, err := in.typeText(ctx, r, before, text)
	if err != nil {
		return "", err
	}
	if left {
		in.follow(ctx)
		return m.EffectUnverifiable, nil
	}
	in.settle(ctx, briefly, followLimit, r.frame)
	now, err := ask[state](ctx, r, "state")
	switch arrived := strings.Contains(now.Value, text); {
	case err != nil || now.Partial || !before.holdsText():
	case arrived && now.Value != before.Value:
		return m.EffectConfirmed, nil
	case !arrived && now.Focused: // A row of boxes for a code passes the focus on with each key.
		return m.EffectPartial, nil
	}
	return m.EffectUnverifiable, nil
}

// typeText presses Enter and Tab for newlines and tabs, until the focus is in a field
// of many lines, which takes the rest as it is. It reports whether it pressed either.
func (in *Input) typeText(ctx context.Context, r *Ref, field state, text string) (left bool, err error) {
	for text != "" && err == nil {
		if field.Kind == kindLines || field.Kind == kindEditor {
			return left, in.enter(ctx, r, field, text)
		}
		end := strings.IndexAny(text, "\n\t")
		if end < 0 {
			return left, in.typeLine(ctx, text)
		}
		if err = in.typeLine(ctx, text[:end]); err == nil {
			err = in.press(ctx, keyOf(rune(text[end])), 0)
		}
		if text[end] == '\n' {
			in.Note = pressedEnter
		}
		if left, text = true, text[end+1:]; text != "" && err == nil {
			in.settle(ctx, briefly, followLimit, r.frame)
			r, field, err = in.tab.focused(ctx)
		}
	}
	return left, err
}

func (in *Input) typeLine(ctx context.Context, text string) error {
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

// enter puts text in the place of a field's selection, with no key that the page could take for a command.
func (in *Input) enter(ctx context.Context, r *Ref, field state, text string) error {
	if field.Kind == kindEditor {
		// An editor indents, closes brackets and corrects what is typed, but not what is pasted.
		left, err := change[string](ctx, in, r, "paste", text)
		if left == "" {
			return err
		}
		return in.insert(ctx, left)
	}
	// It ends with a real key if it can, since many pages respond only to keys.
	last, size := utf8.DecodeLastRuneInString(text)
	if last >= utf8.RuneSelf || !unicode.IsLetter(last) && !unicode.IsDigit(last) && (field.Kind == kindLines || last <= ' ') {
		return in.insert(ctx, text)
	}
	if head := text[:len(text)-size]; head != "" {
		if err := in.insert(ctx, head); err != nil {
			return err
		}
	}
	return in.press(ctx, keyOf(last), 0)
}

func (in *Input) insert(ctx context.Context, text string) error {
	_, err := writeOne(ctx, in, in.tab.top, input.InsertText, input.InsertTextParams{Text: text})
	return err
}

// focusOn gives the keyboard to an element. With replace, its text is selected. Otherwise
// the caret stays, or goes to the end if the element did not have the keyboard.
func (in *Input) focusOn(ctx context.Context, r *Ref, field state, replace bool) error {
	if err := in.takeFocus(ctx); err != nil || r.node == 0 {
		return err
	}
	had, err := ask[bool](ctx, r, "focus", replace)
	if err != nil || field.Kind != kindEditor || had && !replace {
		return err
	}
	// An editor keeps a selection of its own, which follows the page's only in time, if at all.
	drawn := func() error {
		_, err := ask[bool](ctx, r, "drawn")
		return err
	}
	k, command, modifier := namedKeys["end"], "moveToEndOfDocument", ctrlBit
	if runtime.GOOS == "darwin" {
		k, modifier = namedKeys["down"], metaBit
	}
	if replace {
		k, command = keyOf('a'), "selectAll"
	}
	if err := drawn(); err != nil {
		return err
	}
	if err := in.press(ctx, k, modifier, command); err != nil {
		return err
	}
	return drawn()
}

// replaceText makes a field hold a text, without leaving it.
func (in *Input) replaceText(ctx context.Context, r *Ref, field state, text string) error {
	if field.Partial {
		return Refusal("only a part of its text can be read, so replacing it could lose the rest; edit it with keys, or select all and type")
	}
	if err := in.focusOn(ctx, r, field, true); err != nil {
		return err
	}
	if text == "" {
		return in.press(ctx, namedKeys["backspace"], 0)
	}
	return in.enter(ctx, r, field, text)
}

// commit leaves a field as a person would, and waits for what the page makes of its value.
// The field then gets the focus back, so that a key can follow.
func (in *Input) commit(ctx context.Context, r *Ref, suggests bool) (held state, err error) {
	in.settle(ctx, briefly, followLimit, r.frame)
	if _, err := ask[any](ctx, r, "leave"); err != nil {
		return held, err
	}
	in.settle(ctx, fully, commitLimit, r.frame)
	if held, err = ask[state](ctx, r, "state"); err != nil {
		return held, err
	}
	if free, _ := ask[bool](ctx, r, "isLeft"); free && in.focusOn(ctx, r, held, false) == nil && suggests && held.Value != "" {
		_, _ = ask[any](ctx, r, "suggest")
	}
	return held, nil
}
