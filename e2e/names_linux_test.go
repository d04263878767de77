package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

// reporter has a page tell its server the id of what is clicked, and the id and value of what is changed.
const reporter = `<!doctype html><meta charset=utf-8><title>Case</title><script>
const tell = text => { const r = new XMLHttpRequest(); r.open("POST", "/", false); r.send(text) }
addEventListener("click", e => e.target.id && !e.target.matches("input,select") && tell(e.target.id), true)
addEventListener("input", e => tell(e.target.id + "=" + (e.target.type == "checkbox" ? e.target.checked : e.target.value)), true)
</script>`

// pages serves whatever page it was last given, in a launched browser.
type pages struct {
	*rig
	*httptest.Server
	mu   *sync.Mutex
	html *string
	got  *[]string
}

func withPages(t *testing.T, adjust ...func(*deskhand.Config)) pages {
	t.Parallel()
	p := pages{mu: new(sync.Mutex), html: new(string), got: new([]string)}
	p.rig = newRig(t, nil, realtest.Executable, append(adjust, func(c *deskhand.Config) { c.PrivateDesktop = true })...)
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		p.mu.Lock()
		defer p.mu.Unlock()
		if req.Method == http.MethodPost {
			*p.got = append(*p.got, string(body))
		}
		io.WriteString(w, reporter+cmp.Or(req.URL.Query().Get("html"), *p.html))
	}))
	t.Cleanup(p.Close)
	p.do(`{"action":"launch_app","app":"chromium","urls":[%q],"capture_after":true,"mode":"ax",
		"arguments":["--no-sandbox","--disable-background-networking","--disable-component-update"]}`, p.URL)
	return p
}

// show loads a page, and captures it.
func (p pages) show(html string) m.Result {
	p.Helper()
	p.mu.Lock()
	*p.html, *p.got = html, nil
	p.mu.Unlock()
	const capture = `{"action":"capture","mode":"ax"}`
	p.do(`{"action":"set_value","element":%d,"value":%q}`, p.do(capture).Elements[0].Index, p.URL)
	return p.do(capture)
}

func (p pages) reported(want string) {
	p.Helper()
	p.do(`{"action":"read"}`) // The page has then run its handlers.
	p.mu.Lock()
	defer p.mu.Unlock()
	var got string
	for i, report := range *p.got { // A value may come in parts.
		if i+1 == len(*p.got) || !strings.HasPrefix((*p.got)[i+1], report) || !strings.Contains(report, "=") {
			got = strings.TrimSpace(got + " " + report)
		}
	}
	if got != want {
		p.Errorf("the page reported %q, want %q", got, want)
	}
	*p.got = nil
}

func (p pages) step(name string, test func(pages)) {
	p.T.(*testing.T).Run(name, func(t *testing.T) {
		sub, own := *p.rig, p
		sub.T, own.rig = t, &sub
		test(own)
	})
}

const (
	people = `<h1>People</h1><table><tr><th>Name<th>Team<th><tr><td>Ada<td>Red<td><button id=ada>Edit</button>
		<tr><td>Bob<td>Red<td><tr><td>Bob Ray<td>Blue<td><button id=ray>Edit</button></table>`
	cards = `<div><div><h3>Pear</h3><p>In stock</p><div><span>2 EUR</span><button id=pear>Add</button></div></div>
		<div><h3>Plum</h3><p>Sold out</p></div>
		<div><h3>Fig</h3><p>In stock</p><div><span>3 EUR</span><button id=fig>Add</button></div></div></div>`
)

