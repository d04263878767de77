package server_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

func TestSecretsInAnAddressReachNoHistoryAndBecomeParameters(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	orders := make(chan string, 2)
	// The page has no title, so its window goes by its address.
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			orders <- r.URL.Query().Get("token") + " " + r.FormValue("fragment")
		}
		io.WriteString(w, `<!doctype html><form method=post onsubmit="fragment.value = location.hash"><input type=hidden name=fragment><button>Order</button></form>`)
	}))
	defer shop.Close()
	serve := startServe(t, givenTokens, append(driverArgs(t, nil), "--desktop=private", "--desktop-confine=none", "--allow=cua:*")...)
	id := serve.want(200, token, "POST /v1/desktops", `{}`).get("id")
	address := strings.Replace(shop.URL, "//", "//ada:planted-a@", 1) + "/?page=2&token=planted-b#access_token=planted-c"
	for _, action := range []string{`{"action":"navigate","url":"` + address + `","capture_after":true}`, `{"action":"click","label":"Order","capture_after":true}`} {
		if res := serve.want(200, token, "POST /v1/desktops/"+id+"/actions", action); res.get("ok") != "true" {
			t.Fatalf("%s gave %.2000s", action, res.body)
		}
	}
	<-orders
	script := serve.want(200, token, "GET /v1/sessions/"+id+"/script", "").get("script")
	run, _ := json.Marshal(map[string]any{"script": script, "values": map[string]string{"password": "p@ss", "token": "a&b c", "access_token": "xyz"}})
	if events := serve.want(200, token, "POST /v1/desktops/"+id+"/runs", string(run)).body; strings.Contains(events, `"ok":false`) {
		t.Fatalf("%s gave %.3000s", script, events)
	}
	if got := <-orders; got != "a&b c #access_token=xyz" {
		t.Errorf("the shop got %q from %s", got, script)
	}

	serve.terminate()
	state := filepath.Dir(serve.logFile)
	page, err := exec.Command(realtest.Engine(t), "export", id, "--html", "--state-dir", state).Output()
	if err != nil || !strings.Contains(string(page), "page=2") {
		t.Fatalf("the export gave %.2000s, %v", page, err)
	}
	kept := map[string]string{"the script": script, "the export": string(page), "the log": serve.log()}
	files, _ := filepath.Glob(filepath.Join(state, "state.db*"))
	for _, name := range files {
		content, _ := os.ReadFile(name)
		kept[name] = string(content)
	}
	for name, content := range kept {
		if at := strings.Index(content, "planted-"); at >= 0 {
			t.Errorf("%s holds %q", name, content[max(at-200, 0):at+9])
		}
	}
}
