package outline

import (
	"slices"
	"strings"
)

func trimTexts(items []Item) []Item {
	for i := range items {
		items[i].Label = strings.TrimSpace(items[i].Label)
	}
	return slices.DeleteFunc(items, func(item Item) bool { return item.Static && item.Label == "" })
}

// nameByNeighbours names a field that has no name as a person would: after the
// text just to its left. The driver takes the next in the tree, which in a GTK
// grid is another field's.
func nameByNeighbours(items []Item) []Item {
	const farthest = 200
	for i := range items {
		field := &items[i]
		if field.Static || field.Label != "" || field.Bounds.Empty() || !slices.Contains(opaque, field.Source.Role) {
			continue
		}
		var nearest *Item
		for j := range items {
			other := &items[j]
			middle, gap := (other.Bounds.Min.Y+other.Bounds.Max.Y)/2, field.Bounds.Min.X-other.Bounds.Max.X
			beside := !other.Bounds.Empty() && middle >= field.Bounds.Min.Y && middle < field.Bounds.Max.Y && gap >= -1 && gap < farthest
			if beside && (nearest == nil || other.Bounds.Max.X > nearest.Bounds.Max.X) {
				nearest = other
			}
		}
		if nearest != nil && nearest.Static {
			field.Label = squeeze(nearest.Label)
		} else {
			field.Label = tooltipOf(field.Source)
		}
	}
	return items
}

// dropRepeatedLabels drops a text that only says what a control close by is
// called.
func dropRepeatedLabels(items []Item) (kept []Item) {
	const nearby = 2
	bare := func(label string) string { return strings.TrimRight(squeeze(label), ": *") }
	for i, item := range items {
		repeats := func(other Item) bool { return !other.Static && bare(other.Label) == bare(item.Label) }
		if item.Static && item.Row == 0 && slices.ContainsFunc(items[max(0, i-nearby):min(len(items), i+nearby+1)], repeats) {
			continue
		}
		kept = append(kept, item)
	}
	return kept
}

// Text returns all that the items say, a line for each.
func Text(items []Item) string {
	var lines []string
	for i, item := range items {
		parts := slices.DeleteFunc([]string{item.Label, item.Value}, func(part string) bool { return part == "" })
		line := strings.Join(parts, ": ")
		if item.Checked != "" {
			line += " (" + string(item.Checked) + ")"
		}
		switch {
		case line == "" && item.Source.Role != "paragraph":
		case i > 0 && len(lines) > 0 && item.Row != 0 && item.Row == items[i-1].Row:
			lines[len(lines)-1] += " | " + line
		default:
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
