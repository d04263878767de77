package server_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

func runOrder(script, name, runID string) string {
	order, _ := json.Marshal(map[string]any{"script": script, "values": map[string]string{"Name": name}, "run_id": runID})
	return string(order)
}

func TestAFleetDoesAJobAgainOnAnotherDesktopOnce(t *testing.T) {
	realtest.Program(t, "zenity")
	f := startFleet(t, nil, "--allow=cua:*")
	f.addNode("a")
	create := func() string { return "/v1/desktops/" + f.want(200, token, "POST /v1/desktops", `{}`).get("id") }
	first, second := create(), create()
	session := strings.Replace(first, "desktops", "sessions", 1)
	f.act(first, "", `{"action":"launch_app","app":"sh","arguments":["-c","zenity --forms --add-entry=Name >>submitted"]}`)
	f.until("the form", func() bool {
		return f.want(200, token, "POST "+first+"/actions", captureForm).get(`elements.#(label=="OK").index`) != ""
	})
	f.act(first, "", `{"action":"type","label":"Name","text":"Ada"}`)
	f.act(first, "", `{"action":"click","label":"OK"}`)
	f.want(204, token, "DELETE "+first, "")
	f.want(404, token, "GET "+session+"/script", "", "X-Deskhand-Owner", "another")
	script := f.want(200, token, "GET "+session+"/script", "").get("script")

	for _, bad := range []string{`{"script":" "}`, `{"script":"{}","runid":"x"}`, runOrder("not JSON", "Zoë", "")} {
		f.want(400, token, "POST "+second+"/runs", bad)
	}
	for _, replayed := range []bool{false, true} {
		events := f.want(200, token, "POST "+second+"/runs", runOrder(script, "Zoë", "order-1")).body
		if strings.Contains(events, `"ok":false`) || strings.Contains(events, `"replayed":true`) != replayed || !strings.HasSuffix(events, "[DONE]\n\n") {
			t.Fatalf("%s gave %.5000s", script, events)
		}
	}
	submitted := func() string { return f.want(200, token, "GET "+second+"/files/submitted", "").body }
	if f.until("the form's answer", func() bool { return submitted() != "" }); submitted() != "Zoë\n" {
		t.Errorf("the form gave %q", submitted())
	}
}
