package chromium

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	m "github.com/deskhand-engine/deskhand/messages"
)

// chooserLimit is how long after an input its page may open a file chooser. After
// that the browser shows its own again, which a person who takes over needs.
const chooserLimit = 5 * time.Second

// catchChoosers has the browser tell of a file chooser, and not show it. The page must
// have answered some later command before it gets the input, which could overtake this.
func (t *Tab) catchChoosers() {
	set := func(enabled bool) {
		for _, s := range t.sessions() {
			s.conn.post(s.id, page.CommandSetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: enabled})
		}
	}
	t.top.update(func() {
		if t.catching != nil {
			t.catching.Stop()
		}
		t.catching = time.AfterFunc(chooserLimit, func() { set(false) })
	})
	set(true)
}

func (s *session) fileChooser(e *event) *dialog {
	return &dialog{
		message: "The page asks for a file", entries: []entry{{role: roleFile, label: "File to upload"}}, cancel: "Cancel",
		files: &Ref{frame: &frame{session: s, id: e.FrameID, visit: s.visit}, node: e.Node}, multiple: e.Mode == "selectMultiple",
		answer: func(context.Context, *Input, bool, []string) error { return nil },
	}
}

// chooser returns the file chooser that is open, or nil.
func (t *Tab) chooser() *dialog {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	if i := slices.IndexFunc(t.questions, func(d *dialog) bool { return d.files != nil }); i >= 0 {
		return t.questions[i]
	}
	return nil
}

func (in *Input) answerChooser(ctx context.Context, d *dialog, value string) (m.Effect, error) {
	if d.files.node == 0 {
		return "", Refusal("the page wants access to the file itself, which only the browser's own dialog gives; click in the foreground, by coordinate")
	}
	in.tab.top.update(func() { in.asked = in.tab.asked }) // It is no news.
	effect, err := in.attach(ctx, d.files, d.multiple, value)
	if err == nil {
		in.tab.dismiss(d)
	}
	return effect, err
}

// uploadThrough clicks what opens a file chooser, and answers that, or else drops the files on it. It presses nothing unless the files are there.
func (in *Input) uploadThrough(ctx context.Context, r *Ref, value string) (m.Effect, error) {
	if len(in.Files) == 0 || checkFiles(ctx, r.frame, in.Files) != nil {
		return "", Refusal("it holds no value, and this is no file to upload through it; click it, and then what it shows")
	}
	if _, err := in.Click(ctx, Spot{Ref: r}, leftButton, 1); err != nil {
		return "", err
	}
	in.settle(ctx, fully, commitLimit)
	opened := in.tab.chooser()
	if in.Note = ""; opened == nil {
		return in.drop(ctx, r)
	}
	return in.answerChooser(ctx, opened, value)
}

// drop drags the Files onto an element, if its page takes them. Otherwise the browser would open them.
func (in *Input) drop(ctx context.Context, r *Ref) (m.Effect, error) {
	if takes, err := ask[bool](ctx, r, "takesDrop"); !takes {
		return "", cmp.Or(err, error(Refusal("its click opened no file chooser, and it takes no file that is dropped on it")))
	}
	at, err := in.find(ctx, Spot{Ref: r})
	if err != nil {
		return "", err
	}
	const copying = 1
	event := input.DispatchDragEventParams{X: at.X, Y: at.Y, Data: &input.DragData{Items: []*input.DragDataItem{}, Files: in.Files, DragOperationsMask: copying}}
	for _, event.Type = range []input.DispatchDragEventType{input.DispatchDragEventTypeDragEnter, input.DispatchDragEventTypeDragOver, input.DispatchDragEventTypeDrop} {
		if _, err := writeOne(ctx, in, in.tab.top, input.DispatchDragEvent, event); err != nil {
			return "", err
		}
	}
	in.follow(ctx)
	return m.EffectUnverifiable, nil
}

// attach gives a file input the Files that value stands for.
func (in *Input) attach(ctx context.Context, r *Ref, multiple bool, value string) (m.Effect, error) {
	switch files := in.Files; {
	case len(files) == 0 || len(files) > 1 && !multiple || strings.TrimSpace(value) == "" || slices.ContainsFunc(files, func(file string) bool { return !filepath.IsAbs(file) }):
		return "", Refusal("it takes a file's path by set_value, or one a line if it takes several")
	case r.node < 0:
		return "", Refusal("the page is too large for its file input to be reached; click the input, and fill in the chooser that opens")
	}
	if err := checkFiles(ctx, r.frame, in.Files); err != nil {
		return "", err
	}
	_, _ = ask[any](ctx, &Ref{frame: r.frame}, "tell", "begin") // Without it, the upload is only not waited for.
	if _, err := writeOne(ctx, in, r.frame.session, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: in.Files, BackendNodeID: r.node}); err != nil {
		return "", err
	}
	in.follow(ctx)
	// Many pages take the files and empty the input at once.
	if now, _ := valueOf(ctx, r); now == "" {
		return m.EffectUnverifiable, nil
	}
	return m.EffectConfirmed, nil
}

// checkFiles has the browser read each file through an input that is not on the
// page. The protocol takes any path, and on a confined desktop only the browser
// knows what a path leads to.
func checkFiles(ctx context.Context, f *frame, files []string) error {
	s, r := f.session, &Ref{frame: f}
	probe, err := r.stepCall(ctx, "")
	if err != nil {
		return err
	}
	defer s.release()
	made, err := call(ctx, s, runtime.Evaluate, runtime.EvaluateParams{
		Expression: `Object.assign(document.createElement("input"), {type: "file", multiple: true})`, ContextID: probe.ExecutionContextID, ObjectGroup: world,
	})
	if err != nil {
		return r.orGone(err)
	}
	if _, err := call(ctx, s, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: files, ObjectID: made.Result.ObjectID}); err != nil {
		return err
	}
	read, err := call(ctx, s, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: `function () { return Promise.all([...this.files].map(file => file.stream().getReader().read())) }`,
		ObjectID:            made.Result.ObjectID, AwaitPromise: new(true),
	})
	if err == nil && read.ExceptionDetails != nil {
		return Refusal("the browser finds no file to read at that path")
	}
	return err
}
