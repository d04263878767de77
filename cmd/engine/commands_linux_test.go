package main

import (
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/cmd/engine/internal/settings"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestUsageErrorsNameTheCause(t *testing.T) {
	u := newUser(t)
	for line, cause := range map[string]string{
		"rnu":                                    "run",
		"run --no-such-flag":                     "no-such-flag",
		"run a b":                                "at most 1",
		"run missing.jsonl":                      "missing.jsonl",
		"run .":                                  "is a folder",
		"run --images=all":                       "file, inline, none",
		"run --call-timeout=soon":                "--call-timeout",
		"run --deny=cua:clik:*":                  `did you mean "cua:click:*"`,
		"run --desktop=mine":                     "shared, private",
		"run --config=missing.yaml":              "missing.yaml",
		"ask hello":                              "--agent",
		"ask --agent=sim":                        "prompt is empty",
		"ask --agent=gemeni hello":               `did you mean "gemini"`,
		"approvals aprove x":                     "aprove",
		"approvals approve":                      "1 arg",
		"approvals approve x --only-app":         "--session or --always",
		"approvals approve x --session --always": "only one",
		"approvals revoke":                       "--all",
		"journal --outcome=lost":                 "not_sent",
		"journal --since=yesterday":              "90m",
		"completion bsh":                         "bsh",
	} {
		u.run(strings.Fields(line)...).exits(exitUsage).complains(cause)
	}
	if _, err := os.Stat(u.stateDir()); err == nil {
		t.Error("a usage error made the state directory")
	}
}

func TestCommandsThatLookCreateNothingAndStartNoDriver(t *testing.T) {
	u := newUser(t)
	driver := u.useSim()
	for _, line := range []string{"journal", "journal --json", "approvals", "approvals list --json", "approvals grants", "approvals revoke --all", "config", "version", "help"} {
		u.run(strings.Fields(line)...).exits(exitDone)
	}
	u.run("approvals", "approve", "nothing").exits(exitFailed)
	if made, _ := os.ReadDir(u.home); len(made) > 0 || len(driver.Log()) > 0 {
		t.Errorf("made %v; the driver's log is %v", made, driver.Log())
	}
}

func TestConfigShowsEachSource(t *testing.T) {
	u := newUser(t)
	file := u.configure("call_timeout: 1s\nmax_queue: 7\ndeny: cua:key:*\nmax_elements: lots\n")
	u.write(filepath.Join(u.workDir, "config.yaml"), "allow: '*'")
	u.env = append(u.env, "DESKHAND_CALL_TIMEOUT=2s", "DESKHAND_OVERLAY=off")

	o := u.run("config", "--json", "--call-timeout=3s", "--deny=cua:drag:*").exits(exitDone)
	report := cliDecode[struct{ Settings []settings.Entry }](o)[0].Settings
	for _, want := range []settings.Entry{
		{Key: "call_timeout", Value: "3s", Source: settings.FromFlag, Where: "--call-timeout"},
		{Key: "overlay", Value: "off", Source: settings.FromVariable, Where: "DESKHAND_OVERLAY"},
		{Key: "max_queue", Value: "7", Source: settings.FromFile, Where: file + ":2"},
		{Key: "deny", Value: "cua:key:*", Source: settings.FromFile, Where: file + ":3"},
		{Key: "deny", Value: "cua:drag:*", Source: settings.FromFlag, Where: "--deny"},
		{Key: "max_elements", Value: "200", Source: settings.FromDefault},
		{Key: "allow", Source: settings.FromDefault},
	} {
		if !slices.Contains(report, want) {
			t.Errorf("%+v is missing from %+v", want, report)
		}
	}
	cliContains(t, o.stderr, `"lots"`)
	u.run("config").exits(exitDone).prints("variable DESKHAND_CALL_TIMEOUT", "file "+file+":2")
	u.feed(cliLines(cliCapture, `{"action":"key","keys":"tab"}`), "run", "--driver=sim", "--yolo", "--deny=cua:drag:*").exits(exitDenied)
}

func TestVersionAndCompletionSurviveABrokenConfiguration(t *testing.T) {
	u := newUser(t)
	u.configure("yolo: true")
	u.run("config").exits(exitUsage).complains("never read from a file")
	u.run("version").exits(exitDone).prints("engine devel (go1.")
	u.run("version", "--json").exits(exitDone).prints(`"version":"devel"`)
	u.run("help", "run").exits(exitDone).prints("--allow", "--stop-on-error")

	check := exec.Command("bash", "-n")
	check.Stdin = strings.NewReader(u.run("completion", "bash").exits(exitDone).prints("__start_engine").stdout)
	if output, err := check.CombinedOutput(); err != nil {
		t.Errorf("bash rejects the script: %v\n%s", err, output)
	}
	for line, want := range map[string]string{
		"appr": "approvals", "run --call-t": "--call-timeout", "run --desktop=": "private", "run --driver=": "sim", "run --images=": "inline",
		"run --allow=": "cua:click:background", "ask --agent=": "opencode", "journal --outcome=": "unknown", "journal --kind=": "turn",
	} {
		u.run(strings.Fields("__complete " + line)...).exits(exitDone).prints(want)
	}
}

