package driverclient

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestStartReadsEveryPageOfTheCatalogAndSharesIt(t *testing.T) {
	simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
		d := r.start(StartOptions{})
		c := d.Catalog()
		if len(c.Tools()) <= 7 || !c.Has("health_report") || !c.Accepts("click", "element_token") || c.Accepts("click", "element_index") ||
			!c.Capable("list_apps", "app.list") || len(c.Capabilities("list_apps")) == 0 || c.Schema("click") == nil || c.CapabilityVersion() == "" {
			t.Errorf("catalog %q, version %q", c.Tools(), c.CapabilityVersion())
		}
		if d.Version() != "0.34.0" || !d.OwnsInput() || d.Err() != nil || d.PID() != 0 {
			t.Errorf("version %s, owns input %v, %v", d.Version(), d.OwnsInput(), d.Err())
		}
		if r.start(StartOptions{}).Catalog() != c {
			t.Error("an identical catalog was not shared")
		}
		r.Inject(sim.Fault{Kind: sim.SchemaChange})
		if !r.start(StartOptions{}).Catalog().Accepts("click", "element_index") {
			t.Error("a new generation kept the old schema")
		}
	})
}

func TestFailedDiscoveryLeavesEveryCapabilityFalse(t *testing.T) {
	for _, fault := range []sim.Fault{{Kind: sim.FailedDiscovery}, {Kind: sim.CannedReply, Step: sim.ListTools, Text: `{"tools":7}`}} {
		simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
			r.Inject(fault)
			d := r.start(StartOptions{})
			if c := d.Catalog(); c.Has("click") || c.Accepts("click", "pid") || c.Capable("list_apps", "app.list") ||
				c.Schema("click") != nil || c.Tools() != nil || c.CapabilityVersion() != "" {
				t.Errorf("%s left %q", fault.Kind, c.Tools())
			}
			mustCall(t, d, "list_windows", "")
		})
	}
}

func TestStartSurvivesNoiseAndARepeatingCursor(t *testing.T) {
	simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
		r.Inject(sim.Fault{Kind: sim.RepeatCursor, Times: sim.Forever})
		for _, step := range []sim.Step{sim.Manifest, sim.Launch, sim.Initialize} {
			r.Inject(sim.Fault{Kind: sim.Noise, Step: step})
		}
		if d := r.start(StartOptions{}); len(d.Catalog().Tools()) == 0 || d.Noise() != 2 {
			t.Errorf("tools %q, noise %d", d.Catalog().Tools(), d.Noise())
		}
	})
}

func TestFailedStartNamesItsPhaseAndRollsBack(t *testing.T) {
	for _, test := range []struct {
		fault       sim.Fault
		phase, says string
		permanent   bool
	}{
		{sim.Fault{Kind: sim.Hang, Step: sim.Manifest}, PhaseManifest, "no answer within", false},
		{sim.Fault{Kind: sim.Garbage, Step: sim.Manifest}, PhaseManifest, "--driver", true},
		{sim.Fault{Kind: sim.Hang, Step: sim.Serve}, PhaseDaemon, "within 15s", false},
		{sim.Fault{Kind: sim.Crash, Step: sim.Serve}, PhaseDaemon, "panicked", false},
		{sim.Fault{Kind: sim.Crash, Step: sim.Launch}, PhaseInitialize, "exit status 101", false},
		{sim.Fault{Kind: sim.DeafStdin, Step: sim.Launch}, PhaseInitialize, "within 30s", false},
		{sim.Fault{Kind: sim.Hang, Step: sim.Initialize}, PhaseInitialize, "within 30s", false},
		{sim.Fault{Kind: sim.HalfFrame, Step: sim.Initialize}, PhaseInitialize, "panicked", false},
		{sim.Fault{Kind: sim.CannedReply, Step: sim.Initialize, Text: `{"protocolVersion":"1999-01-01"}`}, PhaseInitialize, "1999-01-01", false},
		{sim.Fault{Kind: sim.Hang, Step: sim.ListTools}, PhaseDiscovery, "within 30s", false},
		{sim.Fault{Kind: sim.Crash, Step: sim.ListTools}, PhaseDiscovery, "panicked", false},
	} {
		t.Run(string(test.fault.Kind)+" at "+string(test.fault.Step), func(t *testing.T) {
			simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
				r.Inject(test.fault)
				_, err := r.launcher.Start(t.Context(), StartOptions{Unrestricted: true, OnExit: func(error) { t.Error("OnExit was called") }})
				failure, ok := errors.AsType[*StartError](err)
				if !ok || failure.Phase != test.phase || !strings.Contains(err.Error(), test.says) || errors.Is(err, ErrPermanent) != test.permanent {
					t.Fatalf("error: %v", err)
				}
				if last := failure.Timings[len(failure.Timings)-1]; last.Phase != test.phase || test.fault.Kind == sim.Hang && last.Took < time.Second {
					t.Errorf("timings: %v", failure.Timings)
				}
				if left, _ := os.ReadDir(os.TempDir()); r.Live() > 0 || len(left) > 0 {
					t.Errorf("%d processes and %v are left", r.Live(), left)
				}
			})
		})
	}
}

