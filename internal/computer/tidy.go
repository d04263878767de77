package computer

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/outline"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file mends the driver's own list, for where the engine cannot read a
// window's tree itself.

var (
	objectMark = []byte("\uFFFC") // It stands in a text for a child.
	// containers are listed by the driver because Chromium gives everything an action.
	containers = []string{"panel", "filler", "section", "tool bar", "table", "table row", "page tab list", "scroll bar", "frame"}
	numeric    = []string{"slider", "spin button", "progress bar", "text", "entry", "table cell"}
)

func (st *state) tidy() {
	hasPage := slices.ContainsFunc(st.nodes, func(n node) bool { return n.zone == outline.Document })
	menus := map[string]bool{}
	for i := range st.nodes {
		n := &st.nodes[i]
		role := string(n.role)
		if bytes.Contains(n.label, objectMark) {
			n.label = bytes.TrimSpace(bytes.ReplaceAll(n.label, objectMark, nil))
		}
		hasNoNumber := string(n.value) == "0.0" && !slices.Contains(numeric, role) && !strings.HasPrefix(role, "AX")
		if hasNoNumber {
			n.value = nil
		}
		if role == "check box" || role == "radio button" {
			n.checked = m.CheckedOff
			if n.selected {
				n.checked = m.CheckedOn
			}
		}
		n.noise = len(n.label) == 0 && slices.Contains(containers, role) || role == "menu" && hasNoNumber && menus[string(n.label)]
		if role == "menu" {
			menus[string(n.label)] = true
		}
		if hasPage && n.zone != outline.Document && slices.ContainsFunc(st.nodes, func(n node) bool { return string(n.role) == "document web" }) {
			n.zone = outline.Browser
		}
	}
}

var (
	textRoles    = []string{"label", "static", "heading", "paragraph", "AXStaticText", "Text"}
	markdownLine = regexp.MustCompile(`(?m)^ *- (?:\[(\d{1,9})\]|(?:` + strings.Join(textRoles, "|") + `) (?:= )?"((?s).*?)"(?: \([^\n]*\))?$)`)
)

// parseTexts finds the static text, which is only in the driver's tree_markdown.
func parseTexts(markdown string, nodes []node) (texts []staticText) {
	// The pattern takes a fifth of a capture's CPU, and many windows have no such text.
	if !slices.ContainsFunc(textRoles, func(role string) bool { return strings.Contains(markdown, "- "+role+" ") }) {
		return nil
	}
	position := 0
	for _, line := range markdownLine.FindAllStringSubmatch(markdown, -1) {
		if index, err := strconv.Atoi(line[1]); err == nil {
			position = max(position, 1+slices.IndexFunc(nodes, func(n node) bool { return n.index == index }))
			continue
		}
		text := []byte(strings.TrimSpace(line[2]))
		repeats := func(n node) bool { return bytes.Equal(bytes.TrimSpace(n.label), text) }
		if len(text) > 0 && !bytes.Contains(text, objectMark) && !slices.ContainsFunc(nodes[max(0, position-1):min(len(nodes), position+1)], repeats) {
			texts = append(texts, staticText{node: node{label: text}, position: position})
		}
	}
	return texts
}
