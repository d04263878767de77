package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
)

// collect has u export to a collector, and returns a function that reads all
// that it has received, as a JSON array.
func (u *user) collect() (received func() string) {
	var mu sync.Mutex
	var bodies []string
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		bodies = append(bodies, string(body))
	}))
	u.t.Cleanup(collector.Close)
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_EXPORTER_OTLP_PROTOCOL=http/json")
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return "[" + strings.Join(bodies, ",") + "]"
	}
}

func TestCallIDLeadsFromAResultToItsSpansAndEntries(t *testing.T) {
	const secret = "correct horse"
	u := newUser(t)
	u.useSim()
	received := u.collect()
	typing := `{"action":"type","text":"` + secret + `"}`
	results := cliDecode[resultLine](u.feed(cliLines(cliCapture, cliClick, typing), "run", "--allow", "cua:*").exits(exitDone))
	id := results[2].CallID
	if spans := received(); id == "" || !strings.Contains(spans, id) || strings.Contains(spans, secret) {
		t.Errorf("the spans should name the call %q, and hold no typed text: %s", id, spans)
	}
	entries := cliDecode[messages.JournalEntry](u.run("journal", "--json", "--call-id", id).exits(exitDone))
	if len(entries) != 1 || entries[0].Action != "type" {
		t.Errorf("the call's entries are %+v", entries)
	}
	u.run("journal").exits(exitDone).prints("CALL ID", id)
}

func TestServeContinuesEachRequestsTrace(t *testing.T) {
	u := newUser(t)
	u.useSim()
	received := u.collect()
	u.env = append(u.env, tokenVariable+"=secret")
	p := u.start("serve", "--agent=sim", "--listen=127.0.0.1:0")
	banner, _ := p.stdout.ReadString('\n')
	base := strings.TrimSpace(strings.TrimPrefix(banner, "Serving on "))

	// Request n belongs to trace n, under span n.
	var session string
	post := func(n int, path, body string) {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, base+path, strings.NewReader(body))
		req.Header = http.Header{
			"Authorization": {"Bearer secret"}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			"Mcp-Session-Id": {session}, "Traceparent": {fmt.Sprintf("00-%032d-%016d-01", n, n)},
		}
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer res.Body.Close()
		if text, _ := io.ReadAll(res.Body); res.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s: %s", path, res.Status, text)
		}
		session = res.Header.Get("Mcp-Session-Id")
	}
	post(1, "/v1/chat/completions", `{"model":"sim","messages":[{"role":"user","content":"Hello."}]}`)
	post(2, "/mcp", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}`)
	post(3, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"computer_use","arguments":`+cliCapture+`}}`)
	p.cmd.Process.Signal(os.Interrupt)
	p.wait()

	children := map[string]int{}
	for _, span := range gjson.Get(received(), `@dig:spans|@flatten`).Array() {
		children[span.Get("traceId").Str+"-"+span.Get("parentSpanId").Str]++
	}
	for n, want := range map[int]int{1: 1, 2: 0, 3: 1} {
		if got := children[fmt.Sprintf("%032d-%016d", n, n)]; got != want {
			t.Errorf("request %d's span has %d children, want %d, in %s", n, got, want, received())
		}
	}
}
