package main

import (
	"encoding/json"
	"errors"
	"fmt"
)

// A proxy is a client that reports failures as the executable's `mcp --socket` does.
type proxy struct{ client }

func openProxy(socket string) (driver, error) {
	c := client{socket}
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
		return toolFailure(answered.Message)
	} else if err != nil {
		return nil, transportError(err)
	}
	var result toolResult
	if err := json.Unmarshal(raw, &result); err != nil {
		return nil, transportError(err)
	}
	if result.IsError {
		return toolFailure(result.text())
	}
	return raw, nil
}

func transportError(cause error) error {
	return &rpcError{codeInternal, fmt.Sprintf("daemon transport error: %v", cause)}
}

// toolFailure keeps only the text: the executable's proxy drops the refusal's structure.
func toolFailure(text string) ([]byte, error) {
	return json.Marshal(toolResult{
		Content:    []content{{Type: "text", Text: text}},
		IsError:    true,
		Structured: json.RawMessage(`{"exit_code":1}`),
	})
}
