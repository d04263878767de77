package sim_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/sim"
)

type args = map[string]any

// A client is the host's end of one driver process.
type client struct {
	label  string // "s" if empty
	t      testing.TB
	stdin  io.WriteCloser
	stdout *bufio.Reader
	kill   func()
	wait   func() (code int, stderr string)
	id     int
}

// start runs the driver in process until the test ends.
func start(t testing.TB, d *sim.Driver, argv ...string) *client {
	ctx, kill := context.WithCancel(context.Background())
	stdin, theirStdin := net.Pipe()
	stdout, theirStdout := net.Pipe()
	stderr, theirStderr := net.Pipe()
	var code int
	var complaint []byte
	exited, drained := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(exited)
		code = d.Run(ctx, argv, []string{"DISPLAY=:9"}, theirStdin, theirStdout, theirStderr)
	}()
	go func() {
		defer close(drained)
		complaint, _ = io.ReadAll(stderr)
	}()
	c := &client{t: t, stdin: stdin, stdout: bufio.NewReader(stdout), kill: kill, wait: func() (int, string) {
		<-exited
		<-drained
		return code, string(complaint)
	}}
	t.Cleanup(func() {
		kill()
		c.wait()
	})
	return c
}

// connect starts an MCP server and declares the session "s".
func connect(t testing.TB, d *sim.Driver, flags ...string) *client {
	return start(t, d, append([]string{"mcp"}, flags...)...).handshake()
}

func (c *client) handshake() *client {
	c.request("initialize", args{})
	c.call("start_session", args{})
	return c
}

// output waits for a command to end.
func (c *client) output() (stdout, stderr string, code int) {
	out, _ := io.ReadAll(c.stdout)
	code, stderr = c.wait()
	return string(out), stderr, code
}

func (c *client) write(method string, params args) error {
	c.id++
	encoded, err := json.Marshal(params)
	if err == nil {
		_, err = fmt.Fprintf(c.stdin, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.id, method, encoded)
	}
	return err
}

// send writes a tool call in the session "s".
func (c *client) send(tool string, a args) {
	c.t.Helper()
	a["session"] = cmp.Or(c.label, "s")
	if err := c.write("tools/call", args{"name": tool, "arguments": a}); err != nil {
		c.t.Fatalf("send %s: %v", tool, err)
	}
}

func (c *client) answer() gjson.Result {
	c.t.Helper()
	line, err := c.stdout.ReadString('\n')
	if err != nil || !gjson.Valid(line) || int(gjson.Get(line, "id").Int()) != c.id {
		c.t.Fatalf("answer to request %d = %q, %v", c.id, line, err)
	}
	return gjson.Parse(line)
}

func (c *client) request(method string, params args) gjson.Result {
	c.t.Helper()
	if err := c.write(method, params); err != nil {
		c.t.Fatalf("send %s: %v", method, err)
	}
	return c.answer()
}

func (c *client) call(tool string, a args) gjson.Result {
	c.t.Helper()
	c.send(tool, a)
	return c.answer().Get("result")
}

// do makes a call that must succeed, and returns its structure.
func (c *client) do(tool string, a args) gjson.Result {
	c.t.Helper()
	result := c.call(tool, a)
	if !result.Exists() || result.Get("isError").Bool() {
		c.t.Fatalf("%s failed: %s", tool, result.Raw)
	}
	return result.Get("structuredContent")
}

// tokens captures w.
func (c *client) tokens(w sim.Window) (tokens []string) {
	c.t.Helper()
	for _, token := range c.do("get_window_state", on(w)).Get("elements.#.element_token").Array() {
		tokens = append(tokens, token.Str)
	}
	return tokens
}

// on returns arguments that name w, followed by names and values.
func on(w sim.Window, more ...any) args {
	a := args{"pid": w.PID, "window_id": w.ID}
	for i := 0; i < len(more); i += 2 {
		a[more[i].(string)] = more[i+1]
	}
	return a
}

func refusalCode(result gjson.Result) string {
	return result.Get("structuredContent.refusal.code").Str + result.Get("structuredContent.code").Str
}

// lastRefusal reads the code from the log, because a proxy loses it.
func lastRefusal(d *sim.Driver) string {
	log := d.Log()
	return log[len(log)-1].Code
}

func same(t testing.TB, what string, got, want any) {
	t.Helper()
	if g, w := fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want); g != w {
		t.Errorf("%s = %s, want %s", what, g, w)
	}
}

// simulate runs a test on virtual time. The bubble also fails it if a goroutine leaks.
func simulate(t *testing.T, opts sim.DriverOptions, test func(t *testing.T, d *sim.Driver, front sim.Window)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		d := sim.NewDriver(opts)
		t.Cleanup(func() {
			same(t, "processes left", d.Live(), 0)
			same(t, "Err", d.Err(), nil)
		})
		test(t, d, d.Windows()[0])
	})
}
