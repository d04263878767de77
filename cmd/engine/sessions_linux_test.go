package main

import (
	"testing"

	"github.com/deskhand-engine/deskhand/messages"
)

func (u *user) session(holds func(messages.SessionInfo) bool) (id string) {
	u.t.Helper()
	cliEventually(u.t, "such a session", func() bool {
		for _, info := range cliDecode[messages.SessionInfo](u.run("sessions", "--json").exits(exitDone)) {
			if holds(info) {
				id = info.ID
			}
		}
		return id != ""
	})
	return id
}

func TestSessionsPausesAndAnswersFromAnotherTerminal(t *testing.T) {
	u := newUser(t)
	u.run("sessions").exits(exitDone).complains("No session")
	p := u.start("run", "--driver=sim", "--allow=cua:*")
	p.do(cliCapture, "ok")
	id := u.session(func(info messages.SessionInfo) bool { return info.App == "Zenity" })

	u.run("sessions", "pause", id).exits(exitDone)
	u.run("sessions").prints(id, "paused", "Zenity")
	p.do(cliCapture, messages.CodeHumanHasControl)
	u.run("sessions", "resume", id, "--json").exits(exitDone).prints(`"done":"resumed"`)
	p.do(cliClick, messages.CodeFreshStateRequired)
	u.run("sessions", "pause", "nobody").exits(exitFailed).complains("no session")
	u.run("sessions", "decline", id).exits(exitFailed).complains("not asking")

	p.send(`{"action":"ask_person","text":"Sign in\u001b[2J"}`)
	u.session(func(info messages.SessionInfo) bool { return info.Person != nil })
	u.run("sessions").prints("Sign in")
	u.run("sessions", "decline", id, "not", "today").exits(exitDone)
	cliContains(t, p.expect(messages.CodeApprovalDenied).Message, "not today")
	cliContains(t, p.finish().stderr, "asks for a person", id)

	host := u.start("mcp", "--driver=sim")
	host.send(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"an editor","version":"1"}}}`)
	host.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	host.send(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"computer_use","arguments":{"action":"list_apps"}}}`)
	u.run("sessions", "pause", u.session(func(info messages.SessionInfo) bool { return info.Client == "an editor" })).exits(exitDone)
	u.run("sessions").prints("an editor", "paused")
	host.finish()
	u.leftNothing()
}

func TestApprovalsRevealsMaskedText(t *testing.T) {
	u := newUser(t)
	p := u.startQueued()
	p.send(`{"action":"type","text":"hunter2"}`)
	id := u.pending(1)[0].ID
	u.run("approvals").prints("engine approvals reveal " + id)
	u.run("approvals", "reveal", id).exits(exitDone).prints("hunter2")
	u.run("approvals", "deny", id)
	p.expect(messages.CodeApprovalDenied)

	p.send(`{"action":"type","element":2,"text":"hunter2"}`) // It surely is a password.
	id = u.pending(1)[0].ID
	u.run("approvals", "reveal", id).exits(exitFailed).complains("no text to reveal")
	u.run("approvals", "deny", id)
	p.finish()
}
