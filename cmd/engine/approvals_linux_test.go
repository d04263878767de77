package main

import (
	"bufio"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/deskhand-engine/deskhand/messages"
)

func (u *user) pending(count int) (requests []messages.ApprovalRequest) {
	u.t.Helper()
	cliEventually(u.t, fmt.Sprint(count, " pending requests"), func() bool {
		requests = cliDecode[messages.ApprovalRequest](u.run("approvals", "--json").exits(exitDone))
		return len(requests) == count
	})
	return requests
}

func (u *user) startQueued() *cliProcess {
	p := u.start("run", "--driver=sim", "--queue")
	p.do(cliCapture, "ok")
	return p
}

func TestApprovalsAnswersFromAnotherTerminal(t *testing.T) {
	u := newUser(t)
	p := u.startQueued()

	p.send(`{"action":"type","element":2,"text":"hunter2"}`)
	id := u.pending(1)[0].ID
	if listing := u.run("approvals").exits(exitDone).prints(id, "cua:type:background", "Sign up", "Password"); strings.Contains(listing.stdout, "hunter2") {
		t.Errorf("the password is shown:\n%s", listing.stdout)
	}
	u.run("__complete", "approvals", "approve", "").prints(id)
	u.run("approvals", "screenshot", id, "screen.png").exits(exitDone)
	screen, _ := os.Open(filepath.Join(u.workDir, "screen.png"))
	defer screen.Close()
	if _, err := png.Decode(screen); err != nil {
		t.Error(err)
	}
	u.run("approvals", "deny", id, "wrong", "account").exits(exitDone)
	cliContains(t, p.expect(messages.CodeApprovalDenied).Message, "wrong account")
	u.run("approvals", "approve", id).exits(exitFailed).complains("no request", id)

	p.send(cliClick)
	u.run("approvals", "approve", u.pending(1)[0].ID).exits(exitDone)
	p.expect("ok")
	u.run("approvals", "grants").exits(exitDone).complains("no grants")

	p.send(cliClick)
	u.run("approvals", "approve", u.pending(1)[0].ID, "--session", "--only-app").exits(exitDone)
	p.expect("ok")
	p.do(cliClick, "ok")
	if grants := cliDecode[messages.Grant](u.run("approvals", "grants", "--json")); len(grants) != 1 || grants[0].App != "Zenity" || grants[0].Session == "" {
		t.Errorf("grants: %+v", grants)
	}
	u.run("approvals", "revoke", "cua:click:background", "--app=Mousepad").exits(exitFailed)
	u.run("approvals", "revoke", "cua:click:background").exits(exitDone).prints("Zenity")

	p.send(cliClick)
	id = u.pending(1)[0].ID
	p.stdin.Close() // so that the engine ends on this very answer
	u.run("approvals", "deny", id, "--json").exits(exitDone).prints(`"answer":"deny"`)
	cliContains(t, p.wait().exits(exitDenied).stderr, "engine approvals approve "+id)
	u.leftNothing()
}

func TestRevocationTakesHoldInEveryEngineOnTheStore(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "DESKHAND_STATE_DIR="+filepath.Join(u.home, strings.Repeat("far too long for a socket ", 8)))
	first, second := u.startQueued(), u.startQueued()

	first.send(cliClick)
	u.run("approvals", "approve", u.pending(1)[0].ID, "--always").exits(exitDone)
	first.expect("ok")
	second.do(cliClick, "ok")
	u.run("approvals", "grants").exits(exitDone).prints("cua:click:background", "every session")

	u.run("approvals", "revoke", "--all").exits(exitDone)
	first.send(cliClick)
	second.send(cliClick)
	for _, req := range u.pending(2) {
		u.run("approvals", "deny", req.ID).exits(exitDone)
	}
	first.expect(messages.CodeApprovalDenied)
	second.expect(messages.CodeApprovalDenied)
}

// cliTerminal is the other side of a command's controlling terminal.
type cliTerminal struct {
	t *testing.T
	*os.File
	screen *bufio.Reader
}

func (u *user) startAtTerminal(args ...string) (*cliProcess, cliTerminal) {
	keyboard, device, err := pty.Open()
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { keyboard.Close(); device.Close() })
	cmd := u.command(args...)
	cmd.ExtraFiles = []*os.File{device}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3}
	return u.launch(cmd), cliTerminal{u.t, keyboard, bufio.NewReader(keyboard)}
}

// await returns what the terminal shows, up to the text.
func (c cliTerminal) await(text string) string {
	c.t.Helper()
	var shown []byte
	for !strings.HasSuffix(string(shown), text) {
		b, err := c.screen.ReadByte()
		if err != nil {
			c.t.Fatalf("%v after %q", err, shown)
		}
		shown = append(shown, b)
	}
	return string(shown)
}

func TestTerminalIsAskedWhileStdinCarriesActions(t *testing.T) {
	const question = "Allow? [deny] "
	u := newUser(t)
	p, tty := u.startAtTerminal("run", "--driver=sim")
	p.do(cliCapture, "ok")

	p.send(`{"action":"type","element":0,"text":"a\u001b[2Jb","delivery_mode":"foreground"}`)
	cliContains(t, tty.await(question), "cua:type:foreground", "Zenity", "Sign up", `"Name"`, `a\x1b[2Jb`, "foreground: it takes", "Screenshot")
	tty.WriteString("d not now\n")
	cliContains(t, p.expect(messages.CodeApprovalDenied).Message, "not now")

	p.send(cliClick)
	tty.await(question)
	u.run("approvals", "approve", u.pending(1)[0].ID).exits(exitDone)
	tty.await("Withdrawn")
	p.expect("ok")

	p.send(cliClick)
	tty.await(question)
	tty.WriteString("a app\n")
	p.expect("ok")
	p.do(cliClick, "ok")
	u.run("approvals", "grants").prints("cua:click:background", "Zenity", "every session")

	p.send(`{"action":"key","keys":"tab"}`)
	tty.await(question)
	tty.WriteString("\x03")
	if results := cliDecode[resultLine](p.wait().exits(exitInterrupted)); len(results) != 1 || results[0].Outcome != messages.NotSent {
		t.Errorf("results after Ctrl-C: %+v", results)
	}
	u.leftNothing()
}

func TestCronRunNeverAsksTheTerminal(t *testing.T) {
	p, _ := newUser(t).startAtTerminal("run", "--driver=sim", "--cron")
	p.do(cliCapture, "ok")
	p.do(cliClick, messages.CodeApprovalUnavailable)
}
