package action

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file holds what the rows need for the whole screen as a target.

const (
	maxHold      = 300.0 // seconds
	maxRepeat    = 100
	maxWaypoints = 500
)

// MeansScreen reports whether an app's name stands for the whole screen.
func MeansScreen(app string) bool {
	return slices.Contains([]string{"screen", "fullscreen", "full screen", "all"}, strings.ToLower(app))
}

// NeedsScreen reports whether a plan asks for something that no window takes.
func (p *Plan) NeedsScreen() bool {
	return slices.Contains([]m.Kind{m.MouseDown, m.MouseUp, m.KeyDown, m.KeyUp}, p.Kind) || p.Kind == m.Hover && len(p.Modifiers) > 0 ||
		len(p.Waypoints) > 0 || p.Repeat > 1 || !slices.Contains(buttons, p.Button)
}

func buttonsOf(kind m.Kind) []string {
	if kind == m.Click {
		return clickButtons
	}
	return buttons
}

// count is a number that says nothing unless it is above least.
func count(at func(*m.Action) *int, least int) field {
	return bind(schema{Type: "integer"}, at, readInt[int], func(n int) bool { return n > least })
}

func waypoints() field {
	read := func(v jsonscan.Value) (points []m.Point, err error) {
		v = unwrap(v, jsonscan.Array)
		if v.Kind() != jsonscan.Array {
			return nil, errors.New("must be a list of [x, y]")
		}
		for item := range v.Elements() {
			n, err := readPixels(item, "x", "y")
			if err != nil {
				return nil, fmt.Errorf("each %w", err)
			}
			points = append(points, m.Point{X: n[0], Y: n[1]})
		}
		return points, nil
	}
	return bind(schema{Type: "array", Items: new(pixelsSchema(2))}, func(a *m.Action) *[]m.Point { return &a.Waypoints }, read,
		func(points []m.Point) bool { return len(points) > 0 })
}

func checkWaypoints(p *Plan) error {
	if len(p.Waypoints) > maxWaypoints {
		return invalid("a drag has at most %d waypoints", maxWaypoints)
	}
	return nil
}

func clampRepeat(p *Plan) error {
	if p.Repeat != 0 {
		p.Repeat = clamped(p, "repeat", p.Repeat, 1, maxRepeat)
	}
	return nil
}

func clampHold(p *Plan) error {
	if p.Seconds == nil || math.IsNaN(*p.Seconds) {
		p.Seconds = nil
		return nil
	}
	p.Seconds = new(clamped(p, "seconds", *p.Seconds, 0, maxHold))
	return nil
}

// clicksAndDrag is what a press and a release of a button can add up to.
func clicksAndDrag(p *Plan) []m.Kind { return append(clicksOfButton(p), m.Drag) }

func pressOfKeys(p *Plan) []m.Kind { return append(textOfKeys(p), m.Key) }

func describeKeys(p *Plan) []string {
	phrases := []string{p.Keys}
	if p.Repeat > 1 {
		phrases = append(phrases, fmt.Sprintf("%d times", p.Repeat))
	}
	if p.Kind == m.KeyDown && p.Seconds != nil {
		phrases = append(phrases, fmt.Sprintf("for %v s", *p.Seconds))
	}
	return phrases
}
