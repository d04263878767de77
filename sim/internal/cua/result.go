package cua

import (
	"encoding/json"
	"fmt"
	"image"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
)

// An Object is a JSON object on the wire.
type Object = map[string]any

// Encode returns v as JSON. It is for values built here, which always encode.
func Encode(v any) json.RawMessage {
	data, _ := json.Marshal(v)
	return data
}

// A Reply is an MCP tool result.
type Reply struct {
	Content    []Part `json:"content"`
	IsError    bool   `json:"isError,omitempty"`
	Structured any    `json:"structuredContent,omitempty"`
}

// A Part is a text or an image.
type Part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Data     []byte `json:"data,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
}

// A Result is a reply, with the truth behind it.
type Result struct {
	Reply    Reply
	Code     string        // of a refusal
	Captured *Target       // what was looked at
	Landed   *Effect       // what was done
	Takes    time.Duration // before the reply is given
	Patience time.Duration // if positive, the call is to be tried again for this long
}

// A Target is a window, with the capture of it that a call made or went by.
type Target struct {
	Window int // 0 is the screen
	Seen   desktop.Sighting
}

// An Effect is an input that reached the desktop.
type Effect struct {
	Target
	Element   int // -1 for none
	Label     string
	Point     image.Point
	Delivery  string
	Text      string
	Submitted []string
}

// anyFailure is the code that the new dialect gives a failure that has none.
const anyFailure = "tool_invocation_failed"

// Rejection returns what a proxy makes of a call that the daemon itself turned down.
func (t Traits) Rejection(text string) Reply {
	structured := Object{"exit_code": 1}
	if !t.Old() {
		structured["code"] = anyFailure
	}
	return Reply{Content: texts(text), IsError: true, Structured: structured}
}

// IsRejection reports whether a daemon gives this failure itself, before any tool runs.
func IsRejection(text string) bool {
	return strings.HasPrefix(text, "Permission denied: ") || strings.HasPrefix(text, "Unknown tool: ") || strings.HasSuffix(text, sessionEnded)
}

// Failure returns an error reply that has a text and no structure.
func Failure(text string) Reply { return Reply{Content: texts(text), IsError: true} }

// Blank returns a successful reply that shows nothing.
func Blank(tool string) Reply {
	if tool == "list_windows" {
		return Reply{Content: texts("Found 0 windows:"), Structured: Object{"windows": []Object{}}}
	}
	return Reply{Content: []Part{}, Structured: Object{"elements": []Object{}, "element_count": 0}}
}

func texts(text string) []Part { return []Part{{Type: "text", Text: text}} }

func success(structured any, format string, a ...any) Result {
	return Result{Reply: Reply{Content: texts(fmt.Sprintf(format, a...)), Structured: structured}}
}

func failure(format string, a ...any) Result {
	return Result{Reply: Failure(fmt.Sprintf(format, a...))}
}

// refusal has its code inside an object, and flatRefusal at the top. The real
// driver uses both shapes in one version.
func refusal(code, format string, a ...any) Result {
	r := failure(format, a...)
	r.Code = code
	r.Reply.Structured = Object{"status": "refused", "refusal": Object{"code": code, "message": r.Reply.Content[0].Text}}
	return r
}

func flatRefusal(code, text string, structured Object) Result {
	structured["code"] = code
	return Result{Code: code, Reply: Reply{Content: texts(text), IsError: true, Structured: structured}}
}
