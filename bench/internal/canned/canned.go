// Package canned is a driver that answers from a table and parses next to
// nothing, so that thousands can run, and what is measured is the engine.
package canned

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
)

// The windows that a capture may name.
const (
	WindowID = 6291459
	// PID has the window that is captured and clicked.
	PID = 4242
	// HangPID makes the driver fall silent for good.
	HangPID = 4243
	// CrashPID makes the driver exit.
	CrashPID = 4244
)

const manifest = `{"binary_version":"0.34.0","mcp_invocation":{"args":["mcp"]},"subcommands":[` +
	`{"name":"mcp","args":[{"name":"--socket"},{"name":"--grant"}]},` +
	`{"name":"serve","args":[{"name":"--socket"},{"name":"--permission-mode"},{"name":"--capability-manifest"},` +
	`{"name":"--approve-capability-manifest"},{"name":"--embedded"}]},{"name":"stop","args":[{"name":"--socket"}]}]}` + "\n"

// Each answer is what follows the id in its frame.
var (
	initializeAnswer = result(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"canned","version":"0.34.0"}}`)
	toolsAnswer      = result(`{"tools":[` +
		`{"name":"start_session","inputSchema":{"type":"object","properties":{"session":{}}}},` +
		`{"name":"get_window_state","capabilities":["accessibility.element_tokens"],"inputSchema":{"type":"object","properties":` +
		`{"include_accessibility_tree":{},"include_screenshot":{},"max_elements":{},"max_image_dimension":{},"pid":{},"session":{},"window_id":{}}}},` +
		`{"name":"click","capabilities":["accessibility.element_tokens","input.delivery_mode"],"inputSchema":{"type":"object","properties":` +
		`{"button":{},"capture_id":{},"count":{},"delivery_mode":{},"element_token":{},"pid":{},"session":{},"window_id":{},"x":{},"y":{}}}}]}`)
	sessionAnswer = result(`{"content":[{"type":"text","text":"The session is active."}],"structuredContent":{"active":true}}`)
	clickAnswer   = result(`{"content":[{"type":"text","text":"Clicked element [7] (pid 4242)."}],` +
		`"structuredContent":{"delivery":{"mode":"background"},"effect":"unverifiable","route":"accessibility"}}`)
	unknownAnswer = []byte(`,"error":{"code":-32601,"message":"Method not found"}}` + "\n")

	hangMark, crashMark = pidMark(HangPID), pidMark(CrashPID)
)

func result(body string) []byte { return []byte(`,"result":` + body + "}\n") }
func pidMark(pid int) []byte    { return []byte(`"pid":` + strconv.Itoa(pid)) }

// Run plays cua-driver with these arguments, and returns its exit status.
// capture is what Capture returned.
func Run(args []string, capture []byte, stdin io.Reader, stdout io.Writer) int {
	if len(args) == 0 || args[0] != "mcp" {
		_, _ = io.WriteString(stdout, manifest)
		return 0
	}
	// A short answer is one write, and a long one is not copied.
	out := bufio.NewWriterSize(stdout, 512)
	lines := bufio.NewScanner(stdin)
	lines.Buffer(make([]byte, 512), bufio.MaxScanTokenSize)
	for lines.Scan() {
		request := lines.Bytes()
		switch id := member(request, `"id":`); {
		case bytes.Contains(request, crashMark):
			return 1
		case bytes.Contains(request, hangMark):
			_, _ = io.Copy(io.Discard, stdin)
		case id != nil:
			_, _ = out.WriteString(`{"jsonrpc":"2.0","id":`)
			_, _ = out.Write(id)
			_, _ = out.Write(answer(request, capture))
			if out.Flush() != nil {
				return 1
			}
		}
	}
	return 0
}

func answer(request, capture []byte) []byte {
	name := member(request, `"method":`)
	if string(name) == `"tools/call"` {
		name = member(request, `"name":`)
	}
	switch string(name) {
	case `"click"`:
		return clickAnswer
	case `"get_window_state"`:
		return capture
	case `"initialize"`:
		return initializeAnswer
	case `"tools/list"`:
		return toolsAnswer
	case `"start_session"`:
		return sessionAnswer
	default:
		return unknownAnswer
	}
}

// member returns the scalar after key. That is enough for the compact requests
// that the engine writes.
func member(request []byte, key string) []byte {
	_, rest, _ := bytes.Cut(request, []byte(key))
	if end := bytes.IndexAny(rest, ",}"); end >= 0 {
		return rest[:end]
	}
	return nil
}