func TestContextGovernsTheStartOnlyAndCloseEndsIt(t *testing.T) {
	simulated(t, driverio.Config{}, func(t *testing.T, r rig) {
		ctx, cancel := context.WithCancel(t.Context())
		d, _ := r.launcher.Start(ctx, StartOptions{})
		cancel()
		synctest.Wait()
		mustCall(t, d, "list_windows", "")

		hang := r.Inject(sim.Fault{Kind: sim.Hang, Step: sim.Initialize})
		go func() {
			hang.Wait(t.Context())
			r.launcher.Close()
		}()
		if _, err := r.launcher.Start(t.Context(), StartOptions{}); !errors.Is(err, context.Canceled) {
			t.Errorf("a start during Close: %v", err)
		}
		synctest.Wait()
		if _, err := r.launcher.Start(t.Context(), StartOptions{}); !errors.Is(err, ErrClosed) || !errors.Is(d.Err(), ErrClosed) {
			t.Errorf("a start after Close: %v; the old driver: %v", err, d.Err())
		}
	})
}

func TestModes(t *testing.T) {
	v3 := writeFile(t, "v3.yaml", "\uFEFFversion: 3\r\nallow: {tools: [list_windows]}\r\n")
	v2, quoted := writeFile(t, "v2.yaml", "version: 2"), writeFile(t, "quoted.yaml", `version: "3"`)
	const bypass = "unrestricted --dangerously-bypass-approvals"
	limited := " --capability-manifest " + v3 + " --approve-capability-manifest"
	for _, test := range []struct {
		config       driverio.Config
		unrestricted bool
		serve        string
	}{
		{driverio.Config{}, false, ""},
		{driverio.Config{Mode: "unrestricted"}, false, ""},
		{driverio.Config{Mode: " Bounded", CapabilityManifest: v3}, false, "bounded" + limited},
		{driverio.Config{}, true, bypass},
		{driverio.Config{Mode: driverio.ModeBounded, CapabilityManifest: v3}, true, bypass + limited},
		{driverio.Config{CapabilityManifest: v2}, true, bypass},
		{driverio.Config{CapabilityManifest: quoted}, true, bypass},
	} {
		test.config.Overlay = driverio.OverlayOff
		simulated(t, test.config, func(t *testing.T, r rig) {
			d := r.start(StartOptions{Unrestricted: test.unrestricted})
			serve, mcp := r.launches("serve"), r.launches("mcp")[0]
			wantMCP := "mcp --no-overlay"
			if test.serve != "" {
				socket := d.daemon.command.socket
				wantMCP = "mcp --embedded --no-overlay --socket " + socket
				want := "serve --embedded --socket " + socket + " --no-permissions-gate --permission-mode " + test.serve + " --no-overlay"
				if got := strings.Join(serve[0].Argv, " "); got != want {
					t.Errorf("got  %s\nwant %s", got, want)
				}
				if info, err := os.Stat(filepath.Dir(socket)); runtime.GOOS != "windows" && (err != nil || info.Mode().Perm() != 0o700) { // Windows has a named pipe.
					t.Errorf("the socket's folder: %v, %v", info, err)
				}
			} else if len(serve) > 0 {
				t.Errorf("%+v started a daemon", test.config)
			}
			if got := strings.Join(mcp.Argv, " "); got != wantMCP || (child.Getenv(mcp.Env, envBypass) == "1") != test.unrestricted || !d.OwnsInput() {
				t.Errorf("got %s, want %s; bypass %q", got, wantMCP, child.Getenv(mcp.Env, envBypass))
			}
			if d.Stop(); r.Live() > 0 {
				t.Errorf("%d processes outlived Stop", r.Live())
			}
		})
	}
}

