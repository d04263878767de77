package action

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	m "github.com/deskhand-engine/deskhand/messages"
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
	needsSpot = needs("label, element or coordinate", func(p *Plan) bool {
		return p.HasName() || p.Element != nil || p.Coordinate != nil || MeansScreen(p.App)
	})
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
	if p.App+p.Title != "" && p.PID != 0 {
		p.App, p.Title = "", ""
		p.note("both app and a window's ids were given; the ids were used")
	}
	return nil
}

// preferRange drops the element, which may well be the sheet's.
func preferRange(p *Plan) error {
	if p.Range != "" {
		p.Element = nil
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

// splitPath also takes a path as people write it, in one string.
func splitPath(p *Plan) error {
	const maxDepth, maxName = 16, 200
	path := p.Path
	if len(path) == 1 {
		path = strings.Split(strings.NewReplacer("->", ">", "→", ">", "▸", ">").Replace(path[0]), ">")
	}
	p.Path = nil
	for _, name := range path {
		p.Path = append(p.Path, strings.TrimSpace(name))
	}
	if len(path) == 0 || len(path) > maxDepth || slices.ContainsFunc(p.Path, func(name string) bool { return name == "" || len(name) > maxName }) {
		return invalid(`menu needs path, the names of a menu and of its items, such as ["File", "Save As"]`)
	}
	return nil
}

// placeAsRegion turns a coordinate, which here is on the screen, into a region with no size.
func placeAsRegion(p *Plan) error {
	const farthest = 1<<15 - 1 // X11 has no larger numbers.
	if p.Coordinate != nil && p.Region == nil {
		p.Region, p.Coordinate = &m.Rect{X: p.Coordinate.X, Y: p.Coordinate.Y}, nil
	}
	r := p.Region
	if r == nil || p.Coordinate != nil || r.Empty() && (r.Width != 0 || r.Height != 0) || max(r.X, -r.X, r.Y, -r.Y, r.Width, r.Height) > farthest {
		return invalid("move_window needs either coordinate, as [x, y] on the screen, or region, as [x, y, width, height]")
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

// clampPatience has a default that ends before any agent gives up on its call.
func clampPatience(p *Plan) error {
	seconds := 50.0
	if p.Seconds != nil && !math.IsNaN(*p.Seconds) {
		seconds = clamped(p, "seconds", *p.Seconds, 0, 3600)
	}
	p.Seconds = &seconds
	return nil
}

func clamped[T int | float64](p *Plan, name string, value, low, high T) T {
	within := min(max(value, low), high)
	if within != value {
		p.note(fmt.Sprintf("%s must be from %v to %v; %v was used", name, low, high, within))
	}
	return within
}
