package child

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func readPID(t *testing.T, p *Process) int {
	t.Helper()
	pid, err := strconv.Atoi(readLine(t, p))
	if err != nil {
		t.Fatal(err)
	}
	s, _ := inspect(pid)
	t.Cleanup(func() {
		if _, alive := (relative{pid, s.started}).status(); alive {
			syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return pid
}

func alive(pid int) bool {
	_, alive := inspect(pid)
	return alive
}

// eventually polls, as nothing announces a change in a stranger's process.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func TestStopEscalates(t *testing.T) {
	p := start(t, newHost(t), role("deaf"))
	readLine(t, p)
	if p.Terminate(time.Minute); p.Exit().Signal != "terminated" {
		t.Errorf("a deaf child: %v", p.Exit())
	}
	p = start(t, newHost(t), role("stubborn"))
	readLine(t, p)
	if p.Stop(10 * time.Millisecond); p.Exit().Signal != "killed" {
		t.Errorf("a stubborn child: %v", p.Exit())
	}
}

func TestFrozenChildIsKilledWithoutBeingResumed(t *testing.T) {
	p := start(t, newHost(t), shell("kill -STOP $$; echo landed"))
	eventually(t, "the freeze", p.runner.frozen)
	p.Stop(time.Hour)
	if out, _ := io.ReadAll(p.Stdout); len(out) > 0 || p.Exit().Signal != "killed" {
		t.Errorf("printed %q, %v", out, p.Exit())
	}
}

func TestLaunchedAppNeitherHidesTheExitNorDiesOfIt(t *testing.T) {
	dir := t.TempDir()
	// Once told to, the app prints more than a pipe holds to both streams.
	app := `until [ -e "$1/go" ]; do sleep 0.02; done; head -c 300000 /dev/zero && head -c 300000 /dev/zero >&2 && : >"$1/survived"`
	p := start(t, newHost(t), shell(`read line; (`+app+`) & echo $!; echo last words; echo why >&2; exit 9`, dir))
	p.Adopt()
	p.Write(t.Context(), []byte("\n"))
	readPID(t, p)
	<-p.Done()
	p.Kill()
	if out, err := io.ReadAll(p.Stdout); string(out) != "last words\n" || err != nil || p.StderrTail() != "why" || p.Exit().Code != 9 {
		t.Errorf("stdout %q, %v; stderr %q; %v", out, err, p.StderrTail(), p.Exit())
	}
	os.WriteFile(filepath.Join(dir, "go"), nil, 0o600)
	eventually(t, "the app's survival", func() bool {
		_, err := os.Stat(filepath.Join(dir, "survived"))
		return err == nil
	})
}

func TestChattyAppCannotKeepStdoutOpen(t *testing.T) {
	p := start(t, newHost(t), shell(`sh -c 'echo $$; exec yes' & read line`))
	readPID(t, p)
	p.Stop(time.Minute)
	if _, err := io.Copy(io.Discard, p.Stdout); err != nil {
		t.Error(err)
	}
}

func TestKillEndsTheProgramBehindAWrapperAndSparesLaterApps(t *testing.T) {
	p := start(t, newHost(t), shell(`sh -c 'echo $$; read line; sleep 600 & echo $!; wait'; true`))
	driver := readPID(t, p)
	if !slices.Equal(childrenByScan(p.PID()), []int{driver}) {
		t.Errorf("a scan finds %v, want %d", childrenByScan(p.PID()), driver)
	}
	p.Adopt()
	p.Write(t.Context(), []byte("launch\n"))
	app := readPID(t, p)
	p.Kill()
	if alive(driver) || !alive(app) {
		t.Errorf("driver alive: %v; app alive: %v", alive(driver), alive(app))
	}
}

func TestTreeEndsWhole(t *testing.T) {
	for name, script := range map[string]string{
		"stopped, with a tool in its own group": "setsid sleep 600 & echo $!; wait",
		"stopped, with an orphan":               "(sleep 600 & echo $!); exec sleep 600",
		"exits by itself":                       "sleep 600 & echo $!",
	} {
		t.Run(name, func(t *testing.T) {
			spec := shell(script)
			spec.Tree = true
			p := start(t, newHost(t), spec)
			pid := readPID(t, p)
			p.Stop(20 * time.Millisecond)
			eventually(t, "the grandchild's end", func() bool { return !alive(pid) })
		})
	}
}

func TestChildrenEndWhenTheEngineIsKilled(t *testing.T) {
	engine := start(t, newHost(t), role("engine"))
	pids := []int{readPID(t, engine), readPID(t, engine), readPID(t, engine)}
	pids = append(pids, children(engine.PID())...) // the watchdog among them
	engine.Kill()
	eventually(t, "the end of every descendant", func() bool { return !slices.ContainsFunc(pids, alive) })
}

// The id of a child that has ended may pass to a stranger, whom the watchdog would kill.
func TestWatchdogForgetsWhatHasEnded(t *testing.T) {
	told, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = told.Close() }()
	host, standIn := newHost(t), exec.CommandContext(t.Context(), "sleep", "600")
	if err := standIn.Start(); err != nil {
		t.Fatal(err)
	}
	host.watchdog.shell, host.watchdog.input = standIn, input

	spec := shell("exec cat")
	spec.Tree = true
	p := start(t, host, spec)
	p.Kill()
	host.Close()
	if got, _ := io.ReadAll(told); string(got) != fmt.Sprintf("+ -%[1]d\n- -%[1]d\n", p.PID()) {
		t.Errorf("of the group %d, the watchdog was told %q", p.PID(), got)
	}
}

func TestWatchdogKillsOnlyWhatIsListed(t *testing.T) {
	host := newHost(t)
	kept, listed := start(t, host, shell("exec cat")), start(t, host, shell("exec sleep 600"))
	var w watchdog
	defer w.close()
	w.add(kept.PID())
	w.add(listed.PID())
	w.remove(kept.PID())
	w.remove(kept.PID())
	w.input.Close()
	w.shell.Wait()
	<-listed.Done()
	kept.Write(t.Context(), []byte("alive\n"))
	readLine(t, kept)
}

func TestChildOutlivesTheThreadThatAskedForIt(t *testing.T) {
	host := newHost(t)
	var p *Process
	thread := make(chan int)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends
		p, _ = host.Start(shell("exec cat"))
		thread <- syscall.Gettid()
	}()
	if id := <-thread; id != os.Getpid() {
		eventually(t, "the thread's end", func() bool { return !alive(id) })
	}
	p.Write(t.Context(), []byte("alive\n"))
	readLine(t, p)
	if group, _ := syscall.Getpgid(p.PID()); group != p.PID() {
		t.Errorf("the child is in group %d, where Ctrl-C would reach it", group)
	}
}

