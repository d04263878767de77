package chromium

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domsnapshot"
)

// framePatience is short, so that one frozen advertisement does not hold a page up for long.
const framePatience = 3 * time.Second

// A style is an index into styleNames.
type style int

const (
	display style = iota
	visibility
	opacity
	cursor
	overflow
	position
	whiteSpace
	overlay
	textSecurity
	borderLeft
	borderTop
	paddingLeft
	paddingTop
	backgroundColour
	backgroundImage
	maskImage
	content
	decoration
	fill
	stroke
	textFill
	textShadow
	textStroke
	clipRect
	clipPath
	filter
	backgroundClip
	transform
	blending
	direction
)

var styleNames = []string{
	"display", "visibility", "opacity", "cursor", "overflow", "position", "white-space-collapse", "overlay",
	"-webkit-text-security", "border-left-width", "border-top-width", "padding-left", "padding-top",
	"background-color", "background-image", "mask-image", "content", "text-decoration-line", "fill", "stroke",
	"-webkit-text-fill-color", "text-shadow", "-webkit-text-stroke-width", "clip", "clip-path", "filter", "background-clip",
	"transform", "mix-blend-mode", "direction",
}

// A document is the tree of one frame as it is drawn, with shadow trees in place.
type document struct {
	frame     *frame
	owner     *node // the element that embeds it; nil for the top frame
	partial   bool  // some nodes were left out
	root      *node
	nodes     []node // in order
	url, base string
	scrollX   float64
	scrollY   float64

	classUses map[string]int // nil until it is needed
}

type node struct {
	doc      *document
	order    int
	id       cdp.BackendNodeID
	parent   *node
	children []*node

	tag        string // in lower case; "#text" for text, and such as "::before" for what a style adds
	text       string // of a text node, a field, or what a style adds
	attributes []string
	checked    bool // or, for an option, selected
	listens    bool // for clicks
	content    *document

	styles []string // nil if it is not drawn; nodes that look alike share them
	paint  int      // A node is drawn over those with a lower one.
	unseen bool
	// seeThrough is as in sight. doubt is nil unless a picture may hide a text.
	seeThrough bool
	doubt      *doubt
	box        box // in its document
}

func (n *node) attr(name string) string {
	value, _ := n.lookup(name)
	return value
}

func (n *node) has(name string) bool {
	_, found := n.lookup(name)
	return found
}

func (n *node) lookup(name string) (string, bool) {
	for pair := range slices.Chunk(n.attributes, 2) {
		if pair[0] == name {
			return pair[1], true
		}
	}
	return "", false
}

func (n *node) style(s style) string {
	if n == nil || int(s) >= len(n.styles) {
		return ""
	}
	return n.styles[s]
}

func (n *node) pixels(s style) float64 {
	length, _ := strconv.ParseFloat(strings.TrimSuffix(n.style(s), "px"), 64) // Any other length counts as 0.
	return length
}

func (n *node) visible() bool { return n.style(visibility) == "visible" }

func (n *node) ref() Ref { return Ref{frame: n.doc.frame, node: n.id} }

// holds reports whether inner, which may be nil, is n or is in it.
func (n *node) holds(inner *node) bool {
	for inner != nil && inner != n {
		inner = cmp.Or(inner.parent, inner.doc.owner)
	}
	return inner == n
}

// box is a rectangle in pixels of the screen.
type box struct{ left, top, right, bottom float64 }

func (b box) empty() bool { return b.right <= b.left || b.bottom <= b.top }

func (b box) area() float64 { return max(b.right-b.left, 0) * max(b.bottom-b.top, 0) }

// middle is the pixel at the centre.
func (b box) middle() box { return box{0, 0, 1, 1}.moved((b.left+b.right)/2, (b.top+b.bottom)/2) }

func (b box) moved(x, y float64) box { return box{b.left + x, b.top + y, b.right + x, b.bottom + y} }

func (b box) within(o box) box {
	return box{max(b.left, o.left), max(b.top, o.top), min(b.right, o.right), min(b.bottom, o.bottom)}
}

func (b box) joined(o box) box {
	switch {
	case b.empty():
		return o
	case o.empty():
		return b
	}
	return box{min(b.left, o.left), min(b.top, o.top), max(b.right, o.right), max(b.bottom, o.bottom)}
}

func round(v float64) int { return int(math.Round(v)) }

// snapshot reads a session's documents, with those of other sites' frames in their places.
func (s *session) snapshot(ctx context.Context, owner *Ref, view Viewport) (*document, error) {
	docs, err := s.documents(ctx, s.rootFrame(owner), view)
	if err != nil {
		return nil, err
	}
	for _, inner := range s.innerSessions() {
		if err := inner.embed(ctx, docs); errors.Is(err, ErrDialog) || ctx.Err() != nil {
			return nil, err
		}
	}
	return docs[0], nil
}

