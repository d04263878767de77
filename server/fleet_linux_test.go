package server_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// realFleet is the built command as a gate and its nodes, with the real driver on private desktops.
type realFleet struct {
	*command
	stateDir, join string
	env, gateArgs  []string
}

// freeAddress outlasts a restart of the gate, which a port of 0 would not.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func startFleet(t *testing.T, env []string, args ...string) *realFleet {
	f := &realFleet{stateDir: t.TempDir(), join: freeAddress(t), env: slices.Concat(givenTokens, env)}
	f.gateArgs = slices.Concat(args, []string{"--fleet", "--state-dir", f.stateDir, "--fleet-listen=127.0.0.1:0", "--etcd-listen", f.join})
	if out, err := f.engine(t, "fleet", "certs").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	f.command = startServe(t, f.env, f.gateArgs...)
	return f
}

func (f *realFleet) engine(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(realtest.Engine(t), append(args, "--state-dir", f.stateDir)...)
	cmd.Env = []string{"HOME=" + f.stateDir, "LANG=C.UTF-8", "PATH=" + os.Getenv("PATH"), "DESKHAND_TOOLS=" + realtest.Tools(t), "CUA_DRIVER_RS_UPDATE_CHECK=false"}
	return cmd
}

func (f *realFleet) prints(pattern string, args ...string) {
	f.Helper()
	if out, _ := f.engine(f.T, args...).CombinedOutput(); !regexp.MustCompile(pattern).Match(out) {
		f.Errorf("engine %s printed:\n%s", args, out)
	}
}

func (f *realFleet) addNode(name string, args ...string) (stop func()) {
	node := f.engine(f.T, slices.Concat([]string{"node", "--join", f.join, "--name", name, "--label", "name=" + name, "--lease=1m", "--driver", "'" + realtest.Cuahost(f.T) + "'"}, args)...)
	node.Stderr = os.Stderr
	f.must(node.Start())
	stop = func() {
		if node.ProcessState == nil {
			node.Process.Signal(syscall.SIGTERM)
			f.must(node.Wait())
		}
	}
	f.Cleanup(stop)
	f.until("node "+name, func() bool { return f.admin("/v1/nodes").get(`nodes.#(name=="`+name+`").state`) == "ready" })
	return stop
}

// until polls, since another process sends no event to wait on.
func (c *command) until(what string, holds func() bool) {
	c.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("waited in vain for %s", what)
		}
	}
}

func (f *realFleet) restart(signal syscall.Signal) {
	f.process.Process.Signal(signal)
	f.process.Wait()
	f.command = startServe(f.T, f.env, f.gateArgs...)
	f.until("the nodes", func() bool { return !strings.Contains(f.admin("/v1/nodes").body, "unreachable") })
}

func (f *realFleet) act(desktop, code, action string, headers ...string) response {
	f.Helper()
	res := f.want(200, token, "POST "+desktop+"/actions", action, headers...)
	if res.get("code") != code {
		f.Fatalf("%s gave %.1000s", action, res.get("text"))
	}
	return res
}

// submitted waits for the whole line that a desktop's form prints, which it does in parts.
func (f *realFleet) submitted(desktop string) (line string) {
	f.Helper()
	f.until("the form's answer", func() bool {
		line = f.want(200, token, "GET "+desktop+"/files/submitted", "").body
		return strings.HasSuffix(line, "\n")
	})
	return line
}

