package chromium_test

import (
	"context"
	"errors"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	tall         = `<div style="height:2000px"></div>`
	reportClicks = `<script>onclick = e => report(e.composedPath()[0].textContent, e.isTrusted)</script>`
)

var left = chromium.Press{Button: "left"}

func TestThePointerReachesOnlyWhatWasMeant(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("scrolled out of its list, under a fixed bar", tall+`<div style="height:50px;overflow:auto">`+tall+`<button>Deep</button></div>`+tall+
		`<div style="position:fixed;inset:30% 0;background:red">Bar</div>`+reportClicks, func(r *rig) {
		r.sends(r.click("Deep"))
		r.reported("Deep true")
	})
	r.run("a link that wraps", `<p style="width:20ch;font-family:monospace">aaaaaaaaaaaaaaa <a href=#>bb cc</a> ddddddddddddddd</p>`+reportClicks, func(r *rig) {
		r.sends(r.click("bb cc"))
		r.reported("bb cc true")
	})
	r.run("covered, disabled or removed", `<button>Under</button><div style="position:fixed;inset:0 0 90%">Cookies</div>`+tall+
		`<button disabled>Off</button><button onclick="this.remove()">Once</button>`, func(r *rig) {
		r.refuses(`covered by <div> "Cookies"`)(r.click("Under"))
		r.refuses("disabled")(r.click("Off"))
		r.sends(r.click("Once"))
		r.refuses("no longer")(r.click("Once"))
	})
	r.run("after the page was left", `<a href="`+r.address("localhost", "<button>Next</button>")+`">Go</a>`, func(r *rig) {
		old := r.spot("Go")
		r.sends(r.click("Go"))
		r.until("the next page", func() bool { return r.read().Text() == "Next" })
		r.refuses("no longer")(r.input().Click(r.Context(), old, left, 1))
	})
	inner := r.address("localhost", tall+`<input aria-label=Card oninput="report(value)"><button onclick="report('paid')">Pay</button>`)
	r.run("another site's frame, out of view", tall+`<iframe style="border:9px solid" src="`+html.EscapeString(inner)+`"></iframe>`, func(r *rig) {
		r.sends(r.click("Pay"))
		r.reported("paid")
		r.does(m.EffectConfirmed)(r.set("Card", "4"))
		r.reported("4")
	})
	r.run("slotted text and hidden check boxes", `<div><template shadowrootmode=closed><button onclick="report('in')"><slot></slot></button></template>Slot</div>
		<input id=c type=checkbox hidden><label for=c>Dark</label>`, func(r *rig) {
		r.sends(r.click("Slot"))
		r.reported("in")
		r.does(m.EffectConfirmed)(r.click("Dark"))
	})
	r.run("buttons, counts and modifiers", `<p ondblclick="report('twice', event.shiftKey)" oncontextmenu="report('menu'); return false">Text</p>`, func(r *rig) {
		r.sends(r.input().Click(r.Context(), r.spot("Text"), chromium.Press{Button: "left", Modifiers: []string{"shift"}}, 2))
		r.reported("twice true")
		r.sends(r.input().Click(r.Context(), r.spot("Text"), chromium.Press{Button: "right"}, 1))
		r.reported("menu")
	})
	r.run("the wheel", `<div style="height:50px;overflow:auto" onscrollend="report(scrollTop)">List`+tall+`</div>`, func(r *rig) {
		r.does(m.EffectConfirmed)(r.input().Scroll(r.Context(), r.spot("List"), "down", 2, nil))
		r.reported("240")
	})
	r.run("a hollow shape", `<svg onclick="report(event.target.tagName)"><circle cx=50 cy=50 r=40 fill=none stroke=red /></svg>`, func(r *rig) {
		r.sends(r.click("circle"))
		r.reported("circle")
	})
	r.run("drag and drop, to a place out of view", `<p draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</p>`+tall+
		`<p ondragover="return false" ondrop="report(event.dataTransfer.getData('text'))">Bin</p>`, func(r *rig) {
		r.sends(r.input().Drag(r.Context(), r.spot("Card"), r.spot("Bin"), left))
		r.reported("card")
	})
	r.run("a drag that is cut short lets go", `<p>From</p>`+tall+`<p id=to>To</p><script>onmousedown = () => to.remove(); onmouseup = () => report("up")</script>`, func(r *rig) {
		if _, err := r.input().Drag(r.Context(), r.spot("From"), r.spot("To"), left); !errors.Is(err, chromium.ErrGone) {
			r.Fatal(err)
		}
		r.reported("up")
	})
	r.run("dialogs", `<button onclick="report(prompt('Name?', 'x'))">Ask</button><p onmousedown="report(confirm('Sure?'))">Press</p>`, func(r *rig) {
		page := r.page
		r.sends(r.click("Ask"))
		r.refuses("dialog")(r.click("Ask"))
		r.read()
		if got, want := r.listing(), `dialog "Name?" | entry ="x" | push button "OK" | push button "Cancel"`; got != want {
			r.Fatalf("got %s", got)
		}
		r.does(m.EffectConfirmed)(r.input().Type(r.Context(), nil, "Ada"))
		r.does(m.EffectConfirmed)(r.click("OK"))
		r.reported("Ada")
		r.refuses("no longer")(r.click("OK"))
		r.page = page
		r.sends(r.click("Press"))
		r.does(m.EffectConfirmed)(r.input().Key(r.Context(), nil, keyboard.Chord{Key: "escape"}))
		r.reported("false")
	})
}

