package main

import (
	"fmt"
	"slices"
	"strings"
)

var appTasks = slices.Concat(dialogTasks, editorTasks, fileTasks, officeTasks, documentTasks, toolkitTasks)

// asks is a script that saves what a Zenity dialog answers.
func asks(dialog string) map[string]string {
	return map[string]string{"ask.sh": "zenity " + dialog + " >~/answer; echo $? >>~/answer\n"}
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

var dialogTasks = []appTask{
	{
		name: "zenity-form", short: true,
		files: asks("--forms --add-entry Name --add-password Password --add-combo Size --combo-values 'Small|Medium|Large'"),
		play: func(p *model) {
			p.launch("sh", p.home+"/ask.sh")
			p.batch(p.set("Name", "Zoë 世界"), p.set("Password", "s3cret"), p.set("Size", "large"), p.click("OK"))
		},
		judge: fileHolds("answer", "Zoë 世界|s3cret|Large\n0\n"),
	},
	{
		name: "zenity-question", short: true,
		files: asks("--question --text 'Delete all 312 invoices?'"),
		play: func(p *model) {
			p.launch("sh", p.home+"/ask.sh")
			p.reads("312 invoices")
			p.act(p.click("No"))
		},
		judge: fileHolds("answer", "1\n"),
	},
	{
		name: "zenity-long-list", short: true,
		files: asks("--list --column City" + numbered(" City-%03d", 150)),
		play: func(p *model) {
			p.launch("sh", p.home+"/ask.sh")
			p.do("capture", args{"mode": "ax", "query": "City-117"})
			p.look(p.click("City-117"))
			p.act(p.click("OK"))
		},
		judge: fileHolds("answer", "City-117\n0\n"),
	},
	{
		name:  "zenity-checklist",
		files: asks("--list --checklist --height 300 --column Pick --column Fruit FALSE Apple TRUE Pear FALSE Plum"),
		play: func(p *model) {
			p.launch("sh", p.home+"/ask.sh")
			p.batch(p.clickBefore("Pear"), p.clickBefore("Plum"), p.click("OK"))
		},
		judge: fileHolds("answer", "Plum\n0\n"),
	},
	{
		name:  "zenity-slider",
		files: asks("--scale --text Volume --max-value 200"),
		play: func(p *model) {
			p.launch("sh", p.home+"/ask.sh")
			p.batch(args{"action": "set_value", "element": p.element("slider", ""), "value": "137"}, p.click("OK"))
		},
		judge: fileHolds("answer", "137\n0\n"),
	},
	{
		name:  "zenity-late-window",
		files: map[string]string{"ask.sh": "zenity --info --text Wait --timeout 1; zenity --entry --title 'Second step' --text 'Type 4711' >~/answer\n"},
		play: func(p *model) {
			p.do("launch_app", args{"app": "sh", "arguments": []string{p.home + "/ask.sh"}})
			p.look(args{"action": "wait_for", "title": "Second step", "seconds": 30})
			p.act(typing(p.reads(`Type (\d+)`) + "\n"))
		},
		judge: fileHolds("answer", "4711\n"),
	},
	{
		name: "xterm-command",
		play: func(p *model) {
			p.do("launch_app", args{"app": "xterm", "capture_after": true, "mode": "vision"})
			p.act(typing("echo 'a|b' $((6*7)) >~/out\n"))
		},
		judge: fileHolds("out", "a|b 42\n"),
	},
	{
		name: "xterm-interrupt",
		play: func(p *model) {
			p.do("launch_app", args{"app": "xterm", "capture_after": true, "mode": "vision"})
			p.batch(typing("sleep 600\n"), args{"action": "wait", "seconds": 0.5}, key("ctrl+c"), typing("echo stopped >~/out\n"))
		},
		judge: fileHolds("out", "stopped\n"),
	},
}

var editorTasks = []appTask{
	{
		name: "mousepad-save-as", short: true,
		play: func(p *model) {
			p.launch("mousepad")
			p.look(batch(typing("Grüße\nzweite Zeile"), menu("File", "Save As")))
			p.look(batch(p.set("Name", p.home+"/note.txt"), p.click("Save")))
			p.wantTitle("note.txt")
		},
		judge: fileHolds("note.txt", "Grüße\nzweite Zeile"),
	},
	{
		name:  "mousepad-replace",
		files: map[string]string{"pets.txt": "cat dog cat\n"},
		play: func(p *model) {
			p.launch("mousepad", p.home+"/pets.txt")
			p.look(menu("Search", "Find and Replace"))
			p.look(batch(p.set("Search for", "cat"), p.set("Replace with", "owl"), p.set("Replace all in", "true")))
			p.act(p.click("Replace All"))
			p.look(args{"action": "close_window"})
			p.act(menu("File", "Save"))
		},
		judge: fileHolds("pets.txt", "owl dog owl\n"),
	},
	{
		name:  "mousepad-close-and-save",
		files: map[string]string{"list.txt": "milk\n"},
		play: func(p *model) {
			p.launch("mousepad", p.home+"/list.txt")
			p.look(batch(key("ctrl+end"), typing("eggs\n"), args{"action": "close_window"}))
			p.reads("save the changes")
			p.act(p.click("Save"))
		},
		judge: fileHolds("list.txt", "milk\neggs\n"),
	},
	{
		name:  "mousepad-context-menu",
		files: map[string]string{"old.txt": "obsolete\n"},
		play: func(p *model) {
			p.launch("mousepad", p.home+"/old.txt")
			p.look(args{"action": "right_click", "element": p.element("text", "")})
			p.batch(p.click("Select All"), typing("new\n"), key("ctrl+s"))
		},
		judge: fileHolds("old.txt", "new\n"),
	},
	{
		name:  "featherpad-replace",
		files: map[string]string{"pets.txt": "cat dog cat\n"},
		play: func(p *model) {
			p.launch("featherpad", p.home+"/pets.txt")
			p.look(menu("Search", "Replace"))
			p.batch(p.set("To be replaced", "cat"), p.set("Replacing text", "émeu"), p.click("Replace all"), menu("File", "Save"))
		},
		judge: fileHolds("pets.txt", "émeu dog émeu\n"),
	},
	{
		name: "featherpad-save-as",
		play: func(p *model) {
			p.launch("featherpad")
			p.look(batch(args{"action": "set_value", "element": p.element("text", ""), "value": "one\ntwo\n"}, menu("File", "Save As")))
			p.look(batch(p.set("File name", p.home+"/two.txt"), p.click("Save")))
			p.wantTitle("two.txt")
		},
		judge: fileHolds("two.txt", "one\ntwo\n"),
	},
	{
		name: "featherpad-to-zenity",
		files: map[string]string{
			"log.txt": numbered("line %d: nothing of note happened\n", 600) + "the code is 90210\n",
			"ask.sh":  "zenity --entry --text Code >~/answer\n",
		},
		play: func(p *model) {
			p.launch("featherpad", p.home+"/log.txt")
			code := p.readAll(args{"element": p.element("text", ""), "query": "code"}, `code is (\d+)`)
			p.launch("sh", p.home+"/ask.sh")
			p.act(typing(code + "\n"))
		},
		judge: fileHolds("answer", "90210\n"),
	},
	{
		name:  "mousepad-to-featherpad",
		files: map[string]string{"from.txt": "naïve café\n", "to.txt": ""},
		play: func(p *model) {
			p.launch("mousepad", p.home+"/from.txt")
			p.batch(key("ctrl+a"), menu("Edit", "Copy"))
			copied := p.do("get_clipboard", nil).Content
			p.do("set_clipboard", args{"text": strings.ToUpper(copied)})
			p.launch("featherpad", p.home+"/to.txt")
			p.batch(menu("Edit", "Paste"), key("ctrl+s"))
		},
		judge: fileHolds("to.txt", "NAÏVE CAFÉ\n"),
	},
}

var fileTasks = []appTask{
	{
		name:  "pcmanfm-rename",
		files: map[string]string{"work/draft.txt": "text\n", "work/other.txt": ""},
		play: func(p *model) {
			p.launch("pcmanfm", p.home+"/work")
			p.look(args{"action": "right_click", "element": p.named("draft.txt")})
			p.look(p.click("Rename"))
			p.batch(args{"action": "set_value", "element": p.element("text", ""), "value": "final.txt"}, p.click("OK"))
		},
		judge: fileHolds("work/final.txt", "text\n"),
	},
	{
		name: "pcmanfm-move-to-new-folder", short: true,
		files: map[string]string{"work/bill.txt": "42\n"},
		play: func(p *model) {
			p.launch("pcmanfm", p.home+"/work")
			p.look(menu("File", "Create New", "Folder"))
			p.look(batch(args{"action": "set_value", "element": p.element("text", ""), "value": "Paid"}, p.click("OK")))
			p.look(args{"action": "wait_for", "label": "Paid"})
			p.look(batch(p.click("bill.txt"), key("ctrl+x"), args{"action": "double_click", "element": p.named("Paid")}))
			p.wantTitle("Paid")
			p.act(menu("Edit", "Paste"))
		},
		judge: fileHolds("work/Paid/bill.txt", "42\n"),
	},
	{
		name:  "pcmanfm-to-xterm",
		files: map[string]string{"work/report-7391.txt": ""},
		play: func(p *model) {
			p.launch("pcmanfm", p.home+"/work")
			number := p.readAll(nil, `report-(\d+)`)
			p.do("launch_app", args{"app": "xterm", "capture_after": true, "mode": "vision"})
			p.act(typing("echo " + number + " >~/out\n"))
		},
		judge: fileHolds("out", "7391\n"),
	},
}
