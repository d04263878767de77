package cluster

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// keptLines is enough for a panic's first stack.
const keptLines = 40

// process is a host's program, across its restarts.
type process struct {
	cluster   *Cluster
	host      Host
	argv, env []string
	freezes   atomic.Int64
	pid       atomic.Int64 // 0 once it has been killed

	// busy is held by the fault that is under way, and guards running.
	busy    sync.Mutex
	running *incarnation

	mu    sync.Mutex
	lines []string
}

type incarnation struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	ending atomic.Bool // it has been killed, or asked to stop
	killed atomic.Bool
	exited chan struct{}
}

func (p *process) start() (err error) {
	in := &incarnation{cmd: exec.Command(p.argv[0], p.argv[1:]...), exited: make(chan struct{})}
	in.cmd.Env, in.cmd.SysProcAttr = p.env, ownGroup()
	if in.stdin, err = in.cmd.StdinPipe(); err != nil {
		return err
	}
	stderr, err := in.cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := in.cmd.Start(); err != nil {
		return err
	}
	p.running = in
	p.pid.Store(int64(in.cmd.Process.Pid))
	go func() {
		defer close(in.exited)
		p.listen(stderr)
		if err := in.cmd.Wait(); !in.ending.Load() || err != nil && !in.killed.Load() {
			p.cluster.Failed(fmt.Errorf("%s ended with %v:\n%s", p.host, in.cmd.ProcessState, p.lastWords()))
		}
	}()
	return nil
}

// listen passes every line on, and keeps those that could explain a failure.
func (p *process) listen(stderr io.Reader) {
	unlogged := 0 // A crash says the most in its first lines.
	for lines := bufio.NewReader(stderr); ; {
		line, err := lines.ReadString('\n')
		_, _ = io.WriteString(p.cluster.Log, line)
		if err != nil {
			return
		}
		if !strings.HasPrefix(line, "time=") {
			unlogged++
		}
		if unlogged < keptLines && !strings.Contains(line, "level=DEBUG") && !strings.Contains(line, "level=INFO") {
			p.mu.Lock()
			p.lines = append(p.lines[max(0, len(p.lines)+1-keptLines):], line)
			p.mu.Unlock()
		}
	}
}

func (p *process) lastWords() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.lines, "")
}

func (in *incarnation) kill() {
	in.killed.Store(true)
	in.ending.Store(true)
	_ = in.cmd.Process.Kill() // If it has ended by itself, that has been reported.
	<-in.exited
}

func (p *process) kill() (restart func() error) {
	p.pid.Store(0)
	p.running.kill()
	return p.start
}

func (p *process) freeze() (thaw func() error) {
	p.freezes.Add(1)
	_ = p.running.cmd.Process.Signal(stopSignal) // As in kill.
	return func() error {
		_ = p.running.cmd.Process.Signal(continueSignal)
		p.freezes.Add(1)
		return nil
	}
}

// order has the process begin a fault of its own making, by a line on its stdin.
func (p *process) order(name string) (heal func() error) {
	_, _ = fmt.Fprintln(p.running.stdin, name) // As in kill.
	return func() error {
		_, _ = fmt.Fprintln(p.running.stdin, Heal)
		return nil
	}
}

func (p *process) stop() {
	in := p.running
	if in == nil {
		return
	}
	in.ending.Store(true)
	_ = in.stdin.Close()
	select {
	case <-in.exited:
	case <-time.After(p.cluster.Patience):
		p.cluster.Failed(fmt.Errorf("%s did not stop within %v:\n%s", p.host, p.cluster.Patience, p.lastWords()))
		in.kill()
	}
}
