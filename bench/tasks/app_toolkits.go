package main

import (
	"slices"

	"github.com/deskhand-engine/deskhand/internal/testrig/samples"
	m "github.com/deskhand-engine/deskhand/messages"
)

var people = map[string]string{"shop.db": "", "people.sql": samples.People}

func (p *model) browsePeople() {
	p.launch("sqlitebrowser", "-o", "checkversion/enabled=false", "--sql", p.home+"/people.sql", p.home+"/shop.db")
	p.look(p.click("Browse Data"))
}

// last returns the last element with a role, which in a dialog is its own.
func (p *model) last(role string) int {
	for _, e := range slices.Backward(p.elements) {
		if e.Role == role {
			return e.Index
		}
	}
	return p.element(role, "")
}

var toolkitTasks = []appTask{
	{
		name:  "gtk4-edit",
		files: map[string]string{"note.txt": "old\n"},
		play: func(p *model) {
			p.launch("gnome-text-editor", p.home+"/note.txt")
			p.look(batch(args{"action": "set_value", "element": p.last("text"), "value": "5 € for Zoë"}, p.click("Menu")))
			p.act(p.click("Save"))
		},
		judge: fileHolds("note.txt", "5 € for Zoë\n"),
	},
	{
		name:  "gtk4-calculator",
		files: withQuestion(map[string]string{}),
		play: func(p *model) {
			p.launch("gnome-calculator")
			p.look(batch(p.click("7"), p.click("8"), p.click("×"), p.click("9"), p.click("=")))
			p.answer(p.reads(`="(\d+)" focused`))
		},
		judge: answerIs("702"),
	},
	{
		name:  "qt5-read-table",
		files: withQuestion(map[string]string{"shop.db": "", "people.sql": samples.People}),
		play: func(p *model) {
			p.browsePeople()
			p.answer(p.readAll(nil, `Person 97 \| (\w+)`))
		},
		judge: answerIs("Quito"),
	},
	{
		name:  "qt5-edit-cell",
		files: people,
		play: func(p *model) {
			p.browsePeople()
			p.search("Quito")
			p.batch(p.click("Quito"), typing("Cusco\n"), key("ctrl+s"))
		},
		judge: fileMatches("shop.db", "Person 97Cusco"),
	},
	{
		name: "qt6-settings",
		play: func(p *model) {
			p.launch("qt6ct")
			p.look(batch(p.set("Style", "Windows"), p.click("Interface")))
			p.batch(p.set("Double click interval", "650"), p.click("OK"))
		},
		judge: fileMatches(".config/qt6ct/qt6ct.conf", `(?s)style=Windows.*double_click_interval=650`),
	},
	{
		name:  "swing-form",
		files: map[string]string{"Invoice.java": samples.Invoice},
		play: func(p *model) {
			p.launch("java", p.home+"/Invoice.java")
			p.batch(p.set("Customer", "Zoë 日本"), p.set("Currency", "JPY"), p.click("Paid"), menu("File", "Save"))
		},
		judge: fileHolds("invoice.txt", "Zoë 日本|JPY|true"),
	},
	{
		name:  "gimp-scale",
		files: map[string]string{"dots.pbm": "P1\n2 2\n1 0\n0 1\n"},
		play: func(p *model) {
			p.do("launch_app", args{"app": "gimp", "arguments": []string{"--no-splash", p.home + "/dots.pbm"}})
			p.look(args{"action": "wait_for", "title": "dots", "seconds": 30})
			p.look(menu("Image", "Scale Image"))
			p.look(batch(p.set("Width", "48"), p.click("Scale")))
			p.act(menu("File", "Overwrite dots.pbm"))
		},
		judge: fileMatches("dots.pbm", `\n48 48\n`),
	},
	{
		name: "vte-newest-line",
		play: func(p *model) {
			p.launch("xfce4-terminal")
			p.look(typing("seq -f 'line %g of a rather long output that fills the row' 100; echo token $((6*7))00\n"))
			p.look(args{"action": "wait_for", "label": "token 4", "seconds": 10})
			p.act(typing("echo " + p.reads(`token (\d+)`) + " >~/out\n"))
		},
		judge: fileHolds("out", "4200\n"),
	},
	{
		name: "vte-scroll-back",
		play: func(p *model) {
			p.launch("xfce4-terminal")
			p.look(typing("echo token $((6*7))00; seq 40\n"))
			if res := p.do("read", nil); res.Truncated {
				p.look(args{"action": string(m.Scroll), "element": p.element("terminal", ""), "direction": "up", "amount": 20})
			}
			p.act(typing("echo " + p.readAll(nil, `token (\d+)`) + " >~/out\n"))
		},
		judge: fileHolds("out", "4200\n"),
	},
}