func TestANameFindsOneElementOfAPageOrNone(t *testing.T) {
	p := withPages(t)
	const notFound, ambiguous = m.CodeElementNotFound, m.CodeElementAmbiguous
	for _, c := range []struct {
		name, html, action, want string
		code                     m.Code
	}{
		{"exact before partial", `<button id=a>Save all</button><h1>Save</h1><button id=b>Save</button>`, `"click","label":"save"`, "b", ""},
		{"a part, by whole words", `<button id=a>Unsaved</button><button id=b>Save changes…</button>`, `"click","label":"Save"`, "b", ""},
		{"only what can be seen", `<button id=a hidden>Go</button><button id=b style="visibility:hidden">Go</button><p style="height:3000px"></p><button id=c>Go</button>`,
			`"click","label":"Go"`, "c", ""},
		{"a role", `<a id=a href=#>Open</a><button id=b>Open</button>`, `"click","label":"Open","role":"link"`, "a", ""},
		{"two alike", `<a id=a href=#>Open</a><button id=b>Open</button>`, `"click","label":"Open"`, "", ambiguous},
		{"a row", people, `"click","label":"Edit","within":"Blue"`, "ray", ""},
		{"a row without one", people, `"click","label":"Edit","within":"Bob"`, "", notFound},
		{"a card", cards, `"click","label":"Add","within":"Fig"`, "fig", ""},
		{"a card without one", strings.Replace(cards, "<button id=fig>Add</button>", "", 1), `"click","label":"Add","within":"Plum"`, "", notFound},
		{"two cards", cards, `"click","label":"Add","within":"In stock"`, "", ambiguous},
		{"a section", `<h2>Billing</h2><label>City <input id=a></label><h2>Shipping</h2><label>City <input id=b></label>`,
			`"set_value","label":"City","within":"Shipping","value":"Oslo"`, "b=Oslo", ""},
		{"a group", `<fieldset><legend>From</legend><div><span>City</span> <input id=a></div></fieldset><fieldset><legend>To</legend><div><span>City</span> <input id=b></div></fieldset>`,
			`"set_value","label":"City","within":"From","value":"Oslo"`, "a=Oslo", ""},
		{"text above a field", `<div>First name *</div><input id=a placeholder="e.g. Ada"><div>Last name *</div><input id=b>`, `"set_value","label":"Last name","value":"King"`, "b=King", ""},
		{"text after a box", `<input type=checkbox id=a> <span>Milk</span> <input type=checkbox id=b> <span>Eggs</span>`, `"click","label":"Eggs"`, "b=true", ""},
		{"late, and then enabled", `<script>onload = () => setTimeout(() => { document.body.innerHTML = "<button id=a disabled>Next</button>"; setTimeout(() => a.disabled = false, 300) }, 600)</script>`,
			`"click","label":"Next"`, "a", ""},
	} {
		p.step(c.name, func(p pages) {
			p.show(c.html)
			if res := p.try(`{"action":%s}`, c.action); res.Code != c.code || res.OK != (res.Found != nil) {
				p.Errorf("got %s", res.Text())
			}
			p.reported(c.want)
		})
	}

	p.step("an ambiguous name gives numbers that work", func(p pages) {
		p.show(cards)
		res := p.says(p.try(`{"action":"click","label":"Add"}`), `button "Add" in "Pear"`, `button "Add" in "Fig"`)
		p.do(`{"action":"click","element":%d}`, res.Elements[1].Index)
		p.reported("fig")
		p.says(p.try(`{"action":"click","label":"Adds"}`), `the nearest are button "Add"`)
	})
	p.step("a batch crosses pages once, and stays on its site", func(p pages) {
		next := "/?html=" + url.QueryEscape(`<label>Name <input id=name></label><button id=done>Done</button>`)
		p.show(fmt.Sprintf(`<a href="%s">Onward</a><a href="%s">Away</a>`, next, strings.Replace(p.URL, "127.0.0.1", "localhost", 1)+next))
		const batch = `{"action":"batch","idempotency_key":%[1]q,"steps":[{"action":"click","label":%[1]q},
			{"action":"set_value","label":"Name","value":"Ada"},{"action":"click","label":"Done","idempotency_key":"done"}]}`
		p.says(p.fails(p.try(batch, "Away"), m.Delivered, m.CodeTargetChanged), "localhost")
		p.do(`{"action":"capture","mode":"ax"}`)
		p.reported("")
		p.show(fmt.Sprintf(`<a href="%s">Onward</a>`, next))
		if res := p.do(batch, "Onward"); res.Text() != "batch: ok" {
			p.Errorf("the batch says %q", res.Text())
		}
		p.reported("name=Ada done")
		p.show("")
		if !p.do(`{"action":"click","label":"Done","idempotency_key":"done"}`).Replayed {
			p.Error("a repeat by name was not known")
		}
	})
}

