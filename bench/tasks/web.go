package main

import (
	"context"
	"os"
	"slices"
	"strings"
)

// A webTask is work on the page of the same name in pages. Its one policy is
// played through both tools.
type webTask struct {
	name  string
	short bool              // it is in the set that the tests run
	files map[string]string // as for an appTask
	play  func(*visitor)    // it starts with the page open and read
	want  string            // the one report that the page must send
}

// A browser is one tool's cheapest plain way to take each step of a policy. With
// look, a step also returns the page as it is afterwards.
type browser interface {
	open(url string) []node
	search(text string) []node
	waitFor(text string) []node
	click(n node, look bool) []node
	doubleClick(n node, look bool) []node
	hover(n node) []node
	fill(fields []field, look bool) []node
	choose(list node, options []string)
	press(key string, look bool) []node
	drag(from, to node)
	upload(input node, path string)
	// answer accepts the JavaScript dialog that is open, with text if it asks for some.
	answer(text string)
	// newestTab goes to the tab that the last step opened.
	newestTab(seen []node) []node
}

// A node is one line of what a tool lists.
type node struct {
	ref, role, name, value string
	checked                bool
}

// A field is a control and the value that it should get. A check box takes "true" or "false".
type field struct {
	node
	to string
}

// The kinds of node, under both tools' names for them.
var (
	anything []string
	buttons  = []string{"button", "push button", "toggle button"}
	links    = []string{"link"}
	entries  = []string{"textbox", "searchbox", "spinbutton", "entry", "password text", "spin button", "date editor"}
	selects  = []string{"combobox", "listbox", "combo box", "list box"}
	ticks    = []string{"checkbox", "radio", "check box", "radio button"}
	sliders  = []string{"slider"}
	uploads  = []string{"button", "push button", "file chooser"}
)

// visitor is what a web policy works with: a tool, and what that tool last listed.
type visitor struct {
	*episode
	browser
	home string
	page []node
}

func (r *rig) playWeb(ctx context.Context, task webTask, by tool) (episode, error) {
	ctx, cancel := context.WithTimeout(ctx, episodeLimit)
	defer cancel()
	e := episode{task: "web/" + task.name, tool: by, transcript: r.transcript}
	home, err := r.newHome(task.files)
	if err != nil {
		return e, err
	}
	defer os.RemoveAll(home)
	site := newSite()
	defer site.Close()
	play := func(b browser) {
		task.play(&visitor{episode: &e, browser: b, home: home, page: b.open(site.URL + "/" + task.name)})
		e.judge(func() error { return site.received(task.want) })
	}
	if by == playwright {
		err = r.withPlaywright(ctx, &e, home, func(b *playwrightBrowser) { play(b) })
	} else {
		err = r.withModel(ctx, &e, home, nil, func(p *model) { play(&deskhandBrowser{p, r.accessibility, r.firefox}) })
	}
	return e, err
}

func (n node) is(kinds []string) bool { return kinds == nil || slices.Contains(kinds, n.role) }

func (n node) says(text string) bool {
	return strings.Contains(n.name, text) || strings.Contains(n.value, text)
}

// find returns the first node of a kind that has this name, or else mentions it.
func (v *visitor) find(kinds []string, name string) node { return v.findIn(v.page, kinds, name) }

// after is find among the nodes that follow the first to mention anchor.
func (v *visitor) after(anchor string, kinds []string, name string) node {
	i := slices.IndexFunc(v.page, func(n node) bool { return n.says(anchor) })
	if i < 0 {
		v.giveUp("nothing listed says %q", anchor)
	}
	return v.findIn(v.page[i+1:], kinds, name)
}

func (v *visitor) findIn(nodes []node, kinds []string, name string) node {
	i := slices.IndexFunc(nodes, func(n node) bool { return n.is(kinds) && name != "" && (n.name == name || n.value == name) })
	if i < 0 {
		i = slices.IndexFunc(nodes, func(n node) bool { return n.is(kinds) && n.says(name) })
	}
	if i < 0 {
		v.giveUp("nothing listed is a %v named %q", kinds, name)
		return node{}
	}
	return nodes[i]
}

// wordAfter reads the page's text, and returns the word that follows lead.
func (v *visitor) wordAfter(lead string) string {
	var words []string
	for _, n := range v.page {
		words = append(words, n.name, n.value)
	}
	_, rest, _ := strings.Cut(strings.Join(strings.Fields(strings.Join(words, " ")), " "), lead+" ")
	word, _, _ := strings.Cut(rest, " ")
	if word == "" {
		v.giveUp("the page's text has nothing after %q", lead)
	}
	return strings.TrimRight(word, ".")
}

// reach is find for a long page. If the listing has left the node out, it searches.
func (v *visitor) reach(kinds []string, name string) node {
	if !slices.ContainsFunc(v.page, func(n node) bool { return n.is(kinds) && n.says(name) }) {
		v.page = v.search(name)
	}
	return v.find(kinds, name)
}

// submit fills in a form, and clicks its button.
func (v *visitor) submit(button string, fields ...field) {
	if len(fields) > 0 {
		v.fill(fields, false)
	}
	v.click(v.find(buttons, button), false)
}

// chromiumFlags go to the browser under both tools.
func chromiumFlags() []string {
	flags := []string{"--no-first-run", "--disable-background-networking", "--disable-component-update", "--password-store=basic"}
	if os.Geteuid() == 0 { // Chromium will not run as root with its sandbox.
		flags = append(flags, "--no-sandbox")
	}
	return flags
}