// takeOver presses End and a key as a VNC viewer, and then reads the whole screen.
func (f *realFleet) takeOver(session string, key byte) {
	ticket := f.want(200, adminToken, "POST /v1/sessions/"+session+"/views", `{"control":true}`).get("ticket")
	socket, _, err := websocket.Dial(f.Context(), f.url+"/v1/live?ticket="+ticket, &websocket.DialOptions{HTTPClient: f.http})
	f.must(err)
	viewer := websocket.NetConn(f.Context(), socket, websocket.MessageBinary)
	defer viewer.Close()
	exchange := func(send string, size int) []byte {
		_, err := io.WriteString(viewer, send)
		f.must(err)
		got := make([]byte, size)
		_, err = io.ReadFull(viewer, got)
		f.must(err)
		return got
	}
	exchange("", 12)
	exchange("RFB 003.008\n", 2)
	exchange("\x01", 4) // no password
	screen := exchange("\x01", 24)
	exchange("", int(binary.BigEndian.Uint32(screen[20:])))
	for _, keysym := range []string{"\xff\x57", string([]byte{0, key})} {
		exchange("\x04\x01\x00\x00\x00\x00"+keysym+"\x04\x00\x00\x00\x00\x00"+keysym, 0)
	}
	exchange("\x03\x00\x00\x00\x00\x00"+string(screen[:4]), 1280*800*4)
}

func TestRealDesktopsOutliveTheirGate(t *testing.T) {
	realtest.Program(t, "zenity")
	f := startFleet(t, nil, "--allow=cua:*")
	f.prints(`FAIL +fleet +no node`, "doctor")
	f.addNode("a")
	stopB := f.addNode("b")
	create := func(name string) response {
		return f.want(200, token, "POST /v1/desktops", `{"labels":{"name":"`+name+`"}}`, "Idempotency-Key", name)
	}
	made := create("a")
	onA, onB := "/v1/desktops/"+made.get("id"), "/v1/desktops/"+create("b").get("id")
	content := strings.Repeat("0123456789", 60_000)
	f.want(200, token, "PUT "+onB+"/files/big", content)
	f.want(200, token, "PUT "+onA+"/files/form.sh", "zenity --forms --title='Sign up' --add-entry=Name > submitted\n")
	f.act(onA, "", `{"action":"launch_app","app":"sh","arguments":["form.sh"]}`)
	var form response
	f.until("the form", func() bool {
		form = f.want(200, token, "POST "+onA+"/actions", captureForm)
		return form.get(`elements.#(label=="OK").index`) != ""
	})
	const typing = `{"action":"type","text":"Zoë","element":0}`
	f.act(onA, "", typing, "Idempotency-Key", "type")
	f.mcp(token, nil).want("", `{"action":"list_apps"}`)
	f.prints(`(?s)a-\w+ +ready +2/16 .*b-\w+ +ready +1/16`, "fleet", "nodes")

	f.restart(syscall.SIGKILL)
	if again := create("a"); again.get("id") != made.get("id") || again.get("display") != made.get("display") || !strings.HasPrefix(again.get("node"), "a-") {
		t.Errorf("the desktop was %s, and is %s", made.body, again.body)
	}
	f.until("the MCP client's session to end", func() bool { return f.admin("/v1/nodes").getInt("nodes.0.sessions.#") == 1 })
	if res := f.act(onA, "", typing, "Idempotency-Key", "type"); res.get("replayed") != "true" {
		t.Errorf("a repeat gave %s", res.body)
	}
	submit := fmt.Sprintf(`{"action":"click","element":%s}`, form.get(`elements.#(label=="OK").index`))
	f.act(onA, "fresh_state_required", submit)

	f.restart(syscall.SIGTERM)
	f.takeOver(made.get("id"), '!')
	f.act(onA, "human_has_control", captureForm)
	f.want(204, adminToken, "POST /v1/sessions/"+made.get("id")+"/resume", "")
	f.act(onA, "", captureForm)
	f.act(onA, "", submit)
	if got := f.submitted(onA); got != "Zoë!\n" {
		t.Errorf("the form gave %q", got)
	}
	if got := f.want(200, token, "GET "+onB+"/files/big", "").body; got != content {
		t.Errorf("a file came back with %d bytes", len(got))
	}
	f.prints(`^(.*put_file.*\n){2}.*launch_app.*\n.*"type".*\n.*"click".*\n$`, "journal", "--json", "--kind=input")

	f.prints("Sessions left on b: 1", "fleet", "drain", "b")
	f.prints(`pass +node b-\w+ +draining at .* with 1 of 16`, "doctor")
	f.want(503, token, "POST /v1/desktops", `{"labels":{"name":"b"}}`)
	if metrics := f.admin("/metrics").body; !strings.Contains(metrics, `deskhand_nodes{state="draining"} 1`) || !strings.Contains(metrics, `deskhand_node_sessions{node="b"} 1`) {
		t.Errorf("the metrics lack the nodes:\n%s", metrics)
	}
	f.want(204, adminToken, "POST /v1/nodes/b/undrain", "")
	f.want(404, adminToken, "POST /v1/nodes/c/drain", "")
	f.admin("/v1/overview") // This gate is younger than its first look at the nodes may be.
	stopB()
	f.until("the desktop to be lost", func() bool { return f.want(200, token, "GET "+onB, "").get("state") == "failed" })
	f.act(onB, "node_lost", captureForm)
	f.want(410, token, "GET "+onB+"/files/big", "")
	f.want(204, token, "DELETE "+onB, "")
	steps := func(desktop string) string {
		return f.admin(strings.Replace(desktop, "desktops", "sessions", 1) + "/timeline?limit=1000").get("timeline.#.steps.0.action")
	}
	if nodes := f.admin("/v1/overview").get("nodes.#.[name,state]"); nodes != `[["a","ready"],["b","lost"]]` || !strings.Contains(steps(onB), "put_file") || !strings.Contains(steps(onA), "type") {
		t.Errorf("the nodes are %s, and their desktops did %s and %s", nodes, steps(onA), steps(onB))
	}
	f.prints("Barred", "bars", "add", "all")
	f.act(onA, "barred", captureForm)
	f.prints("stopped", "sessions", "stop", made.get("id"))
	f.prints("Lifted", "bars", "lift", "all")
	f.act(onA, "stopped", captureForm)
	if _, err := os.Stat(filepath.Join(made.get("home"), "submitted")); err == nil {
		t.Error("a stopped desktop's home is still there")
	}
	f.prints("Sessions left on a: 0", "fleet", "drain", "a", "--wait")
}

