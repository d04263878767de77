package chromium

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// A lister flattens a page into its controls and runs of text, in reading order.
//
// Every run of text is an element too. Pages often handle a click, a hover or a
// drop far up the tree, where nothing shows which of the texts below it respond.
type lister struct {
	scale          float64
	elements       []Element
	rows           int
	dialogs, lists []*node
	frames         []*frame // but for the top one
	unseen         []string // texts that were left out
	partial        bool
	// These have the keys of the texts that have been in sight, up to the last reading and up to this one.
	wasUncovered, uncovered map[uint64]bool
	// doubts are those of the listed texts, and hidden is what an earlier listing's came to.
	doubts []*doubt
	hidden map[*node]*doubt

	// The run of text that has not yet been ended by a block or a control.
	run     Element
	runText strings.Builder
	// gap is what separates the next element from the last in the page's text.
	gap string
	// indent is white space that the page keeps, and that no run has taken.
	indent string
}

// A place is what a node inherits from those around it.
type place struct {
	names *names
	x, y  float64 // where its document starts in the viewport
	// The part of the viewport that shows a node in the flow, one that is
	// positioned absolutely, and one that is fixed.
	clip, absoluteClip, fixedClip area
	textRole                      string
	row                           int
	holder                        *surface.Box
	rowNode, cell                 *node
	inChrome, inForm, inToolbar   bool
	inLabel                       bool // its text is listed as a field's name
	inControl, inDrawing          bool
	delegated                     bool // something around it, other than the whole page, has a handler
}

type area struct {
	box
	collapsed bool // no scrolling would show what is in it
}

func (l *lister) document(doc *document, viewport box, clip area, holder *surface.Box) {
	clip.box = clip.within(viewport)
	at := place{
		names: newNames(doc), x: viewport.left - doc.scrollX, y: viewport.top - doc.scrollY,
		clip: clip, absoluteClip: clip, fixedClip: clip, textRole: roleText,
		holder: &surface.Box{Parent: holder, Site: surface.SiteOf(doc.url), Origin: surface.OriginOf(doc.url)},
	}
	l.hideCovered(markUnseen(doc, viewport, l.scale))
	l.findLists(doc.root)
	l.partial = l.partial || doc.partial
	l.children(doc.root, at)
	l.endLine()
}

func (l *lister) children(n *node, at place) {
	for _, child := range n.children {
		l.node(child, at)
	}
}

func (l *lister) node(n *node, at place) {
	switch n.style(position) {
	case "absolute":
		at.clip = at.absoluteClip
	case "fixed":
		at.clip = at.fixedClip
	}
	switch {
	case n.isText():
		l.text(n, at)
	case n.tag == "br":
		if l.endRun(); l.gap == "\n" && n.keepsSpace() {
			l.indent += "\n"
		}
		l.endLine()
	case strings.HasPrefix(n.attr("class"), "cm-gutters"): // An editor's line numbers, beside its text.
	case n.attr("hidden") == "until-found": // It keeps its box, and draws nothing in it.
	case n.fieldRole() != "":
		l.field(n, at)
	case n.styles == nil: // Its children may be drawn all the same, as a slot's are.
		l.children(n, at)
	default:
		l.element(n, at)
	}
}

func (l *lister) element(n *node, at place) {
	control, inferred := n.controlRole(), n.inferredRole()
	field := at.names.labelled[n]
	if n.unseen {
		control, inferred = "", ""
	}
	if field != nil {
		inferred, at.inLabel = "", tidy(at.names.given(field)) == n.words()
	}
	if control != "" {
		at.inLabel = false
	}
	if n.isBlock() || control != "" || inferred != "" || !at.inControl && n.standsOut() {
		l.separate(n)
		defer l.separate(n)
	}
	at.textRole = cmp.Or(textRoles[n.ariaRole()], textRoles[n.tag], at.textRole)
	if n.isRow() || n.tag == "article" || n.isListItem() && (at.cell == nil || at.row == 0 || !at.cell.isLow(l.scale)) {
		l.rows++
		at.row, at.rowNode = l.rows, n
	}
	if n.isCell() {
		at.cell = n
	}
	at.inForm = at.inForm || n.tag == "form"
	at.inToolbar = at.inToolbar || n.ariaRole() == "toolbar"
	at.inChrome = n.isChrome() || at.inChrome && !n.isDialog() && !n.isOpenList()
	start := len(l.elements)
	inner := at.inside(n)
	if name := n.attr("aria-label"); name != "" || len(n.children) > 1 {
		inner.holder = &surface.Box{Parent: at.holder, Name: name}
	}
	inner.inControl, inner.delegated = at.inControl || control != "", at.delegated || inferred != ""
	inner.inDrawing = !inner.inControl && (at.inDrawing || l.isDrawing(n))
	l.children(n, inner)
	if !n.visible() || n.unseen || at.clip.collapsed {
		return
	}
	switch {
	case n.tag == "iframe" || n.tag == "frame" || n.content != nil:
		l.frame(n, at)
	case control != "":
		l.control(n, at, control, start)
	case n.isDialog():
		l.dialog(n, at, start)
	case n.isRow():
		l.row(n, at, start)
	case inferred != "" && !n.isCell() && n.style(opacity) != "0", inferred != "" && len(l.elements)+l.runText.Len() > start:
		l.inferred(n, at, inferred, start)
	case n.isBlock() || n.isCell() || l.runText.Len() == 0 || n.isEmpty() || n.tag == "svg":
		l.wordless(n, at, start)
	}
}

