package chromium_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

// newWidgetRig serves the real widgets under /lib/.
func newWidgetRig(t *testing.T) *rig {
	if os.Getenv("DESKHAND_WEBAPPS") == "" {
		t.Skip("make webapps runs it")
	}
	r := newRig(t)
	r.routes.Handle("/lib/", http.StripPrefix("/lib/", http.FileServer(http.Dir(filepath.Join(realtest.Tools(t), "webapps", "node_modules")))))
	return r
}

func scripts(paths ...string) string {
	return `<script src="/lib/` + strings.Join(paths, `"></script><script src="/lib/`) + `"></script>`
}

var react = scripts("react/umd/react.production.min.js", "react-dom/umd/react-dom.production.min.js")

func codeMirrorModules() string {
	imports := `"codemirror": "/lib/codemirror/dist/index.js", "style-mod": "/lib/style-mod/src/style-mod.js", "w3c-keyname": "/lib/w3c-keyname/index.js",
		"crelt": "/lib/crelt/index.js", "@marijn/find-cluster-break": "/lib/@marijn/find-cluster-break/src/index.js"`
	for name := range strings.FieldsSeq("codemirror/autocomplete codemirror/commands codemirror/language codemirror/lint codemirror/search codemirror/state " +
		"codemirror/streamparser codemirror/view codemirror/lang-python lezer/common lezer/highlight lezer/lr lezer/python") {
		imports += fmt.Sprintf(`, "@%s": "/lib/@%[1]s/dist/index.js"`, name)
	}
	return `<script type=importmap>{"imports": {` + imports + `}}</script>`
}

// seededText has what editors indent, close, complete or correct.
func seededText(random *rand.Rand, lines int) string {
	words := []string{"if x:", "def f(", ")", "{", "[", `"`, "'", "total", "1250", "a  b", "é世😀", "<b>", "&amp;", "**x**", "- item", "1.", "#", "\\", "pri"}
	all := make([]string, lines)
	for i := range all {
		if random.IntN(6) > 0 || i == 0 || i == lines-1 {
			all[i] = []string{"", "", "  ", "    ", "\t"}[random.IntN(5)] + words[random.IntN(len(words))] + " " + words[random.IntN(len(words))]
		}
	}
	return strings.Join(all, "\n")
}

func TestRealEditorsKeepSeededTextWhole(t *testing.T) {
	r := newWidgetRig(t)
	monaco := scripts("monaco-editor/min/vs/loader.js") + `<script>require.config({paths: {vs: "/lib/monaco-editor/min/vs"}}); require(["vs/editor/editor.main"], () => {
		const editor = monaco.editor.create(box, {language: "python", value: "old"}); kept = () => editor.getValue(); THEN })</script>`
	// Each defines kept, which gives the text in the editor's own model.
	for name, page := range map[string]string{
		"Monaco":          strings.Replace(monaco, "THEN", "", 1),
		"Monaco, bundled": strings.Replace(monaco, "THEN", "window.monaco = undefined", 1),
		"CodeMirror": codeMirrorModules() + `<style>.cm-editor { height: 100% }</style><script type=module>import {basicSetup, EditorView} from "codemirror"; import {python} from "@codemirror/lang-python"
			const view = new EditorView({doc: "old", extensions: [basicSetup, python()], parent: box}); window.kept = () => view.state.doc.toString()</script>`,
		"Ace": scripts("ace-builds/src-min/ace.js") + `<script>const editor = ace.edit(box, {mode: "ace/mode/python", value: "old"}); kept = () => editor.getValue()</script>`,
		"Quill": scripts("quill/dist/quill.js") + `<link rel=stylesheet href=/lib/quill/dist/quill.core.css>
			<script>const editor = new Quill(box); editor.setText("old"); kept = () => editor.getText().slice(0, -1)</script>`,
		"Draft.js": react + scripts("immutable/dist/immutable.min.js") + `<script>global = window</script>` + scripts("draft-js/dist/Draft.min.js") + `<script>box.style.overflow = "auto"
			ReactDOM.createRoot(box).render(React.createElement(() => {
				const [editorState, onChange] = React.useState(() => Draft.EditorState.createWithContent(Draft.ContentState.createFromText("old")))
				kept = () => editorState.getCurrentContent().getPlainText(); return React.createElement(Draft.Editor, {editorState, onChange}) }))</script>`,
	} {
		r.run(name, `<button onclick="report(kept())">Save</button><div id=box style="height:300px"></div>`+page, func(r *rig) {
			editor := func() int {
				return slices.IndexFunc(r.read().Elements, func(e chromium.Element) bool { return e.Role == "entry" })
			}
			r.until("the editor", func() bool { return editor() >= 0 })
			for seed, lines := range []int{2, 300, 1, 9} {
				random, at := rand.New(rand.NewPCG(uint64(seed), 0)), editor()
				first, added, ref := seededText(random, lines), "\n"+seededText(random, 3), &r.page.Elements[at].Ref
				r.does(m.EffectConfirmed)(r.input().SetValue(r.Context(), ref, first))
				r.does(m.EffectConfirmed)(r.input().Type(r.Context(), &chromium.Spot{Ref: ref}, added))
				at = editor()
				if got, complete, err := r.page.Whole(r.Context(), at, patience); got != first+added || !complete || err != nil {
					r.Fatalf("seed %d: read %q, %t, %v; want %q", seed, got, complete, err, first+added)
				}
				r.sends(r.click("Save"))
				r.reported(first + added)
			}
		})
	}
}

