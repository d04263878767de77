package computer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/naming"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file works out what a capture has to tell that its caller does not know.

// digests stand for an element as it was told: in Text, and in JSON, with its place if there was an image.
type digests struct{ line, fields, place uint64 }

func digestsOf(e m.Element, mode m.CaptureMode) (d digests) {
	if mode == m.ModeAX {
		e.Bounds = m.Rect{}
	} else {
		d.place = surface.KeyOf(e.Bounds)
	}
	d.line = surface.KeyOf(e.Text()) | 1
	e.Bounds = m.Rect{}
	options := fmt.Sprint(e.Options)
	e.Row, e.Options = 0, nil
	d.fields = surface.KeyOf(e) ^ surface.KeyOf(options)
	return d
}

// news is how one listed element differs from what the caller was last told.
type news struct {
	inText, inFields bool
	// back says that it is as it was told, before it went.
	back bool
}

// tell lists a capture's wanted elements in screen, and says what of that is news.
// It returns the elements to mark on the image.
func (t *Tool) tell(screen *m.Screen, l *ledger, c *capture, in *naming.Context, wanted []bool, a *m.Action) (marks []m.Element) {
	all, gone := l.record(c.Elements, wanted, a)
	var told []*surface.Element
	var each []news
	for i := range c.Elements {
		if e := &c.Elements[i]; wanted[i] {
			// A change in a row may be told without the rest of that.
			if in.HasNamesake(i) || e.Row != 0 && (a.CaptureAfter || a.OnlyChanges) && all[i].inText {
				e.Within = shortContext(in.Hint(i))
			}
			told, each = append(told, e), append(each, all[i])
		}
	}
	marks = list(screen, told)
	var folded []string
	for _, line := range screen.Folded {
		folded = append(folded, number.ReplaceAllString(line, ""))
	}
	switch {
	case t.View.stale:
	case a.OnlyChanges && t.View.told.window == l.window && reduce(screen, told, each, gone):
	case (a.CaptureAfter || a.OnlyChanges) && a.Query == "":
		if screen.News = newsFor(told, each, gone); screen.News != nil {
			screen.News.SameFolded = !slices.ContainsFunc(folded, func(line string) bool { return !slices.Contains(l.folded, line) })
		}
	}
	if a.Query != "" {
		return marks
	}
	l.folded = folded
	if a.Mode != m.ModeVision {
		screen.Menus = l.nameMenus(c.Elements, wanted, screen.News != nil || screen.Changes != nil)
	}
	return marks
}

// nameMenus returns the labels of a page's folded menus, by which they can be used:
// all of them, or only those that the caller has not been given.
func (l *ledger) nameMenus(elements []surface.Element, wanted []bool, onlyNew bool) (names []string) {
	const most, mostKept = 40, 200
	for i := range elements {
		e, name := &elements[i], shortContext(elements[i].Label)
		isFolded := e.Zone == surface.InToolbar && e.InPage && !e.Static && name != "" && !wanted[i]
		if isFolded && len(names) < most && !slices.Contains(names, name) && (!onlyNew || l.entries[i].told.line == 0 && !slices.Contains(l.menus, name)) {
			names = append(names, name)
		}
	}
	l.menus = slices.Concat(l.menus[max(0, len(l.menus)-mostKept):], names)
	return names
}

// record notes in l, which has just numbered the elements, that the caller is told
// of those that are wanted. It returns the news of each, and what has gone. A
// capture that does not say what has gone leaves that for the next.
func (l *ledger) record(elements []surface.Element, wanted []bool, a *m.Action) (each []news, gone m.Changes) {
	each = make([]news, len(elements))
	for i := range l.entries {
		own, isThere := &l.entries[i], i < len(elements)
		if isThere && wanted[i] {
			was, now := own.told, digestsOf(elements[i].Element, a.Mode)
			each[i] = news{
				inText: now.line != was.line, back: now.line == was.line && own.belief == absent,
				inFields: now.fields != was.fields || own.belief == absent || now.place != was.place && now.place != 0 && was.place != 0,
			}
			now.place = cmp.Or(now.place, was.place)
			if own.told, own.belief = now, max(own.belief, queried); a.Query == "" {
				own.belief = listed
			}
			if isPlainText(&elements[i]) {
				own.text = shortContext(elements[i].Label)
			}
			continue
		}
		hasGone := own.belief != absent && !isThere || own.belief == listed && a.Query == ""
		if !hasGone || a.Mode == m.ModeVision || a.Query != "" && !a.OnlyChanges {
			continue
		}
		if own.belief = absent; own.text != "" {
			gone.GoneTexts = append(gone.GoneTexts, own.text)
		} else {
			gone.Gone = append(gone.Gone, own.number)
		}
	}
	slices.Sort(gone.Gone)
	return each, gone
}

// reduce leaves in screen, which lists the told elements, only those that differ.
// It does not if all do, since the whole list then says the same in fewer words.
func reduce(screen *m.Screen, told []*surface.Element, each []news, changes m.Changes) bool {
	var reduced m.Screen
	for i, e := range told {
		switch {
		case each[i].inFields:
			add(&reduced, e)
		case !isPlainText(e):
			changes.Unchanged++
		}
	}
	if changes.Unchanged > 0 {
		screen.Elements, screen.Texts, screen.Changes = append([]m.Element{}, reduced.Elements...), reduced.Texts, &changes
	}
	return changes.Unchanged > 0
}

// newsFor returns what the text of a listing of the told elements must say, or nil for all of it.
func newsFor(told []*surface.Element, each []news, gone m.Changes) *m.News {
	n := &m.News{Changes: gone}
	for i, e := range told {
		if !each[i].inText && !isPlainText(e) {
			n.Unchanged++
		}
		n.Replaces = n.Replaces || each[i].back && !isPlainText(e)
	}
	if n.Unchanged == 0 {
		return nil
	}
	// After a large change, what is left is easier to follow than what has gone.
	n.Replaces = n.Replaces || len(gone.Gone) > n.Unchanged/2
	elements, texts := 0, 0
	for i, e := range told {
		switch {
		case isPlainText(e):
			if each[i].inText || each[i].back || n.Replaces { // It has no number to be recalled by.
				n.Texts = append(n.Texts, texts)
			}
			texts++
		case each[i].inText:
			n.Elements = append(n.Elements, elements)
			fallthrough
		default:
			elements++
		}
	}
	return n
}
