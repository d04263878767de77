package main

import (
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestStopAndHoldFromAnotherTerminal(t *testing.T) {
	u := newUser(t)
	u.run("bars").exits(exitDone).complains("Nobody")
	p := u.start("run", "--driver=sim", "--allow=cua:*")
	p.do(cliCapture, "ok")
	id := u.session(func(info messages.SessionInfo) bool { return info.App == "Zenity" })

	u.run("bars", "add", "all", "--reason=looping").exits(exitDone)
	p.do(cliClick, messages.CodeBarred)
	u.run("sessions").prints(id, "barred")
	u.run("bars").prints("all", "looping")
	u.run("sessions", "stop", id).exits(exitDone).prints("stopped")
	p.do(cliCapture, messages.CodeStopped)
	p.finish().exits(exitDenied)

	p = u.start("run", "--driver=sim", "--allow=cua:*")
	p.do(cliCapture, messages.CodeBarred)
	u.run("bars", "lift", "all").exits(exitDone)
	p.do(cliCapture, "ok")
	p.finish()

	u.run("bars", "lift", "all").exits(exitFailed).complains("no bar")
	u.run("bars", "add", "ada").exits(exitUsage).complains("all, owner or token")
	u.run("tokens", "create", "laptop", "--owner=ada").exits(exitDone)
	u.run("tokens", "create", "laptop").exits(exitUsage).complains("already")
	u.run("tokens").prints("laptop", "ada")
	u.run("tokens", "revoke", "laptop").exits(exitDone)
	u.run("tokens", "revoke", "laptop").exits(exitFailed).complains("no token")
	u.run("page").exits(exitFailed).complains("no 'engine serve'")
	u.leftNothing()
}

func TestHistoryIsAFlagAndCanBeExportedAndDeleted(t *testing.T) {
	u := newUser(t)
	work := func(flags ...string) {
		p := u.start(append([]string{"run", "--driver=sim", "--allow=cua:*"}, flags...)...)
		p.do(cliCapture, "ok")
		p.do(`{"action":"type","element":0,"text":"hunter2"}`, "ok")
		p.finish()
	}
	work()
	u.run("history").exits(exitDone).complains("No session")
	work("--history")
	found := cliDecode[history.Summary](u.run("history", "--json", "--place=zenity", "--since=1h").exits(exitDone))
	if len(found) != 1 || found[0].Calls != 2 {
		t.Fatalf("found %+v", found)
	}
	id := found[0].ID
	page := u.run("export", id, "--html").exits(exitDone).prints("“Name”", "7 characters", "<rect", "data:image/png;base64,").stdout
	if strings.Contains(page, "hunter2") {
		t.Error("the page holds the typed text")
	}
	u.run("export", id).exits(exitUsage).complains("--html")
	u.run("history", "delete").exits(exitUsage)
	u.run("history", "delete", id).exits(exitDone)
	u.run("export", id, "--html").exits(exitFailed).complains("no session")
}
