package child

import (
	"context"
	"fmt"
	"io"
	"net"
)

// program runs a Program on the goroutine that waits for it.
type program struct {
	ctx    context.Context
	cancel context.CancelFunc
	spec   Spec
	stdin  net.Conn
	stdout io.WriteCloser
	stderr *tail
}

func startProgram(p *Process, spec Spec) {
	r := &program{spec: spec, stdout: &p.stderr, stderr: &p.stderr}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	p.stdin, r.stdin = net.Pipe()
	if !spec.Quiet {
		p.Stdout, r.stdout = net.Pipe()
	}
	p.runner = r
}

func (r *program) wait() (exit Exit) {
	defer func() {
		if cause := recover(); cause != nil {
			_, _ = fmt.Fprintln(r.stderr, "panic:", cause)
			exit = Exit{Code: 2}
		}
		if r.exited() {
			exit = Exit{Code: -1, Signal: "killed"}
		}
		r.kill()
	}()
	args := r.spec.Argv[min(1, len(r.spec.Argv)):]
	return Exit{Code: r.spec.Program(r.ctx, args, r.spec.Env, r.stdin, r.stdout, r.stderr)}
}

func (r *program) kill() {
	r.cancel()
	_ = r.stdin.Close()
	_ = r.stdout.Close()
}

func (r *program) exited() bool { return r.ctx.Err() != nil }
func (r *program) frozen() bool { return false }
func (r *program) adopt()       {}
func (r *program) terminate()   { r.kill() }