func TestNumbersOutlastARedrawAndTextTellsOnlyNews(t *testing.T) {
	p := withPages(t)
	const list = `<h1>Tasks</h1><a href=#>Help</a><a href=#>About</a><button onclick="names.shift(); draw()">Drop first</button>
		<button onclick="names.reverse(); t.querySelectorAll('b').forEach((b, i) => b.textContent = names[i])">Turn</button>
		<button onclick="d.showModal()">Ask</button><dialog id=d><button onclick="d.close()">Never mind</button></dialog><table id=t></table><script>
		names = ["Oak", "Elm", "Ash"]
		draw = () => t.innerHTML = names.map(n => "<tr><td><b>" + n + "</b><td>open<td><button onclick='tell(this.closest(\"tr\").cells[0].innerText)'>Finish</button>").join("")
		draw()</script>`
	const act = `{"action":"click","label":%q,"capture_after":true,"mode":"ax"}`
	first := p.says(p.show(list), `"Elm" | "open" | [`)
	finish := named(first, "Finish")
	lacks := func(res m.Result, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if strings.Contains(res.Text(), part) {
				t.Errorf("%q is no news in:\n%s", part, res.Text())
			}
		}
	}

	after := p.says(p.do(act, "Drop first"), "gone: [")
	if lacks(after, "Elm", "Help"); len(named(after, "Finish")) != 2 || named(after, "Finish")[0].Index != finish[1].Index {
		t.Errorf("Elm's button was %d, and the list is now %+v", finish[1].Index, after.Elements)
	}
	p.says(p.do(`{"action":"capture","query":"Ash"}`), `"Ash" | "open" | [`)
	if res := p.do(`{"action":"capture","only_changes":true}`); res.Changes == nil || len(res.Elements) > 0 {
		t.Errorf("after a query and a change of mode: %s", res.Text())
	}
	lacks(p.says(p.do(act, "Ask"), "Never mind"), "Elm")
	lacks(p.says(p.do(act, "Never mind"), "as before"), "Elm")

	// The same buttons now stand in other rows, and the caller has not been told.
	p.do(`{"action":"batch","steps":[{"action":"click","label":"Turn"},{"action":"read","label":"Tasks"},{"action":"click","element":%d}]}`, finish[1].Index)
	p.reported("Elm")
	p.show(cards)
	lacks(p.says(p.do(`{"action":"capture","query":"fig"}`), `"3 EUR"`, `button "Add"`), "Pear")
}

func TestABatchByNameCrossesNativeDialogs(t *testing.T) {
	r := onConfinedDesktop(t)
	r.do(`{"action":"launch_app","app":"mousepad","capture_after":true,"mode":"ax"}`)
	path := filepath.Join(r.info().Desktop.Home, "note.txt")
	res := r.do(`{"action":"batch","capture_after":true,"mode":"ax","steps":[{"action":"type","role":"field","text":"one pear"},
		{"action":"menu","path":"Search > Find and Replace"},{"action":"set_value","label":"Search for","value":"pear"},
		{"action":"set_value","label":"Replace with","value":"plum"},{"action":"click","label":"Replace","role":"button"},{"action":"click","label":"Close"},
		{"action":"type","role":"field","text":"!"},{"action":"key","keys":"ctrl+s"},{"action":"set_value","label":"Name","value":%q},{"action":"click","label":"Save"}]}`, path)
	r.until("the file to be saved", func() bool {
		saved, _ := os.ReadFile(path)
		return strings.Contains(string(saved), "one plum")
	})
	if strings.Contains(res.Text(), "Replace") {
		t.Errorf("a dialog that came and went is told of:\n%s", res.Text())
	}

	// A number of the window that was captured means nothing in a dialog that was not.
	r.do(`{"action":"batch","steps":[{"action":"menu","path":"Search > Find and Replace"},{"action":"click","label":"Match case"}]}`)
	r.fails(r.try(`{"action":"click","element":%d}`, res.Elements[0].Index), m.NotSent, m.CodeFreshStateRequired)
	r.do(`{"action":"launch_app","app":"zenity","arguments":["--question","--ok-label=Agree"]}`)
	r.fails(r.try(`{"action":"click","label":"Agree"}`), m.NotSent, m.CodeElementNotFound)
}
