// Package demo fills in a form through an engine whose driver it freezes once
// and kills once, each time under an input, and narrates what the engine says.
// A second demo clicks through a fleet whose link it cuts.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

// What is entered, and where.
const (
	title      = "Sign up"
	nameLabel  = "Name"
	emailLabel = "Email"
	name       = "Deskhand"
	email      = "demo@example.com"
)

const (
	// patience bounds each wait for the form.
	patience     = 30 * time.Second
	pollInterval = 50 * time.Millisecond
	maxAttempts  = 3
)

// Options say how to run the demo.
type Options struct {
	// Engine names the driver. Its CallTimeout is how long the freeze lasts.
	Engine deskhand.Config
	Form   Form
	// Screenshot is the PNG file that gets the filled-in form.
	Screenshot string
	Out        io.Writer
	Color      bool
}

type demo struct {
	*narrator
	Options
	session *deskhand.Session
	window  messages.Window
	// screen is the last capture.
	screen deskhand.Result
}

// Run returns nil only if the form received exactly what was meant for it.
func Run(ctx context.Context, options Options) (err error) {
	config := options.Engine
	config.Policy.Allow = []string{"cua:type:background", "cua:click:background"}
	config.Driver.Env = slices.Concat(config.Driver.Env, options.Form.Env())
	eng, err := deskhand.New(config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, eng.Close()) }()

	d := &demo{narrator: &narrator{out: options.Out, color: options.Color, events: eng.Subscribe(ctx)}, Options: options}
	if d.session, err = eng.Session("demo"); err != nil {
		return err
	}
	for _, scene := range []func(context.Context) error{d.begin, d.freeze, d.kill, d.conclude} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) begin(ctx context.Context) error {
	d.scene("Look at the form, and fill in the first field")
	if err := d.findWindow(ctx); err != nil {
		return err
	}
	if err := d.capture(ctx); err != nil {
		return err
	}
	return d.fill(ctx, 0, name)
}

