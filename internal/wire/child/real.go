package child

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// realChild is a child that the operating system runs.
type realChild struct {
	cmd        *exec.Cmd
	watch      exitWatch
	outputs    []*outPipe
	stderrRead chan struct{}

	mu     sync.Mutex
	family *family // nil once the child has exited, as its ids may be reused
}

func (h *Host) startReal(p *Process, spec Spec) (err error) {
	cmd, err := command(spec.Argv)
	if err != nil {
		return err
	}
	cmd.Dir = spec.Dir
	cmd.Env = append([]string{}, spec.Env...) // nil would inherit ours

	var ours, theirs [3]*os.File
	defer func() {
		closeAll(theirs)
		if err != nil {
			closeAll(ours)
		}
	}()
	for fd := range ours {
		if spec.Quiet && fd == 1 {
			continue
		}
		if ours[fd], theirs[fd], err = newPipe(fd == 0); err != nil {
			return err
		}
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	if spec.Quiet {
		cmd.Stdout = cmd.Stderr
	}
	start := cmd.Start
	if spec.Spawn != nil {
		start = func() error { return spec.Spawn(cmd) }
	}
	if err = h.onSpawner(start); err != nil {
		return err
	}
	c := &realChild{cmd: cmd, stderrRead: make(chan struct{})}
	if c.family, err = newFamily(cmd.Process, spec.Tree, &h.watchdog); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return err
	}
	c.watch = watchExit(cmd.Process.Pid)

	stderr := h.track(ours[2])
	c.outputs = append(c.outputs, stderr)
	if !spec.Quiet {
		stdout := h.track(ours[1])
		c.outputs = append(c.outputs, stdout)
		p.Stdout = stdout
	}
	p.pid, p.runner = cmd.Process.Pid, c
	p.stdin = ours[0]
	go func() {
		defer close(c.stderrRead)
		_, _ = io.CopyBuffer(&p.stderr, stderr, make([]byte, 512)) // small: an idle child keeps it
	}()
	return nil
}

func closeAll(files [3]*os.File) {
	for _, f := range files {
		if f != nil {
			_ = f.Close()
		}
	}
}

func (c *realChild) wait() Exit {
	// Where it can, the child stays unreaped until its family has been
	// signalled, so that its group id cannot have passed to a stranger.
	unreaped := c.watch.wait()
	if !unreaped {
		_ = c.cmd.Wait()
	}
	c.mu.Lock()
	family := c.family
	c.family = nil
	c.mu.Unlock()
	family.end(time.Now().Add(killWait))
	c.watch.close()
	if unreaped {
		_ = c.cmd.Wait()
	}
	for _, output := range c.outputs {
		output.childExited()
	}
	<-c.stderrRead

	state := c.cmd.ProcessState
	c.cmd = nil
	if state == nil { // the embedding program reaped it
		return Exit{Code: -1}
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return Exit{Code: -1, Signal: status.Signal().String()}
	}
	return Exit{Code: state.ExitCode()}
}

// whileAlive calls do unless the child has exited.
func (c *realChild) whileAlive(do func(*family)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.family != nil {
		do(c.family)
	}
}

func (c *realChild) exited() bool {
	exited := true
	c.whileAlive(func(*family) { exited = c.watch.exited() })
	return exited
}

func (c *realChild) frozen() (frozen bool) {
	c.whileAlive(func(f *family) { frozen = f.frozen() })
	return frozen
}

func (c *realChild) adopt()     { c.whileAlive((*family).adopt) }
func (c *realChild) terminate() { c.whileAlive((*family).terminate) }
func (c *realChild) kill()      { c.whileAlive((*family).kill) }
