package server_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/x11"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server"
)

// viewer is a VNC client that sends input whether or not it has control.
type viewer struct {
	caller
	net.Conn
	id string
}

func (c caller) view(session, body string) viewer {
	c.Helper()
	opened := c.want(200, adminToken, "POST /v1/sessions/"+session+"/views", body)
	route := "/v1/live?ticket=" + opened.get("ticket")
	c.want(401, "", "GET "+route+"x", "")
	socket, _, err := websocket.Dial(c.Context(), c.url+route, &websocket.DialOptions{HTTPClient: c.http})
	c.must(err)
	c.Cleanup(func() { socket.CloseNow() })
	c.want(401, "", "GET "+route, "")
	v := viewer{c, websocket.NetConn(c.Context(), socket, websocket.MessageBinary), opened.get("id")}
	v.take(12)
	v.exchange([]byte("RFB 003.008\n"), 2) // The kinds of security: none.
	v.exchange([]byte{1}, 4)
	v.take(int(binary.BigEndian.Uint32(v.exchange([]byte{1}, 24)[20:]))) // The screen's format, and its name.
	return v
}

func (v viewer) take(n int) []byte {
	v.Helper()
	data := make([]byte, n)
	_, err := io.ReadFull(v, data)
	v.must(err)
	return data
}

func (v viewer) exchange(message []byte, answer int) []byte {
	v.Helper()
	_, err := v.Write(message)
	v.must(err)
	return v.take(answer)
}

// press holds Shift and the left button down at 30, 40, and returns once the server has read that.
func (v viewer) press() {
	v.Helper()
	shift, pointer, onePixel := []byte{4, 1, 0, 0, 0, 0, 0xff, 0xe1}, []byte{5, 1, 0, 30, 0, 40}, []byte{3, 0, 0, 0, 0, 0, 0, 1, 0, 1}
	v.exchange(bytes.Join([][]byte{shift, pointer, onePixel}, nil), 4)
}

func vncServers(display string) (count int) {
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		command, _ := os.ReadFile(path)
		env, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "environ"))
		if bytes.HasPrefix(command, []byte("x11vnc\x00")) && bytes.Contains(env, []byte("DISPLAY="+display+"\x00")) {
			count++
		}
	}
	return count
}

func (c caller) eventually(what string, holds func() bool) {
	c.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("it never came true that %s", what)
		}
	}
}

func TestOnlyOneWhoTakesOverReachesTheDesktop(t *testing.T) {
	realtest.Program(t, "x11vnc")
	for _, confine := range []string{"none", "network"} {
		t.Run(confine, func(t *testing.T) {
			r := onDesktops(t, server.Options{}, "cua:*")
			id := r.want(200, token, "POST /v1/desktops", `{"width":320,"height":200,"confine":"`+confine+`"}`).get("id")
			session, actions := "/v1/sessions/"+id, "POST /v1/desktops/"+id+"/actions"
			info := r.admin("/v1/overview")
			name := info.get("sessions.0.display")
			display := x11.New([]string{"DISPLAY=" + name, "XAUTHORITY=" + info.get("sessions.0.desktop.xauthority")})
			defer display.Close()
			moved := func() bool { at, _ := display.Pointer(t.Context()); return at == image.Pt(30, 40) }
			wantCode := func(action string, code messages.Code) {
				t.Helper()
				if res := r.want(200, token, actions, action); res.get("code") != string(code) {
					t.Errorf("%s: %s", action, res.body)
				}
			}

			watcher := r.view(id, "")
			watcher.press()
			r.want(400, adminToken, "GET /v1/views/"+watcher.id+"/clipboard", "")
			wantCode(captureForm, "")
			watcher.Close()
			r.eventually("nothing runs while nobody watches", func() bool { return vncServers(name) == 0 })
			if moved() {
				t.Error("a watcher moved the pointer")
			}

			person := r.view(id, `{"control":true}`)
			r.want(409, adminToken, "POST "+session+"/views", `{"control":true}`)
			wantCode(captureForm, messages.CodeHumanHasControl)
			person.press()
			r.eventually("the person moves the pointer", moved)
			r.want(204, adminToken, "PUT /v1/views/"+person.id+"/clipboard", `{"text":"пароль"}`)
			if text, err := display.Clipboard(t.Context()); text != "пароль" || !r.isHeld(info) {
				t.Errorf("the clipboard has %q (%v), or nothing is down", text, err)
			}

			r.want(204, adminToken, "POST "+session+"/resume", "")
			if text, _ := display.Clipboard(t.Context()); text != "" || vncServers(name) != 0 || r.isHeld(info) {
				t.Errorf("the person has left %q, %d servers, or something down", text, vncServers(name))
			}
			io.Copy(io.Discard, person) // It returns when the server hangs up.
			wantCode(clickName, messages.CodeFreshStateRequired)

			// One who only leaves has not handed back, and the session's end ends its views.
			r.view(id, `{"control":true}`).Close()
			r.eventually("the person has left", func() bool { return r.admin("/v1/overview").get("sessions.0.[paused,controlled]") == "[true]" })
			watcher = r.view(id, "")
			r.want(204, token, "DELETE /v1/desktops/"+id, "")
			io.Copy(io.Discard, watcher)
		})
	}
}

