// Package child starts, watches and stops child processes, real or simulated.
//
// A child ends when the engine does, even when the engine is killed. Its death
// is seen from its exit and not only from its pipes, which a grandchild may
// hold open. Waiting for a child on Linux costs no operating-system thread.
package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
)

// ErrHostClosed is returned for a child started after Host.Close.
var ErrHostClosed = errors.New("the process host is closed")

// Program is a child that runs inside this process. Cancelling ctx kills it.
type Program = func(ctx context.Context, args, env []string, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int

// Spec describes a child.
type Spec struct {
	// Argv is the program and its arguments. No shell reads them.
	Argv []string
	// Env is the whole environment; nothing is inherited.
	Env []string
	// Dir is the working directory. Default: the engine's.
	Dir string
	// Spawn takes the place of the command's Start. If it passes the command to
	// another thread, that thread must outlive the child.
	Spawn func(*exec.Cmd) error
	// Program, if set, runs in this process with Argv[1:].
	Program Program
	// Tree makes everything that the child starts end with it. Without it
	// only the child and what Process.Adopt recorded are stopped.
	Tree bool
	// Quiet sends stdout to the stderr tail, for a child that nobody reads.
	Quiet bool
}

// Host owns children and what they leave behind. It holds no goroutine, thread
// or descriptor until it starts a real process.
type Host struct {
	mu       sync.Mutex
	closed   bool
	running  map[*Process]struct{}
	pipes    map[*os.File]struct{} // every open output pipe
	spawns   chan func()           // nil until the first real process
	starting sync.WaitGroup
	workers  sync.WaitGroup // the spawner and the drains
	closing  sync.Once
	watchdog watchdog
}

// NewHost returns a Host with no children.
func NewHost() *Host {
	return &Host{running: map[*Process]struct{}{}, pipes: map[*os.File]struct{}{}}
}

// Start starts a child. Unless the child is Quiet, the caller must read its
// Stdout to the end or close it.
func (h *Host) Start(spec Spec) (*Process, error) {
	if len(spec.Argv) == 0 && spec.Program == nil {
		return nil, errors.New("start a child: the command is empty")
	}
	h.mu.Lock()
	if h.closed {
		h.mu.Unlock()
		return nil, ErrHostClosed
	}
	h.starting.Add(1)
	h.mu.Unlock()
	defer h.starting.Done()

	p := &Process{done: make(chan struct{})}
	if spec.Program != nil {
		startProgram(p, spec)
	} else if err := h.startReal(p, spec); err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.Argv[0], err)
	}
	h.mu.Lock()
	h.running[p] = struct{}{}
	h.mu.Unlock()
	go func() {
		p.exit = p.runner.wait()
		_ = p.stdin.Close()
		h.mu.Lock()
		delete(h.running, p)
		h.mu.Unlock()
		close(p.done)
	}()
	return p, nil
}

// Close kills the children that still run and releases everything. It is
// bounded and repeatable.
func (h *Host) Close() {
	h.closing.Do(func() {
		h.mu.Lock()
		h.closed = true
		h.mu.Unlock()
		h.starting.Wait()

		h.mu.Lock()
		running := slices.Collect(maps.Keys(h.running))
		h.mu.Unlock()
		var kills sync.WaitGroup
		for _, p := range running {
			kills.Go(p.Kill)
		}
		kills.Wait()

		h.mu.Lock()
		pipes := h.pipes
		h.pipes = nil
		if h.spawns != nil {
			close(h.spawns)
		}
		h.mu.Unlock()
		for f := range pipes {
			_ = f.Close()
		}
		h.workers.Wait()
		h.watchdog.close()
	})
}

// onSpawner runs start on a thread that lives as long as the Host. Linux sends
// the parent-death signal when the thread that forked ends, and any other
// thread may be ended by the runtime at any time.
func (h *Host) onSpawner(start func() error) error {
	h.mu.Lock()
	if h.spawns == nil {
		h.spawns = make(chan func())
		h.workers.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for spawn := range h.spawns {
				spawn()
			}
		})
	}
	h.mu.Unlock()
	result := make(chan error, 1)
	h.spawns <- func() { result <- start() }
	return <-result
}

// track makes Close responsible for an output pipe. Only Start calls it.
func (h *Host) track(f *os.File) *outPipe {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pipes[f] = struct{}{}
	return &outPipe{host: h, file: f, left: -1}
}

// drain discards a pipe's output until its last writer has gone. An app that
// inherited the pipe would die of SIGPIPE if it were simply closed.
func (h *Host) drain(f *os.File) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pipes == nil {
		return
	}
	h.workers.Go(func() {
		discard(f)
		_ = f.Close()
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.pipes, f)
	})
}
