package main

import (
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/text/lines"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestRunFillsInAForm(t *testing.T) {
	u := newUser(t)
	driver := u.useSim()
	file := u.write(filepath.Join(u.workDir, "actions.jsonl"), "\uFEFF"+cliCapture+"\r\n\r\n"+
		`{"action":"set_value","element":0,"value":"Zoë <&>"}`+"\r\n"+
		`{"tool":"list_windows"}`+"\r\n"+
		`{"action":"click","element":4}`)
	o := u.run("run", "--allow", "cua:*", "--log-level", "debug", file).exits(exitDone)
	if got := o.codes(); got != "ok ok ok ok" {
		t.Errorf("results: %s", got)
	}
	if got := driver.Submitted(); len(got) != 1 || got[0][0] != "Zoë <&>" {
		t.Errorf("the form received %q", got)
	}
	journal := u.run("journal", "--json").exits(exitDone).prints("set_value").stdout
	if strings.Contains(journal+o.stderr, "Zoë") {
		t.Errorf("typed text got out:\n%s%s", journal, o.stderr)
	}
	u.leftNothing()
}

func TestRunExitsByItsWorstResult(t *testing.T) {
	const typing, mistyped = `{"action":"type","text":"x"}`, `{"action":"clik"}`
	for name, c := range map[string]struct {
		flags, lines []string
		codes        string
		exit         int
	}{
		"nothing":       {exit: exitDone},
		"failed":        {lines: []string{mistyped, "{", "\"caf\xe9\"", `{"tool":"click","x":1}`, cliCapture}, codes: "invalid_action invalid_action invalid_action invalid_action ok", exit: exitFailed},
		"too long":      {lines: []string{strings.Repeat("x", lines.MaxBytes+1), cliCapture}, codes: "invalid_action ok", exit: exitFailed},
		"nobody to ask": {lines: []string{cliCapture, cliClick, mistyped}, codes: "ok approval_unavailable invalid_action", exit: exitDenied},
		"raw":           {lines: []string{cliCapture, `{"Tool":"click","arguments":{"x":5,"y":5}}`}, codes: "ok approval_unavailable", exit: exitDenied},
		"deny and yolo": {flags: []string{"--yolo", "--deny=cua:click:*"}, lines: []string{cliCapture, cliClick}, codes: "ok approval_denied", exit: exitDenied},
		"unknown":       {flags: []string{"--allow=cua:type:*"}, lines: []string{cliCapture, typing, cliCapture, cliClick}, codes: "ok transport_outcome_unknown ok approval_unavailable", exit: exitUnknown},
		"stop on error": {flags: []string{"--stop-on-error"}, lines: []string{cliCapture, mistyped, cliClick}, codes: "ok invalid_action", exit: exitFailed},
		"cron":          {flags: []string{"--cron", "--unattended=cron"}, lines: []string{cliCapture, cliClick}, codes: "ok ok", exit: exitDone},
		"not cron":      {flags: []string{"--unattended=cron"}, lines: []string{cliCapture, cliClick}, codes: "ok approval_unavailable", exit: exitDenied},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			driver := u.useSim()
			driver.Inject(sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect, Tool: "type_text"})
			if got := u.feed(cliLines(c.lines...), append([]string{"run"}, c.flags...)...).exits(c.exit).codes(); got != c.codes {
				t.Errorf("results: %s, want %s", got, c.codes)
			}
			if c.exit == exitDenied && len(driver.Requests("click")) > 0 {
				t.Error("a denied click reached the driver")
			}
			u.leftNothing()
		})
	}
}

func TestRunNeverFallsBackToTheSimulator(t *testing.T) {
	newUser(t).feed(cliLines(cliCapture), "run", "--driver", "no-such-driver").exits(exitFailed).prints("driver_unavailable", "no-such-driver")
}

func TestRunKeepsImagesOutOfItsLines(t *testing.T) {
	u := newUser(t)
	capture := func(flags ...string) resultLine {
		return cliDecode[resultLine](u.feed(cliCapture, append([]string{"run", "--driver=sim"}, flags...)...).exits(exitDone))[0]
	}
	saved := capture()
	file, err := os.Open(saved.ScreenshotPath)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	info, _ := file.Stat()
	if size, err := png.DecodeConfig(file); err != nil || size.Width != saved.Width || saved.Image != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("saved %+v as %v: %v", size, info.Mode(), err)
	}
	if inline := capture("--images=inline"); inline.Image == nil || inline.ScreenshotPath != "" {
		t.Errorf("inline: %+v", inline)
	}
	if none := capture("--images=none"); none.Image != nil || none.ScreenshotPath != "" {
		t.Errorf("none: %+v", none)
	}
	u.leftNothing()
}

func TestRunPrintsTheResultInFlightWhenInterrupted(t *testing.T) {
	u := newUser(t)
	hang := u.useSim().Inject(sim.Fault{Kind: sim.Hang, Step: sim.AfterEffect, Tool: "click"})
	p := u.start("run", "--allow=cua:*", "--call-timeout=10m", "--stop-timeout=100ms")
	p.do(cliCapture, "ok")
	p.send(cliClick)
	p.send(cliCapture)
	if err := hang.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	p.cmd.Process.Signal(os.Interrupt)
	if results := cliDecode[resultLine](p.wait().exits(exitInterrupted)); len(results) != 1 || results[0].Outcome != messages.Unknown {
		t.Errorf("results: %+v", results)
	}
	u.leftNothing()
}

func TestRunEndsOnASignalWhileItWaitsForInput(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		u := newUser(t)
		p := u.start("run", "--driver=sim")
		p.do(cliCapture, "ok")
		p.cmd.Process.Signal(signal)
		p.wait().exits(exitInterrupted).complains()
		u.leftNothing()
	}
}

