package server_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// shell runs a script on a desktop, and returns what it printed.
func (c *command) shell(desktop, script string, headers ...string) string {
	c.Helper()
	c.want(200, token, "PUT "+desktop+"/files/script", "{ "+script+"\n} >draft 2>/dev/null; mv draft printed; zenity --info", headers...)
	c.want(200, token, "POST "+desktop+"/actions", `{"action":"launch_app","app":"sh","arguments":["script"]}`, headers...)
	c.want(200, token, "POST "+desktop+"/actions", `{"action":"wait_for","app":"zenity"}`, headers...)
	return c.want(200, token, "GET "+desktop+"/files/printed", "", headers...).body
}

func TestAnOwnersDesktopReachesNothingOfAnothersOrOfTheServers(t *testing.T) {
	t.Parallel()
	realtest.Program(t, "zenity")
	c := startServe(t, append([]string{"SSH_AUTH_SOCK=MARKER"}, givenTokens...), append(driverArgs(t, nil), "--allow=cua:*")...)
	ada, bob := []string{"X-Deskhand-Owner", "ada"}, []string{"X-Deskhand-Owner", "bob"}
	adas := c.want(200, token, "POST /v1/desktops", `{}`, ada...)
	c.want(200, token, "PUT /v1/desktops/"+adas.get("id")+"/files/diary", "MARKER", ada...)
	bobs := c.want(200, token, "POST /v1/desktops", `{"confine":"none"}`, bob...)
	if adas.get("confine") != "files" || bobs.get("confine") != "files" {
		t.Errorf("the desktops are %s and %s", adas.body, bobs.body)
	}
	script := fmt.Sprintf(`cat %[1]s/diary; ls -A %[2]s; grep -ahoE 'MARKER|DESKHAND_[A-Z_]*TOKEN' /proc/[0-9]*/environ
		XAUTHORITY=%[1]s/../Xauthority xprop -display %[3]s -root; xprop -root >/dev/null && echo "only its own"`,
		adas.get("home"), filepath.Dir(c.logFile), adas.get("display"))
	if got := c.shell("/v1/desktops/"+bobs.get("id"), script, bob...); got != "only its own\n" {
		t.Errorf("the second owner's shell finds %q", got)
	}
}

func TestAServerThatCannotConfineRefusesUnlessItIsTold(t *testing.T) {
	t.Parallel()
	realtest.Program(t, "Xvfb")
	bin := t.TempDir()
	os.WriteFile(filepath.Join(bin, "bwrap"), []byte("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\n"), 0o755)
	env := append([]string{"HOME=" + t.TempDir(), "PATH=" + bin + ":/usr/bin:/bin"}, givenTokens...)
	const remedy = "--desktop-confine none"

	for _, args := range [][]string{{"serve", "--listen=127.0.0.1:0"}, {"node", "--join", freeAddress(t)}, {"doctor"}} {
		cmd := exec.CommandContext(t.Context(), realtest.Engine(t), append(args, "--driver=sim", "--desktop=private")...)
		cmd.Env = env
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), remedy) {
			t.Errorf("%s gave %v: %s", args[0], err, out)
		}
	}
	if res := startServe(t, env, "--driver=sim").want(503, token, "POST /v1/desktops", `{"confine":"none"}`); !strings.Contains(res.body, remedy) {
		t.Errorf("the refusal is %s", res.body)
	}
	if res := startServe(t, env, "--driver=sim", "--desktop-confine=none").want(200, token, "POST /v1/desktops", `{}`); res.get("confine") != "none" {
		t.Errorf("the desktop is %s", res.body)
	}
}

func TestABlockedHostIsLostNeitherToAFilesTransferNorToTheDesktopsEnd(t *testing.T) {
	t.Parallel()
	realtest.Program(t, "curl")
	realtest.Program(t, "socat")
	realtest.Program(t, "zenity")
	c := startServe(t, givenTokens, append(driverArgs(t, nil), "--allow=cua:*", "--desktop-hosts=shop.test")...)
	desktop := "/v1/desktops/" + c.want(200, token, "POST /v1/desktops", `{}`).get("id")
	c.want(200, token, "PUT "+desktop+"/files/script", `zenity --info &
		for host in first last; do until [ -e $host ]; do sleep 0.02; done; curl -s http://$host.test/; touch $host.tried; done`)
	c.want(200, token, "POST "+desktop+"/actions", `{"action":"launch_app","app":"sh","arguments":["script"]}`)
	try := func(host string) {
		c.want(200, token, "PUT "+desktop+"/files/"+host, "go")
		c.until("the request", func() bool {
			return strings.Contains(c.want(200, token, "GET "+desktop+"/files/", "").body, host+".tried")
		})
		c.want(200, token, "GET "+desktop+"/files/"+host, "")
	}
	try("first")
	if text := c.want(200, token, "POST "+desktop+"/actions", `{"action":"list_windows"}`).get("text"); !strings.Contains(text, "first.test:80") {
		t.Errorf("the next result is %q", text)
	}
	try("last")
	c.want(204, token, "DELETE "+desktop, "")
	c.until("the journal", func() bool { return strings.Contains(c.engine("journal", "--kind=blocked"), "last.test:80") })
}

