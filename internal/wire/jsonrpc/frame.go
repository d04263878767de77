package jsonrpc

import (
	"bytes"
	"fmt"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

// The error codes that JSON-RPC defines.
const (
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
)

// Error is a JSON-RPC error answer.
type Error struct {
	Code    int
	Message string
	// Data is raw JSON, or nil.
	Data []byte
}

func (e *Error) Error() string { return fmt.Sprintf("%s (JSON-RPC error %d)", e.Message, e.Code) }

// Message is a request or a notification from the peer. Its receiver owns it.
type Message struct {
	// ID is raw JSON to hand to Reply. It is nil for a notification.
	ID     []byte
	Method string
	// Params is valid JSON, or nil.
	Params []byte
}

// frame is any JSON-RPC message, undecoded.
type frame struct {
	id, method, params, result, failure jsonscan.Value
	versioned                           bool // it says JSON-RPC 2.0, without which it is noise
}

type lineKind int

const (
	lineBlank lineKind = iota
	lineNoise
	lineFrame
	lineSoiled // a frame that shares its line with noise
	lineBroken // begins as a frame and is not JSON
)

// maxGlued bounds the places tried in one line of noise, so that the search
// stays linear.
const maxGlued = 16

var versionKey = []byte(`"jsonrpc"`)

// classify finds the frame in a line. Apps that share the child's stdout may
// print before a frame without ending their line, or just after one.
func classify(line []byte) (frame, lineKind) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	if len(line) == 0 {
		return frame{}, lineBlank
	}
	f, rest, err := readFrame(line)
	if f.versioned {
		if len(rest) > 0 {
			return f, lineSoiled
		}
		return f, lineFrame
	}
	if err == nil {
		line = rest // never look inside a log record: it may quote a frame
	} else if opensFrame(line) && bytes.Contains(line, versionKey) {
		return frame{}, lineBroken
	}
	for tries := 0; tries < maxGlued; line = line[1:] {
		brace := bytes.IndexByte(line, '{')
		if brace < 0 {
			break
		}
		line = line[brace:]
		if opensFrame(line) {
			tries++
			if f, rest, _ := readFrame(line); f.versioned && len(rest) == 0 {
				return f, lineSoiled
			}
		}
	}
	return frame{}, lineNoise
}

// opensFrame reports whether text starts an object with a frame's member.
func opensFrame(text []byte) bool {
	text, ok := bytes.CutPrefix(text, []byte("{"))
	if !ok {
		return false
	}
	text = bytes.TrimLeft(text, " \t")
	for _, key := range []string{`"jsonrpc"`, `"id"`, `"result"`, `"error"`, `"method"`, `"params"`} {
		if bytes.HasPrefix(text, []byte(key)) {
			return true
		}
	}
	return false
}

// readFrame reads the JSON value that starts text, and returns what follows it.
func readFrame(text []byte) (f frame, rest []byte, err error) {
	object, rest, err := jsonscan.ParsePrefix(text)
	for key, member := range object.Members() {
		switch string(key) {
		case "jsonrpc":
			f.versioned = string(member.Bytes()) == "2.0"
		case "id":
			f.id = unlessNull(member)
		case "method":
			f.method = member
		case "params":
			f.params = member
		case "result":
			f.result = member
		case "error":
			f.failure = unlessNull(member)
		}
	}
	return f, rest, err
}

func unlessNull(v jsonscan.Value) jsonscan.Value {
	if v.Kind() == jsonscan.Null {
		return nil
	}
	return v
}

func readError(failure jsonscan.Value) *Error {
	code, _ := failure.Get("code").Int()
	message := failure.Get("message")
	if failure.Kind() == jsonscan.String {
		message = failure
	}
	return &Error{Code: int(code), Message: message.Text(), Data: failure.Get("data")}
}