func TestRunStopsWhenNobodyReadsItsResults(t *testing.T) {
	u := newUser(t)
	driver := u.useSim()
	reader, writer, _ := os.Pipe()
	reader.Close()
	defer writer.Close()
	cmd := u.command("run", "--allow=cua:*")
	cmd.Stdin, cmd.Stdout = strings.NewReader(cliLines(cliCapture, cliClick)), writer
	if cmd.Run(); cmd.ProcessState.ExitCode() != exitFailed || len(driver.Effects()) > 0 {
		t.Errorf("%v, with effects %v", cmd.ProcessState, driver.Effects())
	}
	u.leftNothing()
}

func TestRunLeavesADamagedStoreAlone(t *testing.T) {
	u := newUser(t)
	driver := u.useSim()
	const damage = "not a database, but somebody's only copy of something"
	file := u.write(filepath.Join(u.stateDir(), storeFile), damage)
	u.feed(cliLines(cliCapture, cliClick), "run", "--yolo").exits(exitFailed).prints(`"elements"`, "store_error", file)
	u.run("journal").exits(exitFailed).complains(file)
	u.run("doctor").exits(exitFailed).prints("FAIL  store")
	if content, _ := os.ReadFile(file); string(content) != damage || len(driver.Effects()) > 0 {
		t.Errorf("the store holds %q, and the effects are %v", content, driver.Effects())
	}
}

func TestChildrenEndWhenTheEngineIsKilled(t *testing.T) {
	t.Run("hung simulator", func(t *testing.T) {
		u := newUser(t)
		hang := u.useSim().Inject(sim.Fault{Kind: sim.Hang, Tool: "click"})
		p := u.start("run", "--yolo") // with a private daemon
		p.do(cliCapture, "ok")
		p.send(cliClick)
		hang.Wait(t.Context())
		cliKillAndWatch(u, p, 3)
	})
	t.Run("real driver and desktop", func(t *testing.T) {
		u := newUser(t)
		u.useRealDriver()
		p := u.start("run", "--desktop=private", "--allow=cua:*")
		p.do(`{"action":"launch_app","app":"zenity","arguments":["--info"]}`, "ok")
		cliKillAndWatch(u, p, 5)
	})
}

func cliKillAndWatch(u *user, p *cliProcess, leastProcesses int) {
	u.t.Helper()
	if running := u.processes(); running < leastProcesses {
		u.t.Fatalf("only %d processes are seen", running)
	}
	p.cmd.Process.Kill()
	p.wait()
	cliEventually(u.t, "every child to end", func() bool { return u.processes() == 0 })
	u.run("approvals").exits(exitDone).complains("No request is pending")
	if sockets, _ := filepath.Glob(filepath.Join(u.stateDir(), "engines", "*")); len(sockets) > 0 {
		u.t.Errorf("stale sockets remain: %v", sockets)
	}
}

func TestJournalFilters(t *testing.T) {
	u := newUser(t)
	u.useSim().Inject(sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect, Tool: "type_text"})
	u.feed(cliLines(cliCapture, `{"action":"click","element":0,"idempotency_key":"first"}`, `{"action":"key","keys":"tab"}`, `{"action":"type","text":"x"}`),
		"run", "--allow=cua:click:*,cua:type:*").exits(exitUnknown)
	for filter, want := range map[string][]string{
		"":                        {"click", "key", "type"},
		"--kind=Approval":         {"key"},
		"--outcome=unknown":       {"type"},
		"--action=click":          {"click"},
		"--idempotency-key=first": {"click"},
		"-n2":                     {"key", "type"},
		"--since=1d":              {"click", "key", "type"},
		"--since=2999-01-01":      nil,
		"--session=other":         nil,
	} {
		var got []string
		for _, entry := range cliDecode[messages.JournalEntry](u.run(strings.Fields("journal --json " + filter)...).exits(exitDone)) {
			got = append(got, entry.Action)
		}
		if !slices.Equal(got, want) {
			t.Errorf("journal %s: %v, want %v", filter, got, want)
		}
	}
	u.run("journal").exits(exitDone).prints("RESULT", "transport_outcome_unknown", "first")
}

func TestRunAnswersAVendorsCallsInItsShape(t *testing.T) {
	for dialect, c := range map[string]struct{ call, answer, denial string }{
		"anthropic": {`{"type":"tool_use","id":"ID","toolset_name":"computer","name":"left_click","input":{"coordinate":[5,5]}}`, `"tool_use_id":"one"`, `"is_error":true`},
		"openai":    {`{"type":"computer_call","call_id":"ID","action":{"type":"click","x":5,"y":5}}`, `"type":"computer_call_output"`, `"type":"input_text"`},
		"gemini":    {`{"functionCall":{"id":"ID","name":"click","args":{"x":5,"y":5}}}`, `{"functionResponse":{"id":"one"`, `"error":"Not done`},
	} {
		u := newUser(t)
		driver := u.useSim()
		one, two := strings.Replace(c.call, "ID", "one", 1), strings.Replace(c.call, "ID", "two", 1)
		u.feed(cliLines(cliCapture, one, one), "run", "--dialect", dialect, "--allow", "cua:*").exits(exitDone).prints(`"action":"capture"`, c.answer)
		u.feed(cliLines(one, two, `{"type":"text"}`), "run", "--dialect", dialect).exits(exitDenied).prints(c.answer, c.denial, "BLOCKED", "neither a computer call")
		if effects := driver.Effects(); len(effects) != 1 {
			t.Errorf("%s: %+v", dialect, effects)
		}
	}
	if o := newUser(t).run("run", "--dialect", "claude").exits(exitUsage); !strings.Contains(o.stderr, "anthropic") {
		t.Error(o.stderr)
	}
}
