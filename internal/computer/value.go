package computer

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/outline"
	m "github.com/deskhand-engine/deskhand/messages"
)

// valueDelay is how long an app may take to show a value that it was given.
const valueDelay = 2 * time.Second

// setElement does set_value in the way that the element's kind needs, and reads the value back.
func setElement(ctx context.Context, h *hand, c *change) error {
	own, value := h.ownElement(c.Element), *c.Value
	if _, err := h.live(ctx, own); err != nil {
		return err
	}
	n, _ := h.bus.Tree(ctx, own.ref)
	if n == nil {
		return errElementGone
	}
	switch {
	case outline.Entry(n) != nil:
		return h.setText(ctx, own, outline.Entry(n), value)
	case n.Role == "combo box" && !n.Is(atspi.Editable):
		return h.choose(ctx, own, n, value)
	case n.Role == "list box":
		return h.chooseSeveral(ctx, own, n, value)
	case n.Role == "date editor":
		return h.setDate(ctx, own, n, value)
	case n.Range != nil && n.Role != "progress bar" && (!own.inPage || !n.Is(atspi.Editable)):
		return h.setNumber(ctx, n, value)
	case slices.Contains([]string{"check box", "radio button", "toggle button", "switch"}, n.Role):
		return h.setChecked(ctx, n, value)
	case n.Is(atspi.Editable):
		return h.setText(ctx, own, n, value)
	case own.inPage && h.isFileInput(ctx, n):
		return h.attach(ctx, n, value)
	default:
		return refused(m.CodeUnsupported, "a %s has no value that can be set", n.Role)
	}
}

// untilIdle waits for the target to show a value, and longer while its app is at work.
func (t *Tool) untilIdle(ctx context.Context, holds func() bool) bool {
	pid := t.View.target.PID
	if t.until(ctx, valueDelay, holds) {
		return true
	}
	if !t.worksWithin(ctx, pid, glance) {
		return holds()
	}
	t.awaitRest(ctx, pid, busyLimit)
	return t.until(ctx, valueDelay, holds)
}

// expect waits for an element to hold what it was given.
func (h *hand) expect(ctx context.Context, ref atspi.Ref, holds func(*atspi.Node) bool) error {
	var now *atspi.Node
	h.confirmed = h.untilIdle(ctx, func() bool {
		now, _ = h.bus.Tree(ctx, ref)
		return now != nil && holds(now)
	})
	if h.confirmed || now == nil { // An element may well go once it has its value.
		return nil
	}
	value, _ := outline.ValueOf(now)
	return &m.Error{Outcome: m.Delivered, Code: m.CodeTextMismatch, Message: fmt.Sprintf("the element now holds %.200q", value)}
}

func hasValue(want string) func(*atspi.Node) bool {
	return func(n *atspi.Node) bool {
		value, _ := outline.ValueOf(n)
		return strings.TrimRight(value, "\n") == strings.TrimRight(want, "\n")
	}
}

func badValue(format string, args ...any) error { return notSent(m.CodeInvalidAction, format, args...) }

func (h *hand) setText(ctx context.Context, own *ownElement, n *atspi.Node, text string) error {
	text = lineEnds.Replace(text)
	var err error
	switch {
	case n.Has("EditableText") && n.Role != "table cell":
		err = h.sent(h.bus.SetText(ctx, n.Ref, text))
	case !h.foreground:
		return errNeedsForeground("that element takes a value")
	case strings.Contains(text, "\t") || strings.Contains(text, "\n") && (!n.Is(atspi.MultiLine) || n.Role == "table cell"):
		return badValue("a tab or a line break would leave that field; leave it out, or use type")
	default:
		err = h.retype(ctx, own, n, text)
	}
	switch {
	case err != nil || n.Role == "table cell" && !hasPlainText(text): // A sheet shows a formula's result, and a number in its format.
		return err
	case isPassword(n.Role): // Only its length shows, which confirms nothing.
		err = h.expect(ctx, n.Ref, func(n *atspi.Node) bool {
			return n.Text == "" || utf8.RuneCountInString(n.Text) == utf8.RuneCountInString(text)
		})
		h.confirmed = false
		return err
	default:
		return h.expect(ctx, n.Ref, hasValue(text))
	}
}

func hasPlainText(cell string) bool { return !strings.ContainsAny(cell, "=0123456789") }

// retype replaces a text as a person does, which is the only way in a browser and in a sheet.
func (h *hand) retype(ctx context.Context, own *ownElement, n *atspi.Node, text string) error {
	if err := h.focus(ctx, own, n); err != nil {
		return err
	}
	if n.Role != "table cell" { // What is typed in a cell replaces it.
		if err := h.press(ctx, "ctrl", "a"); err != nil {
			return err
		}
	}
	if text == "" {
		return h.press(ctx, "delete")
	}
	if err := h.typeText(ctx, text); err != nil || n.Role != "table cell" {
		return err
	}
	// A sheet completes a word from its column. One character more and less drops that.
	for _, key := range []string{"~", "backspace", "return"} {
		if err := h.press(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

func (h *hand) setNumber(ctx context.Context, n *atspi.Node, value string) error {
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || math.IsNaN(number) || number < n.Range.Min || number > n.Range.Max {
		return badValue("that %s takes a number from %v to %v", n.Role, n.Range.Min, n.Range.Max)
	}
	if err := h.sent(h.bus.SetNumber(ctx, n.Ref, number)); err != nil {
		return err
	}
	return h.expect(ctx, n.Ref, func(now *atspi.Node) bool { return now.Range != nil && float32(now.Range.Current) == float32(number) })
}

var checkedWords = map[string]bool{"true": true, "checked": true, "on": true, "1": true, "false": false, "unchecked": false, "off": false, "0": false}

func (h *hand) setChecked(ctx context.Context, n *atspi.Node, value string) error {
	want, known := checkedWords[strings.ToLower(strings.TrimSpace(value))]
	if !known {
		return badValue(`that %s takes "true" or "false"`, n.Role)
	}
	holds := func(n *atspi.Node) bool { return n.Is(atspi.Checked|atspi.Pressed) == want }
	if !holds(n) {
		if err := h.sent(h.bus.Do(ctx, n.Ref)); err != nil {
			return err
		}
	}
	return h.expect(ctx, n.Ref, holds)
}

// setDate types each part of a browser's date or time field, whatever their order on screen.
func (h *hand) setDate(ctx context.Context, own *ownElement, n *atspi.Node, value string) error {
	parts := outline.Parts(n)
	keys, iso, err := outline.DateKeys(parts, value)
	if err != nil {
		return badValue("%v", err)
	}
	if !h.foreground {
		return errNeedsForeground("that field takes a value")
	}
	for i, part := range parts {
		if err := h.focus(ctx, own, part.Node); err != nil {
			return err
		}
		if err := h.press(ctx, "backspace"); err != nil {
			return err
		}
		if err := h.typeText(ctx, keys[i]); err != nil {
			return err
		}
	}
	return h.expect(ctx, n.Ref, hasValue(iso))
}
