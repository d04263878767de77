package server_test

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server"
)

// onDesktops is a server with real desktops. Its driver is the simulator, which counts effects.
func onDesktops(t *testing.T, options server.Options, allow ...string) *rig {
	realtest.Program(t, "Xvfb")
	return newRig(t, setup{tcp: true, options: options, policy: approval.Policy{Allow: allow}})
}

func (r *rig) wantGone(path string) {
	r.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		r.Errorf("%s is there: %v", path, err)
	}
}

func TestDesktopIsMadeOnceActsOnceAndEnds(t *testing.T) {
	r := onDesktops(t, server.Options{MaxSessions: 2}, "cua:*")
	for _, bad := range []string{`{"home":"/"}`, `{"width":9}`, `{"confine":"all"}`, `{"idle_timeout_seconds":-1}`, `[]`} {
		r.want(400, token, "POST /v1/desktops", bad)
	}
	var made [3]response
	var making sync.WaitGroup
	for i := range made {
		making.Go(func() { made[i] = r.want(200, token, "POST /v1/desktops", `{"width":640}`, "Idempotency-Key", "a") })
	}
	making.Wait()
	if made[0].body != made[1].body || made[0].body != made[2].body || made[0].getInt("width") != 640 {
		t.Fatalf("one key gave %s, %s and %s", made[0].body, made[1].body, made[2].body)
	}
	r.want(422, token, "POST /v1/desktops", `{}`, "Idempotency-Key", "a")
	first, second := "/v1/desktops/"+made[0].get("id"), "/v1/desktops/"+r.want(200, token, "POST /v1/desktops", "").get("id")
	r.want(429, token, "POST /v1/desktops", `{}`)
	r.want(404, token, "GET "+first, "", "X-Deskhand-Owner", "someone else")
	if listed := r.admin("/v1/sessions").get(`sessions.#(id=="` + made[0].get("id") + `").display`); listed != made[0].get("display") || listed == "" {
		t.Errorf("the session's display is %q", listed)
	}

	for i, desktop := range []string{first, first, second} {
		r.want(200, token, "POST "+desktop+"/actions", captureForm)
		res := r.want(200, token, "POST "+desktop+"/actions", clickName, "Idempotency-Key", "b")
		if replayed := res.Header.Get("Idempotent-Replayed") == "true"; res.get("ok") != "true" || replayed != (i == 1) {
			t.Errorf("click %d: %s", i, res.body)
		}
	}
	r.wantEffects(2)
	r.want(400, token, "POST "+first+"/actions", "null")

	const call = `{"type":"tool_use","id":"toolu_1","toolset_name":"computer","name":"left_click","input":{"coordinate":[5,5]}}`
	for i, desktop := range []string{first, first, second} {
		res := r.want(200, token, "POST "+desktop+"/actions?dialect=anthropic", call)
		if replayed := res.Header.Get("Idempotent-Replayed") == "true"; res.get("content.0.text") != "OK" || replayed != (i == 1) {
			t.Errorf("call %d: %s", i, res.body)
		}
	}
	if res := r.want(200, token, "POST "+first+"/actions?dialect=anthropic", "["+call+"]"); res.get("0.tool_use_id") != "toolu_1" {
		t.Error(res.body)
	}
	r.wantEffects(4)
	r.want(400, token, "POST "+first+"/actions?dialect=claude", call)
	r.want(400, token, "POST "+first+"/actions?dialect=openai", call)

	r.want(204, token, "DELETE "+first, "")
	r.wantGone(made[0].get("home"))
	r.want(404, token, "POST "+first+"/actions", captureForm)
	home := r.want(200, token, "GET "+second, "").get("home")
	r.stop()
	r.wantGone(home)
}

func TestIdleDesktopExpires(t *testing.T) {
	r := onDesktops(t, server.Options{})
	events := r.engine.Subscribe(t.Context())
	made := r.want(200, token, "POST /v1/desktops", `{"idle_timeout_seconds":0.01}`)
	for event := range events {
		if event.State == messages.StateClosed {
			break
		}
	}
	r.wantGone(made.get("home"))
	r.want(404, token, "GET /v1/desktops/"+made.get("id"), "")
}