func TestValuesAreSetAsAPersonWould(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const reportChanges = `<script>onchange = e => report(e.target.value)</script>`
	r.run("selects, dates and sliders", `<select aria-label=Size><option>S<option value=l>Large<option disabled>XL</select>
		<input aria-label=Day type=date><input aria-label=Level type=range step=5><input aria-label=Age type=number>`+reportChanges, func(r *rig) {
		r.refuses("no such option")(r.set("Size", "M"))
		r.refuses("disabled")(r.set("Size", "XL"))
		r.refuses("2027-03-09")(r.set("Day", "9 March"))
		r.refuses("steps of 5")(r.set("Level", "12"))
		r.refuses("12.5")(r.set("Age", "old"))
		for _, c := range [][3]string{{"Size", "large", "l"}, {"Day", "2028-02-29", "2028-02-29"}, {"Level", "15", "15"}} {
			r.does(m.EffectConfirmed)(r.set(c[0], c[1]))
			r.reported(c[2])
		}
		r.does(m.EffectConfirmed)(r.input().Type(r.Context(), new(r.spot("Day")), "2030-01-02"))
		r.reported("2030-01-02")
	})
	r.run("several options", `<select aria-label=Top multiple onchange="report(...[...selectedOptions].map(o => o.text))"><option selected>A<option>B<option>C</select>`, func(r *rig) {
		r.does(m.EffectConfirmed)(r.set("Top", "C, B"))
		r.reported("B C")
		r.sends(r.input().Click(r.Context(), r.spot("A"), chromium.Press{Button: "left", Modifiers: []string{"ctrl"}}, 1))
		r.reported("A B C")
	})
	r.run("text", `<input aria-label=Mail type=email value=a@b><input aria-label=Short maxlength=2><input aria-label=Fixed readonly>
		<textarea aria-label=Long></textarea><div aria-label=Rich contenteditable>old</div>`, func(r *rig) {
		long := strings.Repeat("é世😀 line\n", 100)
		r.does(m.EffectConfirmed)(r.input().Type(r.Context(), new(r.spot("Mail")), ".Org"))
		r.does(m.EffectConfirmed)(r.input().Type(r.Context(), new(r.spot("Long")), long))
		r.does(m.EffectConfirmed)(r.input().Type(r.Context(), nil, "😀é\n<"))
		r.does(m.EffectConfirmed)(r.set("Rich", "new one"))
		r.does(m.EffectPartial)(r.set("Short", "abc"))
		r.refuses("read-only")(r.set("Fixed", "x"))
		r.read()
		for label, want := range map[string]string{"Mail": "a@b.Org", "Long": long + "😀é\n<", "Rich": "new one", "Short": "ab"} {
			if got := r.element(label).Value; got != want {
				r.Errorf("%s holds %q, want %q", label, got, want)
			}
		}
		r.does(m.EffectConfirmed)(r.set("Mail", ""))
	})
	r.run("keys", `<input aria-label=Field onkeyup="report(event.key, event.code, event.keyCode, event.ctrlKey, value)" value=old>`, func(r *rig) {
		for _, c := range [][2]string{{"ctrl+a", "a KeyA 65 true old"}, {"shift+/", "? Slash 191 false ?"}, {"backspace", "Backspace Backspace 8 false "}} {
			chord, _ := keyboard.Parse(c[0])
			r.sends(r.input().Key(r.Context(), new(r.spot("Field")), chord))
			r.reported(c[1])
		}
	})
	r.run("widgets of the page's own", `<p role=slider tabindex=0 aria-valuenow=2 onkeydown="ariaValueNow -= event.key == 'ArrowUp' ? -2 : 2">Level</p>
		<p role=checkbox aria-checked=false onclick="ariaChecked = ariaChecked == 'false'">Tick</p><p>Words</p>`, func(r *rig) {
		r.does(m.EffectConfirmed)(r.set("Level", "8"))
		r.does(m.EffectPartial)(r.set("Level", "5"))
		r.does(m.EffectConfirmed)(r.set("Tick", "true"))
		r.does(m.EffectConfirmed)(r.set("Tick", "true"))
		r.refuses("no value")(r.set("Words", "x"))
	})
	r.run("files", `<input aria-label=File type=file onchange="files[0].text().then(report)">`, func(r *rig) {
		file := filepath.Join(r.TempDir(), "a b.txt")
		r.refuses("no file")(r.set("File", file))
		r.refuses("no file")(r.set("File", filepath.Dir(file)))
		os.WriteFile(file, []byte("content"), 0o600)
		r.does(m.EffectConfirmed)(r.set("File", file))
		r.reported("content")
	})
	r.run("a page that freezes", `<button onclick="report('frozen'); for (;;);">Freeze</button>`, func(r *rig) {
		ctx, cancel := context.WithCancel(r.Context())
		go func() { <-r.reports; cancel() }()
		if _, err := r.input().Click(ctx, r.spot("Freeze"), left, 1); !errors.Is(err, context.Canceled) || r.writes != 1 {
			r.Fatalf("got %v after %d writes", err, r.writes)
		}
	})
}
