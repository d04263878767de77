package computer

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	m "github.com/deskhand-engine/deskhand/messages"
)

// listingMemo is what the caller was last told of a window, so that the next
// capture can tell only what has changed.
type listingMemo struct {
	window  int64
	query   string
	numbers map[uint64]int // by identity, for every element
	listed  map[int]uint64 // a digest of each element listed, by number
	texts   []string
}

// identities tells each node from the others, in a way that holds from one
// capture to the next.
func identities(nodes []node) []uint64 {
	ids, seen := make([]uint64, len(nodes)), map[uint64]bool{}
	for i := range nodes {
		n := &nodes[i]
		name := [3]string{string(n.role), string(n.label)}
		switch {
		case n.own != nil && (n.own.inPage || name[0] != "table cell"): // A sheet makes its cells afresh.
			name[1], name[2] = n.own.ref.App, string(n.own.ref.Path)
		case holdsText(n): // The driver may give its text as its label.
			name[1] = fmt.Sprint(n.inImage, n.onScreen)
		}
		id := maphash.Comparable(imageSeed, name)
		for seen[id] {
			id++
		}
		ids[i], seen[id] = id, true
	}
	return ids
}

// keepNumbers gives the nodes the numbers that they had, and new ones to the rest.
// It does nothing if the driver knows a node only by its number.
func (last *listingMemo) keepNumbers(nodes []node) {
	if slices.ContainsFunc(nodes, func(n node) bool { return len(n.token) == 0 && n.own == nil }) {
		return
	}
	next := 0
	for _, number := range last.numbers {
		next = max(next, number+1)
	}
	for i, id := range identities(nodes) {
		number, known := last.numbers[id]
		if !known {
			number = next
			next++
		}
		nodes[i].renumberedBy, nodes[i].index = number-nodes[i].index, number
	}
}

func newListingMemo(screen *m.Screen, query string, nodes []node) *listingMemo {
	memo := &listingMemo{window: screen.WindowID, query: query, numbers: map[uint64]int{}, listed: map[int]uint64{}}
	for i, id := range identities(nodes) {
		memo.numbers[id] = nodes[i].index
	}
	for _, e := range screen.Elements {
		options := fmt.Sprint(e.Options)
		e.Options = nil
		if screen.Mode == m.ModeAX { // Its bounds are of no use, so a move is no news.
			e.Bounds = m.Rect{}
		}
		memo.listed[e.Index] = maphash.Comparable(imageSeed, e) ^ maphash.String(imageSeed, options)
	}
	for _, text := range screen.Texts {
		memo.texts = append(memo.texts, text.Text)
	}
	return memo
}

// reduce leaves in screen, which now describes, only what differs from last.
func (last *listingMemo) reduce(screen *m.Screen, now *listingMemo) {
	const startOfText = 40
	changes := &m.Changes{}
	elements, positions := []m.Element{}, make([]int, 1, len(screen.Elements)+1)
	for _, e := range screen.Elements {
		if last.listed[e.Index] == now.listed[e.Index] {
			changes.Unchanged++
		} else {
			elements = append(elements, e)
		}
		positions = append(positions, len(elements))
	}
	if changes.Unchanged == 0 { // The whole list says the same in fewer words.
		return
	}
	for _, number := range slices.Sorted(maps.Keys(last.listed)) {
		if _, still := now.listed[number]; !still {
			changes.Gone = append(changes.Gone, number)
		}
	}
	var texts []m.StaticText
	unseen := slices.Clone(last.texts)
	for _, text := range screen.Texts {
		if i := slices.Index(unseen, text.Text); i >= 0 {
			unseen = slices.Delete(unseen, i, i+1)
			continue
		}
		text.Position = positions[text.Position]
		texts = append(texts, text)
	}
	for _, text := range unseen {
		start, _ := firstRunes(text, startOfText)
		changes.GoneTexts = append(changes.GoneTexts, start)
	}
	screen.Elements, screen.Texts, screen.Changes = elements, texts, changes
}
