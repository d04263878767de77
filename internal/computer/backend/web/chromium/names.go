package chromium

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// names holds the references between the nodes of one document.
type names struct {
	byID     map[string][]*node
	labels   map[*node][]*node // of each field
	labelled map[*node]*node   // by each label
}

func newNames(doc *document) *names {
	x := &names{byID: map[string][]*node{}, labels: map[*node][]*node{}, labelled: map[*node]*node{}}
	var labels []*node
	for i := range doc.nodes {
		n := &doc.nodes[i]
		if id := n.attr("id"); id != "" {
			x.byID[id] = append(x.byID[id], n)
		}
		if n.tag == "label" {
			labels = append(labels, n)
		}
	}
	for _, label := range labels {
		field := firstField(label)
		if label.has("for") {
			field = x.find(label, label.attr("for"))
		}
		if field != nil && field.styles == nil {
			field = cmp.Or(field.editorBeside(), field)
		}
		if field != nil && (field.fieldRole() != "" || field.tag == "button") {
			x.labels[field], x.labelled[label] = append(x.labels[field], label), field
		}
	}
	return x
}

// find takes the nearest node with an id, because each shadow tree may use the same ones.
func (x *names) find(from *node, id string) (nearest *node) {
	distance := func(n *node) int { return max(n.order-from.order, from.order-n.order) }
	for _, n := range x.byID[id] {
		if nearest == nil || distance(n) < distance(nearest) {
			nearest = n
		}
	}
	return nearest
}

// editorBeside returns the editor that stands in for a hidden field, or nil.
func (n *node) editorBeside() *node {
	if n.tag != "textarea" && n.inputType() != "hidden" || n.parent == nil {
		return nil
	}
	for i := n.parent.order + 1; i < len(n.doc.nodes) && n.parent.holds(&n.doc.nodes[i]); i++ {
		if other := &n.doc.nodes[i]; other.styles != nil && other.fieldRole() == roleEntry && other.tag != "input" && other.tag != "textarea" {
			return other
		}
	}
	return nil
}

func firstField(n *node) *node {
	for _, child := range n.children {
		if child.fieldRole() != "" {
			return child
		}
		if found := firstField(child); found != nil {
			return found
		}
	}
	return nil
}

// given returns the name that the page's author gave a node, apart from its content.
func (x *names) given(n *node) string {
	var referred, labels []string
	for id := range strings.FieldsSeq(n.attr("aria-labelledby")) {
		if source := x.find(n, id); source != nil {
			referred = append(referred, source.words())
		}
	}
	for _, label := range x.labels[n] {
		labels = append(labels, label.words())
	}
	return cmp.Or(tidy(strings.Join(referred, " ")), tidy(n.attr("aria-label")), tidy(strings.Join(labels, " ")), tidy(n.attr("alt")))
}

// words is all the text in a node, but for the values of fields in it.
func (n *node) words() string {
	var b strings.Builder
	n.writeWords(&b, n.styles != nil)
	return tidy(b.String())
}

var (
	collapsible = regexp.MustCompile(`[ \t]*\n[ \t\n]*| +`)
	// editorMarks are what editors write to keep a space or a caret in place.
	editorMarks = strings.NewReplacer("\u00a0", " ", "\u200b", "", "\ufeff", "")
)

// lines returns an editor's text. A break at the end of a block only keeps that open.
func (n *node) lines() string {
	var b strings.Builder
	open := false // A line has been begun.
	end := func(always bool) {
		if open || always {
			b.WriteByte('\n')
		}
		open = false
	}
	var visit func(*node)
	visit = func(parent *node) {
		for _, child := range parent.children {
			switch isBlock := child.isBlock() && !strings.HasPrefix(child.style(display), "inline"); {
			case child.tag == "br":
				end(true)
			case child.tag == "#text" && child.visible() && !child.unseen && child.text != "":
				text := child.text
				if !child.keepsSpace() {
					text = collapsible.ReplaceAllString(text, " ")
				}
				if text = editorMarks.Replace(text); child.isSet(textSecurity) {
					text = child.shownText()
				}
				b.WriteString(text)
				open = !strings.HasSuffix(text, "\n")
			case child.isText() || child.attr("aria-hidden") == "true" || child.tag == "textarea":
			case isBlock:
				end(false)
				visit(child)
				end(false)
			default:
				visit(child)
			}
		}
	}
	visit(n)
	end(false)
	return strings.TrimSuffix(b.String(), "\n")
}

func (n *node) writeWords(b *strings.Builder, onlyDrawn bool) {
	for _, child := range n.children {
		switch {
		case child.unseen && len(child.text) > surface.LongestName:
		case child.tag == "#text" && (child.visible() || !onlyDrawn):
			b.WriteString(child.shownText())
		case child.tag == "img":
			b.WriteString(child.attr("alt"))
		case child.fieldRole() != "" || child.tag == "script" || child.tag == "style":
		case child.tag == "br" || child.isBlock():
			b.WriteByte('\n')
			child.writeWords(b, onlyDrawn)
			b.WriteByte('\n')
		default:
			child.writeWords(b, onlyDrawn)
		}
	}
}

func (n *node) isBlock() bool { return n.styles != nil && n.style(display) != "inline" }

// shownText is a text node as it is drawn, without the glyphs of icon fonts.
func (n *node) shownText() string {
	keepsLines := strings.HasPrefix(n.style(whiteSpace), "preserve")
	masked := n.style(textSecurity) != "" && n.style(textSecurity) != "none"
	return strings.Map(func(r rune) rune {
		switch {
		case masked:
			return '•'
		case unicode.Is(unicode.Co, r):
			return -1
		case unicode.IsSpace(r) && !keepsLines:
			return ' '
		}
		return r
	}, n.text)
}

const longestHint = 40

// hint names a node that has no name, such as an icon, by whatever its markup offers.
func (n *node) hint() string {
	var file string
	if source := n.attr("src"); source != "" && !strings.HasPrefix(source, "data:") {
		file = path.Base(source)
	}
	for _, child := range n.children {
		if child.tag == "title" { // as in SVG
			return child.words()
		}
	}
	markup := []rune(tidy(cmp.Or(n.attr("id")+n.classes(), n.attr("name"), file)))
	return cmp.Or(tidy(n.attr("title")), string(markup[:min(len(markup), longestHint)]))
}

// classes keeps of a long list those that the page uses least, which tell the node from others.
func (n *node) classes() (kept string) {
	classes := slices.DeleteFunc(strings.Fields(n.attr("class")), func(class string) bool { return class == n.tag })
	if len(n.attr("id")+n.attr("class")) >= longestHint {
		uses := n.doc.countClasses()
		slices.SortStableFunc(classes, func(a, b string) int { return uses[a] - uses[b] })
	}
	for _, class := range classes {
		if kept != "" && len(n.attr("id")+kept+class) >= longestHint {
			break
		}
		kept += " " + class
	}
	return kept
}

func (d *document) countClasses() map[string]int {
	if d.classUses == nil {
		d.classUses = map[string]int{}
		for i := range d.nodes {
			for class := range strings.FieldsSeq(d.nodes[i].attr("class")) {
				d.classUses[class]++
			}
		}
	}
	return d.classUses
}

func tidy(text string) string { return strings.Join(strings.Fields(text), " ") }
