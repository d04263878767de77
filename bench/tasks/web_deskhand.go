package main

import (
	"slices"
	"strconv"
	"strings"

	m "github.com/deskhand-engine/deskhand/messages"
)

// deskhandBrowser takes a policy's steps with computer_use. It captures in mode
// "ax", since the peer sends no image either.
type deskhandBrowser struct {
	*model
	accessibility, firefox bool
}

func (b *deskhandBrowser) open(url string) []node {
	launch := args{"app": "chromium", "arguments": chromiumFlags(), "urls": []string{url}}
	if b.firefox {
		launch = args{"app": "firefox-esr", "urls": []string{url}}
	} else if b.accessibility {
		launch["app"], launch["arguments"] = "env", slices.Concat([]string{"chromium", "--force-renderer-accessibility"}, chromiumFlags())
		b.do("launch_app", launch)
		b.do("wait", args{"seconds": 1}) // The window is there before its page.
		return b.step("capture", args{"app": "chromium", "mode": "ax"}, false)
	}
	return b.step("launch_app", launch, true)
}

func (b *deskhandBrowser) step(action string, a args, look bool) []node {
	if look {
		a["capture_after"], a["mode"] = true, "ax"
	}
	return nodesOf(b.do(action, a).Screen)
}

func nodesOf(screen m.Screen) (nodes []node) {
	for _, e := range screen.Elements {
		nodes = append(nodes, node{ref: strconv.Itoa(e.Index), role: e.Role, name: e.Label, value: e.Value, checked: e.Checked == m.CheckedOn})
	}
	for _, text := range slices.Backward(screen.Texts) {
		nodes = slices.Insert(nodes, text.Position, node{role: "static", name: text.Text})
	}
	return nodes
}

func (b *deskhandBrowser) search(text string) []node {
	return b.step("capture", args{"mode": "ax", "query": text}, false)
}

func (b *deskhandBrowser) waitFor(text string) []node {
	return b.step("wait_for", args{"label": text}, true)
}

func (b *deskhandBrowser) click(n node, look bool) []node {
	return b.step("click", args{"element": n.ref}, look)
}

func (b *deskhandBrowser) doubleClick(n node, look bool) []node {
	return b.step("double_click", args{"element": n.ref}, look)
}

func (b *deskhandBrowser) hover(n node) []node { return b.step("hover", args{"element": n.ref}, true) }

// fill uses one batch for several fields, as the peer uses browser_fill_form.
func (b *deskhandBrowser) fill(fields []field, look bool) []node {
	var steps []args
	for _, f := range fields {
		switch {
		case !f.is(ticks):
			steps = append(steps, args{"action": "set_value", "element": f.ref, "value": f.to})
		case strconv.FormatBool(f.checked) != f.to:
			steps = append(steps, args{"action": "click", "element": f.ref})
		}
	}
	if len(steps) == 1 {
		return b.step(steps[0]["action"].(string), steps[0], look)
	}
	return b.step("batch", args{"steps": steps}, look)
}

func (b *deskhandBrowser) choose(list node, options []string) {
	b.do("set_value", args{"element": list.ref, "value": strings.Join(options, "\n")})
}

func (b *deskhandBrowser) press(key string, look bool) []node {
	return b.step("key", args{"keys": key}, look)
}

func (b *deskhandBrowser) drag(from, to node) {
	b.do("drag", args{"from_element": from.ref, "to_element": to.ref})
}

func (b *deskhandBrowser) upload(input node, path string) {
	b.do("set_value", args{"element": input.ref, "value": path})
}

func (b *deskhandBrowser) answer(text string) {
	if text != "" {
		b.do("set_value", args{"element": b.element("entry", ""), "value": text})
	}
	b.do("click", args{"element": b.element("", "OK")})
}

// newestTab has nothing to do, because a capture shows the tab in front.
func (b *deskhandBrowser) newestTab(seen []node) []node { return seen }
