package atspi

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/parallel"
)

// This file finds the addresses of what a browser shows, without reading its pages.

// IsDefault is the state of the button that Enter presses.
const IsDefault States = 1 << 39

// The protocol's numbers for two roles.
const imageRole, pageRole = 27, 95

// Pages returns the pages of a browser's window that are in view, or those of its other tabs too.
func (b *Bus) Pages(ctx context.Context, window Ref, withHidden bool) (pages []Ref) {
	const deepest = 32
	type part struct{ pages, children []Ref }
	level := []Ref{window}
	for depth := 0; depth < deepest && len(level) > 0 && len(level) <= maxChildren; depth++ {
		parts := parallel.Map(level, func(r Ref) part {
			if states, _ := b.states(ctx, r); states&Showing == 0 && depth > 0 && !withHidden {
				return part{}
			}
			switch role, _ := b.role(ctx, r); role {
			case "document web":
				return part{pages: []Ref{r}}
			case "tool bar", "page tab list", "menu bar", "menu":
				return part{}
			}
			children, _ := call[[]Ref](ctx, b, r, "Accessible.GetChildren")
			return part{children: children}
		})
		level = nil
		for _, p := range parts {
			pages, level = append(pages, p.pages...), append(level, p.children...)
		}
	}
	return pages
}

// Address returns a page's.
func (b *Bus) Address(ctx context.Context, page Ref) string {
	attributes, _ := call[map[string]string](ctx, b, page, "Document.GetAttributes")
	return cmp.Or(attributes["DocURL"], attributes["URI"]) // Firefox's name, and Chromium's.
}

// Embedded returns the addresses of a page's frames, at any depth, and of the images in it and them.
func (b *Bus) Embedded(ctx context.Context, page Ref) (frames, images []string) {
	for _, document := range append(b.descendants(ctx, page, pageRole), page) {
		address := b.Address(ctx, document)
		if document != page {
			frames = append(frames, address)
		}
		base, err := url.Parse(address)
		if err != nil {
			continue
		}
		for _, source := range parallel.Map(b.descendants(ctx, document, imageRole), func(r Ref) string { return b.Attributes(ctx, r)["src"] }) {
			if whole, err := base.Parse(source); err == nil {
				images = append(images, whole.String())
			}
		}
	}
	return frames, slices.Compact(images)
}

// descendants has the app search its own tree for a role.
func (b *Bus) descendants(ctx context.Context, r Ref, role int) []Ref {
	const all, anyOf, inOrder = 1, 2, uint32(1)
	rule := struct {
		States         []int32
		StateMatch     int32
		Attributes     map[string]string
		AttributeMatch int32
		Roles          []int32
		RoleMatch      int32
		Interfaces     []string
		InterfaceMatch int32
		Invert         bool
	}{States: []int32{0, 0}, StateMatch: all, AttributeMatch: all, Roles: make([]int32, 4), RoleMatch: anyOf, InterfaceMatch: all}
	rule.Roles[role/32] = 1 << (role % 32)
	found, _ := call[[]Ref](ctx, b, r, "Collection.GetMatches", rule, inOrder, int32(maxNodes), true)
	return found
}