// inside returns the place of n's children.
func (at place) inside(n *node) place {
	// The overflow of the root and of the body is the viewport's.
	if n.style(overflow) != "visible" && (n.isBlock() || n.tag == "svg") && n.tag != "html" && n.tag != "body" && n.parent != nil {
		at.clip = area{at.clip.within(n.box.moved(at.x, at.y)), at.clip.collapsed || n.box.empty()}
	}
	if n.style(position) != "static" {
		at.absoluteClip = at.clip
	}
	return at
}

func (at place) shown(b box) box { return b.moved(at.x, at.y).within(at.clip.box) }

func (l *lister) text(n *node, at place) {
	if !n.visible() || at.clip.collapsed || at.inLabel {
		return
	}
	text := n.shownText()
	if n.unseen && (!at.inControl || len(text) > surface.LongestName) {
		l.unseen = append(l.unseen, text)
		return
	}
	if d := n.doubt; d != nil && !n.unseen {
		if l.doubts = append(l.doubts, d); at.shown(n.box) == n.box.moved(at.x, at.y) {
			d.inView = at.shown(n.box)
		}
	}
	if strings.TrimSpace(text) != "" {
		if l.run.Role == "" {
			source := n
			if n.tag != "#text" {
				source = n.parent
			}
			l.run = Element{Element: m.Element{Role: at.textRole}, Ref: source.ref(), IsText: true}
			at.mark(&l.run, n)
			if at.inDrawing && n.parent.colour() != "black" {
				l.run.paint(n.parent.colour())
			}
		}
		l.run.box = l.run.box.joined(at.shown(n.box))
		l.run.preformatted = l.run.preformatted || n.keepsSpace()
	} else if l.runText.Len() == 0 && n.keepsSpace() {
		l.indent += text
		return
	}
	l.runText.WriteString(text)
}

func (l *lister) endRun() {
	run, text := l.run, l.runText.String()
	l.run = Element{}
	l.runText.Reset()
	if strings.HasPrefix(text, " ") && !run.preformatted {
		l.gap = cmp.Or(l.gap, " ")
	}
	if run.Role == "" {
		return
	}
	run.Label = tidy(text)
	if run.preformatted {
		text, l.indent = l.indent+text, ""
		run.Label = strings.Trim(text, "\n")
		l.indent = text[:len(text)-len(strings.TrimLeft(text, "\n"))]
	}
	l.append(run)
	if run.preformatted {
		l.indent = text[len(strings.TrimRight(text, "\n")):]
	} else if strings.HasSuffix(text, " ") {
		l.gap = " "
	}
}

func (l *lister) endLine() {
	l.endRun()
	l.gap = "\n"
}

// separate ends the run of text at one side of n.
func (l *lister) separate(n *node) {
	l.endRun()
	switch layout := n.style(display); {
	case l.gap == "\n" || layout == "inline":
	case layout == "table-cell":
		l.gap = "\t"
	case strings.HasPrefix(layout, "inline"):
		l.gap = cmp.Or(l.gap, " ")
	default:
		l.gap = "\n"
	}
}

func (l *lister) describe(n *node, at place, role, label string) Element {
	e := Element{Element: m.Element{Role: role, Label: label}, Ref: n.ref(), box: at.shown(n.box)}
	at.mark(&e, n)
	e.Required = n.has("required") || n.attr("aria-required") == "true"
	e.Invalid = !slices.Contains([]string{"", "false"}, n.attr("aria-invalid"))
	e.Disabled, e.Selected = n.disabled(), n.attr("aria-selected") == "true" || n.attr("aria-pressed") == "true"
	e.Expanded = n.attr("aria-expanded") == "true" || n.tag == "summary" && n.parent.has("open")
	e.Checked = map[string]m.Checked{"true": m.CheckedOn, "false": m.CheckedOff, "mixed": m.CheckedMixed}[n.attr("aria-checked")]
	e.Value = cmp.Or(n.attr("aria-valuetext"), n.attr("aria-valuenow"))
	return e
}

func (l *lister) add(e Element) {
	l.endRun()
	l.append(e)
}

func (l *lister) append(e Element) {
	e.gap, e.indent, l.gap, l.indent = l.gap, l.indent, "", ""
	l.elements = append(l.elements, e)
}

