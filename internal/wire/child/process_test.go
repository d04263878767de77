package child

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestStopBeginsByClosingStdin(t *testing.T) {
	p := start(t, newHost(t), role("echo"))
	if n, err := p.Write(t.Context(), []byte("hello\n")); n != 6 || err != nil {
		t.Fatalf("Write = %d, %v", n, err)
	}
	if line := readLine(t, p); line != "hello" || p.Exited() {
		t.Fatalf("read %q, exited %v", line, p.Exited())
	}
	p.Stop(time.Minute)
	if !p.Exit().Success() || !p.Exited() {
		t.Errorf("exit = %v, want a clean one", p.Exit())
	}
	if n, err := p.Write(t.Context(), []byte("late")); n != 0 || !errors.Is(err, ErrBrokenPipe) {
		t.Errorf("Write after the exit = %d, %v", n, err)
	}
}

func TestOutputKeepsStdoutWholeAndTheTailOfStderr(t *testing.T) {
	result, err := newHost(t).Output(t.Context(), role("last words"))
	if err != nil || result.Exit != (Exit{Code: 3}) || len(result.Stdout) != 200_000 {
		t.Fatalf("%v, %d bytes, %v", result.Exit, len(result.Stdout), err)
	}
	if len(result.Stderr) != tailSize || !strings.HasSuffix(result.Stderr, "the end") {
		t.Errorf("stderr has %d bytes", len(result.Stderr))
	}
}

func TestOutputIsBounded(t *testing.T) {
	host := newHost(t)
	if _, err := host.Output(t.Context(), role("flood")); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("a flood gave %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := host.Output(ctx, role("stubborn")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a hang gave %v", err)
	}
	if len(host.running) != 0 {
		t.Errorf("%d children still run", len(host.running))
	}
}

func TestWriteThatIsCutShortNeverCountsAsUnsent(t *testing.T) {
	p := start(t, newHost(t), role("sip"))
	const size = 4 << 20
	ctx, cancel := context.WithCancel(t.Context())
	var reading sync.WaitGroup
	reading.Go(func() {
		defer cancel()
		p.Stdout.Read(make([]byte, 1))
	})
	defer reading.Wait()
	if n, err := p.Write(ctx, make([]byte, size)); n == 0 || n == size || !errors.Is(err, context.Canceled) {
		t.Fatalf("Write = %d, %v", n, err)
	}
}

func TestWriteToAFullPipeEndsWithItsContextAndCountsNothing(t *testing.T) {
	p := start(t, newHost(t), role("deaf"))
	for size := 1 << 20; ; { // Windows takes back a write that does not fit.
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		n, err := p.Write(ctx, make([]byte, size))
		cancel()
		if err != nil && !errors.Is(err, context.DeadlineExceeded) || n == 0 && err == nil {
			t.Fatalf("Write = %d, %v", n, err)
		}
		if n == 0 {
			return
		}
		if err != nil {
			size = max(size/4, 1)
		}
	}
}

func TestStartRefuses(t *testing.T) {
	host := newHost(t)
	if _, err := host.Start(Spec{}); err == nil {
		t.Error("an empty command started")
	}
	if _, err := host.Start(Spec{Argv: []string{filepath.Join(t.TempDir(), "absent")}}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing program gave %v", err)
	}
	host.Close()
	if _, err := host.Start(role("echo")); !errors.Is(err, ErrHostClosed) {
		t.Errorf("a closed host gave %v", err)
	}
}

func TestStopKillAndCloseAreSafeTogether(t *testing.T) {
	host := newHost(t)
	p := start(t, host, role("stubborn"))
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() { p.Stop(time.Hour) })
		all.Go(p.Kill)
		all.Go(p.Adopt)
		all.Go(host.Close)
		all.Go(func() {
			if other, err := host.Start(role("deaf")); err == nil {
				<-other.Done()
			}
		})
	}
	all.Wait()
	if !p.Exited() {
		t.Error("the child lives")
	}
}

func TestProgramHasAProcessShapeAndNoSpawner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := newHost(t)
		result, err := host.Output(t.Context(), Spec{
			Argv: []string{"name", "a", "b"}, Env: []string{"K=v"},
			Program: func(_ context.Context, args, env []string, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int {
				io.Copy(io.Discard, stdin)
				io.WriteString(stdout, strings.Join(slices.Concat(args, env), " "))
				io.WriteString(stderr, "warning\n")
				return 4
			},
		})
		if err != nil || string(result.Stdout) != "a b K=v" || result.Stderr != "warning" || result.Exit.String() != "exit status 4" {
			t.Errorf("%+v, %v", result, err)
		}
		if host.spawns != nil {
			t.Error("a Program started the spawner")
		}
	})
}

func TestProgramThatPanicsIsAChildThatCrashed(t *testing.T) {
	result, err := newHost(t).Output(t.Context(), inProcess(func(context.Context, io.Reader, io.Writer) int { panic("boom") }))
	if err != nil || result.Exit.Code != 2 || result.Stderr != "panic: boom" {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestAnAbandonedWriteDoesNotSpoilTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, newHost(t), inProcess(func(ctx context.Context, stdin io.Reader, _ io.Writer) int {
			time.Sleep(2 * time.Second)
			io.Copy(io.Discard, stdin)
			<-ctx.Done()
			return 0
		}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if n, err := p.Write(ctx, []byte("one")); n != 0 || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("first Write = %d, %v", n, err)
		}
		if n, err := p.Write(t.Context(), []byte("two")); n != 3 || err != nil {
			t.Errorf("second Write = %d, %v", n, err)
		}
		began := time.Now()
		p.Stop(5 * time.Second)
		if took := time.Since(began); took != 5*time.Second || p.Exit().String() != "signal: killed" {
			t.Errorf("stopped in %v with %v", took, p.Exit())
		}
	})
}
