package desktop_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/messages"
)

// takeMemory is a command that needs as many MiB at once as its argument says.
const takeMemory = "dd if=/dev/zero of=/dev/null count=1 bs=%dM && echo done"

func TestMemoryIsLimited(t *testing.T) {
	desk := open(t, messages.DesktopOptions{Confine: messages.ConfineFiles, Memory: 256 << 20})
	groups := desk.CgroupDirs()
	for _, means := range []string{"what this machine has", "a resource limit"} {
		if little, much := shell(t, desk, takeMemory, 32), shell(t, desk, takeMemory, 400); little != "done" || much != "" || !desk.IsUp() {
			t.Errorf("by %s: 32 MiB gave %q, and 400 MiB %q; the desktop is up: %t", means, little, much, desk.IsUp())
		}
		if notes := desk.TakeLimitsMet(); len(desk.CgroupDirs()) > 0 && (len(notes) != 1 || !strings.Contains(notes[0], "256 MiB") || desk.TakeLimitsMet() != nil) {
			t.Errorf("the notes are %q", notes)
		}
		desk.LeaveCgroups()
	}
	desk.Close()
	for _, group := range groups {
		if _, err := os.Stat(group); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s is left: %v", group, err)
		}
	}
}

func TestProcessesAreLimited(t *testing.T) {
	desk := open(t, messages.DesktopOptions{Confine: messages.ConfineFiles, Processes: 64})
	if len(desk.CgroupDirs()) == 0 && os.Getuid() == 0 {
		t.Skip("nothing limits root's processes where there are no control groups")
	}
	const count = `sh -c 'i=0; while [ $i -lt 100 ]; do sleep 600 >/dev/null & i=$((i+1)); echo; done' | wc -l`
	if started := shell(t, desk, count); len(started) != 2 || started >= "64" {
		t.Errorf("%s of 100 processes started", started)
	}
	if got := shell(t, open(t, messages.DesktopOptions{Confine: messages.ConfineFiles, Processes: 64}), "env echo well"); got != "well" {
		t.Errorf("another desktop says %q", got)
	}
}

func TestDiskIsLimited(t *testing.T) {
	home := t.TempDir()
	os.WriteFile(filepath.Join(home, "old"), make([]byte, 20<<20), 0o600)
	open(t, messages.DesktopOptions{Home: home}).Close() // That file is of an earlier desktop.
	desk := open(t, messages.DesktopOptions{Confine: messages.ConfineFiles, Home: home, Disk: 16 << 20})
	if got := shell(t, desk, `for dir in / /dev /etc/ssl/private; do touch $dir/file && echo $dir; done; head -c 17M /dev/zero >big && echo big; rm big`); got != "" {
		t.Errorf("an app wrote to %s", got)
	}
	if err := desk.Write("small", strings.NewReader("fits")); err != nil {
		t.Error(err)
	}
	if err := desk.Write("large", strings.NewReader(strings.Repeat("x", 17<<20))); err == nil || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("an upload beyond the limit: %v", err)
	}

	app, err := desk.Run(t.Context(), desktop.Program{Argv: []string{"sleep", "600"}})
	if err != nil {
		t.Fatal(err)
	}
	shell(t, desk, `for dir in ~ "$TMPDIR" /tmp /var/tmp /dev/shm; do head -c 4000K /dev/zero >$(mktemp -p $dir); done`)
	desk.Watch(t.Context(), time.Millisecond, time.Hour)
	if err := desk.Up(t.Context()); err != nil || desk.Loss() == nil || !strings.Contains(desk.Loss().Error(), "16 MiB of disk") {
		t.Fatalf("Up gave %v, and the loss is %v", err, desk.Loss())
	}
	<-app.Done()
	if got := shell(t, desk, "cat small"); got != "fits" {
		t.Errorf("the home now holds %q", got)
	}
}

// unmanaged returns a confined desktop as where no control group can be had.
func unmanaged(t *testing.T, options messages.DesktopOptions) *desktop.Desktop {
	options.Confine = messages.ConfineFiles
	desk := open(t, options)
	desk.LeaveCgroups()
	return desk
}

// holder starts a Python program that does something, and then stays. It returns once that is done.
func holder(t *testing.T, desk *desktop.Desktop, script string) *desktop.Process {
	t.Helper()
	done, says, _ := os.Pipe()
	defer done.Close()
	script = "import os, signal\n" + script + "\nos.write(3, b'!')\nsignal.pause()"
	app, err := desk.Run(t.Context(), desktop.Program{Argv: []string{systemPython, "-c", script}, Files: []*os.File{says}})
	if says.Close(); err == nil {
		_, err = done.Read(make([]byte, 1))
	}
	if err != nil {
		t.Fatal(err)
	}
	return app
}

func TestWithoutControlGroupsTheLargestAppEndsWhenAllTakeTooMuch(t *testing.T) {
	desk := unmanaged(t, messages.DesktopOptions{Memory: 256 << 20})
	const take = "held = b'x' * (%d << 20)"
	small := holder(t, desk, fmt.Sprintf(take, 110)+"\nif os.fork() == 0 or os.fork() == 0: signal.pause()")
	if desk.Probe(t.Context()); desk.TakeLimitsMet() != nil {
		t.Error("memory that processes share was counted for each")
	}
	large := holder(t, desk, fmt.Sprintf(take, 170))
	desk.Probe(t.Context())
	if notes := desk.TakeLimitsMet(); len(notes) != 1 || !strings.Contains(notes[0], "256 MiB") {
		t.Fatalf("the notes are %q", notes)
	}
	<-large.Done()
	if shell(t, desk, "kill -0 %d && echo yes", small.PID) != "yes" || !desk.IsUp() {
		t.Error("more than the largest app was ended")
	}
}

func TestWhatNoFolderOrControlGroupShowsIsMeasuredToo(t *testing.T) {
	cases := map[string]string{
		"16 MiB of disk": "import tempfile\nfiles = [tempfile.TemporaryFile() for _ in range(3)]\nfor file in files: file.write(os.urandom(7 << 20))",
	}
	if os.Getuid() == 0 { // A resource limit stops anyone else.
		cases["64 processes"] = "import threading\nfor _ in range(70): threading.Thread(target=signal.pause).start()"
	}
	for limit, script := range cases {
		desk := unmanaged(t, messages.DesktopOptions{Disk: 16 << 20, Processes: 64})
		holder(t, desk, script)
		desk.Watch(t.Context(), time.Millisecond, time.Hour)
		if err := desk.Up(t.Context()); err != nil || desk.Loss() == nil || !strings.Contains(desk.Loss().Error(), limit) {
			t.Errorf("beyond %s, Up gave %v, and the loss is %v", limit, err, desk.Loss())
		}
	}
}
