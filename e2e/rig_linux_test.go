package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

// patience bounds each wait. It is long because it only ever ends a failing test.
const patience = 3 * time.Minute

func TestMain(tests *testing.M) { goleak.VerifyTestMain(tests) }

// T is a test or a benchmark.
type T = testing.TB

// rig is one session of an engine that runs a real driver, with all input allowed.
type rig struct {
	T
	desk    *desktop.Desktop
	driver  driverio.Config
	old     bool // the oldest runtime
	engine  *deskhand.Engine
	session *deskhand.Session
}

// eachRuntime runs a test on each runtime, each time on a desktop of its own.
func eachRuntime(t *testing.T, test func(*rig), adjust ...func(*deskhand.Config)) {
	eachRuntimeOn(t, realtest.Desktop, test, adjust...)
}

func noDesktop(testing.TB) *desktop.Desktop { return nil }

func eachRuntimeOn(t *testing.T, start func(testing.TB) *desktop.Desktop, test func(*rig), adjust ...func(*deskhand.Config)) {
	t.Parallel()
	for _, driver := range realtest.Drivers() {
		t.Run(driver.String(), func(t *testing.T) {
			t.Parallel()
			test(newRig(t, start(t), driver, adjust...))
		})
	}
}

func newRig(t T, desk *desktop.Desktop, driver realtest.Driver, adjust ...func(*deskhand.Config)) *rig {
	r := startRig(t, deskhand.Config{Driver: driverio.Config{Command: driver.Command(t), Env: driver.Env(t, desk)}}, adjust...)
	r.desk, r.old = desk, driver.Version == realtest.Versions[0]
	return r
}

func startRig(t T, config deskhand.Config, adjust ...func(*deskhand.Config)) *rig {
	config.Policy, config.CallTimeout, config.Driver.StartTimeout = approval.Policy{Allow: []string{"cua:*"}}, patience, patience
	for _, change := range adjust {
		change(&config)
	}
	engine, err := deskhand.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := engine.Close(); err != nil {
			t.Errorf("close the engine: %v", err)
		}
	})
	session, err := engine.Session("test")
	if err != nil {
		t.Fatal(err)
	}
	return &rig{T: t, driver: config.Driver, engine: engine, session: session}
}

// try performs an action, given as JSON with fmt's verbs.
func (r *rig) try(action string, args ...any) m.Result {
	r.Helper()
	action = fmt.Sprintf(action, args...)
	res, _ := r.session.DoJSON(r.Context(), []byte(action))
	r.Logf("%s\n%.600s", action, res.Text())
	return res
}

// do is try for an action that must succeed.
func (r *rig) do(action string, args ...any) m.Result {
	r.Helper()
	res := r.try(action, args...)
	if !res.OK {
		r.Fatal(res.Err())
	}
	return res
}

func (r *rig) raw(tool, arguments string, args ...any) m.Result {
	r.Helper()
	res, _ := r.session.Call(r.Context(), m.RawCall{Tool: tool, Arguments: fmt.Appendf(nil, arguments, args...)})
	r.Logf("%s\n%.300s", tool, res.Text())
	return res
}

func (r *rig) fails(res m.Result, outcome m.Outcome, code m.Code) m.Result {
	r.Helper()
	if res.OK || res.Outcome != outcome || res.Code != code {
		r.Fatalf("want %s, %s; got %s", outcome, code, res.Text())
	}
	return res
}

// until polls, since neither an app nor its accessibility tree tells when it is ready.
func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s", what)
		}
	}
}

// window waits for a window on screen with this in its title.
func (r *rig) window(title string) (found m.Window) {
	r.Helper()
	r.until("a window titled "+title, func() bool {
		windows := r.do(`{"action":"list_windows"}`).Windows
		i := slices.IndexFunc(windows, func(w m.Window) bool { return w.OnScreen && strings.Contains(w.Title, title) })
		if i >= 0 {
			found = windows[i]
		}
		return i >= 0
	})
	return found
}

// capture captures a window once it shows an element with this role or label.
func (r *rig) capture(w m.Window, name string) (res m.Result) {
	r.Helper()
	r.until("the element "+name, func() bool {
		res = r.try(`{"action":"capture","pid":%d,"window_id":%d}`, w.PID, w.WindowID)
		return len(named(res, name)) > 0
	})
	return res
}

// named returns the elements on screen with this role, label or value, from the top down.
func named(res m.Result, name string) []m.Element {
	found := slices.DeleteFunc(slices.Clone(res.Elements), func(e m.Element) bool {
		return e.Bounds.Empty() || e.Role != name && e.Label != name && e.Value != name
	})
	slices.SortStableFunc(found, func(a, b m.Element) int { return a.Bounds.Y - b.Bounds.Y })
	return found
}

// form opens a Zenity form, which prints its fields when OK is clicked, and captures it.
func (r *rig) form(fields ...string) (*realtest.App, m.Result) {
	r.Helper()
	app := realtest.StartApp(r.T, r.desk, append([]string{"zenity", "--forms", "--title=Sign up"}, fields...)...)
	return app, r.capture(m.Window{PID: app.PID(), WindowID: int64(app.WaitWindow(r.T))}, "OK")
}

func (r *rig) submitted(app *realtest.App, want string) {
	r.Helper()
	if got, code := app.Wait(r.T); got != want+"\n" || code != 0 {
		r.Fatalf("the form printed %q and exited with %d; want %q", got, code, want)
	}
}

// launch starts an app through the driver. It outlives the engine, so the test ends it.
func (r *rig) launch(action string, args ...any) m.Result {
	r.Helper()
	res := r.do(action, args...)
	if res.PID > 1 {
		r.Cleanup(func() { syscall.Kill(res.PID, syscall.SIGKILL) })
	}
	return res
}

func (r *rig) info() m.SessionInfo {
	r.Helper()
	info, err := r.session.Info(r.Context())
	if err != nil {
		r.Fatal(err)
	}
	return info
}

func centre(e m.Element) string {
	return fmt.Sprintf("[%d,%d]", e.Bounds.X+e.Bounds.Width/2, e.Bounds.Y+e.Bounds.Height/2)
}