// isHeld reports whether a button or a modifier is down on the overview's first desktop.
func (r *rig) isHeld(overview response) bool {
	r.Setenv("XAUTHORITY", overview.get("sessions.0.desktop.xauthority"))
	conn, err := xgb.NewConnDisplay(overview.get("sessions.0.display"))
	r.must(err)
	defer conn.Close()
	pointer, err := xproto.QueryPointer(conn, xproto.Setup(conn).DefaultScreen(conn).Root).Reply()
	r.must(err)
	return pointer.Mask != 0
}

func TestDesktopDoesNotExpireUnderAPerson(t *testing.T) {
	t.Parallel()
	realtest.Program(t, "x11vnc")
	r := onDesktops(t, server.Options{}, "cua:*")
	const limit = 3 * time.Second // The next request must come within it.
	id := r.want(200, token, "POST /v1/desktops", fmt.Sprintf(`{"idle_timeout_seconds":%g}`, limit.Seconds())).get("id")
	asking := make(chan struct{})
	go func() { // It keeps the desktop until the person has it.
		defer close(asking)
		r.want(200, token, "POST /v1/desktops/"+id+"/actions", `{"action":"ask_person","text":"Sign in"}`)
	}()
	r.eventually("it asks", func() bool { return r.admin("/v1/overview").get("sessions.0.person.reason") != "" })
	person := r.view(id, `{"control":true}`)
	r.want(204, adminToken, "POST /v1/sessions/"+id+"/decline", "")
	<-asking
	time.Sleep(2*limit + time.Second) // One that was spared gets a second limit.
	r.wantSessions(1)
	person.Close()
	r.eventually("it expires", func() bool { return r.admin("/v1/sessions").getInt("sessions.#") == 0 })
}

func TestTakeoverWithoutAVNCServerSaysWhatToInstall(t *testing.T) {
	r := onDesktops(t, server.Options{})
	id := r.want(200, token, "POST /v1/desktops", "").get("id")
	t.Setenv("PATH", t.TempDir())
	refused := r.want(409, adminToken, "POST /v1/sessions/"+id+"/views", `{"control":true}`)
	if !strings.Contains(refused.body, "apt-get install x11vnc") || r.admin("/v1/overview").get("sessions.0.paused") != "false" {
		t.Errorf("it paused the session, or said %s", refused.body)
	}
	for _, other := range []string{"vnc.html", "core", "%2e%2e/x.js"} {
		r.want(404, "", "GET /novnc/"+other, "")
	}
}
