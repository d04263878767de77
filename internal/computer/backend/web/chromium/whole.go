package chromium

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file reads what a page draws only a part of at a time.

// feedLimit bounds the reading of a list that grows whenever it is scrolled to its end.
const feedLimit = 5 * time.Second

// Whole returns all that can be read of the element at a position, and whether that is
// all that it has. The first is the document. It scrolls as far as limit allows, and then back.
func (p *Page) Whole(ctx context.Context, i int, limit time.Duration) (text string, complete bool, err error) {
	e := &p.Elements[i]
	switch {
	case p.StandsIn && i == 0:
		return p.Text(), !p.Loading, nil
	case e.node != nil && e.node.isCodeEditor():
		return e.code(ctx)
	case i > 0 && e.spans == 0:
		return p.TextOf(i), !e.Partial, nil
	case i == 0 && p.Viewport.PDF:
		return p.Tab.readPDF(ctx)
	}
	deadline, complete, asked := time.Now().Add(limit), true, p
	if i == 0 && len(p.lists) == 0 && len(p.Inert) == 0 && !p.Partial {
		if p, complete, err = p.readFeed(ctx); err != nil {
			return "", false, err
		}
	}
	elements := slices.Clone(p.Elements[i+1 : min(i+1+p.Elements[i].spans, len(p.Elements))])
	for j := range elements {
		if e := &elements[j]; e.Partial {
			text, whole, _ := e.code(ctx)
			e.Value, complete = cmp.Or(text, e.Value), complete && whole
		}
	}
	for _, list := range p.lists {
		inside := func(e Element) bool { return list.holds(e.node) }
		first := slices.IndexFunc(elements, inside)
		if first < 0 || i > 0 && !e.node.holds(list) {
			continue
		}
		all, whole, err := p.Tab.sweep(ctx, list, deadline)
		if err != nil {
			return "", false, err
		}
		if rest := slices.DeleteFunc(slices.Clone(elements), inside); len(rest)+len(all) > len(elements) || list.isGrid() && whole {
			elements = slices.Insert(rest, first, all...)
		}
		complete = complete && whole
	}
	if all := len(elements); asked.WithoutMenus {
		if elements = withoutMenus(elements); len(elements) < all {
			asked.Notes = append(asked.Notes, "the site's menus are left out: read with role \"page\" has them")
		}
	}
	return textOf(elements, true), complete && !p.Loading && !p.Partial && !slices.ContainsFunc(elements, func(e Element) bool { return e.Role == roleUnreadable }), nil
}

// withoutMenus keeps the text of a site's bars, and a link among that, which may be an address or a part of a sentence.
func withoutMenus(elements []Element) (kept []Element) {
	inText := func(i int) bool {
		return elements[i].gap != "\n" && i > 0 && elements[i-1].IsText || i+1 < len(elements) && elements[i+1].gap != "\n" && elements[i+1].IsText
	}
	for i, e := range elements {
		if !e.Chrome || e.IsText || e.Selected || inText(i) {
			kept = append(kept, e)
		} else if i+1 < len(elements) && e.gap == "\n" {
			elements[i+1].gap = e.gap
		}
	}
	return kept
}

// code returns all of a code editor's text or, failing that, the lines that it draws.
func (e *Element) code(ctx context.Context) (text string, complete bool, err error) {
	s, err := ask[state](ctx, &e.Ref, "state")
	return cmp.Or(s.Value, e.Value), err == nil && !s.Partial, err
}

