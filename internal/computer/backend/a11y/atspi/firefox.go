package atspi

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// This file makes a page read as Chromium's does, in a toolkit with the trait
// apps.EmbedsChildren. Each run of text gets a node, whose Ref is that of the
// object around it, with a span.

// padding follows each character that takes two units of UTF-16, to keep the offsets in step.
const padding = "\uFEFF"

// ObjectMark stands in a text for a child.
const ObjectMark = "\uFFFC"

func (r Ref) isSpan() bool { return r.to > 0 }

// withSpans returns n's children, which are those of refs that were kept, with the text between them.
func (b *Bus) withSpans(ctx context.Context, n *Node, refs []Ref) (children []*Node) {
	kept, from := n.Children, int32(0)
	for i, text := range strings.Split(n.paddedText, ObjectMark) {
		span := Ref{App: n.App, Path: n.Path, from: from, to: from + int32(len([]rune(text)))}
		if from = span.to + 1; strings.TrimSpace(text) != "" {
			children = append(children, &Node{Ref: span, Role: "static", Name: strings.ReplaceAll(text, padding, ""), States: n.States & spanStates, Bounds: b.bounds(ctx, span), Traits: n.Traits})
		}
		if len(kept) > 0 && i < len(refs) && kept[0].Ref == refs[i] {
			children, kept = append(children, kept[0]), kept[1:]
		}
	}
	return append(children, kept...)
}

// spanStates are those that a span takes from its object.
const spanStates = Showing | Visible | Enabled | Sensitive

func (b *Bus) spanBox(ctx context.Context, r Ref) (box box) {
	_ = b.send(ctx, r, prefix+"Text.GetRangeExtents", r.from, r.to, onScreen).Store(&box.X, &box.Y, &box.Width, &box.Height)
	return box
}

// partLimits are the highest numbers of a date's or a time's parts, which tell only their names.
var partLimits = map[string]float64{"Year": 9999, "Month": 12, "Day": 31, "Hours": 23, "Minutes": 59, "Seconds": 59, "AM/PM": 2}

// measureParts gives each part of a date or time field its Range. An empty one is below that.
func measureParts(field *Node) {
	for _, part := range field.Children {
		highest, known := partLimits[part.Name]
		if part.Range = nil; !known {
			continue
		}
		number, err := strconv.Atoi(part.Text)
		if err != nil {
			number = -1
		}
		part.Range = &Range{Current: float64(number), Max: highest}
		if highest == 2 {
			part.Role, part.Range = "spin button", &Range{Current: float64(slices.Index([]string{"AM", "PM"}, part.Text) + 1), Min: 1, Max: highest}
		}
	}
}
