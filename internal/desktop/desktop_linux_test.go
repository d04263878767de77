package desktop_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

const envOwner = "DESKTOP_TEST_OWNER"

func TestMain(m *testing.M) {
	if os.Getenv(envOwner) != "" {
		ownDesktopUntilKilled()
		return
	}
	goleak.VerifyTestMain(m)
}

func ownDesktopUntilKilled() {
	desk, err := desktop.Start(context.Background())
	if err != nil {
		panic(err)
	}
	fmt.Println(desk.Display(), folder(desk))
	io.Copy(io.Discard, os.Stdin)
	desk.Close()
}

func folder(desk *desktop.Desktop) string {
	return filepath.Dir(desk.TempDir())
}

// members returns, by name, the live processes whose environment or arguments mention a desktop's folder.
func members(dir string) map[string]int {
	found := map[string]int{}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		env, _ := os.ReadFile(process + "/environ")
		args, _ := os.ReadFile(process + "/cmdline")
		if bytes.Contains(append(env, args...), []byte(dir)) {
			pid, _ := strconv.Atoi(filepath.Base(process))
			name, _, _ := strings.Cut(string(args), "\x00")
			for found[name] != 0 {
				name += "+"
			}
			found[name] = pid
		}
	}
	return found
}

// watch returns a function that waits for all of the processes to exit.
func watch(t *testing.T, processes map[string]int) (wait func()) {
	t.Helper()
	exits := map[string]int{}
	for name, pid := range processes {
		if fd, err := unix.PidfdOpen(pid, 0); err == nil {
			exits[name] = fd
			t.Cleanup(func() { unix.Close(fd) })
		}
	}
	return func() {
		t.Helper()
		for name, fd := range exits {
			exited, err := 0, error(unix.EINTR)
			for errors.Is(err, unix.EINTR) {
				exited, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 60_000)
			}
			if exited != 1 {
				t.Errorf("%s is still running (%v)", name, err)
			}
		}
	}
}

func checkGone(t *testing.T, display, dir string) {
	t.Helper()
	if left := members(dir); len(left) > 0 {
		t.Errorf("processes left: %v", left)
	}
	for _, path := range []string{dir, "/tmp/.X11-unix/X" + display[1:], "/tmp/.X" + display[1:] + "-lock"} {
		if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s is left: %v", path, err)
		}
	}
}

func xprop(t *testing.T, env []string) (string, error) {
	t.Helper()
	cmd := exec.Command(realtest.Program(t, "xprop"), "-root", "_NET_SUPPORTING_WM_CHECK")
	cmd.Env = env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func TestDesktopsRunSideBySideAndApart(t *testing.T) {
	first, second := realtest.Desktop(t), realtest.Desktop(t)
	if first.Display() == second.Display() {
		t.Fatalf("both are on %s", first.Display())
	}
	if output, err := xprop(t, append(first.Environ(nil), "DISPLAY="+second.Display())); err == nil {
		t.Errorf("one desktop's cookie opened the other: %s", output)
	}
	first.Close()
	if output, err := xprop(t, second.Environ(nil)); err != nil || !strings.Contains(output, "window id") {
		t.Errorf("no window manager on the second desktop: %v: %s", err, output)
	}
}

func TestEnvironReplacesTheUsersSession(t *testing.T) {
	desk := realtest.Desktop(t)
	env := desk.Environ([]string{"DISPLAY=:999", "WAYLAND_DISPLAY=wayland-0", "LANG=C"})
	for pair, want := range map[string]bool{
		"DISPLAY=" + desk.Display(): true, "LANG=C": true,
		"DISPLAY=:999": false, "WAYLAND_DISPLAY=wayland-0": false, "WAYLAND_DISPLAY=": false,
	} {
		if slices.Contains(env, pair) != want {
			t.Errorf("has %s: %v, want %v", pair, !want, want)
		}
	}
}

func TestCloseLeavesNothingEvenIfFrozen(t *testing.T) {
	desk := realtest.Desktop(t)
	app := realtest.StartApp(t, desk, "zenity", "--info")
	app.WaitWindow(t)
	dir := folder(desk)
	running := members(dir)
	if running["Xvfb"] == 0 {
		t.Fatalf("no Xvfb among %v", running)
	}
	wait := watch(t, running)
	realtest.Signal(t, running["Xvfb"], syscall.SIGSTOP)

	if err := errors.Join(desk.Close(), desk.Close()); err != nil {
		t.Fatal(err)
	}
	wait()
	checkGone(t, desk.Display(), dir)
}

func TestDesktopEndsWhenItsOwnerIsKilled(t *testing.T) {
	realtest.Program(t, "Xvfb")
	owner := exec.Command(os.Args[0])
	owner.Env = append(os.Environ(), envOwner+"=1")
	owner.Stderr = os.Stderr
	owner.StdinPipe()
	stdout, _ := owner.StdoutPipe()
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err, owner.Wait())
	}
	display, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	running := members(dir)
	if len(running) < 5 {
		t.Errorf("found only %v", running)
	}
	wait := watch(t, running)

	owner.Process.Kill()
	owner.Wait()
	wait()
	checkGone(t, display, dir)
}

func TestCrashIsReportedAndClearedUp(t *testing.T) {
	desk := realtest.Desktop(t)
	if !desk.IsUp() {
		t.Fatal("a healthy desktop is not up")
	}
	dir := folder(desk)
	running := members(dir)
	if running["Xvfb"] == 0 {
		t.Fatalf("no Xvfb among %v", running)
	}
	wait := watch(t, running)
	syscall.Kill(running["Xvfb"], syscall.SIGKILL)
	if err := desk.Watch(t.Context(), time.Hour, time.Hour); err == nil {
		t.Error("the crash was not reported")
	}
	desk.Close()
	wait()
	checkGone(t, desk.Display(), dir)
}

func TestFailedStartSaysWhyAndLeavesNothing(t *testing.T) {
	realtest.Program(t, "Xvfb")
	bin, temp := t.TempDir(), t.TempDir()
	os.WriteFile(filepath.Join(bin, "Xvfb"), []byte("#!/bin/sh\necho no fonts >&2\n"), 0o755)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("TMPDIR", temp)

	if _, err := desktop.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "Xvfb ended before it was ready: no fonts") {
		t.Errorf("broken Xvfb: %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := desktop.Start(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled start: %v", err)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 || len(members(temp)) > 0 {
		t.Errorf("left: %v %v", left, members(temp))
	}
}

func TestCheckNamesWhatToInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := desktop.Start(t.Context())
	if !errors.Is(err, desktop.ErrUnavailable) || !strings.Contains(err.Error(), "apt-get install xvfb openbox dbus") {
		t.Errorf("got %v", err)
	}
}
