package computer

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/outline"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Longer text is cut, and marked as cut.
const (
	maxRole  = 60
	maxLabel = 120
	maxValue = 500
)

// node is an element as it was read. Its text is whole, and may still lie in the driver's frame.
type node struct {
	index                     int
	role, label, value, token []byte
	onScreen, inImage         m.Rect
	disabled, selected        bool
	checked                   m.Checked
	zone                      outline.Zone
	row                       int         // as in outline.Item
	noise                     bool        // it can be neither read nor usefully acted on
	renumberedBy              int         // index, less the driver's own number
	own                       *ownElement // nil unless the engine read it itself
}

// decodeNodes skips a malformed element rather than lose the capture.
func decodeNodes(c *jsonscan.Cursor, expected int) []node {
	nodes := make([]node, 0, min(max(expected, 0), 4096))
	for range c.Elements() {
		n := node{index: -1}
		var description []byte
		for key := range c.Members() {
			switch v := c.Take(); string(key) {
			case "element_index":
				if i, ok := v.Int(); ok && i < 1<<30 {
					n.index = int(i)
				}
			case "role":
				n.role = v.Bytes()
			case "label":
				n.label = v.Bytes()
			case "value":
				n.value = v.Bytes()
				if v.Kind() == jsonscan.Number || v.Kind() == jsonscan.Bool {
					n.value = v
				}
			case "element_token":
				n.token = v.Bytes()
			case "frame":
				n.onScreen = decodeRect(v)
			case "description":
				description = v.Bytes()
			case "in_web_content":
				if v.True() {
					n.zone = outline.Document
				}
			case "screenshot_frame":
				n.inImage = decodeRect(v)
			case "enabled":
				n.disabled = string(v) == "false"
			case "selected":
				n.selected = v.True()
			}
		}
		if len(n.label) == 0 && bytes.HasSuffix(n.role, []byte("button")) { // Its tooltip is all that names it.
			n.label = description
		}
		if n.index >= 0 {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// keepBest cuts nodes down to limit, first dropping those that are not on
// screen, such as the items of closed menus.
func keepBest(nodes []node, limit int) []node {
	if limit <= 0 || len(nodes) <= limit {
		return nodes
	}
	roomForHidden := limit
	for i := range nodes {
		if !nodes[i].hidden() {
			roomForHidden--
		}
	}
	kept := nodes[:0]
	for _, n := range nodes {
		if n.hidden() {
			if roomForHidden--; roomForHidden < 0 {
				continue
			}
		}
		kept = append(kept, n)
	}
	return kept[:limit]
}

func (n *node) hidden() bool { return n.onScreen.Empty() && n.inImage.Empty() }

var treeLine = regexp.MustCompile(`(?m)^[\s-]*\[(\d{1,9})\] ([A-Za-z]+(?: [a-z]+\b)*?)(?: \(\d+\))?(?: (?:= )?"([^"\n]*)"| \(([^)\n]*)\)| id=(\S+)| \[|\s*$)`)

// parseTree reads the elements of a driver that sends them only as text.
func parseTree(text string) []node {
	var nodes []node
	for _, line := range treeLine.FindAllStringSubmatch(text, -1) {
		index, _ := strconv.Atoi(line[1])
		label := line[3] + line[5]
		if strings.Trim(line[4], "0123456789") != "" {
			label = line[4]
		}
		nodes = append(nodes, node{index: index, role: []byte(line[2]), label: []byte(label)})
	}
	return nodes
}

// capture is what input may rely on from one observation. It is packed, as an
// idle session keeps one: 200 elements take about 20 KB.
type capture struct {
	space    space
	snapshot string
	text     string // each anchor's role, label, value and token, end to end
	anchors  []anchor
	// noPassword says that the whole window was seen, and has no password field.
	noPassword bool
}

type anchor struct {
	index, start              int32
	x, y, width, height       int32
	role, label, value, token uint16 // lengths
	disabled, selected        bool
	labelCut, valueCut        bool
	renumberedBy              int32
	checked                   m.Checked
	own                       *ownElement
}

func newCapture(space space, snapshot string, nodes []node) *capture {
	c := &capture{space: space, snapshot: snapshot, anchors: make([]anchor, len(nodes))}
	size := 0
	for i := range nodes {
		n := &nodes[i]
		size += len(n.role) + min(len(n.label), maxLabel) + min(len(n.value), maxValue) + len(n.token)
	}
	var text strings.Builder
	text.Grow(size)
	put := func(b []byte, limit int) (uint16, bool) {
		head, cut := firstRunes(b, limit)
		text.Write(head)
		return uint16(len(head)), cut
	}
	const maxToken = 4096
	for i := range nodes {
		n, a := &nodes[i], &c.anchors[i]
		b := space.place(n)
		*a = anchor{
			index: int32(n.index), start: int32(text.Len()), disabled: n.disabled, selected: n.selected,
			renumberedBy: int32(n.renumberedBy), checked: n.checked, own: n.own,
			x: int32(b.X), y: int32(b.Y), width: int32(b.Width), height: int32(b.Height),
		}
		a.role, _ = put(n.role, maxRole)
		a.label, a.labelCut = put(bytes.TrimSpace(n.label), maxLabel)
		a.value, a.valueCut = put(n.value, maxValue)
		a.token, _ = put(n.token, maxToken)
	}
	c.text = text.String()
	return c
}

func (c *capture) unpack(a *anchor) (e m.Element, token string) {
	rest := c.text[a.start:]
	take := func(n uint16) (s string) {
		s, rest = rest[:n], rest[n:]
		return s
	}
	e = m.Element{
		Index: int(a.index), Role: take(a.role), Label: take(a.label), Value: take(a.value),
		Bounds:   m.Rect{X: int(a.x), Y: int(a.y), Width: int(a.width), Height: int(a.height)},
		Disabled: a.disabled, Selected: a.selected, LabelTruncated: a.labelCut, ValueTruncated: a.valueCut,
		Checked: a.checked,
	}
	if a.own != nil {
		e.Focused, e.Expanded = a.own.focused, a.own.expanded
	}
	if a.own != nil && a.own.options != nil {
		e.Options = &m.Options{Labels: slices.Clone(a.own.options.Labels), More: a.own.options.More}
	}
	return e, take(a.token)
}

func (c *capture) find(index int) *anchor {
	if index >= 0 && index < len(c.anchors) && int(c.anchors[index].index) == index {
		return &c.anchors[index]
	}
	if i := slices.IndexFunc(c.anchors, func(a anchor) bool { return int(a.index) == index }); i >= 0 {
		return &c.anchors[i]
	}
	return nil
}

// element returns an element that checkSpots has found.
func (c *capture) element(index int) (m.Element, string) { return c.unpack(c.find(index)) }

// all returns every element, whether it was listed or not.
func (c *capture) all() []m.Element {
	elements := make([]m.Element, len(c.anchors))
	for i := range c.anchors {
		elements[i], _ = c.unpack(&c.anchors[i])
	}
	return elements
}

// isPassword runs on every element of a capture, so it folds case without copying.
func isPassword[T string | []byte](role T) bool {
	var buffer [maxRole]byte
	lower := buffer[:copy(buffer[:], role)]
	for i := range lower {
		lower[i] |= 'a' - 'A'
	}
	return bytes.Contains(lower, []byte("password")) || bytes.Contains(lower, []byte("secure"))
}
