package cua

import (
	"image"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// decodeElements skips a malformed element rather than lose the capture.
func decodeElements(list jsonscan.Value, expected int) []surface.Element {
	elements := make([]surface.Element, 0, min(max(expected, 0), 4096))
	for element := range list.Elements() {
		e := surface.Element{Address: &surface.Address{Index: -1}}
		var description jsonscan.Value
		for key, v := range element.Members() {
			switch string(key) {
			case "element_index":
				if i, ok := v.Int(); ok && i < 1<<30 {
					e.Address.Index = int(i)
				}
			case "role":
				e.Role = v.Text()
			case "label":
				e.Label = v.Text()
			case "value":
				e.Value = v.Text()
				if v.Kind() == jsonscan.Number || v.Kind() == jsonscan.Bool {
					e.Value = string(v)
				}
			case "element_token":
				e.Address.Token = v.Text()
			case "frame":
				e.Bounds = decodeRect(v)
			case "description":
				description = v
			case "in_web_content":
				if v.True() {
					e.Zone = surface.InDocument
				}
			case "screenshot_frame":
				e.Address.InImage = decodeRect(v)
			case "enabled":
				e.Disabled = string(v) == "false"
			case "selected":
				e.Selected = v.True()
			}
		}
		if e.Label == "" && strings.HasSuffix(e.Role, "button") { // Its tooltip is all that names it.
			e.Label = description.Text()
		}
		if e.Address.Index >= 0 {
			elements = append(elements, e)
		}
	}
	return elements
}

var treeLine = regexp.MustCompile(`(?m)^[\s-]*\[(\d{1,9})\] ([A-Za-z]+(?: [a-z]+\b)*?)(?: \(\d+\))?(?: (?:= )?"([^"\n]*)"| \(([^)\n]*)\)| id=(\S+)| \[|\s*$)`)

// parseTree reads the elements of a driver that sends them only as text.
func parseTree(text string) (elements []surface.Element) {
	for _, line := range treeLine.FindAllStringSubmatch(text, -1) {
		index, _ := strconv.Atoi(line[1])
		label := line[3] + line[5]
		if strings.Trim(line[4], "0123456789") != "" {
			label = line[4]
		}
		elements = append(elements, surface.Element{Element: m.Element{Role: line[2], Label: label}, Address: &surface.Address{Index: index}})
	}
	return elements
}

func isPlaced(e surface.Element) bool { return !e.Bounds.Empty() || !e.Address.InImage.Empty() }

// keepBest cuts elements down to limit, first dropping those that are not on
// screen, such as the items of closed menus.
func keepBest(elements []surface.Element, limit int) []surface.Element {
	if limit <= 0 || len(elements) <= limit {
		return elements
	}
	roomForHidden := limit
	for _, e := range elements {
		if isPlaced(e) {
			roomForHidden--
		}
	}
	return slices.DeleteFunc(elements, func(e surface.Element) bool {
		if !isPlaced(e) {
			roomForHidden--
		}
		return !isPlaced(e) && roomForHidden < 0
	})[:limit]
}

const objectMark = "\uFFFC" // It stands in a text for a child.

var (
	// containers are listed by the driver because Chromium gives everything an action.
	containers = []string{"panel", "filler", "section", "tool bar", "table", "table row", "page tab list", "scroll bar", "frame"}
	numeric    = []string{"slider", "spin button", "progress bar", "text", "entry", "table cell"}
)

// tidy mends what the driver says of each element.
func tidy(elements []surface.Element) {
	hasPage := slices.ContainsFunc(elements, func(e surface.Element) bool { return e.Zone == surface.InDocument }) &&
		slices.ContainsFunc(elements, func(e surface.Element) bool { return e.Role == "document web" })
	anyPlaced, menus := slices.ContainsFunc(elements, isPlaced), map[string]bool{}
	for i := range elements {
		e := &elements[i]
		e.Label, e.OffScreen = strings.TrimSpace(strings.ReplaceAll(e.Label, objectMark, "")), anyPlaced && !isPlaced(*e)
		hasNoNumber := e.Value == "0.0" && !slices.Contains(numeric, e.Role) && !strings.HasPrefix(e.Role, "AX")
		if hasNoNumber {
			e.Value = ""
		}
		if e.Role == "check box" || e.Role == "radio button" {
			e.Checked = m.CheckedOff
			if e.Selected {
				e.Checked = m.CheckedOn
			}
		}
		e.Noise = e.Label == "" && slices.Contains(containers, e.Role) || e.Role == "menu" && hasNoNumber && menus[e.Label]
		if e.Role == "menu" {
			menus[e.Label] = true
		}
		if hasPage && e.Zone != surface.InDocument {
			e.Zone = surface.InBrowser
		}
	}
}

var entryLine = regexp.MustCompile(`(?m)^ *- \[(\d{1,9})\] (?:text|password text|spin button) .*\bactions=\[activate\]`)

// markEntries finds GTK's entries, which the driver's set_value also activates, as Enter does.
func markEntries(elements []surface.Element, markdown string) {
	if !strings.Contains(markdown, "actions=[activate]") { // The pattern is slow, and only GTK has such entries.
		return
	}
	entries := map[string]bool{}
	for _, line := range entryLine.FindAllStringSubmatch(markdown, -1) {
		entries[line[1]] = true
	}
	for i := range elements {
		elements[i].PressesEnter = entries[strconv.Itoa(elements[i].Address.Index)]
	}
}

var (
	textRoles    = []string{"label", "static", "heading", "paragraph", "AXStaticText", "Text"}
	markdownLine = regexp.MustCompile(`(?m)^ *- (?:\[(\d{1,9})\]|(?:` + strings.Join(textRoles, "|") + `) (?:= )?"((?s).*?)"(?: \([^\n]*\))?$)`)
)

// withTexts adds the static text, which is only in the driver's tree_markdown.
func withTexts(controls []surface.Element, markdown string) (all []surface.Element) {
	// The pattern is slow, and many windows have no such text.
	if !slices.ContainsFunc(textRoles, func(role string) bool { return strings.Contains(markdown, "- "+role+" ") }) {
		return controls
	}
	next := 0
	for _, line := range markdownLine.FindAllStringSubmatch(markdown, -1) {
		if index, err := strconv.Atoi(line[1]); err == nil {
			passed := 1 + slices.IndexFunc(controls[next:], func(e surface.Element) bool { return e.Address.Index == index })
			all, next = append(all, controls[next:next+passed]...), next+passed
			continue
		}
		text := strings.TrimSpace(line[2])
		repeats := func(e surface.Element) bool { return e.Label == text }
		if text != "" && !strings.Contains(text, objectMark) && !slices.ContainsFunc(controls[max(0, next-1):min(len(controls), next+1)], repeats) {
			all = append(all, surface.Element{Element: m.Element{Role: surface.RoleStatic, Label: text}, Static: true})
		}
	}
	return append(all, controls[next:]...)
}

// giveKeys knows an element by its name. The driver may give a field's text as its
// label, so a field is known by its place, and so is one of several with one name.
func giveKeys(elements []surface.Element, corner image.Point) {
	type identity struct {
		role, label string
		place       image.Rectangle
	}
	uses := make(map[identity]int, len(elements))
	for i := range elements {
		uses[identity{role: elements[i].Role, label: elements[i].Label}]++
	}
	for i := range elements {
		e := &elements[i]
		id := identity{role: e.Role, label: e.Label}
		isField := e.HoldsText() && !e.Bounds.Empty()
		if isField || uses[id] > 1 && !e.Bounds.Empty() {
			id.place = surface.FromRect(e.Bounds).Sub(corner)
		}
		if isField {
			id.label = ""
		}
		e.Key = surface.KeyOf(id)
	}
}
