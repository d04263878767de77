package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// A host runs the built cuahost on one real runtime.
type host struct {
	t   *testing.T
	env []string
}

func newHost(t *testing.T, desk *desktop.Desktop, version string) host {
	t.Helper()
	env := slices.DeleteFunc(realtest.DriverEnv(t, desk, version), func(pair string) bool { return strings.HasSuffix(pair, "=") })
	return host{t, append(env, "PATH="+os.Getenv("PATH"), "CUA_DRIVER_RS_TELEMETRY_ENABLED=0")}
}

func eachVersion(t *testing.T, test func(t *testing.T, version string)) {
	for _, version := range realtest.Versions {
		t.Run(version, func(t *testing.T) { test(t, version) })
	}
}

func (h host) with(pairs ...string) host {
	return host{h.t, slices.Concat(h.env, pairs)}
}

func (h host) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.t.Context(), realtest.Cuahost(h.t), args...)
	cmd.Env = h.env
	return cmd
}

// expect runs a command to its end and returns its stdout. It must exit with
// code and print want: on stdout if it succeeds, else on stderr.
func (h host) expect(code int, want string, args ...string) []byte {
	h.t.Helper()
	cmd := h.command(args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	printed := stdout
	if code != 0 {
		printed = stderr.Bytes()
	}
	if got := cmd.ProcessState.ExitCode(); got != code || !bytes.Contains(printed, []byte(want)) {
		h.t.Fatalf("cuahost %v: exit %d, want %d with %q\n%s%s", args, got, code, want, stdout, &stderr)
	}
	return stdout
}

func (h host) start(cmd *exec.Cmd) {
	h.t.Helper()
	if err := cmd.Start(); err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { cmd.Wait() })
}

func (h host) serve(socket string, flags ...string) *exec.Cmd {
	h.t.Helper()
	cmd := h.command(append([]string{"serve", "--embedded", "--no-permissions-gate", "--socket", socket}, flags...)...)
	stderr, _ := cmd.StderrPipe()
	h.start(cmd)
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(line, "listening") {
		h.t.Fatalf("the daemon said: %s", line)
	}
	return cmd
}

// newSocket avoids t.TempDir, whose long names overflow a socket's address.
func newSocket(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "cuahost")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

// A connection is a running `cuahost mcp`.
type connection struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr *bufio.Reader
}

func (h host) mcp(flags ...string) connection {
	h.t.Helper()
	cmd := h.command(append([]string{"mcp"}, flags...)...)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	h.start(cmd)
	return connection{h.t, cmd, stdin, bufio.NewReader(stdout), bufio.NewReader(stderr)}
}

func (c connection) try(tool, arguments string) (toolResult, *rpcError) {
	c.t.Helper()
	fmt.Fprintf(c.stdin, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", tool, arguments)
	line, _ := c.stdout.ReadBytes('\n')
	var response struct {
		Result toolResult
		Error  *rpcError
	}
	decode(c.t, line, &response)
	return response.Result, response.Error
}

func (c connection) call(tool, arguments string) toolResult {
	c.t.Helper()
	result, failure := c.try(tool, arguments)
	if failure != nil || result.IsError {
		c.t.Fatalf("%s: %v %s", tool, failure, result.text())
	}
	return result
}

func decode(t *testing.T, raw []byte, into any) {
	t.Helper()
	if err := json.Unmarshal(raw, into); err != nil {
		t.Fatalf("%v in %q", err, raw)
	}
}
