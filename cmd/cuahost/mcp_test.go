package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// echoDriver answers each call with its arguments.
type echoDriver struct{}

func (echoDriver) version() (string, error)   { return "1.2.3", nil }
func (echoDriver) listTools() ([]byte, error) { return nil, errors.New("no tools") }
func (echoDriver) close()                     {}
func (echoDriver) callTool(_ string, arguments json.RawMessage) ([]byte, error) {
	return arguments, nil
}

func converse(in io.Reader) (string, error) {
	var out bytes.Buffer
	err := serveLines(in, &out, func(req request) ([]byte, error) { return answer(echoDriver{}, req) })
	return out.String(), err
}

func TestRequestsGetTheExecutablesAnswers(t *testing.T) {
	const call = `{"id":1,"method":"tools/call","params":`
	for _, test := range []struct{ name, in, want string }{
		{"handshake", `{"id":"a","method":"initialize"}`, `"id":"a","result":{"protocolVersion":"2025-06-18"`},
		{"call", call + `{"name":"x","arguments":{"n":1}}}`, `"id":1,"result":{"n":1}}`},
		{"null arguments", call + `{"name":"x","arguments":null}}`, `"result":{}}`},
		{"list as arguments", call + `{"name":"x","arguments":[]}}`, `"code":-32602`},
		{"no tool", call + `{}}`, `"code":-32602`},
		{"ping", `{"id":1,"method":"ping"}`, `"code":-32601`},
		{"runtime fault", `{"id":1,"method":"tools/list"}`, `{"code":-32603,"message":"no tools"}`},
		{"garbage", `hello`, `"id":null,"error":{"code":-32700`},
		{"notification first", `{"method":"notifications/cancelled"}` + "\n" + call + `{"name":"x"}}`, `"result":{}}`},
		{"BOM, CRLF and blank lines", "\ufeff" + call + `{"name":"x"}}` + "\r\n\r\n", `"result":{}}`},
	} {
		got, err := converse(strings.NewReader(test.in))
		if err != nil || !strings.Contains(got, test.want) || strings.Count(got, "\n") != 1 {
			t.Errorf("%s: got %q (%v), want one line with %s", test.name, got, err, test.want)
		}
	}
}

func TestOversizedRequestEndsTheConnection(t *testing.T) {
	if _, err := converse(bytes.NewReader(make([]byte, maxRequest+1))); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzEveryAnswerIsOneJSONLine(f *testing.F) {
	f.Add(`{"id":1,"method":"tools/call","params":{"name":"x","arguments":{"a":"\n"}}}`)
	f.Add("{\"id\":[1],\"method\":\"\\u0000\"}\nnull\n{")
	f.Fuzz(func(t *testing.T, in string) {
		out, err := converse(strings.NewReader(in))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(out) {
			if !json.Valid([]byte(line)) {
				t.Errorf("not JSON: %q", line)
			}
		}
	})
}

func TestBadCommandLinesAreUsageErrors(t *testing.T) {
	for line, want := range map[string]string{
		"":                                     "no command",
		"dance":                                `unknown command "dance"`,
		"mcp --sock x":                         "unknown flag",
		"mcp --grant existing-profile":         "takes no --grant",
		"status now":                           "too many arguments",
		"call":                                 "name of a tool",
		"call click [1]":                       "one JSON object",
		"serve --permission-mode open":         `not "open"`,
		"serve --permission-mode bounded":      "needs --capability-manifest",
		"serve --permission-mode unrestricted": "need each other",
		"serve --dangerously-bypass-approvals": "need each other",
		"serve --capability-manifest m.yaml":   "need each other",
	} {
		var out, stderr bytes.Buffer
		code := run(strings.Fields(line), streams{out: &out, err: &stderr})
		if code != exitUsage || out.Len() > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("cuahost %s: exit %d, stdout %q, stderr %q; want %q", line, code, &out, &stderr, want)
		}
	}
}

func TestHelpNeedsNoLibrary(t *testing.T) {
	t.Setenv("CUAHOST_LIBRARY", "missing.so")
	for _, line := range []string{"--help", "serve -h"} {
		var out bytes.Buffer
		if code := run(strings.Fields(line), streams{out: &out}); code != 0 || !strings.Contains(out.String(), "--no-overlay") {
			t.Errorf("cuahost %s: exit %d: %s", line, code, &out)
		}
	}
}
