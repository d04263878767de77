package main

import (
	"maps"
	"strings"
)

// officeFiles adds the settings of someone who has started LibreOffice before.
func officeFiles(files map[string]string) map[string]string {
	all := map[string]string{".config/libreoffice/4/user/registrymodifications.xcu": `<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Misc"><prop oor:name="ShowTipOfTheDay"><value>false</value></prop></item>
</oor:items>`}
	maps.Copy(all, files)
	return all
}

const stock = "Fruit,Count\nPear,4\nApple,3\nPlum,9\n"

// byteOrderMark begins a text file that Writer has saved.
const byteOrderMark = "\uFEFF"

// office waits on if a busy machine is slower than launch_app is patient.
func (p *model) office(title string, arguments ...string) {
	p.launch("soffice", arguments...)
	if !strings.Contains(p.title, title) {
		p.look(args{"action": "wait_for", "title": title, "seconds": 30})
	}
}

// openCSV goes through the import dialog.
func (p *model) openCSV(name string) {
	p.office("Text Import", p.home+"/"+name)
	p.act(p.click("OK"))
	p.look(args{"action": "wait_for", "title": name + " - LibreOffice Calc", "seconds": 30})
	if !strings.Contains(p.seen, `"A1"`) { // A busy machine may not have read it in time.
		p.look(args{"action": "capture", "capture_after": false, "title": name})
	}
}

// saveInPlace answers the question about the file's format.
func (p *model) saveInPlace(steps ...args) {
	p.look(batch(append(steps, key("ctrl+s"))...))
	p.reads("may contain formatting")
	p.look(p.click("Use Text"))
}

var officeTasks = []appTask{
	{
		name:  "calc-edit-cell",
		files: officeFiles(map[string]string{"stock.csv": stock}),
		play: func(p *model) {
			p.openCSV("stock.csv")
			p.saveInPlace(p.set("B3", "30"), p.set("A4", "P"))
		},
		judge: fileHolds("stock.csv", "Fruit,Count\nPear,4\nApple,30\nP,9\n"),
	},
	{
		name:  "calc-sum",
		files: officeFiles(map[string]string{"stock.csv": stock}),
		play: func(p *model) {
			p.openCSV("stock.csv")
			p.saveInPlace(p.click("A4"), key("down"), typing("Total\t=SUM(B2:B4)\n"))
		},
		judge: fileHolds("stock.csv", stock+"Total,16\n"),
	},
	{
		name:  "calc-sort",
		files: officeFiles(map[string]string{"stock.csv": stock}),
		play: func(p *model) {
			p.openCSV("stock.csv")
			p.saveInPlace(p.click("B2"), menu("Data", "Sort Descending"))
		},
		judge: fileHolds("stock.csv", "Fruit,Count\nPlum,9\nPear,4\nApple,3\n"),
	},
	{
		name:  "calc-to-mousepad",
		files: officeFiles(map[string]string{"parts.csv": numbered("part %[1]d,%[1]d5\n", 120), "price.txt": ""}),
		play: func(p *model) {
			p.openCSV("parts.csv")
			price := p.readAll(nil, `part 111\t(\d+)`)
			p.launch("mousepad", p.home+"/price.txt")
			p.batch(typing(price), key("ctrl+s"))
		},
		judge: fileHolds("price.txt", "1115"),
	},
	{
		name:  "writer-append",
		files: officeFiles(map[string]string{"letter.txt": "Dear Ada,\n"}),
		play: func(p *model) {
			p.office("letter.txt", "--writer", p.home+"/letter.txt")
			p.saveInPlace(key("ctrl+end"), typing("\nSee you in "+p.readAll(nil, `Dear (\w+)`)+" Street."))
		},
		judge: fileHolds("letter.txt", byteOrderMark+"Dear Ada,\nSee you in Ada Street.\n"),
	},
	{
		name:  "writer-replace",
		files: officeFiles(map[string]string{"letter.txt": "The cat saw a cat.\n"}),
		play: func(p *model) {
			p.office("letter.txt", "--writer", p.home+"/letter.txt")
			p.look(menu("Edit", "Find and Replace"))
			p.batch(p.set("Find", "cat"), p.set("Replace", "fox"), p.click("Replace All"))
			p.look(args{"action": "close_window"})
			p.saveInPlace()
		},
		judge: fileHolds("letter.txt", byteOrderMark+"The fox saw a fox.\n"),
	},
}
