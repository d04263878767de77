package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"
)

const (
	protocolVersion = "2025-06-18"
	maxRequest      = 64 << 20

	codeParseError    = -32700
	codeNoMethod      = -32601
	codeInvalidParams = -32602
	codeInternal      = -32603
)

type request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params,omitempty"`
	// Client tells a daemon whose request this is, across connections.
	Client string `json:"client,omitempty"`
}

type toolCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

type serverInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type initializeResult struct {
	ProtocolVersion string `json:"protocolVersion"`
	Capabilities    struct {
		Tools struct{} `json:"tools"`
	} `json:"capabilities"`
	ServerInfo serverInfo `json:"serverInfo"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *rpcError) Error() string { return e.Message }

func runMCP(opts options, std streams) error {
	if len(opts.grants) > 0 {
		return fmt.Errorf("%w: the runtime library takes no --grant; use the cua-driver executable", errUsage)
	}
	if opts.socket != "" {
		return runProxy(opts.socket, std)
	}
	d, err := openDriver(nil)
	if err != nil {
		return err
	}
	defer d.close()
	return serveMCP(d, std)
}

func serveMCP(d driver, std streams) error {
	return serveLines(std.in, std.out, func(req request) ([]byte, error) { return answer(d, req) })
}

// serveLines answers JSON-RPC requests until the input ends. Like the
// executable, it takes one at a time and ignores notifications; the MCP SDK's
// server would do neither, and would decode and encode every screenshot.
func serveLines(in io.Reader, out io.Writer, handle func(request) ([]byte, error)) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxRequest)
	var frame []byte
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		var req request
		if err := json.Unmarshal(line, &req); err != nil {
			frame = appendResponse(frame[:0], []byte("null"), nil, &rpcError{codeParseError, "Parse error: " + err.Error()})
		} else if req.ID != nil && req.Method != "" {
			result, err := handle(req)
			frame = appendResponse(frame[:0], req.ID, result, err)
		} else {
			continue
		}
		if _, err := out.Write(frame); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a request is longer than %d MiB", maxRequest>>20)
	}
	return lines.Err()
}

func appendResponse(frame, id, result []byte, failure error) []byte {
	member := "result"
	if failure != nil {
		wire := &rpcError{codeInternal, failure.Error()}
		errors.As(failure, &wire)
		member = "error"
		result, _ = json.Marshal(wire) // a number and a string cannot fail
	}
	return fmt.Appendf(frame, `{"jsonrpc":"2.0","id":%s,%q:%s}`+"\n", id, member, result)
}

func answer(d driver, req request) ([]byte, error) {
	switch req.Method {
	case "initialize":
		version, err := d.version()
		if err != nil {
			return nil, err
		}
		return json.Marshal(initializeResult{ProtocolVersion: protocolVersion, ServerInfo: serverInfo{"cua-driver", version}})
	case "tools/list":
		return d.listTools()
	case "tools/call":
		call, err := parseToolCall(req.Params)
		if err != nil {
			return nil, &rpcError{codeInvalidParams, "Invalid params: " + err.Error()}
		}
		result, err := d.callTool(call.Name, call.Arguments)
		return withFailureCode(d, result), err
	default:
		return nil, &rpcError{codeNoMethod, "Unknown method: " + req.Method}
	}
}

// codeOfAnyFailure is what the executable calls a failure that has no code of its own.
const codeOfAnyFailure = "tool_invocation_failed"

func withFailureCode(d driver, result []byte) []byte {
	var failure toolResult
	if !gjson.GetBytes(result, "isError").Bool() || json.Unmarshal(result, &failure) != nil {
		return result
	}
	var structure string
	switch string(failure.Structured) {
	case "":
		structure = `{"code":"` + codeOfAnyFailure + `"}`
	case rejection:
		structure = `{"code":"` + codeOfAnyFailure + `",` + rejection[1:]
	default:
		return result
	}
	if version, err := d.version(); err != nil || isOld(version) {
		return result
	}
	return toolFailure(failure.text(), structure)
}

func parseToolCall(params json.RawMessage) (toolCall, error) {
	var call toolCall
	if err := json.Unmarshal(params, &call); err != nil || call.Name == "" {
		return call, errors.New("tools/call needs the name of a tool")
	}
	if call.Arguments == nil || string(call.Arguments) == "null" {
		call.Arguments = json.RawMessage("{}")
	}
	if call.Arguments[0] != '{' {
		return call, errors.New("arguments must be a JSON object")
	}
	return call, nil
}