// fill types into an empty field. On a very busy machine even a healthy driver
// times out, and then it does as any caller should: it looks before it repeats.
func (d *demo) fill(ctx context.Context, field int, text string) error {
	for attempt := 1; d.fields()[field].Value == ""; attempt++ {
		_, err := d.do(ctx, fmt.Sprintf("type %q", text), d.typing(field, text))
		if !errors.Is(err, messages.Unknown) || attempt == maxAttempts {
			return err
		}
		if err := d.capture(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) freeze(ctx context.Context) error {
	d.scene("Freeze the driver, and type the second field")
	pid, err := d.driverPID(ctx)
	if err != nil {
		return err
	}
	if err := suspend(pid); err != nil {
		return fmt.Errorf("freeze the driver: %w", err)
	}
	d.fault("kill -STOP %d", pid)

	typing, label := d.typing(1, email), fmt.Sprintf("type %q", email)
	if _, err := d.do(ctx, label, typing); !errors.Is(err, messages.Unknown) {
		return unexpected("an unknown outcome", err)
	}
	d.remark("It may have landed, so the engine does not resend it, and refuses a blind retry:")
	if _, err := d.do(ctx, label, typing); !errors.Is(err, messages.CodeFreshStateRequired) {
		return unexpected("fresh_state_required", err)
	}
	if err := d.capture(ctx); err != nil {
		return err
	}
	if d.fields()[1].Value == "" {
		d.remark("The field is still empty, so now it is safe to type.")
		if err := d.fill(ctx, 1, email); err != nil {
			return err
		}
		if err := d.capture(ctx); err != nil {
			return err
		}
	}
	return d.saveScreenshot()
}

func (d *demo) kill(ctx context.Context) error {
	d.scene("Click OK, and kill the driver the moment the click lands")
	pid, err := d.driverPID(ctx)
	if err != nil {
		return err
	}
	button := slices.IndexFunc(d.screen.Elements, func(e messages.Element) bool { return e.Label == "OK" })
	if button < 0 {
		return errors.New("the form has no OK button")
	}
	click := deskhand.Action{Kind: messages.Click, Element: &d.screen.Elements[button].Index, IdempotencyKey: "submit-1"}

	waiting, stopWaiting := context.WithTimeout(ctx, patience)
	defer stopWaiting()
	killed := make(chan error, 1)
	go func() {
		if _, err := d.Form.Submitted(waiting); err != nil {
			killed <- err
			return
		}
		killed <- terminate(pid)
	}()
	result, err := d.session.Do(ctx, click)
	if err != nil && result.Outcome != messages.Unknown {
		stopWaiting() // The click was not made, so there is nothing to wait for.
	}
	failure := <-killed
	if failure != nil {
		return cmp.Or(err, failure)
	}
	d.fault("kill -KILL %d", pid)
	d.report(ctx, `click "OK"`, result)
	if result.OK {
		d.remark("This time the answer got out first. A retry has the same idempotency key:")
	} else {
		d.remark("The answer died with the driver. A retry has the same idempotency key:")
	}
	if result, err := d.do(ctx, `click "OK"`, click); !result.Replayed {
		return unexpected("a replayed outcome", err)
	}
	return d.confirmClosed(ctx)
}

func (d *demo) conclude(ctx context.Context) error {
	received, err := d.Form.Submitted(ctx)
	if err != nil {
		return err
	}
	d.line("\n%s received: %s", d.Form.Name(), d.paint(bold, strings.Join(received, "|")))
	if want := []string{name, email}; !slices.Equal(received, want) {
		return fmt.Errorf("the form should have received %s", strings.Join(want, "|"))
	}
	d.line("%s Screenshot: %s", d.paint(green, "Correct: nothing lost, nothing doubled."), d.Screenshot)
	return d.failure
}

func unexpected(wanted string, got error) error {
	return fmt.Errorf("expected %s, but got: %w", wanted, cmp.Or(got, errors.New("success")))
}

func (d *demo) do(ctx context.Context, label string, action deskhand.Action) (deskhand.Result, error) {
	result, err := d.session.Do(ctx, action)
	d.report(ctx, label, result)
	return result, err
}

// look repeats a read, unnarrated, until it is satisfied. That covers an app
// that is still drawing, and a machine so busy that a healthy driver times out.
func (d *demo) look(ctx context.Context, action deskhand.Action, wanted string, satisfied func(deskhand.Result) bool) (deskhand.Result, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		result, err := d.session.Do(ctx, action)
		d.catchUp(ctx)
		switch {
		case err == nil && satisfied(result):
			return result, nil
		case ctx.Err() != nil, errors.Is(err, messages.CodeDriverUnavailable):
			return result, cmp.Or(ctx.Err(), err)
		case time.Now().After(deadline):
			return result, errors.Join(fmt.Errorf("waited %v for %s", patience, wanted), err)
		}
	}
}

func (d *demo) isForm(w messages.Window) bool { return w.PID == d.Form.PID() && w.Title == title }

func (d *demo) findWindow(ctx context.Context) error {
	result, err := d.look(ctx, deskhand.Action{Kind: messages.ListWindows}, "the form's window", func(r deskhand.Result) bool {
		if i := slices.IndexFunc(r.Windows, d.isForm); i >= 0 {
			d.window = r.Windows[i]
		}
		return d.window.OnScreen
	})
	if err == nil {
		d.result("list_windows", result, fmt.Sprintf("%s, %q", d.window.App, d.window.Title))
	}
	return err
}

func (d *demo) confirmClosed(ctx context.Context) error {
	result, err := d.look(ctx, deskhand.Action{Kind: messages.ListWindows}, "the form to close", func(r deskhand.Result) bool {
		return !slices.ContainsFunc(r.Windows, d.isForm)
	})
	if err == nil {
		d.result("list_windows", result, "the form has closed")
	}
	return err
}

func (d *demo) capture(ctx context.Context) error {
	action := deskhand.Action{Kind: messages.Capture, PID: d.window.PID, WindowID: d.window.WindowID, ForceImage: true}
	_, err := d.look(ctx, action, "the form's two fields (is accessibility working?)", func(r deskhand.Result) bool {
		d.screen = r
		return len(d.fields()) == 2
	})
	if err == nil {
		fields := d.fields()
		d.result("capture", d.screen, fmt.Sprintf("%s %q, %s %q", nameLabel, fields[0].Value, emailLabel, fields[1].Value))
	}
	return err
}

// fields goes by position, since zenity's labels are not tied to its entries.
func (d *demo) fields() []messages.Element {
	fields := slices.DeleteFunc(slices.Clone(d.screen.Elements), func(e messages.Element) bool { return !strings.HasPrefix(e.Role, "text") })
	slices.SortFunc(fields, func(a, b messages.Element) int { return cmp.Compare(a.Bounds.Y, b.Bounds.Y) })
	return fields
}

func (d *demo) typing(field int, text string) deskhand.Action {
	return deskhand.Action{Kind: messages.Type, Element: &d.fields()[field].Index, Text: text}
}

func (d *demo) driverPID(ctx context.Context) (int, error) {
	info, err := d.session.Info(ctx)
	if err == nil && info.DriverPID <= 0 { // A signal to 0 would hit our own process group.
		return 0, fmt.Errorf("the session is %s, and has no driver", info.State)
	}
	return info.DriverPID, err
}

func (d *demo) saveScreenshot() error {
	if d.screen.Image == nil {
		return errors.New("the capture has no image")
	}
	content, err := d.screen.Image.Bytes()
	if err == nil {
		err = os.WriteFile(d.Screenshot, content, 0o644)
	}
	if err != nil {
		return fmt.Errorf("save the screenshot (--screenshot names another place): %w", err)
	}
	return nil
}

func terminate(pid int) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	return errors.Join(process.Kill(), process.Release())
}