func TestBadSetupIsPermanentAndHasARemedy(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, name := range []string{"HOME", "XDG_DATA_HOME", "LOCALAPPDATA", "DESKHAND_TOOLS"} {
		t.Setenv(name, t.TempDir())
	}
	self := []string{os.Args[0], "canned"}
	for says, config := range map[string]driverio.Config{
		"libxkbcommon0":               {Command: []string{writeFile(t, "unlinked", "#!/bin/sh\necho error while loading shared libraries >&2; exit 127")}},
		"engine install":              {},
		"--driver":                    {Command: []string{"absent-driver"}},
		"a program for this machine":  {Command: []string{writeFile(t, "driver.exe", "no program")}},
		"never used instead":          {Command: self, Sandbox: []string{"absent-sandbox"}},
		"needs a capability manifest": {Command: self, Mode: driverio.ModeBounded},
		"correct its path":            {Command: self, Mode: driverio.ModeBounded, CapabilityManifest: "absent.yaml"},
		"is not a file":               {Command: self, Mode: driverio.ModeBounded, CapabilityManifest: t.TempDir()},
		"remove --socket":             {Command: append(self, "--socket=s"), Mode: driverio.ModeBounded},
	} {
		if says == "libxkbcommon0" && runtime.GOOS == "windows" {
			continue
		}
		if _, err := newLauncher(t, config).Start(t.Context(), StartOptions{}); !errors.Is(err, ErrPermanent) || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}

func TestDriverEnvironment(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "DESKHAND_TOKEN", "DISPLAY", "WAYLAND_DISPLAY", envBypass, envTelemetry, envWayland} {
		t.Setenv(name, "inherited")
	}
	for _, test := range []struct {
		config  driverio.Config
		env     []string
		want    []string
		overlay bool
	}{
		{driverio.Config{Env: []string{envMode + "=unrestricted", "A=config", "B=config"}}, []string{"B=start"},
			[]string{"OPENAI_API_KEY=", "DESKHAND_TOKEN=", envBypass + "=", envMode + "=", envTelemetry + "=0", envWayland + "=", "A=config", "B=start"}, true},
		{driverio.Config{Telemetry: true, Wayland: true}, []string{"WSL_DISTRO_NAME=d"}, []string{envTelemetry + "=1", envWayland + "=1"}, false},
		{driverio.Config{Wayland: true}, []string{"WAYLAND_DISPLAY="}, []string{envWayland + "=", "DISPLAY=inherited"}, false},
		{driverio.Config{Overlay: "ON"}, []string{"WAYLAND_DISPLAY="}, nil, true},
		{driverio.Config{Sandbox: []string{"box"}}, nil, []string{"DISPLAY=", "WAYLAND_DISPLAY="}, false},
	} {
		simulated(t, test.config, func(t *testing.T, r rig) {
			r.launcher.goos = "linux"
			d := r.start(StartOptions{Env: test.env})
			for _, launch := range slices.Concat(r.launches("manifest"), r.launches("mcp")) {
				for _, entry := range test.want {
					if name, want, _ := strings.Cut(entry, "="); child.Getenv(launch.Env, name) != want {
						t.Errorf("%q has %s=%s, want %q", launch.Argv, name, child.Getenv(launch.Env, name), want)
					}
				}
			}
			if argv := r.launches("mcp")[0].Argv; d.Overlay() != test.overlay || slices.Contains(argv, noOverlayFlag) == test.overlay {
				t.Errorf("%+v: overlay %v with %q", test.config, d.Overlay(), argv)
			}
		})
	}
}

func TestOverlayFlagIsPassedOnlyToADriverThatHasIt(t *testing.T) {
	for _, fault := range []sim.Fault{{Kind: sim.CannedReply, Step: sim.Help, Text: "usage: old"}, {Kind: sim.Hang, Step: sim.Help}} {
		simulated(t, driverio.Config{Overlay: driverio.OverlayOff}, func(t *testing.T, r rig) {
			r.Inject(fault)
			if d := r.start(StartOptions{}); d.Overlay() || slices.Contains(r.launches("mcp")[0].Argv, noOverlayFlag) {
				t.Errorf("%s: %q", fault.Kind, r.launches("mcp")[0].Argv)
			}
		})
	}
}

func TestManifestContract(t *testing.T) {
	for _, test := range []struct{ old, new, says string }{
		{"0.34.0", "v0.20.0-rc.1+build", ""},
		{"0.34.0", "1.0.0", ""},
		{"0.34.0", "0.19.9", "0.19.9 is too old"},
		{`"0.34.0"`, "34", "not a version"},
		{`["mcp"]`, "[]", "mcp_invocation.args"},
		{`["mcp"]`, `["mcp",1]`, "mcp_invocation.args"},
		{"--grant", "--other", "lacks mcp --grant:"},
		{`"stop"`, `"halt"`, "lacks stop --socket:"},
		{"]}]}", "", "not a JSON object"},
	} {
		_, err := parseManifest([]byte(strings.Replace(cannedManifest, test.old, test.new, 1)))
		if test.says == "" && err != nil || test.says != "" && (!errors.Is(err, ErrPermanent) || !strings.Contains(err.Error(), test.says)) {
			t.Errorf("with %s: %v", test.new, err)
		}
	}
}

func TestWhichProgramServesMCP(t *testing.T) {
	for want, m := range map[string]manifest{
		"":                     {mcpCommand: "/opt/driver", binaryPath: "/opt/driver"},
		"/opt/server":          {mcpCommand: "/opt/server", binaryPath: "/opt/driver"},
		"/mnt/c/My Apps/d.exe": {mcpCommand: `C:\My Apps\d.exe`},
	} {
		if got := m.mcpProgram(true); got != want {
			t.Errorf("%+v gives %q", m, got)
		}
	}
	if got := (manifest{mcpCommand: "cua-driver"}).mcpProgram(false); got != "" {
		t.Errorf("a bare name gives %q", got)
	}
}
