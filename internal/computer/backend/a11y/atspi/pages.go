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

const webPage = "document web"

// Pages returns the pages of a browser's window that are in view, or those of its other tabs too.
func (b *Bus) Pages(ctx context.Context, window Ref, withHidden bool) []Ref {
	return b.search(ctx, window, func(role string, states States) (isIt, mayHoldIt bool) {
		counts := withHidden || states&Showing != 0
		return counts && role == webPage, counts && !slices.Contains([]string{webPage, "tool bar", "page tab list", "menu bar", "menu"}, role)
	})
}

// OwnField returns the text of the browser's own field that has the keyboard, split around its selection or caret.
func (b *Bus) OwnField(ctx context.Context, window Ref) (parts [3]string) {
	fields := b.search(ctx, window, func(role string, states States) (isIt, mayHoldIt bool) {
		return role != webPage && states&(Editable|Focused) == Editable|Focused, role != webPage && states&Showing != 0
	})
	if fields == nil {
		return parts
	}
	var from, to int
	if _ = b.send(ctx, fields[0], prefix+"Text.GetSelection", int32(0)).Store(&from, &to); from == to {
		from = get[int](ctx, b, fields[0], "Text", "CaretOffset")
		to = from
	}
	text := []rune(b.text(ctx, fields[0]))
	if from < 0 || from > to || to > len(text) {
		from, to = len(text), len(text)
	}
	return [3]string{string(text[:from]), string(text[from:to]), string(text[to:])}
}

// search reads only the role and the states of each object below a window, a level at a time.
func (b *Bus) search(ctx context.Context, window Ref, judge func(role string, states States) (isIt, mayHoldIt bool)) (found []Ref) {
	type part struct{ found, children []Ref }
	level, _ := call[[]Ref](ctx, b, window, "Accessible.GetChildren")
	for depth := 0; depth < maxDepth && len(level) > 0 && len(level) <= maxChildren; depth++ {
		parts := parallel.Map(level, func(r Ref) (p part) {
			states, _ := b.states(ctx, r)
			role, _ := b.role(ctx, r)
			switch isIt, mayHoldIt := judge(role, states); {
			case isIt:
				p.found = []Ref{r}
			case mayHoldIt:
				p.children, _ = call[[]Ref](ctx, b, r, "Accessible.GetChildren")
			}
			return p
		})
		level = nil
		for _, p := range parts {
			found, level = append(found, p.found...), append(level, p.children...)
		}
	}
	return found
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