func TestARealAgentFillsInTheFormOnANode(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	desk := realtest.Desktop(t)
	form := startForm(t, desk)
	_, recipe := agenttest.Start(t, agenttest.Claude, formFiller)
	f := startFleet(t, recipe.Env, append(agentArgs(t, agenttest.Claude, recipe), "--computer")...)
	f.addNode("a", driverArgs(t, desk)...)

	answered := make(chan response, 1)
	go func() {
		answered <- f.want(200, token, chatRoute, strings.Replace(hello, "sim", agenttest.Claude, 1), conversation, "signing-up")
	}()
	if asked, answer := f.approveUntil(answered); len(asked) != 2 {
		t.Fatalf("asked for %q; the answer is %s", asked, answer.body)
	}
	if submitted, code := form.Wait(t); submitted != "Zoë 日本\n" || code != 0 {
		t.Errorf("the form gave %q and exit code %d", submitted, code)
	}

	startBrowser(t, nil).want("[]", `
		await page.goto(input[0]);
		await page.getByRole("button", { name: "Nodes 1" }).click();
		await page.getByText("1 of 16 sessions").waitFor();
		await press("Drain");
		await page.getByText("Draining").waitFor();
		await press("Its sessions");
		await page.locator("#sessions").getByText(input[1]).waitFor();
		return errors;`, f.url+"/#token="+adminToken, f.admin("/v1/nodes").get("nodes.0.id"))

	held := func() []gjson.Result { return gjson.Get(f.admin("/v1/nodes").body, "nodes.0.sessions").Array() }
	f.restart(syscall.SIGTERM)
	if len(held()) != 1 {
		t.Fatalf("after a restart the node holds %v", held())
	}
	f.want(204, token, "DELETE /v1/conversations/signing-up", "")
	f.until("the conversation's desktop to end with it", func() bool { return len(held()) == 0 })
}
