package action

import (
	"cmp"
	"fmt"
	"math"

	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
)

// A check refuses a plan, or brings a part of it into canonical form. It may
// replace a field, but never writes through one, since that is the caller's memory.
type check func(*Plan) error

// needs makes a check that names what is missing from a plan that fails has.
func needs(what string, has func(*Plan) bool) check {
	return func(p *Plan) error {
		if has(p) {
			return nil
		}
		return invalid("%s needs %s", p.Kind, what)
	}
}

var (
	needsSpot    = needs("element or coordinate", func(p *Plan) bool { return p.Element != nil || p.Coordinate != nil })
	needsBothIDs = needs("pid and window_id together; list_windows gives both", func(p *Plan) bool { return (p.PID == 0) == (p.WindowID == 0) })
)

func impliesButton(button string) check {
	return func(p *Plan) error {
		if p.Button != buttons[0] && p.Button != button {
			return invalid("%s cannot use the %s button; use click", p.Kind, p.Button)
		}
		p.Button = button
		return nil
	}
}

// parseChord folds the modifiers into the keys.
func parseChord(p *Plan) error {
	chord, err := keyboard.Parse(p.Keys, p.Modifiers...)
	if err != nil {
		return invalid("%v", err)
	}
	p.Chord, p.Keys, p.Modifiers = chord, chord.String(), nil
	return nil
}

func preferIDs(p *Plan) error {
	if p.App != "" && p.PID != 0 {
		p.App = ""
		p.note("both app and a window's ids were given; the ids were used")
	}
	return nil
}

func preferBundleID(p *Plan) error {
	if p.App != "" && p.BundleID != "" {
		p.App = ""
		p.note("both app and bundle_id were given; bundle_id was used")
	}
	return nil
}

func clampAmount(p *Plan) error {
	p.Amount = clamped(p, "amount", cmp.Or(p.Amount, defaultAmount), 1, maxAmount)
	return nil
}

func clampSeconds(byDefault float64) check {
	return func(p *Plan) error {
		seconds := byDefault
		if p.Seconds != nil && !math.IsNaN(*p.Seconds) {
			seconds = clamped(p, "seconds", *p.Seconds, 0, maxSeconds)
		}
		p.Seconds = &seconds
		return nil
	}
}

func clamped[T int | float64](p *Plan, name string, value, low, high T) T {
	within := min(max(value, low), high)
	if within != value {
		p.note(fmt.Sprintf("%s must be from %v to %v; %v was used", name, low, high, within))
	}
	return within
}
