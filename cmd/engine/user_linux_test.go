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
	"syscall"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// cliPatience bounds a wait for something that is sure to happen.
const cliPatience = 2 * time.Minute

const (
	cliCapture = `{"action":"capture","app":"Zenity"}`
	cliClick   = `{"action":"click","element":0}`
)

// user runs the built command with a home of their own, and no terminal.
type user struct {
	t                   *testing.T
	binary              string
	home, temp, workDir string
	env                 []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{t: t, binary: realtest.Engine(t), home: t.TempDir(), workDir: t.TempDir()}
	u.temp, _ = os.MkdirTemp("", "user*.") // short, so that a private desktop's sockets fit in it
	t.Cleanup(func() { os.RemoveAll(u.temp) })
	u.env = []string{"HOME=" + u.home, "TMPDIR=" + u.temp, "PATH=" + os.Getenv("PATH")}
	return u
}

func (u *user) stateDir() string { return filepath.Join(u.home, ".local", "state", "deskhand") }

// useSim gives each later command a simulated driver whose log the test can read.
func (u *user) useSim() *sim.Driver {
	dir := u.t.TempDir()
	driver, err := sim.OpenDriver(dir, sim.DriverOptions{})
	if err != nil {
		u.t.Fatal(err)
	}
	u.env = append(u.env, fmt.Sprintf("DESKHAND_DRIVER='%s' %s '%s'", u.binary, simDriverVerb, dir))
	return driver
}

func (u *user) useRealDriver() {
	realtest.Cuahost(u.t)
	u.env = append(u.env, "DESKHAND_TOOLS="+realtest.Tools(u.t))
}

func (u *user) write(path, content string) string {
	u.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		u.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		u.t.Fatal(err)
	}
	return path
}

func (u *user) configure(yaml string) string {
	return u.write(filepath.Join(u.home, ".config", "deskhand", "config.yaml"), yaml)
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), u.binary, args...)
	cmd.Env, cmd.Dir = u.env, u.workDir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// outcome is what a command left.
type outcome struct {
	t              *testing.T
	stdout, stderr string
	code           int
}

func (u *user) run(args ...string) outcome { return u.feed("", args...) }

func (u *user) feed(stdin string, args ...string) outcome {
	u.t.Helper()
	var stdout, stderr strings.Builder
	cmd := u.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.t.Fatal(err)
	}
	return outcome{u.t, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (o outcome) exits(code int) outcome {
	o.t.Helper()
	if o.code != code {
		o.t.Fatalf("exit code %d, want %d\nstdout: %.2000s\nstderr: %s", o.code, code, o.stdout, o.stderr)
	}
	return o
}

func (o outcome) prints(parts ...string) outcome {
	o.t.Helper()
	cliContains(o.t, o.stdout, parts...)
	return o
}

// complains checks that the words went to stderr, uncoloured, and nothing to stdout.
func (o outcome) complains(parts ...string) outcome {
	o.t.Helper()
	cliContains(o.t, o.stderr, parts...)
	if o.stdout != "" || strings.Contains(o.stderr, "\x1b") {
		o.t.Errorf("stdout %q, stderr %q", o.stdout, o.stderr)
	}
	return o
}

func cliContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// cliDecode fails unless every line of stdout is JSON.
func cliDecode[T any](o outcome) (values []T) {
	o.t.Helper()
	for line := range strings.Lines(o.stdout) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			o.t.Fatalf("stdout has %.200q: %v", line, err)
		}
		values = append(values, value)
	}
	return values
}

// codes has the code of each result line, or "ok".
func (o outcome) codes() string {
	o.t.Helper()
	var codes []string
	for _, result := range cliDecode[resultLine](o) {
		codes = append(codes, cliCode(result))
	}
	return strings.Join(codes, " ")
}

func cliCode(result resultLine) string {
	if result.OK {
		return "ok"
	}
	return string(result.Code)
}

func cliLines(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

// cliProcess is a command that is still running.
type cliProcess struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr bytes.Buffer
}

func (u *user) start(args ...string) *cliProcess { return u.launch(u.command(args...)) }

func (u *user) launch(cmd *exec.Cmd) *cliProcess {
	u.t.Helper()
	p := &cliProcess{t: u.t, cmd: cmd}
	p.stdin, _ = cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	p.stdout, cmd.Stderr = bufio.NewReader(stdout), &p.stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, cliPatience
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { cmd.Wait() })
	return p
}

func (p *cliProcess) send(line string) { fmt.Fprintln(p.stdin, line) }

// expect reads the next result, which must have this code or be "ok".
func (p *cliProcess) expect(code messages.Code) (result resultLine) {
	p.t.Helper()
	line, err := p.stdout.ReadBytes('\n')
	if err != nil {
		p.t.Fatalf("no result: %+v", p.wait())
	}
	if err := json.Unmarshal(line, &result); err != nil || cliCode(result) != string(code) {
		p.t.Fatalf("got %s, want %s (%v)", line, code, err)
	}
	return result
}

func (p *cliProcess) do(line string, code messages.Code) resultLine {
	p.t.Helper()
	p.send(line)
	return p.expect(code)
}

// wait leaves stdin open.
func (p *cliProcess) wait() outcome {
	rest, _ := io.ReadAll(p.stdout)
	p.cmd.Wait()
	return outcome{p.t, string(rest), p.stderr.String(), p.cmd.ProcessState.ExitCode()}
}

func (p *cliProcess) finish() outcome {
	p.stdin.Close()
	return p.wait()
}

// cliEventually polls, since another process sends no event to wait on.
func cliEventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(cliPatience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// processes counts those that descend from this user's commands, by a variable
// that names their temporary folder.
func (u *user) processes() int { return processesWith("=" + u.temp) }

// processesWith counts those whose environment holds this text.
func processesWith(text string) (count int) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if environ, _ := os.ReadFile(file); bytes.Contains(environ, []byte(text)) {
			count++
		}
	}
	return count
}

func (u *user) leftNothing() {
	u.t.Helper()
	cliEventually(u.t, "every child to end", func() bool { return u.processes() == 0 })
	temporary, _ := filepath.Glob(filepath.Join(u.temp, "*"))
	sockets, _ := filepath.Glob(filepath.Join(u.stateDir(), "engines", "*"))
	if left := slices.Concat(temporary, sockets); len(left) > 0 {
		u.t.Errorf("left behind: %v", left)
	}
}
