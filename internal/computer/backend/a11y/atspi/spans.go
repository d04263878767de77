package atspi

import (
	"context"
	"strings"
)

// This file gives each run of text a node, as Chromium does, in a toolkit with the
// trait apps.EmbedsChildren. Its Ref is that of the object around it, with a span.

// ObjectMark stands in a text for a child.
const ObjectMark = "\uFFFC"

func (r Ref) isSpan() bool { return r.to > 0 }

// withSpans returns n's children, which are those of refs that were kept, with the text between them.
func (b *Bus) withSpans(ctx context.Context, n *Node, refs []Ref) (children []*Node) {
	kept, from := n.Children, int32(0)
	for i, text := range strings.Split(n.Text, ObjectMark) {
		span := Ref{App: n.App, Path: n.Path, from: from, to: from + int32(len([]rune(text)))}
		if from = span.to + 1; strings.TrimSpace(text) != "" {
			children = append(children, &Node{Ref: span, Role: "static", Name: text, States: n.States & spanStates, Bounds: b.bounds(ctx, span), Traits: n.Traits})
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
