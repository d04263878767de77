package calls

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

const (
	picture      = `"force_image":true`
	thenElements = `"capture_after":true,"mode":"ax"`
)

func onScreen(ctx context.Context, r *Rig, _ int) ([]Call, error) {
	return slices.Concat(
		[]Call{
			r.action("capture", `"app":"screen",`+picture),
			r.action("click, by pixel", `"coordinate":[300,300]`),
			r.action("cursor_position", ""),
			r.action("wait, of 10 ms", `"seconds":0.01`),
			r.action("list_apps", ""),
		},
		pair(r.action("mouse_down", `"coordinate":[300,300]`), r.action("mouse_up", "")),
		pair(r.action("key_down", `"keys":"shift"`), r.action("key_up", `"keys":"shift"`)),
	), r.openDesktop(ctx, r.do("capture", `"app":"screen"`))
}

func onWindow(ctx context.Context, r *Rig, _ int) ([]Call, error) {
	launch := r.action("launch_app, with its capture", `"app":"zenity","arguments":["--forms","--add-entry","Name"],`+thenElements)
	closeWindow := r.action("close_window", "")
	return []Call{
		r.action("list_windows", ""),
		r.action("focus_app", `"app":"zenity"`),
		r.action("capture", `"app":"zenity",`+picture),
		r.action("set_value", `"label":"Name","value":"Ada"`).after(r.do("set_value", `"label":"Name","value":""`)),
		r.action("move_window", `"coordinate":[200,200]`).after(r.do("move_window", `"coordinate":[100,100]`)),
		launch.after(closeWindow.Ways[Go]),
		{Name: closeWindow.Name, Ways: closeWindow.Ways, After: launch.Ways[Go]},
	}, r.openDesktop(ctx, launch.Ways[Go])
}

func onTable(ctx context.Context, r *Rig, rows int) ([]Call, error) {
	arguments := `"--list","--height=600","--column=Order","--column=Customer"` + strings.ReplaceAll(repeatLines(`,"Order %d","Ada"`, rows), "\n", "")
	return []Call{
		r.action("capture", picture),
		r.action("read", ""),
		r.action("click, by name", `"label":"Order 3"`).after(r.do("click", `"label":"Order 5"`)),
	}, r.openDesktop(ctx, r.do("launch_app", `"app":"zenity","arguments":[`+arguments+`],`+thenElements))
}

func onEditor(ctx context.Context, r *Rig, lines int) ([]Call, error) {
	return []Call{
			r.action("capture", picture),
			r.action("read", ""),
			r.action("read, of its file", `"file":"notes.txt"`),
			r.action("key", `"keys":"ctrl+end"`),
			r.action("type, of 20 characters", `"text":"Twenty more letters."`),
			r.action("menu", `"path":["Edit","Select All"]`),
		}, r.openDesktop(ctx,
			r.write("notes.txt", repeatLines("Line %d of the notes, which is of a usual length.", lines)),
			r.do("launch_app", `"app":"mousepad","arguments":["notes.txt"],`+thenElements))
}

// navigate serves a form above a table, and returns the call that opens it.
func (r *Rig) navigate(rows int) Call {
	page := `<!doctype html><title>Orders</title><body oncontextmenu="return false"><h1>Orders</h1>
		<label>Name <input></label> <label>Notes <textarea></textarea></label>
		<button onclick="this.nextElementSibling.value++">Count</button> <output>0</output> <button>Archive</button><table>` +
		repeatLines(`<tr><td>Order %d<td>Ada Lovelace<td><a href="/">Details</a><td><button>Edit</button>`, rows)
	url := r.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }))
	return r.action("navigate, with its capture", fmt.Sprintf(`"url":%q,%s`, url, thenElements))
}

func onPage(ctx context.Context, r *Rig, rows int) ([]Call, error) {
	const button = `"label":"Count"`
	navigate := r.navigate(rows)
	return []Call{
		navigate,
		r.action("capture, with a query", `"mode":"ax","query":"Order 7"`),
		r.action("capture", picture),
		r.action("zoom", `"region":[0,0,400,300]`),
		r.action("read", ""),
		r.action("wait_for", button),
		r.action("click", button),
		r.action("click, with its capture", button+","+thenElements),
		r.action("double_click", button),
		r.action("triple_click", button),
		r.action("right_click", button),
		r.action("middle_click", button),
		r.action("hover", button),
		r.action("drag", button+`,"to_label":"Archive"`),
		r.action("set_value", `"label":"Name","value":"Ada"`),
		r.action("type", `"label":"Name","text":"Ada"`),
		r.action("key", `"keys":"end"`),
		r.action("scroll", `"amount":1`),
	}, r.openDesktop(ctx, navigate.Ways[Go])
}

func withText(ctx context.Context, r *Rig, length int) ([]Call, error) {
	text, empty := strings.Repeat("Some text ", length/10), r.do("set_value", `"label":"Notes","value":""`)
	return []Call{
		r.action("type, in a page", fmt.Sprintf(`"label":"Notes","text":%q`, text)).after(empty),
		r.action("set_value, in a page", fmt.Sprintf(`"label":"Notes","value":%q`, text)).after(empty),
		r.action("set_clipboard", fmt.Sprintf(`"text":%q`, text)),
		r.action("get_clipboard", ""),
	}, r.openDesktop(ctx, r.navigate(0).Ways[Go])
}

func inBatch(ctx context.Context, r *Rig, count int) ([]Call, error) {
	steps := strings.TrimSuffix(repeatLines(`{"action":"set_value","label":"Name","value":"%d"},`, count), ",\n")
	return []Call{r.action("batch, of set_value", `"steps":[`+steps+"]")}, r.openDesktop(ctx, r.navigate(0).Ways[Go])
}

func withFile(ctx context.Context, r *Rig, mebibytes int) ([]Call, error) {
	err := r.openDesktop(ctx)
	put, get := Ways{}, Ways{}
	for via, c := range r.clients {
		if files, ok := c.(fileClient); ok {
			put[via] = func(ctx context.Context) error { return files.put(ctx, "file", mebibytes<<20) }
			get[via] = func(ctx context.Context) error { return files.get(ctx, "file", mebibytes<<20) }
		}
	}
	return []Call{{Name: "put it", Ways: put}, {Name: "get it", Ways: get}}, err
}

func withFolder(ctx context.Context, r *Rig, files int) ([]Call, error) {
	var writes []Step
	for i := range files {
		writes = append(writes, r.write(fmt.Sprint("folder/file-", i), "text"))
	}
	if err := r.openDesktop(ctx, writes...); err != nil {
		return nil, err
	}
	session := r.clients[Go].(*goClient).session
	return []Call{{Name: "list it", Ways: Ways{
		Go: func(ctx context.Context) error {
			_, err := session.ListFiles(ctx, "folder")
			return err
		},
		HTTP: r.get("/v1/desktops/"+session.ID()+"/files/folder/", "file-0"),
	}}}, nil
}
