package computer_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

const oldDriver, newDriver, latestDriver = "0.21.0", "0.34.0", "0.37.0"

func TestMain(tests *testing.M) { goleak.VerifyTestMain(tests) }

// rig is one session on a simulated desktop, with all input allowed.
type rig struct {
	*testing.T
	*sim.Driver
	os      string // empty for Linux
	engine  *deskhand.Engine
	session *deskhand.Session
}

func newRig(t *testing.T, options sim.DriverOptions, adjust ...func(*deskhand.Config)) *rig {
	t.Helper()
	if system, rerun := strings.CutPrefix(t.Name(), "TestTheToolOn/"); rerun {
		options.OS, _, _ = strings.Cut(system, "/")
	}
	r := &rig{T: t, os: options.OS, Driver: sim.NewDriver(options)}
	config := deskhand.Config{Policy: approval.Policy{Allow: []string{"cua:*"}}, Driver: driverio.Config{InProcess: r.Driver.Run, OS: options.OS}}
	for _, change := range adjust {
		change(&config)
	}
	var err error
	if r.engine, err = deskhand.New(config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.engine.Close() })
	if r.session, err = r.engine.Session("test"); err != nil {
		t.Fatal(err)
	}
	return r
}

// onForm returns a rig that has captured the sign-up form.
func onForm(t *testing.T, adjust ...func(*deskhand.Config)) *rig {
	t.Helper()
	r := newRig(t, sim.DriverOptions{}, adjust...)
	r.do(`{"action":"capture"}`)
	return r
}

func eachDialect(t *testing.T, test func(r *rig, old bool)) {
	for _, version := range []string{oldDriver, newDriver} {
		t.Run(version, func(t *testing.T) { test(newRig(t, sim.DriverOptions{Version: version}), version == oldDriver) })
	}
}

func policy(p approval.Policy) func(*deskhand.Config) {
	return func(c *deskhand.Config) { c.Policy = p }
}

// try performs an action, given as JSON with fmt's verbs.
func (r *rig) try(action string, args ...any) m.Result {
	res, _ := r.session.DoJSON(r.Context(), fmt.Appendf(nil, action, args...))
	return res
}

// do is try for an action that must succeed.
func (r *rig) do(action string, args ...any) m.Result {
	r.Helper()
	return r.succeeds(r.try(action, args...))
}

func (r *rig) raw(tool, arguments string, args ...any) m.Result {
	res, _ := r.session.Call(r.Context(), m.RawCall{Tool: tool, Arguments: fmt.Appendf(nil, arguments, args...)})
	return res
}

func (r *rig) succeeds(res m.Result) m.Result {
	r.Helper()
	if !res.OK {
		r.Fatal(res.Text())
	}
	return res
}

func (r *rig) fails(res m.Result, outcome m.Outcome, code m.Code) m.Result {
	r.Helper()
	if res.OK || res.Outcome != outcome || res.Code != code {
		r.Errorf("want %s, %s; got %s", outcome, code, res.Text())
	}
	return res
}

func (r *rig) landed(want int) {
	r.Helper()
	if effects := r.Effects(); len(effects) != want {
		r.Errorf("want %d inputs to land, got %+v", want, effects)
	}
}

// lastSent returns the last tool call, without the arguments that every input has.
func (r *rig) lastSent() string {
	requests := r.Requests("")
	last := requests[len(requests)-1]
	var args map[string]json.RawMessage
	json.Unmarshal(last.Args, &args)
	for _, name := range []string{"pid", "window_id", "session"} {
		delete(args, name)
	}
	sorted, _ := json.Marshal(args)
	return last.Tool + " " + string(sorted)
}

// answer makes a tool's next call return this result, and do nothing.
func (r *rig) answer(tool, result string, args ...any) {
	text := strings.NewReplacer("\n", "", "\t", "").Replace(fmt.Sprintf(result, args...))
	r.Inject(sim.Fault{Kind: sim.CannedReply, Tool: tool, Text: text})
}

// structured is answer for a success that has only structured content.
func (r *rig) structured(tool, content string, args ...any) {
	r.answer(tool, `{"content":[],"structuredContent":`+content+`}`, args...)
}

func blankPNG(width, height int) string {
	var file strings.Builder
	png.Encode(&file, image.NewGray(image.Rect(0, 0, width, height)))
	return base64.StdEncoding.EncodeToString([]byte(file.String()))
}
