package action

import (
	"cmp"
	"fmt"
	"strings"

	m "github.com/deskhand-engine/deskhand/messages"
)

// This file holds the keys and descriptions that rows use.

func ownKey(p *Plan) m.Kind { return p.Kind }

// keyOfButton keeps a click with the right button from slipping past a rule
// about right_click.
func keyOfButton(p *Plan) m.Kind {
	if p.Button != "right" && p.Button != "middle" {
		return m.Click
	}
	return m.Kind(p.Button + "_click")
}

// describeNothingMore is for an action whose name, window, element and text say it all.
func describeNothingMore(*Plan) []string { return nil }

func describePointer(p *Plan) (phrases []string) {
	if p.Button != "left" {
		phrases = append(phrases, p.Button+" button")
	}
	if len(p.Modifiers) > 0 {
		phrases = append(phrases, "holding "+strings.Join(p.Modifiers, "+"))
	}
	return phrases
}

func describeScroll(p *Plan) []string {
	return append([]string{fmt.Sprintf("%s by %d", p.Direction, p.Amount)}, describePointer(p)...)
}

func describeDrag(p *Plan) []string {
	if len(p.Waypoints) > 0 {
		return append(describePointer(p), fmt.Sprintf("through %d points", len(p.Waypoints)))
	}
	return describePointer(p)
}

func describeLaunch(p *Plan) []string {
	phrases := []string{fmt.Sprintf("run %q", cmp.Or(p.BundleID, p.App))}
	if len(p.Arguments) > 0 {
		phrases = append(phrases, fmt.Sprintf("with %q", p.Arguments))
	}
	if len(p.URLs) > 0 {
		phrases = append(phrases, fmt.Sprintf("opening %q", p.URLs))
	}
	if p.NewInstance {
		phrases = append(phrases, "as a new instance")
	}
	return phrases
}

func describeValue(p *Plan) []string {
	if p.Range == "" {
		return nil
	}
	return []string{fmt.Sprintf("in the cells %q", p.Range)}
}

func describeMenu(p *Plan) []string { return []string{fmt.Sprintf("%q", strings.Join(p.Path, " > "))} }

func describeMove(p *Plan) []string {
	phrases := []string{fmt.Sprintf("to [%d, %d]", p.Region.X, p.Region.Y)}
	if !p.Region.Empty() {
		phrases = append(phrases, fmt.Sprintf("at %dx%d", p.Region.Width, p.Region.Height))
	}
	return phrases
}
