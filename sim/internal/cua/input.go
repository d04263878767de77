package cua

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
)

func (c *call) click() Result {
	return c.aimed("x", "y", func(a *aim) Result {
		switch {
		case !a.byElement && !a.byPixel:
			return refusal("invalid_arguments", "%s: give an element, or x and y", c.Tool)
		case a.byPixel && c.blocked(a), c.OS == macOS && a.Delivery == background && len(c.strings("modifier")) > 0:
			return unavailable()
		}
		for _, name := range c.strings("modifier") {
			if !c.isModifier(strings.ToLower(name)) {
				return failure("Unknown key: %s", name)
			}
		}
		var change desktop.Change
		if c.Tool != "right_click" && cmp.Or(c.args["button"].Str, "left") == "left" {
			change = c.desk.Click(a.window, a.Element)
		}
		if made := c.clicksMade(a); made < c.int("count") {
			a.Text = fmt.Sprintf("only %d of %d", made, c.int("count"))
		}
		r, _ := c.landed(a, change, "Clicked.")
		return r
	})
}

func (c *call) drag() Result {
	return c.aimed("from_x", "from_y", func(a *aim) Result {
		if c.blocked(a) {
			return unavailable()
		}
		r, _ := c.landed(a, desktop.Change{}, "Dragged.")
		return r
	})
}

func (c *call) scroll() Result {
	return c.aimed("x", "y", func(a *aim) Result {
		if c.blocked(a) {
			return unavailable()
		}
		amount := cmp.Or(c.int("amount"), 3)
		if a.Text = c.args["direction"].Str; a.Text == "up" || a.Text == "left" {
			amount = -amount
		}
		if c.OS == macOS && !a.byElement && !a.byPixel { // With no place to aim at, it presses arrow keys.
			a.Text = "arrow " + a.Text
		} else {
			a.window.Scrolled += amount
		}
		r, _ := c.landed(a, desktop.Change{}, "Scrolled "+a.Text+".")
		return r
	})
}

func (c *call) press() Result {
	return c.aimed("x", "y", func(a *aim) Result {
		if c.blocked(a) {
			return unavailable()
		}
		keys := c.strings("keys")
		if c.has("key") {
			keys = append(c.strings("modifiers"), c.args["key"].Str)
		}
		chord, unknown, ok := c.chord(keys)
		if !ok {
			return failure("Unknown key: %s", unknown)
		}
		a.Text = chord
		a.window.Select(a.Element)
		r, _ := c.landed(a, c.desk.Press(a.window, a.Text), "Pressed "+a.Text+".")
		return r
	})
}

func (c *call) typeText() Result {
	return c.aimed("x", "y", func(a *aim) Result {
		a.Text = c.args["text"].Str
		characters := utf8.RuneCountInString(a.Text)
		if realKeys := a.Delivery == foreground && !a.byElement && !c.Old(); !realKeys && c.isLinux() {
			// The real driver gives accessibility a count of characters where
			// it wants bytes, and reports success all the same.
			a.Text = strings.ToValidUTF8(a.Text[:characters], "")
		}
		a.window.Select(a.Element)
		a.window.Type(a.Text)
		r, rep := c.landed(a, desktop.Change{}, fmt.Sprintf("Typed %d character(s).", characters))
		r.Takes = c.typingTime(a.window, characters)
		if r.Takes > 0 {
			rep.Route = "synthetic_events"
		}
		if c.Old() && a.Delivery == background && c.isLinux() {
			rep.Escalation = Object{"reason": "delivery_failed", "target": foreground}
		}
		return r
	})
}

// setValue echoes the value, a password too, as the real driver does.
func (c *call) setValue() Result {
	return c.aimed("x", "y", func(a *aim) Result {
		if !a.byElement {
			return refusal("invalid_arguments", "set_value: give an element")
		}
		if !a.window.Controls[a.Element].Editable() {
			return failure("Element [%d] takes no value.", a.Element)
		}
		a.Text = c.args["value"].Str
		a.window.Set(a.Element, a.Text)
		shown := a.window.Controls[a.Element].Shown()
		r, rep := c.landed(a, desktop.Change{}, fmt.Sprintf("Set element [%d] to '%s'; it reads '%s'.", a.Element, a.Text, shown))
		switch {
		case c.Old():
			rep.Delivery.Mode = "unknown"
		case shown == a.Text:
			rep.Effect, rep.Evidence = "confirmed", []Object{{"kind": "value_readback"}}
		default:
			rep.Effect, rep.Escalation = "suspected_noop", Object{"reason": "suspected_noop", "target": "pixel"}
		}
		return r
	})
}
