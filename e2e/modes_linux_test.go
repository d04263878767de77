package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

const manifestWithoutTyping = `version: 3
expires_after: 1h
idle_timeout: 30m
allow: {tools: [start_session, end_session, list_windows, get_window_state, click]}
resources:
  apps: [{executable: %s, windows: all}]
  desktop: {display: false}
`

func TestBoundedRefusesWhatItsManifestOmits(t *testing.T) {
	manifest := filepath.Join(t.TempDir(), "manifest.yaml")
	os.WriteFile(manifest, fmt.Appendf(nil, manifestWithoutTyping, realtest.Program(t, "zenity")), 0o600)
	eachRuntime(t, func(r *rig) {
		editor := realtest.StartApp(r.T, r.desk, "mousepad")
		other := r.try(`{"action":"capture","pid":%d,"window_id":%d}`, editor.PID(), editor.WaitWindow(r.T))
		r.fails(other, m.Refused, "bounded_resource_outside_manifest")

		app, seen := r.form("--add-entry=Name", "--add-entry=Email")
		r.fails(r.try(`{"action":"type","element":%d,"text":"Ada"}`, named(seen, "text")[0].Index), m.Refused, "permission_denied")
		r.fails(r.try(`{"action":"launch_app","app":"mousepad"}`), m.Refused, "permission_denied")
		r.do(`{"action":"click","element":%d}`, named(seen, "OK")[0].Index)
		r.submitted(app, "|")
	}, func(c *deskhand.Config) { c.Driver.Mode, c.Driver.CapabilityManifest = driverio.ModeBounded, manifest })
}

func TestTheDriversEnterAfterAValueDoesNotPassADenyRule(t *testing.T) {
	manifest := filepath.Join(t.TempDir(), "manifest.yaml")
	allowed := strings.Replace(manifestWithoutTyping, "click]", "click, set_value]", 1)
	if err := os.WriteFile(manifest, fmt.Appendf(nil, allowed, realtest.Program(t, "zenity")), 0o600); err != nil {
		t.Fatal(err)
	}
	eachRuntime(t, func(r *rig) {
		app, seen := r.form("--add-entry=Name")
		r.fails(r.try(`{"action":"set_value","element":%d,"value":"Ada"}`, named(seen, "text")[0].Index), m.NotSent, m.CodeApprovalDenied)
		r.do(`{"action":"click","element":%d}`, named(seen, "OK")[0].Index)
		r.submitted(app, "")
	}, denyKeys, func(c *deskhand.Config) { c.Driver.Mode, c.Driver.CapabilityManifest = driverio.ModeBounded, manifest })
}

func TestUnrestrictedOutlivesItsDaemon(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		app, seen := r.form("--add-entry=Name")
		r.do(`{"action":"type","element":%d,"text":"Ada"}`, named(seen, "text")[0].Index)
		r.fails(r.try(`{"action":"key","keys":"ctrl+a"}`), m.Refused, "background_unavailable")
		r.fails(r.try(`{"action":"key","keys":"alt-f4","delivery_mode":"foreground"}`), m.NotSent, m.CodeBlocked)

		before := r.info()
		syscall.Kill(r.daemonOf(before.DriverPID), syscall.SIGKILL)
		r.until("the death to be noticed", func() bool { return r.info().DriverPID != before.DriverPID })
		r.fails(r.try(`{"action":"click","element":%d}`, named(seen, "Cancel")[0].Index), m.NotSent, m.CodeNoTarget)

		seen = r.do(`{"action":"capture","app":"zenity"}`)
		r.do(`{"action":"click","element":%d}`, named(seen, "OK")[0].Index)
		r.submitted(app, "Ada")
	}, func(c *deskhand.Config) { c.Policy.Allow, c.Policy.Bypass = nil, true })
}

// daemonOf finds the child of this process that serves a driver's socket.
func (r *rig) daemonOf(driver int) (pid int) {
	r.Helper()
	argv, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", driver))
	_, socket, _ := bytes.Cut(argv, []byte("--socket\x00"))
	socket, _, _ = bytes.Cut(socket, []byte{0})
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		argv, _ := os.ReadFile(dir + "/cmdline")
		status, _ := os.ReadFile(dir + "/status")
		if len(socket) > 0 && bytes.Contains(argv, socket) && bytes.Contains(argv, []byte("\x00serve\x00")) &&
			bytes.Contains(status, fmt.Appendf(nil, "\nPPid:\t%d\n", os.Getpid())) {
			fmt.Sscan(filepath.Base(dir), &pid)
			return pid
		}
	}
	r.Fatalf("no child serves the socket of %q", argv)
	return 0
}

func TestAPrivateDesktopIsTheSessionsOwn(t *testing.T) {
	eachRuntimeOn(t, noDesktop, func(r *rig) {
		r.launch(`{"action":"launch_app","app":"zenity","arguments":["--info","--title","Only mine"]}`)
		seen := r.capture(r.window("Only mine"), "OK")

		other, err := r.engine.Session("other")
		if err != nil {
			r.Fatal(err)
		}
		if res, err := other.Do(r.Context(), m.Action{Kind: m.ListWindows}); err != nil || len(res.Windows) > 0 {
			r.Errorf("another session sees %s", res.Text())
		}
		r.do(`{"action":"click","element":%d}`, named(seen, "OK")[0].Index)
		r.do(`{"action":"wait_for","until":"gone","seconds":30}`)
	}, func(c *deskhand.Config) { c.PrivateDesktop = true })
}

func TestNoDisplayIsAnErrorWithItsCause(t *testing.T) {
	eachRuntimeOn(t, noDesktop, func(r *rig) {
		for _, selector := range []string{`"app":""`, `"app":"screen"`, `"pid":1,"window_id":1`} {
			res := r.try(`{"action":"capture",%s}`, selector)
			if res.OK || res.Outcome != m.Refused || !strings.Contains(res.Message, "no display") {
				r.Errorf("%s: %s", selector, res.Text())
			}
		}
	})
}
