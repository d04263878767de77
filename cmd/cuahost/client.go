package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"syscall"
	"time"
)

const (
	controlTimeout = 10 * time.Second
	// toolTimeout is a backstop: callers have shorter deadlines of their own.
	toolTimeout = time.Hour
)

var errNoDaemon = errors.New("daemon is not running")

// A client reaches a daemon, on a new connection for each request.
type client struct{ socket, name string }

func newClient(opts options) (client, error) {
	socket, err := socketPath(opts)
	return client{socket, "command line"}, err
}

func runStatus(opts options, std streams) error {
	c, err := newClient(opts)
	if err != nil {
		return err
	}
	version, err := c.version()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(std.out, "cua-driver %s daemon is running on %s\n", version, c.socket)
	return err
}

func runStop(opts options, _ streams) error {
	c, err := newClient(opts)
	if err != nil {
		return err
	}
	_, err = c.exchange(methodStop, nil, controlTimeout)
	return err
}

func (c client) version() (string, error) {
	raw, err := c.exchange("initialize", nil, controlTimeout)
	if err != nil {
		return "", err
	}
	var result initializeResult
	err = json.Unmarshal(raw, &result)
	return result.ServerInfo.Version, err
}

func (c client) listTools() ([]byte, error) { return c.exchange("tools/list", nil, controlTimeout) }

func (c client) callTool(name string, arguments json.RawMessage) ([]byte, error) {
	params, err := json.Marshal(toolCall{name, arguments})
	if err != nil {
		return nil, err
	}
	return c.exchange("tools/call", params, toolTimeout)
}

func (client) close() {}

func (c client) dial() (net.Conn, error) {
	conn, err := net.DialTimeout("unix", c.socket, controlTimeout)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, fmt.Errorf("%w on %s; start one with `cuahost serve`", errNoDaemon, c.socket)
	}
	return conn, err
}

// exchange sends one request, once.
func (c client) exchange(method string, params json.RawMessage, timeout time.Duration) ([]byte, error) {
	conn, err := c.dial()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(timeout)); err != nil {
		return nil, err
	}
	if err := json.NewEncoder(conn).Encode(request{json.RawMessage("1"), method, params, c.name}); err != nil {
		return nil, fmt.Errorf("write to the daemon: %w", err)
	}
	var response struct {
		Result json.RawMessage `json:"result"`
		Error  *rpcError       `json:"error"`
	}
	if err := json.NewDecoder(conn).Decode(&response); err != nil {
		return nil, fmt.Errorf("no answer from the daemon: %w", err)
	}
	if response.Error != nil {
		return nil, response.Error
	}
	return response.Result, nil
}
