package desktop

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

const maxLogQuoted = 2000

// announceScript prints the id that a program has on its own desktop, and
// becomes that program.
const announceScript = `command -v -- "$1" >/dev/null || { echo "it is not installed, or is hidden from this desktop" >&2; exit 127; }
echo "pid $$"
exec "$@" >/dev/null 2>&1`

// A Program is something to start on a desktop.
type Program struct {
	Argv []string
	// Env is applied to what the desktop inherits, and the desktop's own variables to that.
	Env []string
	// Files become its descriptors from 3 on. The caller closes its own copies.
	Files []*os.File
}

// A Process is a started Program, or a part. It ends with its desktop at the latest.
type Process struct {
	// PID is its id as the driver and its windows give it. On a confined desktop
	// that is not an id of this machine.
	PID int

	mark    mark
	started *os.Process // the program itself, or the wrapper that led it into the sandbox
	hostPID int
	done    chan struct{}
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop asks the process to exit, kills it after ten seconds, and waits for it.
func (p *Process) Stop() {
	for _, signal := range []os.Signal{exitSignal(p.hostPID), os.Kill} {
		if p.ended() {
			return
		}
		p.mark.signal(p.hostPID, signal)
		select {
		case <-p.done:
		case <-time.After(exitGrace):
		}
	}
}

func (p *Process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Run starts a program with the desktop's variables, home and confinement, and
// discards its output. It leads a session, whose id is its PID. ctx governs the start only.
func (d *Desktop) Run(ctx context.Context, program Program) (*Process, error) {
	inherited, prefix := child.DriverEnv(os.Environ()), d.Prefix()
	if !d.confined() { // Entering the sandbox makes a session anyway.
		prefix = append(prefix, "setsid")
	}
	p, line, err := d.launch(ctx, command{
		name:  program.Argv[0],
		argv:  slices.Concat(prefix, []string{"/bin/sh", "-c", announceScript, "sh"}, program.Argv),
		env:   child.Merge(inherited, slices.Concat(d.Withheld(inherited), program.Env, d.env)),
		files: program.Files,
		ready: "pid ",
	})
	if err != nil {
		return nil, err
	}
	p.PID, _ = strconv.Atoi(strings.TrimPrefix(line, "pid "))
	if d.confined() {
		p.hostPID, _ = d.HostPID(p.PID) // Without one it has ended already.
	}
	return p, nil
}

type command struct {
	name      string
	argv, env []string
	files     []*os.File
	ready     string // part of the line with which it says that it is ready
}

// launch starts a command, and returns once it has printed its ready line.
func (d *Desktop) launch(ctx context.Context, c command) (_ *Process, line string, err error) {
	log, err := d.Scratch()
	if err != nil {
		return nil, "", err
	}
	defer log.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, "", err
	}
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Env = c.env
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = stdout, log, c.files
	p, err := d.spawn(cmd)
	_ = stdout.Close()
	if err != nil {
		_ = output.Close()
		return nil, "", fmt.Errorf("start %s: %w", c.name, err)
	}

	defer context.AfterFunc(ctx, func() { _ = output.Close() })()
	for lines := bufio.NewScanner(output); lines.Scan() && ctx.Err() == nil; {
		if strings.Contains(lines.Text(), c.ready) {
			// A closed or full pipe would end or stall a server at its next message.
			go discard(output)
			return p, lines.Text(), nil
		}
	}
	_ = p.started.Kill()
	_ = output.Close()
	if ctx.Err() != nil {
		return nil, "", fmt.Errorf("%s is not ready: %w%s", c.name, ctx.Err(), quote(log))
	}
	return nil, "", fmt.Errorf("%s ended before it was ready%s", c.name, quote(log))
}

// spawn starts cmd unless the desktop is closed.
func (d *Desktop) spawn(cmd *exec.Cmd) (*Process, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, errClosed
	}
	cmd.SysProcAttr = inGroup(d.keeper.group())
	if err := d.Spawn(cmd); err != nil {
		return nil, err
	}
	p := &Process{mark: d.mark, started: cmd.Process, hostPID: cmd.Process.Pid, done: make(chan struct{})}
	d.children.Go(func() {
		_ = cmd.Wait() // Most end by a signal, so the status says nothing.
		close(p.done)
	})
	return p, nil
}

// Scratch returns an empty file without a name, beyond the reach of the desktop's programs.
func (d *Desktop) Scratch() (*os.File, error) {
	file, err := os.CreateTemp(d.dir, "scratch-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // At worst it goes with the folder.
	return file, nil
}

// quote returns the start of a log, to follow an error's text.
func quote(log *os.File) string {
	text, _ := io.ReadAll(io.NewSectionReader(log, 0, maxLogQuoted))
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return ""
	}
	return ": " + string(text)
}

func discard(output *os.File) {
	_, _ = io.Copy(io.Discard, output)
	_ = output.Close()
}
