package computer

import (
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/naming"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// Bounds on what a session remembers of the windows that it has read.
const (
	maxLedgers = 4
	// maxAbsent elements that have gone keep their numbers, in case they come back.
	maxAbsent = 500
	// A new page starts its numbers afresh once they are this high, since long ones cost tokens.
	highNumber = 900
)

// A ledger has the numbers of one window's elements, and what the caller was last told
// of each. No number in it is ever given to another element. Once kept, it never changes.
type ledger struct {
	window   int64
	document uint64
	site     string
	next     int // the lowest number that is unused
	entries  []entry
	folded   []string // the lines on what was left out, without their numbers
	menus    []string // the labels of the folded menus that the caller has been given, the latest last
}

type entry struct {
	// key is the element's own. identity stands for its role, its name and its row or
	// card, and so outlasts a redraw.
	key, identity uint64
	told          digests
	text          string // the start of a plain text, which may have no number
	number        int
	belief        belief
}

// belief is what the caller takes to be so of an element.
type belief int8

const (
	absent  belief = iota // it is not there, or was never told of
	queried               // it is there, though maybe folded
	listed
)

// ledgerOf returns a window's ledger, or nil.
func (v *View) ledgerOf(window int64) *ledger {
	if i := slices.IndexFunc(v.ledgers, func(l *ledger) bool { return l.window == window }); i >= 0 {
		return v.ledgers[i]
	}
	return nil
}

func (v *View) keep(l *ledger) {
	others := slices.DeleteFunc(slices.Clone(v.ledgers), func(other *ledger) bool { return other.window == l.window })
	v.ledgers = append([]*ledger{l}, others[:min(len(others), maxLedgers-1)]...)
}

// goesOn reports whether a window's numbers are worth keeping for a new reading of it.
func (l *ledger) goesOn(s *surface.Snapshot) bool {
	return l != nil && (l.document == s.Document || l.next < highNumber && (s.Hidden || l.site == "" || l.site == siteOf(s.Elements)))
}

func siteOf(elements []surface.Element) string {
	if len(elements) == 0 {
		return ""
	}
	return elements[0].Site()
}

// A purpose says why some of a reading's elements are wanted.
type purpose int

const (
	forList purpose = iota
	forQuery
	// forName is the one of which the caller is not told.
	forName
)

// number gives the elements their numbers, and returns the ledger that follows l,
// which may be nil. Its first entries are theirs, in order.
func (l *ledger) number(window int64, s *surface.Snapshot, in *naming.Context, wanted []bool, why purpose) *ledger {
	next := &ledger{window: window, document: s.Document, site: siteOf(s.Elements), entries: make([]entry, len(s.Elements))}
	for i := range s.Elements {
		e := &s.Elements[i]
		identity := surface.KeyOf([4]string{e.Role, says(e), in.Of(i), e.Site()})
		next.entries[i] = entry{key: e.Key, identity: identity, number: surface.Unnumbered}
	}
	isTold := func(i int) bool { return why != forName && wanted[i] && !isPlainText(&s.Elements[i]) }
	if l == nil || !next.inherit(l, isTold) && why == forList && !s.Hidden {
		next.next, next.entries = 0, next.entries[:len(s.Elements)]
		for i := range s.Elements {
			if address := s.Elements[i].Address; address != nil { // A raw call can then name it by the same.
				next.entries[i].number, next.next = address.Index, max(next.next, address.Index+1)
			}
		}
	} else if why == forName {
		next.document, next.site = l.document, l.site
	}
	for i := range s.Elements {
		e, own := &s.Elements[i], &next.entries[i]
		// A text that is sought gets a number, so that it can be clicked, dragged or hovered.
		if own.number == surface.Unnumbered && (!isPlainText(e) || wanted[i] && (why == forName || why == forQuery && e.Handle != nil)) {
			if isPlainText(e) {
				next.next = max(next.next, 1) // For a text, 0 means none.
			}
			own.number = next.next
			next.next++
		}
		e.Index = own.number
	}
	return next
}

// inherit takes over the entries of an earlier ledger, and reports whether any
// element is still there. One that says something new keeps its number only if the
// caller is to hear of that, so that a number never means what was not told.
func (l *ledger) inherit(from *ledger, isTold func(i int) bool) bool {
	taken, matched := make([]bool, len(from.entries)), make([]bool, len(l.entries))
	pairBy := func(by func(*entry) uint64, may func(i int) bool) {
		old, now := map[uint64][]int{}, map[uint64][]int{}
		for i := range l.entries {
			if value := by(&l.entries[i]); !matched[i] && may(i) {
				now[value] = append(now[value], i)
			}
		}
		for j := range from.entries {
			if value := by(&from.entries[j]); !taken[j] && now[value] != nil {
				old[value] = append(old[value], j)
			}
		}
		for value, alike := range now {
			for n := 0; n < len(alike) && len(old[value]) == len(alike); n++ { // Otherwise nothing says which is which.
				i, j := alike[n], old[value][n]
				was := from.entries[j]
				was.key, was.identity = l.entries[i].key, l.entries[i].identity
				l.entries[i], matched[i], taken[j] = was, true, true
			}
		}
	}
	always := func(int) bool { return true }
	pairBy(func(e *entry) uint64 { return e.key ^ e.identity }, always)
	pairBy(func(e *entry) uint64 { return e.identity }, always)
	pairBy(func(e *entry) uint64 { return e.key }, isTold)
	l.next, l.folded, l.menus = from.next, from.folded, from.menus
	for j, was := range from.entries {
		if !taken[j] && was.told.line != 0 && (was.belief != absent || len(l.entries)-len(matched) < maxAbsent) {
			l.entries = append(l.entries, was)
		}
	}
	return slices.Contains(matched, true)
}
