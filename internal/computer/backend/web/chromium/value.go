package chromium

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	m "github.com/deskhand-engine/deskhand/messages"
)

// mostSteps bounds the arrow keys that move a slider of the page's own making.
const mostSteps = 1000

const errReadOnly = Refusal("it is read-only; if it opens a picker, click it")

// SetValue makes an element hold a value, in the way that suits its kind, and
// reads it back. The value of the document is its address.
func (in *Input) SetValue(ctx context.Context, r *Ref, value string) (m.Effect, error) {
	switch {
	case r.dialog != nil:
		return in.fillDialog(r, value)
	case r.frame != nil && r.node == 0 && !r.focus:
		return in.navigate(ctx, value)
	}
	before, err := usable(ctx, r)
	if err != nil {
		return "", err
	}
	if before.ReadOnly {
		return "", errReadOnly
	}
	want, err := ask[string](ctx, r, "expect", value)
	if err != nil {
		return "", err
	}
	switch before.Kind {
	case "text":
		err = in.replaceText(ctx, r, want)
	case "select", "picker":
		err = in.choose(ctx, r, want)
	case "tick":
		want, err = in.tick(ctx, r, before, value)
	case "stepper":
		want, err = in.step(ctx, r, before, value)
	case "file":
		return in.attach(ctx, r, before, value)
	default:
		err = Refusal("it holds no value; click it, and then what it shows")
	}
	if err != nil {
		return "", err
	}
	switch now, known := valueOf(ctx, r); {
	case !known:
		return m.EffectUnverifiable, nil
	case now != want:
		return m.EffectPartial, nil
	}
	return m.EffectConfirmed, nil
}

// replaceText ends with a real key if it can, since many pages respond only to keys.
func (in *Input) replaceText(ctx context.Context, r *Ref, text string) error {
	if err := in.focusOn(ctx, r, true); err != nil {
		return err
	}
	if text == "" {
		return in.press(ctx, namedKeys["delete"], 0)
	}
	last, size := utf8.DecodeLastRuneInString(text)
	if last <= ' ' || last >= utf8.RuneSelf {
		return in.insert(ctx, text)
	}
	if head := text[:len(text)-size]; head != "" {
		if err := in.insert(ctx, head); err != nil {
			return err
		}
	}
	return in.press(ctx, keyOf(last), 0)
}

func (in *Input) choose(ctx context.Context, r *Ref, want string) error {
	step, err := r.stepCall(ctx, "choose", want)
	if err != nil {
		return err
	}
	defer r.release()
	_, err = writeOne(ctx, in, r.frame.session, runtime.CallFunctionOn, step)
	return err
}

func (in *Input) tick(ctx context.Context, r *Ref, before state, value string) (want string, err error) {
	switch strings.ToLower(value) {
	case "true", "checked", "on", "yes", "1":
		want = "true"
	case "false", "unchecked", "off", "no", "0":
		want = "false"
	default:
		return "", Refusal(`it takes "true" or "false"`)
	}
	if before.Value != want {
		_, err = in.Click(ctx, Spot{Ref: r}, Press{Button: "left"}, 1)
	}
	return want, err
}

// step presses arrow keys until the value is reached or passed, or stops moving.
func (in *Input) step(ctx context.Context, r *Ref, before state, value string) (want string, err error) {
	goal, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		return "", Refusal("it takes a number")
	}
	if err := in.focusOn(ctx, r, false); err != nil {
		return "", err
	}
	shown := before.Value
	at, _ := strconv.ParseFloat(shown, 64) // One that is no number stops the steps at once.
	rising := goal > at
	arrow := namedKeys[map[bool]string{true: "up", false: "down"}[rising]]
	for n := 0; n < mostSteps && at != goal && goal > at == rising; n++ {
		if err := in.press(ctx, arrow, 0); err != nil {
			return "", err
		}
		last := at
		shown, _ = valueOf(ctx, r)
		at, _ = strconv.ParseFloat(shown, 64)
		if at == last {
			break
		}
	}
	if at == goal { // The page may write the number in its own way.
		return shown, nil
	}
	return value, nil
}

// attach gives a file input its files, one a line.
func (in *Input) attach(ctx context.Context, r *Ref, before state, value string) (m.Effect, error) {
	files := strings.FieldsFunc(value, func(r rune) bool { return r == '\n' })
	if len(files) == 0 || len(files) > 1 && !before.Multiple || slices.ContainsFunc(files, func(file string) bool { return !path.IsAbs(file) }) {
		return "", Refusal("it takes a file's absolute path, or one a line if it takes several")
	}
	if err := in.checkFiles(ctx, r, files); err != nil {
		return "", err
	}
	_, err := writeOne(ctx, in, r.frame.session, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: files, BackendNodeID: r.node})
	if err != nil {
		return "", err
	}
	// Many pages take the files and empty the input at once.
	if now, _ := valueOf(ctx, r); now == "" {
		return m.EffectUnverifiable, nil
	}
	return m.EffectConfirmed, nil
}

// checkFiles has the browser read each file through an input that is not on the
// page. The protocol takes any path, and on a confined desktop only the browser
// knows what a path leads to.
func (in *Input) checkFiles(ctx context.Context, r *Ref, files []string) error {
	s := r.frame.session
	probe, err := (&Ref{frame: r.frame}).stepCall(ctx, "")
	if err != nil {
		return err
	}
	defer r.release()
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

func (in *Input) navigate(ctx context.Context, address string) (m.Effect, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !slices.Contains([]string{"http", "https", "file"}, u.Scheme) && address != "about:blank" {
		return "", Refusal("the document takes an address that starts with http://, https:// or file://")
	}
	went, err := writeOne(ctx, in, in.tab.top, page.Navigate, page.NavigateParams{URL: strings.TrimSpace(address)})
	if went.ErrorText != "" && !went.IsDownload {
		in.Note = "the page did not load: " + went.ErrorText
	}
	if went.ErrorText != "" || in.interrupted != nil {
		return m.EffectUnverifiable, err
	}
	return m.EffectConfirmed, err
}
