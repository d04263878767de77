package chromium_test

import (
	"fmt"
	"slices"
	"testing"

	m "github.com/deskhand-engine/deskhand/messages"
)

func TestPagesAreListedAsAPersonSeesThem(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, c := range []struct{ name, html, want string }{
		{"text joins across markup, and parts at links and blocks",
			`<h1>Hi</h1><p>Enter <b>K</b>X, or <a href="/x">ask <i>us</i></a>.<br>Bye</p><pre>a
 b</pre>`,
			`heading "Hi" | static "Enter KX, or" | link "ask us" | static "." | static "Bye" | static "a\n b"`},
		{"what is hidden is left out",
			`<p hidden>a</p><p style="visibility:hidden">b<i style="visibility:visible">shown</i></p><p style="opacity:0">c</p><input type=hidden value=d>
			<div style="height:0;overflow:hidden"><button>e</button></div><details><summary>More</summary>f</details>`,
			`static "shown" | push button "More"`},
		{"fields have names, values and states",
			`<label>Name <input value=Ada></label><label for=p>Pin</label><input id=p type=password value=1234><input placeholder=City disabled>
			<label><input type=checkbox checked> Tea</label><textarea aria-label=Note>x</textarea><input type=submit><div contenteditable><p>a<p>b</div>`,
			`entry "Name" ="Ada" | password text "Pin" ="••••" | entry "City" disabled | check box "Tea" checked | entry "Note" ="x" | push button "Submit" | entry ="a\nb"`},
		{"selects have options",
			`<label>Size <select><option>S<optgroup label=Big><option selected>L</select></label><select multiple><option>A<option selected>B</select>`,
			`combo box "Size" ="L" options=["S" "L"] | list box ="B" | list item "A" | list item "B" selected`},
		{"things without a role are found by a handler or a cursor",
			`<p>a <span id=s>b</span> c <span style="cursor:pointer">d</span></p><div draggable=true>e</div>
			<div style="cursor:pointer"><div>f</div><i class=trash style="display:block;width:9px;height:9px"></i></div>
			<svg><circle id=dot r=9 onclick="" /></svg><script>s.addEventListener("mousedown", () => {})</script>`,
			`static "a" | clickable "b" | static "c" | clickable "d" | draggable "e" | static "f" | image "trash" | clickable "circle dot" ="black"`},
		{"swatches and shapes have colours",
			`<style>i { display: inline-block; width: 20px; height: 20px }</style><i style="background:teal"></i><i onclick="" style="background:#d22"></i><i></i>
			<svg><rect width=20 height=20 fill=blue /><text y=50 fill=red>K</text><line x2=50 y1=70 y2=70 stroke=lime /><path d="M0 0h9v9z"/></svg>`,
			`shape ="teal" | clickable "i" ="red #dd2222" | shape "rect" ="blue" | static "K" ="red" | shape "line" ="lime"`},
		{"icons are listed unless they are decoration, by their rarest classes",
			`<style>i { display: inline-block; width: 12px; height: 12px; background: linear-gradient(red, blue) }</style>
			<p>Mail <i class="icon-of-the-common-kind with-round-corners bin"></i><i aria-hidden=true class="icon-of-the-common-kind with-round-corners"></i><button><i></i>Send</button>`,
			`static "Mail" | image "bin icon-of-the-common-kind" | push button "Send"`},
		{"parts that one handler serves are apart",
			`<p>Ask <span style="text-decoration:underline">us</span> <span>now</span></p><p onclick=""><span>a</span> <span>b</span></p>
			<div id=track onclick="" style="width:200px"><div id=knob tabindex=0 style="width:9px;height:9px"></div></div>`,
			`static "Ask" | static "us" | static "now" | static "a" | static "b" | clickable "track" | clickable "knob"`},
		{"ARIA widgets",
			`<div role=tab aria-selected=true><a href=#>One</a></div><button aria-label=Close>×</button><button><img alt=Find width=9 height=9></button>
			<div role=switch aria-checked=false>Wi-Fi</div><div role=slider aria-valuenow=3 aria-labelledby=v style="height:9px"></div><p id=v>Volume</p>`,
			`page tab "One" selected | push button "Close" | push button "Find" | check box "Wi-Fi" unchecked | slider "Volume" ="3" | static "Volume"`},
		{"a label stands in for its hidden control",
			`<input id=c type=checkbox style="display:none"><label for=c>Dark</label><div><input type=file name=photo hidden></div>`,
			`check box "Dark" unchecked | file chooser "photo"`},
		{"tables keep their rows and columns",
			`<table><tr><th>A<th>B<tr><td><td>2</table>`,
			`table row | table header "A" | table header "B" | table row | table cell | table cell "2"`},
		{"a grid's cells are cells, though they take the focus",
			`<div role=grid><div role=row><div role=gridcell tabindex=0>a</div><div role=gridcell><span style="cursor:pointer">b</span></div></div></div>`,
			`table row | table cell "a" | table cell "b"`},
		{"a list in a cell is a part of its row, and a picture and a name are one link",
			`<table><tr><td><a href=/ada><img alt=Ada width=9 height=9></a> <a href=/ada>Ada</a><td><ul><li><button>More</button></ul></table>`,
			`table row | link "Ada" | push button "More"`},
		{"closed shadow trees and slots",
			`<div><template shadowrootmode=closed><label for=i>In</label><input id=i><slot></slot></template>slotted</div>
			<div><template shadowrootmode=closed><label for=i>Other</label><input id=i></template></div>`,
			`entry "In" | static "slotted" | entry "Other"`},
		{"a control says its name once, and its states",
			`<button aria-label="Save draft">save</button><button><span role=img aria-label=pen style="display:inline-block;width:9px;height:9px"></span>Edit</button>
			<p><svg width=9 height=9 class=inbox></svg> Inbox</p><label for=s>Notify</label><button id=s role=switch aria-checked=false><b class=knob style="display:block;width:16px;height:16px;background:#888"></b></button>
			<input aria-label=Mail required aria-invalid=true><button aria-label=Cart>3 items</button>`,
			`push button "Save draft" | push button "Edit" | static "Inbox" | check box "Notify" unchecked | entry "Mail" required invalid | push button "Cart" ="3 items"`},
		{"aria-modal hides what is behind it, and not what is over it",
			`<button>Behind</button><div role=dialog aria-modal=true style="position:fixed;inset:0;background:#fff">Sure?</div><p role=option style="position:absolute;z-index:9;top:90px">Over</p>`,
			`dialog | static "Sure?" | list item "Over"`},
		{"an editor takes the label of the field that it hides",
			`<label for=b>Body</label><div><input id=b type=hidden><div><div contenteditable>x</div></div></div>`,
			`entry "Body" ="x"`},
		{"a banner is no modal, whatever it says",
			`<button>Beside</button><div role=dialog aria-modal=true style="position:fixed;bottom:0">Cookies</div>`,
			`push button "Beside" | dialog | static "Cookies"`},
		{"a modal dialog hides the rest",
			`<button>Behind</button><dialog id=d>Sure?</dialog><script>d.showModal()</script>`,
			`dialog | static "Sure?"`},
	} {
		r.run(c.name, c.html, func(r *rig) {
			if got := r.listing(); got != c.want {
				r.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}

	r.run("bounds are the part in view", `<style>* { margin: 0; border: 0; padding: 0 } button { display: block; width: 50px; height: 40px }</style>
		<div id=list style="height:60px;overflow:hidden"><button>Gone</button><button>Cut</button><button>Whole</button><button>Below</button></div>
		<iframe style="border:3px solid;padding:2px" srcdoc="<button style='position:fixed;left:10px;top:10px;width:50px;height:20px'>Framed</button>"></iframe>
		<script>list.scrollTop = 60</script>`, func(r *rig) {
		for label, want := range map[string]m.Rect{
			"Gone": {}, "Cut": {Width: 50, Height: 20}, "Whole": {Y: 20, Width: 50, Height: 40}, "Below": {}, "Framed": {X: 15, Y: 75, Width: 50, Height: 20},
		} {
			if got := r.element(label).Bounds; got != want {
				r.Errorf("%s is at %v, want %v", label, got, want)
			}
		}
	})

	r.run("cards are rows", `<div><div><h3>Tea</h3><div><b>2 €</b><button>Buy</button></div></div><div><h3>Jam</h3><div><button>Buy</button></div></div></div><p>End`, func(r *rig) {
		var rows []int
		for _, e := range r.page.Elements[1:] {
			rows = append(rows, e.Row)
		}
		if want := []int{1, 1, 1, 2, 2, 0}; !slices.Equal(rows, want) {
			r.Errorf("%s are in the rows %v, want %v", r.listing(), rows, want)
		}
	})

	r.run("an element is checked without its page", `<ul><li><span id=who>Ann</span> <button>Delete</button><li>Bob <button>Delete</button></ul><label>Name <input></label>
		<button onclick="who.textContent = 'Anna'; textContent = 'Done'">Go</button>`, func(r *rig) {
		handles, elements := r.page.Handles(), r.page.Elements
		r.sends(r.click("Go"))
		var got []string
		for i, e := range elements {
			if !e.IsText {
				got = append(got, fmt.Sprint(e.Label, " ", handles[i].Unchanged(r.Context(), e.Row != 0)))
			}
		}
		if want := []string{"Delete false", "Delete true", "Name true", "Go false"}; !slices.Equal(got, want) {
			r.Errorf("got %q, want %q", got, want)
		}
	})

	r.run("the text keeps lines and cells", `<h1>Hi</h1><p>See <a href=x>this</a>, <b>now</b>.<table><tr><td>a<td>b<tr><td>c<td>d</table><input type=password value=xy>`, func(r *rig) {
		if got, want := r.page.Text(), "Hi\nSee this, now.\na\tb\nc\td\n••"; got != want {
			r.Errorf("got %q, want %q", got, want)
		}
	})
}