func TestFilesStayInTheHomeAndPassTheGate(t *testing.T) {
	const limit = 1 << 20
	r := onDesktops(t, server.Options{MaxFileBytes: limit, MaxBodyBytes: 1000})
	made := r.want(200, token, "POST /v1/desktops", `{}`)
	files, home := "/v1/desktops/"+made.get("id")+"/files/", made.get("home")
	answering := func(answer, key string, request func()) {
		var asking sync.WaitGroup
		asking.Go(request)
		pending := r.nextApproval()
		if pending.Key != key || !strings.Contains(pending.Detail, "né w.bin") {
			t.Errorf("asked %+v", pending)
		}
		r.answer(204, pending.ID, answer)
		asking.Wait()
	}
	const name = "deep/er/n%C3%A9%20w.bin"
	content := "\ufeff" + strings.Repeat("\x00\xff\r\n.", limit)[:limit-3]
	answering("deny", approval.PutFileKey, func() { r.want(403, token, "PUT "+files+name, content) })
	r.wantGone(filepath.Join(home, "deep"))
	answering("session", approval.PutFileKey, func() { r.want(200, token, "PUT "+files+name, content, "Idempotency-Key", "a") })
	answering("deny", approval.GetFileKey, func() { r.want(403, token, "GET "+files+name, "") })
	answering("session", approval.GetFileKey, func() {
		if r.want(200, token, "GET "+files+name, "").body != content {
			t.Error("the file came back changed")
		}
	})

	r.want(200, token, "PUT "+files+name, "newer")
	r.want(200, token, "PUT "+files+name, content, "Idempotency-Key", "a")
	r.want(422, token, "PUT "+files+name, "other", "Idempotency-Key", "a")
	r.want(413, token, "PUT "+files+name, content+"!")
	chunked := r.request(t.Context(), token, "PUT "+files+name, content+"!")
	chunked.ContentLength = -1
	res, err := r.http.Do(chunked)
	r.must(err)
	if res.Body.Close(); res.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("too long a stream got %s", res.Status)
	}
	if got, _ := os.ReadFile(filepath.Join(home, "deep/er/né w.bin")); string(got) != "newer" {
		t.Errorf("a repeat or a refused upload left %.20q", got)
	}
	r.want(404, token, "GET "+files+"missing", "")

	outside := t.TempDir()
	secret := filepath.Join(outside, "secret")
	r.must(errors.Join(
		os.WriteFile(secret, []byte("kept"), 0o600),
		os.Symlink(secret, home+"/file"), os.Symlink(outside, home+"/folder"), os.Symlink("..", home+"/up"), os.Symlink("deep", home+"/near"),
		os.Symlink(outside+"/new", home+"/dangling"), os.Link(secret, home+"/hard"), syscall.Mkfifo(home+"/pipe", 0o600),
	))
	for _, path := range []string{"file", "folder/secret", "folder/new", "dangling", "up/Xauthority", "%2e%2e/Xauthority", "%2Fetc%2Fhostname", "pipe", "a%00b", "folder", "folder/", "up/", "pipe/"} {
		r.want(400, token, "GET "+files+path, "")
		r.want(400, token, "PUT "+files+path, "changed")
	}
	for path, want := range map[string]string{
		"deep": `["er"] ["folder"]`, "near/er/": `["né w.bin"] ["file"]`,
		"": `[".cache",".config",".local","dangling","deep","file","folder","hard","near","pipe","up"] ["folder","folder","folder","link","folder","link","link","file","link","other","link"]`,
	} {
		r.want(400, token, "PUT "+files+path, "changed")
		if list := r.want(200, token, "GET "+files+path, ""); list.get("files.#.name")+" "+list.get("files.#.type") != want {
			t.Errorf("the list of %q is %s", path, list.body)
		}
	}
	r.want(404, token, "GET "+files+"missing/", "")
	r.want(400, token, "GET "+files+"hard", "")
	r.want(200, token, "PUT "+files+"hard", "changed")
	r.want(200, token, "GET "+files+"near/er/n%C3%A9%20w.bin", "")
	if got, _ := os.ReadFile(secret); string(got) != "kept" {
		t.Errorf("the file outside holds %q", got)
	}
	r.wantGone(outside + "/new")
}
