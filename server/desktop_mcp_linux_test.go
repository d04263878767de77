package server_test

import (
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/server"
)

func TestMCPWorksADesktopThatOutlivesItsClient(t *testing.T) {
	const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"mine","version":"1"}}}`
	r := onDesktops(t, server.Options{}, "cua:*")
	desktop := "/v1/desktops/" + r.want(200, token, "POST /v1/desktops", "").get("id")
	headers := []string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream"}
	r.want(404, token, "POST "+desktop+"/mcp", hello, append(headers, "X-Deskhand-Owner", "someone else")...)
	headers = append(headers, "Mcp-Session-Id", r.want(200, token, "POST "+desktop+"/mcp", hello, headers...).Header.Get("Mcp-Session-Id"))

	capture := `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"computer_use","arguments":` + captureForm + `}}`
	for results, structured := range map[string]bool{"": true, "text": false} {
		got := r.want(200, token, "POST "+desktop+"/mcp", capture, append(headers, "X-Deskhand-Results", results)...).body
		if !strings.Contains(got, "Sign up") || strings.Contains(got, "structuredContent") != structured {
			t.Errorf("results %q: %.500s", results, got)
		}
	}
	r.want(204, token, "DELETE "+desktop+"/mcp", "", headers...)
	if res := r.want(200, token, "POST "+desktop+"/actions", clickName); res.get("ok") != "true" { // It needs that capture.
		t.Errorf("afterwards: %s", res.body)
	}
}
