package computer

import (
	"cmp"
	"context"
	"errors"
	"image"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/outline"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	m "github.com/deskhand-engine/deskhand/messages"
)

// The driver's list of elements lacks static text, a page's values, a sheet's
// cells and what is disabled, and some of its bounds are wrong. So where the
// engine may use the desktop itself, it reads the window's accessibility tree,
// and the driver's list only supplies the tokens by which the driver acts.

// tree is a window as the engine has read it.
type tree struct {
	items    []outline.Item
	complete bool
	// alone says that the driver's list is not worth asking for.
	alone bool
	// loading says that a web page, or a frame of one, is not all there yet.
	loading bool
	silent  bool // as errSilent says
}

// roleStatic is the role of a run of text.
const roleStatic = "static"

// listedBadly matches the apps that the driver lists slowly and wrongly: it walks
// all of an app's windows, and may answer for one with another's elements.
var listedBadly = regexp.MustCompile(`(?i)office|chrom|brave|edge|vivaldi`)

// longList is the number of items from which the driver's walk takes seconds.
const longList = 100

// withBus runs use on the accessibility bus, for at most limit.
func (t *Tool) withBus(ctx context.Context, limit time.Duration, use func(context.Context, *atspi.Bus) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	env, _ := t.Host.Local()
	if env == nil {
		return atspi.ErrUnreachable
	}
	bus, err := atspi.Dial(ctx, cmp.Or(child.Getenv(env, "DBUS_SESSION_BUS_ADDRESS"), "unix:path="+child.Getenv(env, "XDG_RUNTIME_DIR")+"/bus"))
	if err != nil {
		return err
	}
	defer bus.Close()
	return use(ctx, bus)
}

// busTime bounds one use of the accessibility bus.
func (s *Settings) busTime() time.Duration { return max(s.walkTime(), 2*time.Second) }

// readTree returns nil if the driver's list will have to do.
func (t *Tool) readTree(ctx context.Context, pid int, at *scene) (read *tree) {
	_ = t.withBus(ctx, t.busTime(), func(ctx context.Context, bus *atspi.Bus) error {
		tops, err := t.topLevels(ctx, bus, pid)
		if errors.Is(err, errSilent) {
			read = &tree{alone: true, silent: true}
		}
		if err != nil || len(tops) == 0 {
			return err
		}
		alone := listedBadly.MatchString(at.Class)
		top := topLevelAt(tops, at.Bounds, at.Title)
		if top == nil {
			if alone && at.Parent != 0 && !slices.ContainsFunc(tops, func(n *atspi.Node) bool { return n.Name == at.Title }) {
				read = &tree{alone: true} // Such as Chromium's file dialog, which has no tree.
			}
			return nil
		}
		root, complete := bus.Tree(ctx, top.Ref)
		if root == nil {
			return nil
		}
		var popups []*atspi.Node
		for _, popup := range at.popups {
			if top := topLevelAt(tops, popup.Bounds, ""); top != nil && top.Ref != root.Ref {
				if n, _ := bus.Tree(ctx, top.Ref); n != nil {
					popups = append(popups, n)
				}
			}
		}
		items := outline.Of(root, popups...)
		read = &tree{items: items, complete: complete, alone: alone || len(items) > longList, loading: outline.IsLoading(root)}
		return nil
	})
	return read
}

var errSilent = errors.New("the app does not answer the accessibility bus; if a press in the background has opened this dialog, " +
	"keys will not reach it either, so click a coordinate of its image in the foreground")

// topLevels gives up early on an app that neither answers nor works.
func (t *Tool) topLevels(ctx context.Context, bus *atspi.Bus, pid int) ([]*atspi.Node, error) {
	const prompt = time.Second
	soon, cancel := context.WithTimeout(ctx, prompt)
	defer cancel()
	if tops, err := bus.TopLevels(soon, pid); soon.Err() == nil {
		return tops, err
	}
	if t.worksWithin(ctx, pid, glance) {
		return bus.TopLevels(ctx, pid)
	}
	again, cancel := context.WithTimeout(ctx, prompt) // It may have finished its work just now.
	defer cancel()
	tops, err := bus.TopLevels(again, pid)
	if again.Err() != nil && ctx.Err() == nil {
		return nil, errSilent
	}
	return tops, err
}

// glance is long enough to see whether an app is at work.
const glance = 300 * time.Millisecond

// readLoaded is readTree, but gives a browser the time to load its page. Until the
// page has begun to arrive, only the browser's being at work tells of it.
func (t *Tool) readLoaded(ctx context.Context, pid int, at *scene) (read *tree) {
	t.until(ctx, busyLimit, func() bool {
		read = t.readTree(ctx, pid, at)
		if read == nil || read.loading {
			return read == nil
		}
		awaitsPage := isChromium(at.Class) && at.Parent == 0 && !slices.ContainsFunc(read.items, func(item outline.Item) bool { return item.InPage })
		read.loading = awaitsPage && t.worksWithin(ctx, pid, glance)
		return !read.loading
	})
	return read
}

