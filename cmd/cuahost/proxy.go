package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
)

// A proxy is a client that reports failures as the executable's `mcp --socket` does.
type proxy struct{ client }

func openProxy(socket string) (driver, error) {
	c := client{socket, rand.Text()}
	_, err := c.version()
	return proxy{c}, err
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
