package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	m "github.com/deskhand-engine/deskhand/messages"
)

// This file holds the steps that the policies for native apps are written in. A
// step is the arguments of one call, with its action.

func typing(text string) args  { return args{"action": "type", "text": text} }
func key(chord string) args    { return args{"action": "key", "keys": chord} }
func menu(path ...string) args { return args{"action": "menu", "path": path} }
func batch(steps ...args) args { return args{"action": "batch", "steps": steps} }

func (p *model) click(label string) args { return args{"action": "click", "element": p.named(label)} }

// clickBefore clicks the check box that is listed just before a row's name.
func (p *model) clickBefore(label string) args {
	i := slices.IndexFunc(p.elements, func(e m.Element) bool { return e.Label == label })
	if i < 1 || p.elements[i-1].Checked == "" {
		p.giveUp("the capture lists no check box before %q", label)
		return nil
	}
	return args{"action": "click", "element": p.elements[i-1].Index}
}

func (p *model) set(label, value string) args {
	return args{"action": "set_value", "element": p.named(label), "value": value}
}

// named prefers an element with exactly this label to one whose label contains it.
func (p *model) named(label string) int {
	if i := slices.IndexFunc(p.elements, func(e m.Element) bool { return strings.TrimRight(e.Label, ":.") == label }); i >= 0 {
		return p.elements[i].Index
	}
	return p.element("", label)
}

func (p *model) act(step args) m.Result {
	action, _ := step["action"].(string)
	return p.do(action, step)
}

func (p *model) batch(steps ...args) { p.act(batch(steps...)) }

// look takes a step, and captures what follows in the same call.
func (p *model) look(step args) {
	looking := args{"capture_after": true, "mode": "ax"}
	maps.Copy(looking, step)
	res := p.act(looking)
	res.News = nil // A model remembers what is as before.
	p.seen, p.title = res.Text(), res.WindowTitle
}

func (p *model) launch(app string, arguments ...string) {
	p.look(args{"action": "launch_app", "app": app, "arguments": arguments})
}

func (p *model) wantTitle(part string) {
	if !strings.Contains(p.title, part) {
		p.giveUp("the window is titled %q, not %q", p.title, part)
	}
}

// reads returns what the last group of a pattern matches in the last look.
func (p *model) reads(pattern string) string { return p.match(p.seen, pattern) }

// readAll is reads for all the pages of a read.
func (p *model) readAll(what args, pattern string) string {
	var text string
	for page, pages := 1, 1; page <= pages; page++ {
		call := args{"page": page}
		maps.Copy(call, what)
		res := p.do("read", call)
		text, pages = text+res.Content, res.Pages
	}
	return p.match(text, pattern)
}

func (p *model) match(text, pattern string) string {
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		p.giveUp("nothing that was read matches %q", pattern)
		return ""
	}
	return found[len(found)-1]
}