// documents takes the protocol's snapshot or, if that is too large, walks the top document.
func (s *session) documents(ctx context.Context, root *frame, view Viewport) ([]*document, error) {
	s.mu.Lock()
	oversized := s.oversized
	s.mu.Unlock()
	if oversized || view.Elements > mostElements {
		return walk(ctx, root, view)
	}
	raw, err := call(ctx, s, domsnapshot.CaptureSnapshot, domsnapshot.CaptureSnapshotParams{ComputedStyles: styleNames, IncludePaintOrder: new(true)})
	switch {
	case errors.Is(err, errTooLarge):
		s.update(func() { s.oversized = true })
		return walk(ctx, root, view)
	case err != nil:
		return nil, err
	case len(raw.Documents) == 0:
		return nil, ErrGone
	}
	return decodeSnapshot(&raw, root), nil
}

func (s *session) innerSessions() (inner []*session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range s.sessions {
		if other.parent == s {
			inner = append(inner, other)
		}
	}
	return inner
}

// embed gives a session's snapshot to the frame element among outer that shows it.
// If that fails, the element is listed as unreadable.
func (s *session) embed(ctx context.Context, outer []*document) error {
	ctx, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	owner, err := call(ctx, s.parent, dom.GetFrameOwner, dom.GetFrameOwnerParams{FrameID: s.root})
	if err != nil {
		return err
	}
	for _, doc := range outer {
		i := slices.IndexFunc(doc.nodes, func(n node) bool { return n.id == owner.BackendNodeID })
		if i >= 0 && doc.nodes[i].visible() {
			if doc.nodes[i].content, err = s.snapshot(ctx, new(doc.nodes[i].ref()), Viewport{}); err == nil {
				doc.nodes[i].content.owner = &doc.nodes[i]
			}
		}
	}
	return err
}

// decodeSnapshot turns the protocol's columns into trees. The first is root's.
func decodeSnapshot(raw *domsnapshot.CaptureSnapshotResult, root *frame) []*document {
	text := func(i int64) string {
		if i < 0 {
			return ""
		}
		return raw.Strings[i]
	}
	docs := make([]*document, len(raw.Documents))
	for i, d := range raw.Documents {
		docs[i] = &document{
			frame: &frame{session: root.session, id: cdp.FrameID(text(int64(d.FrameID))), visit: root.visit, owner: root.owner},
			url:   text(int64(d.DocumentURL)), base: text(int64(d.BaseURL)), scrollX: d.ScrollOffsetX, scrollY: d.ScrollOffsetY,
		}
		docs[i].decodeNodes(d.Nodes, text)
		docs[i].decodeLayout(d.Layout, text)
	}
	for i, d := range raw.Documents {
		frames := d.Nodes.ContentDocumentIndex
		for j, at := range frames.Index {
			owner := &docs[i].nodes[at]
			owner.content = docs[frames.Value[j]]
			owner.content.frame.owner, owner.content.owner = new(owner.ref()), owner
		}
	}
	return docs
}

func texts(indexes []int64, text func(int64) string) []string {
	all := make([]string, len(indexes))
	for i, index := range indexes {
		all[i] = text(index)
	}
	return all
}

func (d *document) decodeNodes(raw *domsnapshot.NodeTreeSnapshot, text func(int64) string) {
	d.nodes = make([]node, len(raw.ParentIndex))
	d.root = &d.nodes[0]
	for i, parent := range raw.ParentIndex {
		n := &d.nodes[i]
		*n = node{
			doc: d, order: i, id: raw.BackendNodeID[i], attributes: texts(raw.Attributes[i], text),
			tag: strings.ToLower(text(int64(raw.NodeName[i]))), text: text(int64(raw.NodeValue[i])),
		}
		if parent >= 0 {
			n.parent = &d.nodes[parent]
			n.parent.children = append(n.parent.children, n)
		}
	}
	for _, values := range []*domsnapshot.RareStringData{raw.InputValue, raw.TextValue} {
		for j, at := range values.Index {
			d.nodes[at].text = text(int64(values.Value[j]))
		}
	}
	for _, at := range slices.Concat(raw.InputChecked.Index, raw.OptionSelected.Index) {
		d.nodes[at].checked = true
	}
	for _, at := range raw.IsClickable.Index {
		d.nodes[at].listens = true
	}
	for _, at := range raw.PseudoType.Index { // They all come before the true children.
		if n := &d.nodes[at]; n.tag == "::after" {
			n.parent.children = append(slices.DeleteFunc(n.parent.children, func(child *node) bool { return child == n }), n)
		}
	}
}

func (d *document) decodeLayout(raw *domsnapshot.LayoutTreeSnapshot, text func(int64) string) {
	looks := map[[direction + 1]int64][]string{}
	for i, at := range raw.NodeIndex {
		n, r := &d.nodes[at], raw.Bounds[i]
		if n.styles == nil {
			var look [direction + 1]int64
			if copy(look[:], raw.Styles[i]); looks[look] == nil {
				looks[look] = texts(raw.Styles[i], text)
			}
			n.styles, n.paint, n.box = looks[look], int(raw.PaintOrders[i]), box{r[0], r[1], r[0] + r[2], r[1] + r[3]}
			if n.isShape() && n.isSet(stroke) && n.box.empty() { // A level or upright line has no area.
				n.box = box{n.box.left - 1, n.box.top - 1, n.box.right + 1, n.box.bottom + 1}
			}
		}
		if n.tag == "::before" || n.tag == "::after" {
			n.text += text(int64(raw.Text[i]))
		}
	}
}
