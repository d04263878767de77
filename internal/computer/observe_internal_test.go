package computer

import (
	"context"
	"fmt"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/backends"
	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// backendsHost is embedded a level below Host, with which it shares methods.
type backendsHost struct{ backends.Host }

// restartingHost plays a strained daemon, whose captures come back empty unless
// the command line asks. Each generation gives the app's window another id. It
// restarts between two reads, which no fault of the simulator can time exactly.
type restartingHost struct {
	Host
	backendsHost
	view         *View
	reads        int
	restartsWhen func(read int) bool
}

func (h *restartingHost) Connect(context.Context) (*driverclient.Catalog, error) { return nil, nil }

func (h *restartingHost) Browsers() []surface.Browser { return nil }

func (h *restartingHost) Keep(*m.Image) {}

func (h *restartingHost) Display() *x11.Display { return nil }

func (h *restartingHost) Call(_ context.Context, req driver.Request) (driverclient.Reply, error) {
	return h.answer(req.Tool, `{}`), nil
}

func (h *restartingHost) CallByCLI(_ context.Context, req driver.Request) (driverclient.Reply, error) {
	return h.answer(req.Tool, `{"elements":[{"element_index":0,"role":"button","label":"OK"}]}`), nil
}

func (h *restartingHost) answer(tool, state string) driverclient.Reply {
	h.reads++
	if h.reads == 1 || h.restartsWhen(h.reads) {
		h.view.Enter(h.view.generation + 1)
	}
	h.view.NoteAnswer()
	if tool == "list_windows" {
		state = fmt.Sprintf(`{"windows":[{"app_name":"Editor","pid":1,"window_id":%d}]}`, h.view.generation)
	}
	return driverclient.Reply{Structured: []byte(state)}
}

func captureWithRestarts(t *testing.T, when func(read int) bool) (m.Result, *View) {
	view := &View{stale: true}
	host, env := &restartingHost{view: view, restartsWhen: when}, surface.Env{Machine: func() *process.Machine { return nil }}
	tool := Tool{Settings: &Settings{}, Env: env, Backends: backends.New(env, host), Host: host, View: view}
	plan, err := action.Check(m.Action{Kind: m.Capture, App: "edit", Mode: m.ModeAX})
	if err != nil {
		t.Fatal(err)
	}
	return tool.Run(t.Context(), plan), view
}

// The capture's reads are the windows, the apps, the empty state, the state by
// the command line, and the window's bounds.
func TestACaptureStartsOverWhereverTheDriverRestarts(t *testing.T) {
	for at := 2; at <= 5; at++ {
		res, view := captureWithRestarts(t, func(read int) bool { return read == at })
		if !res.OK || res.WindowID != 2 || view.target.WindowID != 2 {
			t.Errorf("after a restart before read %d, want the new driver's window 2; got %s", at, res.Text())
		}
	}
}

func TestACaptureThatNoDriverSeesThroughLeavesNoTarget(t *testing.T) {
	res, view := captureWithRestarts(t, func(read int) bool { return read%5 == 0 })
	if res.Code != m.CodeFreshStateRequired || view.target != nil || !view.stale {
		t.Errorf("got %s, and the view %+v", res.Text(), view)
	}
}
