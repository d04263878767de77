package a11y

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/outline"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// setValue does set_value in the way that the element's kind needs, and reads the value back.
func (d *delivery) setValue(ctx context.Context) error {
	own, value := d.element(), *d.in.Value
	if _, err := d.live(ctx, own); err != nil {
		return err
	}
	n, _ := d.bus.Tree(ctx, own.ref)
	switch {
	case n == nil:
		return surface.ErrElementGone
	case outline.Entry(n) != nil:
		return d.setText(ctx, outline.Entry(n))
	case n.Assembled:
		return d.chooseInList(ctx, value)
	case n.Role == "combo box" && !n.Is(atspi.Editable):
		return d.choose(ctx, n, value)
	case n.Role == "list box":
		return d.chooseSeveral(ctx, n, value)
	case n.Role == "date editor":
		return d.setDate(ctx, n, value)
	case n.Range != nil && n.Role != "progress bar" && (!own.inPage || !n.Is(atspi.Editable)):
		return d.setNumber(ctx, n, value)
	case slices.Contains([]string{"check box", "radio button", "toggle button", "switch"}, n.Role):
		return d.setChecked(ctx, n, value)
	case n.Is(atspi.Editable):
		return d.setText(ctx, n)
	case own.inPage && d.isFileInput(ctx, n):
		return d.attach(ctx, n, value)
	default:
		return surface.Refused(m.CodeUnsupported, "a %s has no value that can be set", n.Role)
	}
}

// expect waits for an element to hold what it was given.
func (d *delivery) expect(ctx context.Context, ref atspi.Ref, holds func(*atspi.Node) bool) error {
	var now *atspi.Node
	seen := d.await(ctx, func() bool {
		now, _ = d.bus.Tree(ctx, ref)
		return now != nil && holds(now)
	})
	if seen {
		d.report.Effect = m.EffectConfirmed
	}
	if seen || now == nil { // An element may well go once it has its value.
		return nil
	}
	value, _ := outline.ValueOf(now)
	return surface.Mismatch("the element now holds %.200q", value)
}

func hasValue(want string) func(*atspi.Node) bool {
	return func(n *atspi.Node) bool {
		value, _ := outline.ValueOf(n)
		return strings.TrimRight(value, "\n") == strings.TrimRight(want, "\n")
	}
}

func badValue(format string, args ...any) error {
	return surface.NotSent(m.CodeInvalidAction, format, args...)
}

func (d *delivery) setText(ctx context.Context, n *atspi.Node) (err error) {
	text := d.in.Lines()
	switch {
	case d.in.At.Element.PressesEnter && n.Action != "activate" && !d.in.Foreground():
		return surface.NeedsForeground("that element takes a value")
	case n.Has("EditableText") && n.Role != "table cell":
		err = d.sent(d.bus.SetText(ctx, n.Ref, text))
	case !d.in.Foreground():
		return surface.NeedsForeground("that element takes a value")
	case strings.Contains(text, "\t") || strings.Contains(text, "\n") && (!n.Is(atspi.MultiLine) || n.Role == "table cell"):
		return badValue("a tab or a line break would leave that field; leave it out, or use type")
	default:
		err = d.retype(ctx, n, text)
	}
	switch {
	case err != nil || n.Role == "table cell" && strings.ContainsAny(text, "=0123456789"): // A sheet shows a formula's result, and a number in its format.
		return err
	case surface.IsPassword(n.Role): // Only its length shows, which confirms nothing.
		defer func() { d.report.Effect = "" }()
		return d.expect(ctx, n.Ref, func(n *atspi.Node) bool {
			return n.Text == "" || utf8.RuneCountInString(n.Text) == utf8.RuneCountInString(text)
		})
	}
	if err := d.expect(ctx, n.Ref, hasValue(text)); err != nil || !d.element().inToolbar {
		return err
	}
	d.report.Effect = "" // The field shows the text, and the app may not have taken it.
	if !d.in.At.Element.PressesEnter {
		d.report.Doubt = "a toolbar's field may take effect only on Return"
		return nil
	}
	return d.enter(ctx, n)
}

// enter presses Enter in a field, which GTK's default action does without the keyboard.
func (d *delivery) enter(ctx context.Context, n *atspi.Node) error {
	if n.Action == "activate" {
		return d.sent(d.bus.Do(ctx, n.Ref))
	}
	if err := d.needForeground("that field takes Enter"); err != nil {
		return err
	}
	if err := d.focus(ctx, n); err != nil {
		return err
	}
	return d.press(ctx, "return")
}

// retype replaces a text as a person does, which is the only way in a browser and in a sheet.
func (d *delivery) retype(ctx context.Context, n *atspi.Node, text string) error {
	if err := d.focus(ctx, n); err != nil {
		return err
	}
	if n.Role != "table cell" { // What is typed in a cell replaces it.
		if err := d.devices.Key(ctx, "ctrl", "a"); err != nil {
			return err
		}
	}
	if text == "" {
		return d.press(ctx, "delete")
	}
	if n.Role == "table cell" {
		text += "\n"
	}
	return d.devices.Type(ctx, text)
}

func (d *delivery) setNumber(ctx context.Context, n *atspi.Node, value string) error {
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || math.IsNaN(number) || number < n.Range.Min || number > n.Range.Max {
		return badValue("that %s takes a number from %v to %v", n.Role, n.Range.Min, n.Range.Max)
	}
	if err := d.sent(d.bus.SetNumber(ctx, n.Ref, number)); err != nil {
		return err
	}
	return d.expect(ctx, n.Ref, func(now *atspi.Node) bool { return now.Range != nil && float32(now.Range.Current) == float32(number) })
}

func (d *delivery) setChecked(ctx context.Context, n *atspi.Node, value string) error {
	want, known := surface.Ticks(value)
	if !known {
		return badValue(`that %s takes "true" or "false"`, n.Role)
	}
	holds := func(n *atspi.Node) bool { return n.Is(atspi.Checked|atspi.Pressed) == want }
	var err error
	switch {
	case holds(n):
	case n.Action != "":
		err = d.sent(d.bus.Do(ctx, n.Ref))
	case !d.in.Foreground():
		return surface.NeedsForeground("that element takes a value")
	default:
		err = d.tap(ctx, d.element())
	}
	if err != nil {
		return err
	}
	return d.expect(ctx, n.Ref, holds)
}

// setDate types each part of a browser's date or time field, whatever their order on screen.
func (d *delivery) setDate(ctx context.Context, n *atspi.Node, value string) error {
	parts := outline.Parts(n)
	keys, iso, err := outline.DateKeys(parts, value)
	if err != nil {
		return badValue("%v", err)
	}
	if !d.in.Foreground() {
		return surface.NeedsForeground("that field takes a value")
	}
	for i, part := range parts {
		if err := d.focus(ctx, part.Node); err != nil {
			return err
		}
		if err := d.press(ctx, "backspace"); err != nil {
			return err
		}
		if err := d.devices.Type(ctx, keys[i]); err != nil {
			return err
		}
	}
	return d.expect(ctx, n.Ref, hasValue(iso))
}