// leakyPage tries each way that a page has to another host, and then asks its own for /tried.
const leakyPage = `<title>Shop</title><img src="http://image.test/"><iframe src="https://frame.test/"></iframe><script>
const peer = new RTCPeerConnection({iceServers: [{urls: "stun:%[2]s"}]});
peer.createDataChannel("");
peer.setLocalDescription();
const worker = new Worker(URL.createObjectURL(new Blob(['fetch("http://worker.test/").finally(() => postMessage(""))'])));
Promise.allSettled([
	fetch("/away"), fetch("http://%[1]s/"),
	new Promise(done => onload = done),
	new Promise(done => worker.onmessage = done),
	new Promise(done => new WebSocket("ws://socket.test/").onclose = done),
	new Promise(done => { peer.onicegatheringstatechange = () => peer.iceGatheringState == "complete" && done(); setTimeout(done, 2000) }),
]).then(() => fetch("/tried?online=" + navigator.onLine));
</script>`

func TestABrowserOnANodeReachesOnlyTheHostsThatAllHaveListed(t *testing.T) {
	t.Parallel()
	realtest.Program(t, "chromium")
	realtest.Program(t, "socat")
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other site got %s", r.URL) }))
	defer other.Close()
	stun, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer stun.Close()
	tried, routes := make(chan string, 1), http.NewServeMux()
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, leakyPage, other.Listener.Addr(), stun.LocalAddr())
	})
	routes.Handle("/away", http.RedirectHandler("http://redirect.test/", http.StatusFound))
	routes.HandleFunc("/tried", func(_ http.ResponseWriter, r *http.Request) { tried <- r.FormValue("online") })
	shop := httptest.NewServer(routes)
	defer shop.Close()
	shopHost, otherHost := shop.Listener.Addr().String(), other.Listener.Addr().String()

	f := startFleet(t, nil, "--allow=cua:*", "--desktop-hosts=127.0.0.1,gate.test")
	f.addNode("a", "--desktop-hosts", shopHost+",gate.test,node.test")
	f.want(400, token, "POST /v1/desktops", `{"hosts":["node.test"]}`)
	f.want(400, token, "POST /v1/desktops", `{"hosts":["https://gate.test/"]}`)
	made := f.want(200, token, "POST /v1/desktops", fmt.Sprintf(`{"hosts":[%q,%q]}`, shopHost, otherHost))
	if made.get("hosts") != `["`+shopHost+`"]` || made.get("confine") != "network" {
		t.Errorf("the desktop is %s", made.body)
	}
	desktop := "/v1/desktops/" + made.get("id")
	// Behind env, the browser is like any other app, and gets no flag from the engine.
	launched := f.act(desktop, "", fmt.Sprintf(`{"action":"launch_app","app":"env","arguments":
		["chromium","--no-first-run","--no-sandbox","--disable-gpu","--disable-background-networking","--disable-component-update",%q]}`, shop.URL))
	select {
	case online := <-tried:
		if online != "true" {
			t.Error("the page is told that it is offline")
		}
	case <-time.After(2 * time.Minute):
		t.Fatalf("the page never ran: %s", f.act(desktop, "", `{"action":"capture","app":"chromium"}`).get("text"))
	}
	next := f.act(desktop, "", `{"action":"list_windows"}`)
	blocked := []string{"image.test:80", "frame.test:443", "worker.test:80", "redirect.test:80", "socket.test:80", otherHost}
	for _, host := range blocked {
		if !strings.Contains(launched.get("text")+next.get("text"), host) {
			t.Errorf("no result names %s", host)
		}
	}
	f.until("the journal", func() bool {
		journal, _ := f.engine(t, "journal", "--kind=blocked").Output()
		return !slices.ContainsFunc(blocked, func(host string) bool { return !strings.Contains(string(journal), host) })
	})
	stun.WriteTo([]byte("nothing else"), stun.LocalAddr())
	packet := make([]byte, 1500)
	if n, _, _ := stun.ReadFrom(packet); string(packet[:n]) != "nothing else" {
		t.Errorf("WebRTC sent %q", packet[:n])
	}
}