// topLevelAt finds a window among an app's by its place, which GTK gives with the
// frame. Where an app scales its pixels there is no match, as its bounds would be wrong.
func topLevelAt(tops []*atspi.Node, bounds image.Rectangle, title string) (best *atspi.Node) {
	const widestFrame = 64
	bestScore := 0
	for _, n := range tops {
		off := max(abs(n.Bounds.Min.X-bounds.Min.X), abs(n.Bounds.Min.Y-bounds.Min.Y), abs(n.Bounds.Max.X-bounds.Max.X), abs(n.Bounds.Max.Y-bounds.Max.Y))
		if off > widestFrame || n.Bounds.Empty() {
			continue
		}
		score := 2 * (widestFrame + 1 - off)
		if title != "" && strings.HasPrefix(n.Name, title) {
			score += 4 * widestFrame
		}
		if n.Is(atspi.Active) {
			score++
		}
		if score > bestScore {
			best, bestScore = n, score
		}
	}
	return best
}

func abs(n int) int { return max(n, -n) }

// replaceElements puts the tree's items in the place of the driver's elements. One
// that the driver listed too keeps the driver's token and number.
func (st *state) replaceElements(read *tree) {
	drivers := st.nodes
	st.nodes, st.texts = make([]node, 0, len(read.items)), nil
	next := 0
	for i := range drivers {
		next = max(next, drivers[i].index+1)
	}
	for i := range read.items {
		n := nodeOf(&read.items[i])
		if read.items[i].Static && !read.items[i].InPage { // A page may take the pointer on any text.
			st.texts = append(st.texts, staticText{node: n, position: len(st.nodes)})
			continue
		}
		if twin := onlyTwin(drivers, &read.items[i]); twin != nil {
			n.index, n.token = twin.index, twin.token
			twin.role = nil // It is taken.
		} else {
			n.index = next
			next++
		}
		st.nodes = append(st.nodes, n)
	}
	switch {
	case read.loading:
		st.note = stillLoading
	case read.silent:
		st.note, st.silent = errSilent.Error(), true
	}
	st.found, st.truncated, st.outOfTime, st.degraded = len(st.nodes), false, !read.complete && len(st.nodes) > 0, false
	st.noPassword = read.complete && !slices.ContainsFunc(st.nodes, func(n node) bool { return isPassword(n.role) })
}

func onlyTwin(drivers []node, item *outline.Item) (twin *node) {
	frame := toRect(item.Source.Bounds)
	for i := range drivers {
		if n := &drivers[i]; string(n.role) == item.Source.Role && n.onScreen == frame && !frame.Empty() {
			if twin != nil {
				return nil
			}
			twin = n
		}
	}
	return twin
}

func nodeOf(item *outline.Item) node {
	const maxOptions = 25
	source := item.Source
	n := node{
		role: []byte(source.Role), label: []byte(item.Label), value: []byte(item.Value), onScreen: toRect(item.Bounds),
		disabled: !source.Is(atspi.Enabled | atspi.Sensitive), selected: source.Is(atspi.Selected) || item.Checked == m.CheckedOn,
		checked: item.Checked, zone: item.Zone, row: item.Row,
		own: &ownElement{
			ref: source.Ref, role: source.Role, name: source.Name, seen: item.Bounds.Intersect(source.Bounds.Add(item.Shift)), shift: item.Shift, inPage: item.InPage,
			focused: source.Is(atspi.Focused), expanded: source.Is(atspi.Expanded), mayOpenDialog: !item.InPage && mayOpenDialog(source),
		},
	}
	if !item.InPage && (source.Role == "table cell" || source.Role == "icon" || source.Role == "list item") && !source.Is(atspi.Editable) {
		n.own.reusable, n.own.said = true, source.Name+source.Text
	}
	if item.Static {
		n.role, n.disabled = []byte(roleStatic), false
	}
	if item.Label == "" && source.Role == "text" { // As the driver does, on which programs rely.
		n.label = n.value
	}
	if item.Scroller != nil {
		n.own.scroller, n.own.scrollerShift = item.Scroller.Source.Ref, item.Scroller.Shift
	}
	if shown := min(len(item.Options), maxOptions); shown > 0 {
		n.own.options = &m.Options{Labels: slices.Clone(item.Options[:shown]), More: len(item.Options) - shown}
	}
	return n
}

// ownElement is what is known only of an element that the engine has read itself.
type ownElement struct {
	ref, scroller atspi.Ref
	// The shifts correct the bounds that the app gives for those two.
	shift, scrollerShift image.Point
	role, name           string
	seen                 image.Rectangle // the part that could be seen, on the screen
	// A list may reuse an object for another row, which then shows by what it said.
	reusable          bool
	said              string
	options           *m.Options
	inPage            bool
	focused, expanded bool
	mayOpenDialog     bool
}

func toRect(r image.Rectangle) m.Rect {
	return m.Rect{X: r.Min.X, Y: r.Min.Y, Width: r.Dx(), Height: r.Dy()}
}

func fromRect(r m.Rect) image.Rectangle { return image.Rect(r.X, r.Y, r.X+r.Width, r.Y+r.Height) }
