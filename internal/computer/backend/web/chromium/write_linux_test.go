package chromium_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestAWriteIsWhatThePageKeeps(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("a field is left before it is read back", `<input aria-label=Quantity onblur="value = Math.min(10, value)"><input aria-label=City role=combobox onblur="value = ''">
		<input aria-label=Late onchange="setTimeout(() => value = 'other', 200)"><form onsubmit="report(find.value); return false"><input aria-label=Find id=find name=find></form>`, func(r *rig) {
		r.does(m.EffectPartial)(r.set("Quantity", "25"))
		r.does(m.EffectConfirmed)(r.set("Quantity", "7"))
		r.does(m.EffectPartial)(r.set("City", "Bern"))
		r.does(m.EffectPartial)(r.set("Late", "mine"))
		r.does(m.EffectConfirmed)(r.set("Find", "tea"))
		r.sends(r.input().Key(r.Context(), nil, keyboard.Chord{Key: "return"}))
		r.reported("tea")
	})
	const chat = `onkeydown="if (event.key == 'Enter') { report('sent'); return false }"`
	r.run("a newline never sends a field of many lines", `<textarea aria-label=Plain `+chat+`></textarea><div aria-label=Rich contenteditable `+chat+`></div>`, func(r *rig) {
		const text = "total:\t1250\n\n  is  1250"
		for _, label := range []string{"Plain", "Rich"} {
			r.does(m.EffectConfirmed)(r.typeIn(label, "old\ntext"))
			r.does(m.EffectConfirmed)(r.set(label, text))
			r.does(m.EffectConfirmed)(r.input().Type(r.Context(), nil, "\nend"))
			if r.read(); r.element(label).Value != text+"\nend" || len(r.reports) > 0 {
				r.Errorf("%s holds %q, after %d were sent", label, r.element(label).Value, len(r.reports))
			}
		}
	})
	r.run("elsewhere it presses Enter, at any length, and says so", `<form onsubmit="report(a.value.length, b.value); return false"><input aria-label=First id=a><input id=b><input type=submit></form>`, func(r *rig) {
		in := r.input()
		r.sends(in.Type(r.Context(), new(r.spot("First")), strings.Repeat("x", 300)+"\tsecond\n"))
		if r.reported("300 second"); !strings.Contains(in.Note, "pressed Enter") {
			r.Errorf("the note is %q", in.Note)
		}
	})
	r.run("text at the focus is judged too", `<input autofocus aria-label=Short maxlength=2>`, func(r *rig) {
		r.sends(r.click("Short"))
		r.does(m.EffectPartial)(r.input().Type(r.Context(), nil, "abc"))
	})
	r.run("a select of the page's own", `<button role=combobox aria-label=Size aria-controls=list id=size onclick="list.hidden = false">Small</button>
		<ul id=list role=listbox hidden onclick="report(size.textContent = event.target.textContent); hidden = true"><li role=option>Small<li role=option>Large</ul>`, func(r *rig) {
		r.does(m.EffectConfirmed)(r.set("Size", "large"))
		r.reported("Large")
		r.does(m.EffectPartial)(r.set("Size", "Huge"))
	})
	r.run("an editor that cannot be read whole is not replaced", `<div class=ace_editor>line 1<textarea class=ace_text-input></textarea></div>`, func(r *rig) {
		r.refuses("only a part")(r.set("code editor", "new"))
		if _, complete := r.whole(); complete {
			r.Error("it was read as whole")
		}
	})
	r.run("a file goes to a drop zone, and to a button under its input", `<p ondragover="event.preventDefault()" ondrop="event.preventDefault(); event.dataTransfer.files[0].text().then(report)">Drop</p>
		<p>Plain</p><div style="position:relative"><button>Choose</button><input type=file style="position:absolute;inset:0;opacity:0" onchange="report(files[0].name)"></div>`, func(r *rig) {
		file := filepath.Join(r.TempDir(), "a.txt")
		os.WriteFile(file, []byte("content"), 0o600)
		r.sends(r.set("Drop", file))
		r.reported("content")
		r.does(m.EffectConfirmed)(r.set("Choose", file))
		r.reported("a.txt")
		if _, err := r.set("Plain", file); err == nil || !strings.Contains(err.Error(), "takes no file") {
			r.Errorf("got %v", err)
		}
	})
	r.run("a file goes through any button", `<button onclick="const i = document.createElement('input'); i.type = 'file'; i.onchange = () => i.files[0].text().then(report); i.click()">Upload</button>`, func(r *rig) {
		file := filepath.Join(r.TempDir(), "a.txt")
		r.refuses("no file")(r.set("Upload", file))
		os.WriteFile(file, []byte("content"), 0o600)
		r.sends(r.set("Upload", file))
		r.reported("content")
		r.sends(r.click("Upload"))
		r.read()
		r.sends(r.set("File to upload", file))
		r.reported("content")
	})
}
