package sim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/sim"
)

func startDaemon(t *testing.T, d *sim.Driver, flags ...string) *client {
	daemon := start(t, d, append([]string{"serve", "--embedded", "--socket", "S"}, flags...)...)
	synctest.Wait()
	return daemon
}

func exitOf(c *client) int {
	_, _, code := c.output()
	return code
}

func TestDriverDaemonLifecycle(t *testing.T) {
	simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, _ sim.Window) {
		for _, argv := range []string{"status", "stop", "mcp", "call list_apps"} {
			_, stderr, code := start(t, d, strings.Fields(argv+" --socket S")...).output()
			same(t, argv+" without a daemon", []any{code, strings.Contains(stderr, "daemon is not running")}, []any{1, true})
		}
		daemon := startDaemon(t, d)
		same(t, "a second daemon", exitOf(startDaemon(t, d)), 1)
		same(t, "status", exitOf(start(t, d, "status", "--socket", "S")), 0)
		same(t, "stop", exitOf(start(t, d, "stop", "--socket", "S")), 0)
		same(t, "the daemon", exitOf(daemon), 0)
	})
}

func TestDriverDaemonCarriesOnAfterItsProxyDies(t *testing.T) {
	for _, killDaemon := range []bool{false, true} {
		simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, form sim.Window) {
			startDaemon(t, d)
			proxy := connect(t, d, "--socket", "S")
			late := d.Inject(sim.Fault{Kind: sim.LateEffect})
			proxy.send("type_text", on(form, "text", "x"))
			same(t, "Wait", late.Wait(t.Context()), nil)
			d.Kill()
			second := connect(t, d, "--socket", "S")
			same(t, "the dead proxy's label", lastRefusal(d), "session_unavailable")
			second.label = "second"
			second.tokens(form)
			if killDaemon {
				d.KillDaemons()
			}
			late.Release()
			synctest.Wait()
			same(t, "landed after the capture", len(d.Effects()) == 1, !killDaemon)
		})
	}
}

func TestDriverProxyEndsWithItsDaemon(t *testing.T) {
	simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, _ sim.Window) {
		startDaemon(t, d)
		proxy := connect(t, d, "--socket", "S")
		d.KillDaemons()
		synctest.Wait()
		_, stderr, code := proxy.output()
		same(t, "the proxy", []any{code, strings.Contains(stderr, "control session closed")}, []any{1, true})
	})
}

func TestDriverDaemonDeathIsATransportErrorInTheOldDialect(t *testing.T) {
	for landed, step := range []sim.Step{sim.BeforeEffect, sim.AfterEffect} {
		simulate(t, sim.DriverOptions{Version: "0.21.0"}, func(t *testing.T, d *sim.Driver, form sim.Window) {
			daemon := startDaemon(t, d)
			proxy := connect(t, d, "--socket", "S")
			d.Inject(sim.Fault{Kind: sim.DaemonDeath, Step: step})
			for range 2 {
				proxy.send("type_text", on(form, "text", "x"))
				if message := proxy.answer().Get("error.message").Str; !strings.HasPrefix(message, "daemon transport error") {
					t.Errorf("error = %q, want a transport error", message)
				}
			}
			same(t, "effects, exit code", []int{len(d.Effects()), exitOf(daemon)}, []int{landed, 137})
		})
	}
}

func TestDriverPermissionModes(t *testing.T) {
	manifest := filepath.Join(t.TempDir(), "manifest.yaml")
	if err := os.WriteFile(manifest, []byte("version: 3\nallow: {tools: [start_session, list_windows]}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, form sim.Window) {
		for _, mode := range []string{"bounded", "unrestricted", "lax"} {
			same(t, mode+" with no more said", exitOf(startDaemon(t, d, "--permission-mode", mode)), 2)
		}
		startDaemon(t, d, "--permission-mode", "bounded", "--capability-manifest", manifest, "--approve-capability-manifest")
		c := connect(t, d, "--socket", "S")
		same(t, "structure", c.call("type_text", on(form, "text", "x")).Get("structuredContent").Raw, `{"code":"tool_invocation_failed","exit_code":1}`)
		same(t, "typing", lastRefusal(d), "permission_denied")
		c.call("list_windows", args{})
		same(t, "every window", lastRefusal(d), "bounded_resource_outside_manifest")
		same(t, "one app's windows", c.do("list_windows", args{"pid": form.PID}).Get("windows.#").Int(), int64(1))
	})
}

func TestDriverCaptureByCLIArmsNeitherPixelsNorTokens(t *testing.T) {
	for _, flags := range [][]string{nil, {"--socket", "S"}} {
		file := filepath.Join(t.TempDir(), "shot.png")
		simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, form sim.Window) {
			startDaemon(t, d)
			c := connect(t, d, flags...)
			call := []string{fmt.Sprintf(`{"pid":%d,"screenshot_out_file":%q}`, form.PID, file)}
			if flags != nil {
				call = append([]string{"--screenshot-out-file", file, fmt.Sprintf(`{"pid":%d}`, form.PID)}, flags...)
			}
			out, _, _ := start(t, d, append([]string{"call", "get_window_state"}, call...)...).output()
			if png, err := os.ReadFile(file); !strings.HasPrefix(string(png), "\x89PNG") {
				t.Errorf("the screenshot file holds %.8q, %v", png, err)
			}
			click := c.call("click", on(form, "element_token", gjson.Get(out, "elements.0.element_token").Str))
			same(t, "the token is stale", click.Get("isError").Bool(), true)
			c.call("click", on(form, "x", 1, "y", 1))
			same(t, "pixels", lastRefusal(d), "screenshot_context_missing")
		})
	}
}

func TestDriverCLIOutput(t *testing.T) {
	for _, tc := range []struct {
		tool  string
		fault sim.FaultKind
		code  int
		has   string
	}{
		{"get_desktop_state", "", 0, `"screenshot_png_b64": "iVBOR`},
		{"get_displays", "", 1, "Unknown tool"},
		{"list_apps", sim.Noise, 0, "stdout\n{"},
		{"list_apps", sim.Garbage, 0, "not JSON"},
		{"list_apps", sim.ErrorAtExitZero, 0, `"isError": true`},
		{"list_apps", sim.NoDaemon, 1, "daemon is not running"},
		{"list_apps", sim.Congestion, 1, "daemon transport error"},
		{"list_windows", sim.EmptyCapture, 0, `"windows": []`},
	} {
		simulate(t, sim.DriverOptions{}, func(t *testing.T, d *sim.Driver, _ sim.Window) {
			if tc.fault != "" {
				d.Inject(sim.Fault{Kind: tc.fault, Step: sim.CLICall})
			}
			stdout, stderr, code := start(t, d, "call", tc.tool).output()
			if out := []string{stdout, stderr}[tc.code]; code != tc.code || !strings.Contains(out, tc.has) {
				t.Errorf("%s under %q: exit %d, %.200q, %q; want exit %d and %q", tc.tool, tc.fault, code, stdout, stderr, tc.code, tc.has)
			}
		})
	}
}
