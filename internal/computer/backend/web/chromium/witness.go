package chromium

import (
	"context"
	"strings"
)

// longestWitness bounds what is kept to recognise an element. One that says more is read again with its page.
const longestWitness = 2000

// A Handle leads back to an element, and can tell whether that still says what it did.
type Handle struct {
	Ref
	// own and row are what the element and its row said, or "" if the script could not say the same.
	own, row string
	levels   int // from the element up to its row
}

// Handles returns one for each element. They keep nothing else of the page.
func (p *Page) Handles() []Handle {
	handles, rows := make([]Handle, len(p.Elements)), map[*node]string{}
	for i := range p.Elements {
		e, h := &p.Elements[i], &handles[i]
		if h.Ref = e.Ref; e.node == nil || e.IsText || e.guessed || e.node.has("aria-labelledby") {
			continue
		}
		if own := e.names.witness(e.node); strings.Contains(own, strings.Join(strings.Fields(e.Label), "")) { // A picture may have named it.
			h.own = own
		}
		if e.row == nil {
			continue
		}
		if _, known := rows[e.row]; !known {
			rows[e.row] = e.names.witness(e.row)
		}
		h.row = rows[e.row]
		for at := e.node; at != nil && at != e.row; at = at.parent {
			h.levels++
		}
	}
	return handles
}

// Unchanged reports whether the element, and with inRow its row, are known to say what they did.
func (h *Handle) Unchanged(ctx context.Context, inRow bool) bool {
	if h.own == "" || inRow && h.row == "" {
		return false
	}
	now, err := ask[[2]string](ctx, &h.Ref, "witness", h.levels)
	return err == nil && now[0] == h.own && (!inRow || now[1] == h.row)
}

// witness is all that names a node, without white space. The script's step of that name gives the same.
func (x *names) witness(n *node) string {
	var b strings.Builder
	for _, part := range append([]*node{n}, x.labels[n]...) {
		b.WriteString(part.attr("aria-label") + part.attr("title") + part.attr("alt") + part.attr("placeholder"))
		if part.tag == "input" && part.fieldRole() == roleButton {
			b.WriteString(part.text)
		}
		if part.tag != "select" && part.tag != "textarea" {
			part.writeDrawn(&b)
		}
	}
	if b.Len() > longestWitness {
		return ""
	}
	return strings.Join(strings.Fields(b.String()), "")
}

func (n *node) writeDrawn(b *strings.Builder) {
	for _, child := range n.children {
		if b.Len() > longestWitness {
			return
		}
		if child.isText() && child.visible() {
			b.WriteString(child.shownText())
		}
		child.writeDrawn(b)
	}
}