func cliDiagnosis(o outcome, want map[string]driverclient.Status) {
	o.t.Helper()
	d := cliDecode[diagnosis](o)[0]
	for _, c := range d.Checks {
		if want[c.Name] == c.Status {
			delete(want, c.Name)
		}
		if c.Status == driverclient.StatusFail && c.Remedy == "" {
			o.t.Errorf("%s has no remedy", c.Name)
		}
	}
	if len(want) > 0 || d.OK != (o.code == exitDone) {
		o.t.Errorf("want %v in %s", want, o.stdout)
	}
}

func TestDoctor(t *testing.T) {
	type statuses = map[string]driverclient.Status
	const pass, fail = driverclient.StatusPass, driverclient.StatusFail
	u := newUser(t)
	u.useRealDriver()
	cliDiagnosis(u.run("doctor", "--json", "--desktop=private", "--agent=sim").exits(exitDone),
		statuses{"binary": pass, "contract": pass, "health_report": pass, "display": pass, "accessibility": pass, "store": pass, "agent.sim": pass})
	cliDiagnosis(u.run("doctor", "--json").exits(exitFailed), statuses{"binary": pass, "display": fail, "accessibility": fail})
	cliDiagnosis(u.run("doctor", "--json", "--driver=no-such-driver").exits(exitNoDriver), statuses{"binary": fail})
	cliDiagnosis(u.run("doctor", "--json", "--driver=true").exits(exitNoDriver), statuses{"contract": fail})
	cliDiagnosis(u.run("doctor", "--json", "--driver=sim", "--driver-mode=bounded").exits(exitFailed), statuses{"permissions": fail})
	cliDiagnosis(u.run("doctor", "--json", "--driver=sim", "--agent=x=false").exits(exitFailed), statuses{"agent.x": fail})
	u.run("doctor", "--driver=sim").exits(exitDone).prints("Qt apps")
	if _, err := os.Stat(u.stateDir()); err == nil {
		t.Error("doctor made the state directory")
	}

	u.useSim().Inject(sim.Fault{Kind: sim.Crash, Step: sim.Initialize})
	cliDiagnosis(u.run("doctor", "--json").exits(exitNoDriver), statuses{"start": fail})
	u.leftNothing()
}

func TestDemo(t *testing.T) {
	for name, flags := range map[string][]string{"zenity": nil, "The simulated form": {"--driver=sim"}} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.useRealDriver()
			u.run(append([]string{"demo"}, flags...)...).exits(exitDone).prints(
				"kill -STOP", "timeout_outcome_unknown", "session suspect", "fresh_state_required",
				"kill -KILL", "replayed", "session ready: driver 3", name+" received: Deskhand|demo@example.com")
			screenshot, _ := os.Open(filepath.Join(u.workDir, "deskhand-demo.png"))
			defer screenshot.Close()
			if _, err := png.Decode(screenshot); err != nil {
				t.Error(err)
			}
			u.leftNothing()
		})
	}
}

func TestFleetDemo(t *testing.T) {
	u := newUser(t)
	u.useRealDriver()
	u.run("demo", "--fleet", "--driver=sim").exits(exitUsage).complains("soak --mode fleet")
	u.run("demo", "--fleet").exits(exitDone).prints("replayed", "not_sent", "xev received: [{100 100} {200 100} {300 100}]")
	u.leftNothing()
}

func TestDemoOffersTheSimulatorWhereThereIsNoDesktop(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "PATH="+u.workDir)
	u.run("demo").exits(exitFailed).complains("Xvfb", "--driver sim")
}

func TestInterruptedDemoLeavesNothing(t *testing.T) {
	u := newUser(t)
	u.useRealDriver()
	p := u.start("demo", "--call-timeout=10m")
	for line := ""; !strings.Contains(line, "kill -STOP"); {
		var err error
		if line, err = p.stdout.ReadString('\n'); err != nil {
			t.Fatalf("%+v", p.wait())
		}
	}
	p.cmd.Process.Signal(os.Interrupt)
	p.wait().exits(exitInterrupted)
	u.leftNothing()
}