func TestRealWidgetsKeepWhatTheyConfirm(t *testing.T) {
	r := newWidgetRig(t)
	r.run("Ant Design", `<div id=box></div>`+react+scripts("dayjs/dayjs.min.js", "antd/dist/antd.min.js")+`<script>
		const h = React.createElement, options = names => names.map(value => ({value}))
		const item = (label, control, props) => h(antd.Form.Item, {label, name: label}, h(control, props))
		ReactDOM.createRoot(box).render(h(antd.Form, {onFinish: v => report(v.Room, v.City, v.Tags, v.Due.format("D MMM"), v.Count, v.Notify)},
			item("Room", antd.Select, {options: options(Array.from({length: 60}, (_, i) => "Room " + i))}),
			item("City", antd.Select, {showSearch: true, options: options(["Bernau", "Bern", "Basel"])}),
			item("Tags", antd.Select, {mode: "multiple", options: options(["red", "green", "blue"])}),
			item("Due", antd.DatePicker), item("Count", antd.InputNumber, {max: 10}), item("Notify", antd.Switch), h(antd.Button, {htmlType: "submit"}, "Submit")))</script>`, func(r *rig) {
		r.does(m.EffectPartial)(r.set("City", "Paris"))
		r.does(m.EffectPartial)(r.set("Count", "25"))
		for _, field := range [][2]string{{"Room", "Room 47"}, {"City", "Basel"}, {"City", "Bern"}, {"Tags", "red\nblue"}, {"Due", "2027-03-09"}, {"Count", "7"}, {"Notify", "true"}} {
			r.Log(field)
			r.does(m.EffectConfirmed)(r.set(field[0], field[1]))
		}
		r.sends(r.click("Submit"))
		r.reported("Room 47 Bern red,blue 9 Mar 7 true")
	})
	r.run("AG Grid", `<div id=box style="height:480px"></div>`+scripts("ag-grid-community/dist/ag-grid-community.min.js")+`<script>
		const fields = ["id", "note", "a", "b", "c", "d", "e", "last"]
		agGrid.createGrid(box, {columnDefs: fields.map(field => ({field, editable: true})), onCellValueChanged: e => report(e.data.id, e.newValue),
			rowData: Array.from({length: 300}, (_, i) => ({id: "R" + i, note: i % 2 ? "" : "n" + i, last: "z" + i}))})</script>`, func(r *rig) {
		want := "Id\tNote\tA\tB\tC\tD\tE\tLast"
		for i := range 300 {
			want += fmt.Sprintf("\nR%d\t%s\t\t\t\t\t\tz%[1]d", i, map[bool]string{true: fmt.Sprint("n", i)}[i%2 == 0])
		}
		if got, complete := r.whole(); got != want || !complete {
			r.Errorf("read %d lines, complete %t: %q", strings.Count(got, "\n")+1, complete, got)
		}
		r.read()
		r.does(m.EffectConfirmed)(r.set("n2", "changed"))
		r.reported("R2 changed")
	})
}