// A stop is how far a list is scrolled, and can be, in the page's own pixels.
type stop struct {
	Point
	// Origin is where the top of the content is in its frame's viewport.
	Origin float64 `json:"origin"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	LastX  float64 `json:"lastX"`
	FirstY float64 `json:"firstY"`
	LastY  float64 `json:"lastY"`
}

// scrollTo scrolls a list, and waits for it.
func scrollTo(ctx context.Context, list *Ref, to Point, how thoroughness) (stop, error) {
	return ask[stop](ctx, list, "sweep", to, how)
}

// scrollBack runs even if the caller has left.
func scrollBack(ctx context.Context, list *Ref, to Point) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), followLimit)
	defer cancel()
	_, _ = scrollTo(ctx, list, to, briefly)
}

// readFeed scrolls the page to its end for as long as that makes it longer, and returns it as it then is.
func (p *Page) readFeed(ctx context.Context) (_ *Page, complete bool, err error) {
	feed, err := p.Tab.document().find(ctx, "feed")
	if feed == nil {
		return p, true, err
	}
	start, err := ask[stop](ctx, feed, "sweep")
	if err != nil {
		return nil, false, err
	}
	defer scrollBack(ctx, feed, start.Point)
	const leastGrowth = 50 // Less is a bar that changes its size.
	at := start
	for deadline := time.Now().Add(feedLimit); !complete && time.Now().Before(deadline); {
		end := at.LastY
		if at, err = scrollTo(ctx, feed, Point{start.X, end}, fully); err != nil {
			return nil, false, err
		}
		complete = at.LastY < end+leastGrowth
	}
	if at.LastY >= start.LastY+leastGrowth {
		p, err = p.Tab.Read(ctx)
	}
	return p, complete, err
}

// sweep scrolls through a list, and returns all its elements.
func (t *Tab) sweep(ctx context.Context, list *node, deadline time.Time) (_ []Element, complete bool, err error) {
	r := new(list.ref())
	start, err := ask[stop](ctx, r, "sweep")
	if err != nil {
		return nil, false, err
	}
	defer scrollBack(ctx, r, start.Point)
	c := collector{tab: t, list: r, byIndex: list.isGrid() && list.has("aria-rowcount"), cells: map[[2]float64][]Element{}}
	lastX := 0.0
	if list.has("aria-colcount") {
		lastX = start.LastX
	}
	complete = true
	for to := (Point{Y: start.FirstY}); ; {
		at, err := c.collect(ctx, to)
		switch {
		case errors.Is(err, ErrGone) || err == nil && time.Now().After(deadline):
			complete = false
		case err != nil:
			return nil, false, err
		case c.byIndex && to.X < lastX:
			to.X = min(lastX, to.X+max(at.Width*0.9, 1))
			continue
		case at.Y < at.LastY-1 && at.Y >= to.Y-at.Height/2 && at.Height > 0:
			to = Point{Y: max(at.Y+at.Height*0.9, c.drawnTo)}
			continue
		}
		rows, _ := strconv.Atoi(list.attr("aria-rowcount"))
		all, found := c.elements()
		return all, complete && (!c.byIndex || rows >= 0 && found >= rows-1), nil // Some do not count the header as they should.
	}
}

// A collector gathers a list's elements from one stop after another.
type collector struct {
	tab     *Tab
	list    *Ref
	byIndex bool // Its rows and cells are numbered.
	cells   map[[2]float64][]Element
	drawnTo float64 // With them, all rows above this have been drawn.
	reached float64 // Without numbers, all above this has been gathered.
}

func (c *collector) collect(ctx context.Context, to Point) (at stop, err error) {
	for _, how := range []thoroughness{briefly, fully} { // Some draw only once the scrolling has rested.
		if at, err = scrollTo(ctx, c.list, to, how); err != nil {
			return at, err
		}
		p, err := c.tab.Read(ctx)
		if err != nil {
			return at, err
		}
		end := at.Y + at.Height
		if at.Y >= at.LastY-1 {
			end = everywhere.bottom
		}
		cells, lowest := c.placed(p, at), 0.0
		for _, cell := range cells {
			lowest = max(lowest, cell[0].top(at, p.Viewport.Scale))
		}
		if how == briefly && lowest < at.Y+at.Height/2 {
			continue
		}
		for place, cell := range cells {
			if c.byIndex && len(textOf(cell, false)) >= len(textOf(c.cells[place], false)) || !c.byIndex && place[0] >= c.reached && place[0] < end {
				c.cells[place] = cell
			}
		}
		if c.reached = end; c.byIndex {
			c.drawnTo = drawnTo(cells, at, p.Viewport.Scale)
		}
		break
	}
	return at, nil
}

// drawnTo returns the top of the last row that follows on from those in view. A grid draws some beyond them.
func drawnTo(cells map[[2]float64][]Element, at stop, scale float64) (top float64) {
	tops, last := map[float64]float64{}, 0.0
	for place, cell := range cells {
		if tops[place[0]] = cell[0].top(at, scale); tops[place[0]] < at.Y+at.Height/2 {
			last = max(last, place[0])
		}
	}
	for tops[last+1] > tops[last] {
		last++
	}
	return tops[last]
}

// top is how far down its list's content the element is.
func (e *Element) top(at stop, scale float64) float64 {
	return (cmp.Or(e.row, e.node).box.top-e.node.doc.scrollY)/scale - at.Origin
}

// placed returns the list's elements that a page draws, by their row and column.
func (c *collector) placed(p *Page, at stop) map[[2]float64][]Element {
	cells := map[[2]float64][]Element{}
	for _, e := range p.Elements {
		inside := false
		place := [2]float64{0, -1}
		for n := e.node; n != nil && !inside; n = n.parent {
			inside = n.id == c.list.node && n.doc.frame.id == c.list.frame.id
			if row, err := strconv.ParseFloat(n.attr("aria-rowindex"), 64); err == nil {
				place[0] = row
			}
			if column, err := strconv.ParseFloat(n.attr("aria-colindex"), 64); err == nil {
				place[1] = column
			}
		}
		if !inside || e.Role == roleRow || c.byIndex && place[0] == 0 {
			continue
		}
		if !c.byIndex {
			place = [2]float64{float64(round(e.top(at, p.Viewport.Scale))), -1}
		}
		cells[place] = append(cells[place], e)
	}
	return cells
}

// elements puts what has been gathered in order, with a line for each row.
func (c *collector) elements() (all []Element, rows int) {
	places := slices.SortedFunc(maps.Keys(c.cells), func(a, b [2]float64) int { return slices.Compare(a[:], b[:]) })
	for i, place := range places {
		first := len(all)
		all = append(all, c.cells[place]...)
		switch {
		case i == 0 || c.byIndex && places[i-1][0] != place[0] || !c.byIndex && (all[first].gap == "\n" || place[0]-places[i-1][0] > leastSide*2):
			all[first].gap = "\n"
			rows++
		case c.byIndex:
			all[first].gap = "\t"
		}
	}
	return all, rows
}

func (n *node) isGrid() bool {
	return n.has("aria-rowcount") || slices.Contains([]string{"grid", "treegrid"}, n.ariaRole())
}

// A script that draws a part of a list keeps room for the rest by such a style.
var keepsRoom = regexp.MustCompile(`(height|padding[\w-]*|margin-top):[^;]*\d{3}`)

// An extent is where the texts in a node are drawn.
type extent struct {
	box
	texts, rows int
	inList      bool
}

// findLists adds to l.lists the nodes in n that draw only some of their rows.
func (l *lister) findLists(n *node) (drawn extent) {
	if n.tag == "#text" && n.visible() && !n.unseen && strings.TrimSpace(n.text) != "" {
		return extent{box: n.box, texts: 1}
	}
	if n.isCodeEditor() || n.unseen {
		return drawn
	}
	before, room, keeps := len(l.lists), n.box, keepsRoom.MatchString(n.attr("style"))
	for _, child := range n.children {
		inner := l.findLists(child)
		drawn = extent{drawn.joined(inner.box), drawn.texts + inner.texts, drawn.rows + inner.rows, drawn.inList || inner.inList}
		if inner.texts == 0 && child.tag != "#text" && keepsRoom.MatchString(child.attr("style")) {
			room.top, room.bottom, keeps = min(room.top, child.box.top), max(room.bottom, child.box.bottom), true
		}
	}
	if n.isRow() {
		drawn.rows++
	}
	const fewestTexts, leastBlank = 4, 300
	rows, _ := strconv.Atoi(n.attr("aria-rowcount"))
	switch blank := room.bottom - room.top - (drawn.bottom - drawn.top); {
	case n.visible() && n.has("aria-rowcount") && (rows < 0 || rows > drawn.rows || drawn.inList || n.has("aria-colcount")):
		l.lists, drawn.inList = append(l.lists[:before], n), true
	case keeps && !drawn.inList && drawn.texts >= fewestTexts && blank > leastBlank*l.scale:
		l.lists, drawn.inList = append(l.lists, n), true
	}
	return drawn
}