func TestChildInheritsNoEnvironment(t *testing.T) {
	if result, err := newHost(t).Output(t.Context(), Spec{Argv: []string{"env"}}); err != nil || len(result.Stdout) > 0 {
		t.Errorf("%d bytes of environment, %v", len(result.Stdout), err)
	}
}

func TestManyChildrenCostNoThreadsAndLeaveNoDescriptors(t *testing.T) {
	descriptors := func() int {
		entries, _ := os.ReadDir("/proc/self/fd")
		return len(entries)
	}
	newHost(t).Output(t.Context(), shell("true")) // opens the runtime's poller
	const count = 100
	before, threads := descriptors(), pprof.Lookup("threadcreate").Count()
	host := NewHost()
	for i := range count {
		spec := shell("echo quiet; exec cat")
		spec.Tree, spec.Quiet = i%2 == 0, i%3 == 0
		if p := start(t, host, spec); spec.Quiet {
			eventually(t, "stdout in the tail", func() bool { return strings.Contains(p.StderrTail(), "quiet") })
		}
	}
	if grown := pprof.Lookup("threadcreate").Count() - threads; grown > count/4+runtime.GOMAXPROCS(0) {
		t.Errorf("%d children took %d threads", count, grown)
	}
	host.Close()
	if after := descriptors(); after > before || len(children(os.Getpid())) > 0 {
		t.Errorf("descriptors went from %d to %d; children left: %v", before, after, children(os.Getpid()))
	}
}
