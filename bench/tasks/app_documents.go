package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/testrig/samples"
)

// withQuestion adds a dialog for the answer of a task that only reads.
func withQuestion(files map[string]string) map[string]string {
	maps.Copy(files, asks("--entry"))
	return files
}

func (p *model) answer(text string) {
	p.launch("sh", p.home+"/ask.sh")
	p.act(typing(text + "\n"))
}

func answerIs(want string) func(home string) error { return fileHolds("answer", want+"\n0\n") }

// fileMatches is a judge that looks for a pattern in a file of the home.
func fileMatches(name, pattern string) func(home string) error {
	return func(home string) error {
		got, err := os.ReadFile(filepath.Join(home, name))
		if err == nil && !regexp.MustCompile(pattern).Match(got) {
			return fmt.Errorf("nothing in %s matches %q", name, pattern)
		}
		return err
	}
}

func (p *model) search(query string) {
	p.look(args{"action": "capture", "capture_after": false, "title": p.title, "query": query})
}

var (
	orders = samples.Workbook(
		samples.Sheet{Name: "Orders", Cells: numbered("order %[1]d\t%[1]d7\n", 10_000)},
		samples.Sheet{Name: "Rates", Cells: "Freight\t41\n"})
	talk = samples.Slides(samples.Slide{Text: "Welcome"}, samples.Slide{Text: "Plans"}, samples.Slide{Text: "Budget", Notes: "Ask for 4410"})
)

var documentTasks = []appTask{
	{
		name:  "calc-far-row",
		files: withQuestion(map[string]string{"orders.fods": orders}),
		play: func(p *model) {
			p.office("orders.fods", p.home+"/orders.fods")
			p.search("order 8765")
			p.answer(p.reads(`order 8765 \| (\d+)`))
		},
		judge: answerIs("87657"),
	},
	{
		name:  "calc-other-sheet",
		files: map[string]string{"orders.fods": orders},
		play: func(p *model) {
			p.office("orders.fods", p.home+"/orders.fods")
			rate := p.readAll(args{"range": "Rates"}, `Freight\t(\d+)`)
			p.batch(args{"action": "set_value", "range": "Rates!A2", "value": "Total\t=SUM(Orders.B1:B2)+" + rate}, key("ctrl+s"))
		},
		judge: fileMatches("orders.fods", `(?s)Total</text:p>.{0,200}office:value="85"`),
	},
	{
		name:  "writer-last-page",
		files: withQuestion(map[string]string{"report.fodt": samples.Text(append(samples.Numbered("Remark %d.", 200), "The code is 5582.")...)}),
		play: func(p *model) {
			p.office("report.fodt", p.home+"/report.fodt")
			p.answer(p.readAll(nil, `code is (\d+)`))
		},
		judge: answerIs("5582"),
	},
	{
		name:  "impress-notes",
		files: withQuestion(map[string]string{"talk.fodp": talk}),
		play: func(p *model) {
			p.office("talk.fodp", p.home+"/talk.fodp")
			p.answer(p.readAll(nil, `Notes: Ask for (\d+)`))
		},
		judge: answerIs("4410"),
	},
	{
		name:  "impress-edit-slide",
		files: map[string]string{"talk.fodp": talk},
		play: func(p *model) {
			p.office("talk.fodp", p.home+"/talk.fodp")
			p.look(p.click("Slide 2"))
			p.reads("Plans")
			p.batch(args{"action": "set_value", "element": p.element("paragraph", ""), "value": "Plans for Zoë"}, key("ctrl+s"))
		},
		judge: fileMatches("talk.fodp", `(?s)Welcome.*Plans for Zoë.*Budget`),
	},
	{
		name:  "evince-last-page",
		files: withQuestion(map[string]string{"year.pdf": samples.PDF(append(samples.Numbered("Page %d", 39), "Revenue was 25118")...)}),
		play: func(p *model) {
			p.launch("evince", p.home+"/year.pdf")
			p.answer(p.readAll(nil, `Revenue was (\d+)`))
		},
		judge: answerIs("25118"),
	},
	{
		name:  "firefox-read",
		files: withQuestion(map[string]string{"bill.html": "<title>Bill</title><p>See <a href=#>the terms</a>; you owe <b>742</b> EUR <button>Pay</button>"}),
		play: func(p *model) {
			p.launch("firefox-esr", p.home+"/bill.html")
			p.answer(p.reads(`you owe (\d+)`))
		},
		judge: answerIs("742"),
	},
	{
		name: "firefox-form",
		files: map[string]string{"form.html": strings.Join([]string{
			`<meta charset=utf-8><title>Order</title><form id=f><label>Name <input name=n value=old></label>`,
			`<label>Size <select name=s><option>S<option disabled>M<option>L</select></label><label>Day <input name=d type=date></label></form>`,
			`<a href=# download=order.txt onclick="href='data:,'+encodeURI([...new FormData(f).values()].join('|'))">Download</a>`,
		}, "\n")},
		play: func(p *model) {
			p.launch("firefox-esr", p.home+"/form.html")
			p.batch(p.set("Name", "Zoë 😀"), p.set("Size", "L"), p.set("Day", "2027-03-09"), p.click("Download"))
		},
		judge: fileHolds("Downloads/order.txt", "Zoë 😀|L|2027-03-09"),
	},
}
