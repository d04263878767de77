package atspi

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/parallel"
)

// The bounds of a walk. A table with more children than maxChildren is a
// spreadsheet, which claims billions.
const (
	maxNodes    = 20_000
	maxChildren = 10_000
	maxDepth    = 100
)

// walk is one reading of a tree.
type walk struct {
	*Bus
	seen       sync.Map // Some trees have cycles.
	count      atomic.Int64
	incomplete atomic.Bool
}

// Tree reads r and all that is shown of it. It keeps what a list or a document
// has scrolled away, and leaves out closed menus and hidden tabs. complete is
// false if a bound or ctx cut the walk short.
func (b *Bus) Tree(ctx context.Context, r Ref) (root *Node, complete bool) {
	w := walk{Bus: b}
	root = w.visit(ctx, r, keepNone, 0)
	return root, root != nil && !w.incomplete.Load() && ctx.Err() == nil
}

// keeping says which objects a walk keeps although they are not shown.
type keeping int

const (
	keepNone   keeping = iota
	keepPlaced         // those that have a place, and so are only scrolled away
	keepAll
)

func (w *walk) visit(ctx context.Context, r Ref, keep keeping, depth int) *Node {
	if _, again := w.seen.LoadOrStore(r, true); again || r.IsZero() {
		return nil
	}
	states, err := w.states(ctx, r)
	n := &Node{Ref: r, States: states}
	if err != nil || n.Is(Defunct) {
		return nil
	}
	wanted := depth == 0 || n.Is(Showing) || keep == keepAll || keep == keepPlaced && n.Is(Visible) && !w.bounds(ctx, r).Empty()
	if !wanted {
		return nil
	}
	if w.count.Add(1) > maxNodes || depth > maxDepth {
		w.incomplete.Store(true)
		return nil
	}
	if w.describe(ctx, n) != nil {
		return nil
	}
	var refs []Ref
	switch {
	case n.IsSheet():
		n.Children = w.shownCells(ctx, n)
	case n.childCount > maxChildren:
		w.incomplete.Store(true)
	case n.childCount > 0:
		refs, _ = call[[]Ref](ctx, w.Bus, r, "Accessible.GetChildren")
		keep = n.keeps(keep)
		visit := func(child Ref) *Node { return w.visit(ctx, child, keep, depth+1) }
		if n.Role == "table" && n.Traits.Has(apps.UniformColumns) {
			n.Children = w.uniformCells(ctx, n, refs, visit)
		} else {
			n.Children = readAll(refs, visit)
		}
	}
	w.complete(ctx, n, refs)
	return n
}

// complete adds what only a node and its children together tell.
func (w *walk) complete(ctx context.Context, n *Node, refs []Ref) {
	switch {
	case n.Traits.Has(apps.BareWidgets):
		w.tidyWidget(ctx, n)
	case n.Role == "combo box":
		w.dropStaleChoices(ctx, n)
	case n.Traits.Has(apps.EmbedsChildren) && n.Role == "date editor":
		measureParts(n)
	case n.Traits.Has(apps.EmbedsChildren) && !n.Is(Editable) && (len(refs) > 0 || n.IsDocument() || n.Role == "mark"):
		n.Children = w.withSpans(ctx, n, refs)
	case n.Has("Table"):
		w.numberRows(ctx, n, refs)
		if w.mayGrow(ctx, n) {
			n.Rows = LoadedRows
		}
	case len(n.Children) == 1 && (n.Role == "panel" || n.Role == "filler"): // A toolbar's item has the tooltip of its button.
		if only := n.Children[0]; only.Name+only.Description == "" && strings.HasSuffix(only.Role, "button") {
			only.Description = cmp.Or(get[string](ctx, w.Bus, n.Ref, "Accessible", "Description"), n.Name)
		}
	}
}

// dropStaleChoices works round Chromium, which goes on saying that an option in a
// group is selected. The select itself knows the position of the one that is.
func (w *walk) dropStaleChoices(ctx context.Context, combo *Node) {
	var options []*Node
	selected := 0
	for n := range combo.All {
		if n.Role == "menu item" {
			options = append(options, n)
		}
		if n.Role == "menu item" && n.Is(Selected) {
			selected++
		}
	}
	if selected < 2 {
		return
	}
	position, err := strconv.Atoi(w.Attributes(ctx, combo.Ref)["posinset"])
	for i, option := range options {
		if err == nil && i+1 != position {
			option.States &^= Selected
		}
	}
}

// keeps returns the rule for n's children, given the rule for n.
func (n *Node) keeps(inherited keeping) keeping {
	switch {
	case n.Traits.Has(apps.BareWidgets) || n.Assembled: // What GTK 4 has scrolled away counts as shown.
		return keepNone
	case inherited == keepAll || n.IsDocument() || slices.Contains([]string{"combo box", "list", "list box", "table", "tree", "tree table"}, n.Role):
		return keepAll
	case n.Role == "viewport" || n.Role == "layered pane":
		return keepPlaced
	case n.Role == "menu":
		return keepNone
	default:
		return inherited
	}
}

// Find returns the shown object with a role that is nearest to r, or the zero Ref.
// It does not look into documents or lists.
func (b *Bus) Find(ctx context.Context, r Ref, role string) Ref {
	const deepest = 12
	level := []Ref{r}
	for range deepest {
		var next []Ref
		for _, parent := range level {
			children, _ := b.Children(ctx, parent)
			for _, n := range children {
				if n.Role == role && n.Is(Showing) && !n.Bounds.Empty() {
					return n.Ref
				}
				if n.Is(Showing) && n.childCount > 0 && n.keeps(keepNone) != keepAll {
					next = append(next, n.Ref)
				}
			}
		}
		level = next
	}
	return Ref{}
}

// IsDocument reports whether n is a web page, a text document or the like.
func (n *Node) IsDocument() bool { return strings.HasPrefix(n.Role, "document") }

// readAll reads items at once, since each read mostly waits, and drops the nils.
func readAll[T any](items []T, read func(T) *Node) []*Node {
	return slices.DeleteFunc(parallel.Map(items, read), func(n *Node) bool { return n == nil })
}
