package server_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/etcdserver"
	"github.com/deskhand-engine/deskhand/internal/faultlink"
	"github.com/deskhand-engine/deskhand/internal/testrig/pgtest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// sharedFleet is a realFleet with an external etcd and PostgreSQL.
func sharedFleet(t *testing.T, args ...string) *realFleet {
	f := &realFleet{stateDir: t.TempDir(), env: append(slices.Clone(givenTokens), "DESKHAND_STORE="+pgtest.URL(t))}
	if out, err := f.engine(t, "fleet", "certs").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	certs := filepath.Join(f.stateDir, "certs")
	etcd, err := etcdserver.Start(t.Context(), etcdserver.Options{Certs: certs, Dir: t.TempDir(), Listen: []string{"127.0.0.1:0"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(etcd.Close)
	f.join = etcd.Addresses()[0]
	f.gateArgs = slices.Concat(args, []string{"--fleet", "--standby", "--fleet-listen=127.0.0.1:0", "--etcd", f.join, "--certs", certs})
	f.command = startServe(t, f.env, append(f.gateArgs, "--state-dir", f.stateDir)...)
	return f
}

// answering makes an input that needs approval.
func (f *realFleet) answering(answer, desktop, action string, headers ...string) {
	f.Helper()
	done := make(chan response, 1)
	go func() { done <- f.want(200, token, "POST "+desktop+"/actions", action, headers...) }()
	var id string
	f.until("a request", func() bool { id = f.admin("/v1/approvals").get("approvals.0.id"); return id != "" })
	f.answer(204, id, answer)
	if res := <-done; res.get("ok") != "true" {
		f.Fatalf("%s gave %.1000s", action, res.get("text"))
	}
}

func TestAStandbyTakesOverEveryDesktopGrantAndKey(t *testing.T) {
	realtest.Program(t, "zenity")
	f := sharedFleet(t, "--agent=sim", "--computer", "--allow=cua:file:*")
	nodeAddress, toNode := freeAddress(t), new(faultlink.Path)
	relay, err := faultlink.Listen(nodeAddress, toNode, new(faultlink.Path))
	f.must(err)
	t.Cleanup(relay.Close)
	f.addNode("a", "--lease=10s", "--fleet-listen", nodeAddress, "--fleet-advertise", relay.Address())

	id := f.want(200, token, "POST /v1/desktops", "{}").get("id")
	desktop := "/v1/desktops/" + id
	f.want(200, token, "PUT "+desktop+"/files/form.sh", "zenity --forms --title='Sign up' --add-entry=Name > submitted\n")
	f.answering("session", desktop, `{"action":"launch_app","app":"sh","arguments":["form.sh"]}`)
	f.want(204, adminToken, "DELETE /v1/grants?key=cua:launch_app:background&session="+id, "")
	var button string
	f.until("the form", func() bool {
		button = f.want(200, token, "POST "+desktop+"/actions", captureForm).get(`elements.#(label=="OK").index`)
		return button != ""
	})
	const typing = `{"action":"type","text":"Zoe","element":0}`
	f.answering("session", desktop, typing, "Idempotency-Key", "type")
	f.answering("always", desktop, `{"action":"set_value","value":"Zoe?","element":0}`)
	grants := f.admin("/v1/grants").get("grants.#.key")

	// A pause places the conversation's session, as its agent's first call would.
	f.want(200, token, chatRoute, hello, conversation, "talk")
	talking := f.admin("/v1/sessions").get(`sessions.#(id!="` + id + `").id`)
	f.want(204, adminToken, "POST /v1/sessions/"+talking+"/pause", "")
	f.want(204, adminToken, "POST /v1/sessions/"+talking+"/resume", "")

	first, otherDir := f.command, t.TempDir()
	key, err := os.ReadFile(filepath.Join(f.stateDir, "postgres.key"))
	f.must(err)
	f.must(os.WriteFile(filepath.Join(otherDir, "postgres.key"), key, 0o600))
	f.must(first.process.Process.Signal(syscall.SIGSTOP))
	f.command = startServe(t, f.env, append(f.gateArgs, "--state-dir", otherDir)...)
	f.must(first.process.Process.Signal(syscall.SIGCONT))
	if first.process.Wait(); first.process.ProcessState.ExitCode() != 1 || !strings.Contains(first.log(), "start this one with --standby") {
		t.Errorf("the deposed gate ended with %v", first.process.ProcessState)
	}

	f.until("the node", func() bool { return f.admin("/v1/nodes").get("nodes.0.state") == "ready" })
	if now := f.admin("/v1/grants").get("grants.#.key"); now != grants || strings.Count(now, "cua:") != 2 {
		t.Errorf("the grants were %s, and are %s", grants, now)
	}
	if res := f.act(desktop, "", typing, "Idempotency-Key", "type"); res.get("replayed") != "true" {
		t.Errorf("a repeat gave %s", res.body)
	}
	f.act(desktop, "", captureForm)
	f.act(desktop, "", `{"action":"type","text":"!","element":0}`)
	f.answering("once", desktop, `{"action":"click","element":`+button+`}`)
	if got := f.submitted(desktop); strings.Count(got, "Zoe") != 1 || !strings.Contains(got, "!") {
		t.Errorf("the form gave %q", got)
	}
	f.want(200, token, chatRoute, strings.Replace(hello, `"hello"`, `"again"`, 1), conversation, "talk")
	if sessions := f.admin("/v1/nodes").get("nodes.0.sessions"); !strings.Contains(sessions, talking) {
		t.Errorf("the conversation had %s, and the node has %s", talking, sessions)
	}

	heal := toNode.Cut()
	relay.Reset()
	for _, path := range []string{desktop, "/v1/conversations/talk"} {
		if res := f.want(202, token, "DELETE "+path, ""); res.get("code") != "node_unreachable" {
			t.Errorf("DELETE %s during a cut gave %s", path, res.body)
		}
	}
	heal()
	f.want(404, token, "GET "+desktop, "")
}
