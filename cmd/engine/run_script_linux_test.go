package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/history"
)

func TestASessionIsDoneAgainFromItsExportAndNeverTwice(t *testing.T) {
	u := newUser(t)
	u.useSim()
	u.feed(cliLines(cliCapture, `{"action":"click","element":99}`, `{"action":"set_value","element":0,"value":"hunter2"}`, `{"action":"click","element":4}`),
		"run", "--allow=cua:*", "--history").exits(exitFailed)
	id := cliDecode[history.Summary](u.run("history", "--json").exits(exitDone))[0].ID
	exported := u.run("export", id, "--script").exits(exitDone).prints("{{set:Name}}", `"label":"OK"`).stdout
	if strings.Contains(exported, "hunter2") || strings.Contains(exported, "element") {
		t.Fatalf("the script is:\n%s", exported)
	}

	driver := u.useSim()
	file := u.write(filepath.Join(u.workDir, "job.jsonl"), "\uFEFF"+strings.ReplaceAll(exported, "\n", "\r\n"))
	run := func(flags ...string) []string { return append([]string{"run", file, "--run-id=one"}, flags...) }
	u.run("run", file, "--allow=cua:*").exits(exitUsage).complains(`"Name"`)
	u.run(run("--set=Name=x", "--set=Nmae=x")...).exits(exitUsage).complains(`"Nmae"`)
	const value = `--set=Name=Zoë "{{set:Name}}" = 1`
	u.run(run(value, "--allow=cua:set_value:*")...).exits(exitDenied)
	u.run(run(value, "--allow=cua:*")...).exits(exitDone).prints(`"replayed":true`)
	if got := driver.Submitted(); len(got) != 1 || got[0][0] != `Zoë "{{set:Name}}" = 1` || len(driver.Requests("set_value")) != 1 {
		t.Errorf("the form received %q", got)
	}
	u.leftNothing()
}