// mark tells an element where it is.
func (at place) mark(e *Element, n *node) {
	e.node, e.names, e.Row, e.row, e.cell, e.Box = n, at.names, at.row, at.rowNode, at.cell, at.holder
	e.Chrome = at.inChrome && (!at.inForm || at.inToolbar && n.inputType() != "submit")
	e.InForm = at.inForm && n.tag == "button" && !e.Chrome
}

func (n *node) keepsSpace() bool { return strings.HasPrefix(n.style(whiteSpace), "preserve") }

func (n *node) isDialog() bool {
	return n.tag == "dialog" || n.ariaRole() == "dialog" || n.ariaRole() == "alertdialog"
}

// replace puts e in the place of the elements from start to end.
func (l *lister) replace(start, end int, e Element) {
	if start == len(l.elements) {
		l.add(e)
		return
	}
	e.gap, e.indent = l.elements[start].gap, l.elements[start].indent
	l.elements = slices.Replace(l.elements, start, end, e)
}

// control takes the text at the start of a control as its name. Controls inside it stay.
func (l *lister) control(n *node, at place, role string, start int) {
	l.endRun()
	var words, pictures, icons []string
	end := start
	for ; end < len(l.elements) && l.elements[end].namesItsControl(); end++ {
		if inner := &l.elements[end]; inner.guessed {
			icons = append(icons, inner.Label)
		} else if inner.Role == roleImage {
			pictures = append(pictures, inner.Label)
		} else {
			words = append(words, inner.Label)
		}
	}
	content := cmp.Or(strings.Join(words, " "), strings.Join(pictures, " "))
	var twin *Element
	if content == "" && end < len(l.elements) { // as in a tab that holds a link
		if content = l.elements[end].Label; end == len(l.elements)-1 && (l.elements[end].Role == roleLink || l.elements[end].Role == roleButton) {
			twin, end = new(l.elements[end]), end+1
		}
	}
	name := cmp.Or(at.names.given(n), content, tidy(n.attr("title")))
	e := l.describe(n, at, role, cmp.Or(name, tidy(strings.Join(icons, " ")), n.hint()))
	e.guessed = name == "" && role == roleButton
	if hasWords(content) && words != nil && !strings.Contains(strings.ToLower(e.Label), strings.ToLower(content)) { // A name that hides what is shown must not lose it.
		e.Value = cmp.Or(e.Value, content)
	}
	for _, inner := range l.elements[start:end] {
		if n.box.empty() { // All that is in it floats.
			e.box = e.box.joined(inner.box)
		}
	}
	if content == "" {
		e.paint(n.colour())
	}
	if e.detail = n.attr("href"); twin != nil { // A click must reach the inner one.
		e.Ref, e.node, e.box, e.detail = twin.Ref, twin.node, twin.box, twin.detail
	}
	if start > 0 && l.elements[start-1].isSameLink(&e) { // as a picture and the name beside it are
		start--
	}
	if !n.box.empty() || end > start {
		l.replace(start, end, e)
	}
}

func (e *Element) isSameLink(other *Element) bool {
	return e.Role == roleLink && other.Role == roleLink && e.Label == other.Label && e.Row == other.Row && e.detail == other.detail && e.address() != ""
}

func hasWords(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// inferred lists a node that seems to take the pointer. One that holds several
// things is left out, since each of them is listed and passes a click up to it.
func (l *lister) inferred(n *node, at place, role string, start int) {
	l.endRun()
	inner := l.elements[start:]
	switch {
	case len(inner) == 0 && !n.box.empty():
		l.add(l.unworded(n, at, role))
	case len(inner) != 1:
	case inner[0].isKnobIn(at.shown(n.box)):
		l.elements = slices.Insert(l.elements, start, l.unworded(n, at, role))
	case inner[0].Role == roleShape:
		inner[0].Role = role
	case !inner[0].namesItsControl():
	case inner[0].IsText && role == roleClickable && n.ownCursor() == "":
		// The handler may serve a whole list, of which this text is the only item.
		inner[0].Role, inner[0].IsText = role, false
	default:
		e := l.describe(n, at, role, cmp.Or(at.names.given(n), inner[0].Label))
		if e.guessed = inner[0].guessed && at.names.given(n) == ""; e.guessed {
			e.Label = cmp.Or(n.hint(), e.Label)
		}
		if inner[0].painted {
			e.paint(inner[0].Value)
		}
		l.replace(start, start+1, e)
	}
}

// isKnobIn reports whether e is a small part of a long track, with a use of its own.
func (e *Element) isKnobIn(track box) bool {
	const shortestTrack = 4 // knobs
	return e.guessed && e.Role != roleImage && !e.box.empty() &&
		(track.right-track.left > shortestTrack*(e.box.right-e.box.left) || track.bottom-track.top > shortestTrack*(e.box.bottom-e.box.top))
}
