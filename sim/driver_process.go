package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	exitUsage      = 2
	exitPanic      = 101
	exitKilled     = 128 + 9
	exitTerminated = 128 + 15
)

// A process is one run of the executable.
type process struct {
	driver         *Driver
	number         int
	real           bool // it is the whole of an OS process
	stdin          io.ReadCloser
	stdout, stderr io.WriteCloser

	ctx      context.Context // ends with the process
	cancel   context.CancelCauseFunc
	shutdown func()        // passes the Shutdown step, once
	unlock   func()        // lets go of a real child's life file
	orphaned chan struct{} // closed once a proxy has ended because its daemon did

	listener *pipeListener // of an in-process daemon; guarded by driver.mu
}

// An exitError is the cause of a process's own end.
type exitError int

func (c exitError) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// Run is one run of the cua-driver executable, in process. It serves
// "manifest", "--help", "mcp", "serve", "status", "stop" and "call". args
// leaves out the program's name. Cancelling ctx is SIGKILL. Run closes the
// streams before it returns.
//
// Each run that executes tools has its own sessions, settings and snapshot
// counter. "call" without --socket acts as if a daemon were shared with the
// run that declared its session.
func (d *Driver) Run(ctx context.Context, args, env []string, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int {
	p := d.newProcess(ctx, stdin, stdout, stderr)
	p.begin(args, env)
	return p.run(args)
}

func (d *Driver) newProcess(ctx context.Context, stdin io.ReadCloser, stdout, stderr io.WriteCloser) *process {
	p := &process{driver: d, stdin: stdin, stdout: stdout, stderr: stderr, orphaned: make(chan struct{})}
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	p.shutdown = sync.OnceFunc(func() { p.pass(Shutdown, nil) })
	return p
}

func (p *process) begin(args, env []string) {
	d, started := p.driver, Event{Kind: Started, Argv: slices.Clone(args), Env: slices.Clone(env)}
	if p.real {
		started.PID = os.Getpid()
	}
	ok := d.update(func(s *state) []Event {
		s.Started++
		p.number, started.Process = s.Started, s.Started
		if p.real {
			d.forgetDead(s)
			p.claimNumber()
		}
		s.Running[p.number] = &record{PID: started.PID, Daemon: len(args) > 0 && args[0] == "serve"}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.local[p.number] = p
		return []Event{started}
	})
	if !ok {
		p.fail(1, "%v", d.Err())
	}
}

func (p *process) run(args []string) int {
	stop := context.AfterFunc(p.ctx, p.closeStreams)
	p.command(args)
	stop()
	p.exit(0)
	p.driver.update(func(s *state) []Event {
		delete(s.Running, p.number)
		return []Event{{Kind: Exited, Process: p.number}}
	})
	p.driver.mu.Lock()
	delete(p.driver.local, p.number)
	p.driver.mu.Unlock()
	p.closeStreams()
	return p.exitCode()
}

func (p *process) exitCode() int {
	if code, ok := errors.AsType[exitError](context.Cause(p.ctx)); ok {
		return int(code)
	}
	return exitKilled
}

func (p *process) closeStreams() {
	if !p.real { // a real child's streams close as it exits, and not before
		_, _, _ = p.stdin.Close(), p.stdout.Close(), p.stderr.Close()
	}
}

// exit ends the process. The first code given stands.
func (p *process) exit(code int) { p.cancel(exitError(code)) }

func (p *process) fail(code int, format string, a ...any) {
	if p.ctx.Err() == nil {
		_, _ = fmt.Fprintf(p.stderr, format+"\n", a...)
	}
	p.exit(code)
}

func (p *process) crash(why string) { p.fail(exitPanic, "thread 'main' panicked: %s", why) }

func (p *process) kill() {
	if p.real {
		killPID(os.Getpid())
	}
	p.exit(exitKilled)
}

// write ends the process if nobody reads its output any more.
func (p *process) write(data []byte) bool {
	if p.ctx.Err() != nil {
		return false
	}
	_, err := p.stdout.Write(data)
	if err != nil {
		p.exit(1)
	}
	return err == nil
}

func (p *process) print(line string) { p.write([]byte(line + "\n")) }

func (p *process) setReadDeadline(t time.Time) {
	if in, ok := p.stdin.(interface{ SetReadDeadline(time.Time) error }); ok {
		_ = in.SetReadDeadline(t)
	}
}

// interruptRead sends a process that waits for a request back to BeforeRead.
func (p *process) interruptRead() { p.setReadDeadline(time.Unix(1, 0)) }

// locals returns the processes that run inside this one, oldest first.
func (d *Driver) locals() []*process {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.SortedFunc(maps.Values(d.local), func(a, b *process) int { return a.number - b.number })
}

// Kill kills every running process but the daemons, as SIGKILL does. None of
// them has any effect after it returns.
func (d *Driver) Kill() { d.kill(false) }

// KillDaemons kills every running daemon, as SIGKILL does.
func (d *Driver) KillDaemons() { d.kill(true) }

func (d *Driver) kill(daemons bool) {
	var killed []*process
	d.change(func(s *state) {
		d.forgetDead(s)
		for _, p := range d.locals() {
			if r := s.Running[p.number]; r != nil && r.Daemon == daemons {
				p.exit(exitKilled)
				killed = append(killed, p)
			}
		}
		for _, r := range s.Running {
			if r.PID != 0 && r.Daemon == daemons {
				killPID(r.PID)
			}
		}
	})
	for _, p := range killed {
		p.closeStreams()
	}
}

// Live returns how many processes are running, daemons and probes included.
func (d *Driver) Live() (n int) {
	d.view(func(s *state) {
		for number, r := range s.Running {
			if d.alive(number, r) {
				n++
			}
		}
	})
	return n
}
