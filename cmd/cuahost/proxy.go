package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
)

// A proxy is a client that reports failures as the executable's `mcp --socket` does.
type proxy struct{ client }

var errDaemonGone = errors.New("daemon control session closed; reconnect the MCP client")

// runProxy ends with its daemon, unless that is of a release whose own proxy lives on.
func runProxy(socket string, std streams) error {
	p := proxy{client{socket, rand.Text()}}
	version, err := p.version()
	if err != nil {
		return err
	}
	if isOld(version) {
		return serveMCP(p, std)
	}
	control, err := p.dial()
	if err != nil {
		return err
	}
	defer control.Close()
	ended := make(chan error, 2)
	go func() { ended <- serveMCP(p, std) }()
	go func() {
		_, _ = control.Read(make([]byte, 1)) // The daemon sends nothing unasked.
		ended <- errDaemonGone
	}()
	return <-ended
}

func (p proxy) listTools() ([]byte, error) {
	raw, err := p.client.listTools()
	if err != nil {
		return nil, transportError(err)
	}
	return raw, nil
}

func (p proxy) callTool(name string, arguments json.RawMessage) ([]byte, error) {
	raw, err := p.client.callTool(name, arguments)
	if answered := new(rpcError); errors.As(err, &answered) {
		return toolFailure(answered.Message, rejection), nil
	} else if err != nil {
		return nil, transportError(err)
	}
	return raw, nil
}

func transportError(cause error) error {
	return &rpcError{codeInternal, fmt.Sprintf("daemon transport error: %v", cause)}
}

// rejection is the structure of a call that the daemon itself turned down. A
// tool's own refusal keeps its structure.
const rejection = `{"exit_code":1}`

func toolFailure(text, structure string) []byte {
	result, _ := json.Marshal(toolResult{ // The structures are constants, and valid.
		Content:    []content{{Type: "text", Text: text}},
		IsError:    true,
		Structured: json.RawMessage(structure),
	})
	return result
}
