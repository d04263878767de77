package desktop_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/messages"
)

func open(t *testing.T, options messages.DesktopOptions, readable ...string) *desktop.Desktop {
	t.Helper()
	realtest.Program(t, "bwrap")
	desk, err := desktop.New(options, readable)
	return up(t, desk, err)
}

func up(t *testing.T, desk *desktop.Desktop, err error) *desktop.Desktop {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { desk.Close() })
	if err := desk.Up(t.Context()); err != nil {
		t.Fatal(err)
	}
	return desk
}

// shell runs a script on desk, and returns what it wrote to an extra pipe.
func shell(t *testing.T, desk *desktop.Desktop, script string, args ...any) string {
	t.Helper()
	ours, theirs, _ := os.Pipe()
	defer ours.Close()
	script = "exec >&3 3>&-; " + fmt.Sprintf(script, args...)
	_, err := desk.Run(t.Context(), desktop.Program{Argv: []string{"bash", "-c", script}, Files: []*os.File{theirs}})
	theirs.Close()
	if err != nil {
		t.Fatal(err)
	}
	output, _ := io.ReadAll(ours)
	return strings.TrimSpace(string(output))
}

func eachLevel(t *testing.T, test func(*testing.T, messages.Confinement)) {
	for _, level := range []messages.Confinement{messages.ConfineNone, messages.ConfineFiles, messages.ConfineNetwork} {
		t.Run(string(level), func(t *testing.T) { test(t, level) })
	}
}

func TestEachLevelKeepsApartWhatItSays(t *testing.T) {
	t.Setenv("EDITOR", "the user's")
	t.Setenv("SSH_AUTH_SOCK", "the user's")
	outside, shown := filepath.Join(t.TempDir(), "outside"), t.TempDir()
	os.WriteFile(outside, nil, 0o600)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()

	eachLevel(t, func(t *testing.T, level messages.Confinement) {
		desk := open(t, messages.DesktopOptions{Home: messages.FreshHome, Confine: level, Width: 640, Height: 480}, shown)
		unconfined := level == messages.ConfineNone
		for script, want := range map[string]bool{
			`[ "$HOME" = "$PWD" -a "$HOME" = ` + desk.Home() + ` ] && touch made "$TMPDIR/made"`: true,
			`xwininfo -root | grep -q 640x480`:                                                   true,
			fmt.Sprintf(`[ "$(id -u)" = %d ]`, os.Getuid()):                                      true,
			`[ -n "$EDITOR$SSH_AUTH_SOCK" ]`:                                                     false,
			"test -d " + shown:                                                                   true,
			"touch " + shown + "/made":                                                           unconfined,
			"test -e " + outside:                                                                 unconfined,
			fmt.Sprintf("grep -qa %s /proc/%d/cmdline", filepath.Base(os.Args[0]), os.Getpid()): unconfined,
			fmt.Sprintf(": </dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port):        level != messages.ConfineNetwork,
		} {
			if got := shell(t, desk, "%s && echo yes", script) == "yes"; got != want {
				t.Errorf("%s: %t, want %t", script, got, want)
			}
		}
		if output, err := xprop(t, desk.Environ(nil)); err != nil {
			t.Errorf("the engine cannot reach the display: %s", output)
		}

		process, err := desk.Run(t.Context(), desktop.Program{Argv: []string{"sleep", "600"}})
		if err != nil || !desk.Owns(process.PID) || shell(t, desk, "kill -0 %d && echo yes", process.PID) != "yes" {
			t.Fatalf("got %v, %v", process, err)
		}
		process.Stop()
		<-process.Done()
		if _, err := desk.Run(t.Context(), desktop.Program{Argv: []string{"no-such-program"}}); err == nil || !strings.Contains(err.Error(), "not installed") {
			t.Errorf("a missing program: %v", err)
		}

		// A daemon with no window, parent, group or variable of the desktop's.
		shell(t, desk, `mkdir locked; touch locked/file; chmod 500 locked; setsid -f env -i sh -c 'sleep 600; :' %s >/dev/null`, folder(desk))
		if err := desk.Close(); err != nil {
			t.Error(err)
		}
		checkGone(t, desk.Display(), folder(desk))
	})
}

func TestAnUnconfinedAppLeavesNoSocketInTemp(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	strangers, err := net.Listen("unix", dir+"/stranger")
	if err != nil {
		t.Fatal(err)
	}
	defer strangers.Close()
	desk := open(t, messages.DesktopOptions{})
	holder(t, desk, fmt.Sprintf(`from socket import *
own, other = socket(AF_UNIX), socket(AF_UNIX)
own.bind("%[1]s/own"); own.listen(); other.connect("%[1]s/stranger")`, dir))
	desk.Close()
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "stranger" {
		t.Errorf("%v is left", left)
	}
}

func TestAKeptHomeIsLockedWhileInUse(t *testing.T) {
	options := messages.DesktopOptions{Home: filepath.Join(t.TempDir(), "a new home")}
	first := open(t, options)
	shell(t, first, `(trap 'echo saved >"$XDG_CONFIG_HOME/work"; exit' TERM; exec >/dev/null; sleep 600 & wait) &`)
	if _, err := desktop.New(options, nil); !errors.Is(err, desktop.ErrHomeInUse) {
		t.Errorf("a second desktop got %v", err)
	}
	first.Close()
	if got := shell(t, open(t, options), `cat "$XDG_CONFIG_HOME/work"`); got != "saved" {
		t.Errorf("the next desktop finds %q", got)
	}
}

func TestAPartThatStaysSilentIsEndedAndItsLossTold(t *testing.T) {
	desk := open(t, messages.DesktopOptions{})
	app, err := desk.Run(t.Context(), desktop.Program{Argv: []string{"sleep", "600"}})
	if err != nil {
		t.Fatal(err)
	}
	// A socket that nobody serves is silent, as a hung server's is.
	socket := "/tmp/.X11-unix/X" + desk.Display()[1:]
	os.Remove(socket)
	silent, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	failure := desk.Watch(t.Context(), time.Millisecond, 100*time.Millisecond)
	silent.Close()
	if err := desk.Up(t.Context()); err != nil || desk.Loss() == nil || !strings.Contains(desk.Loss().Error(), "X server") {
		t.Fatalf("after %v, Up gave %v and the loss is %v", failure, err, desk.Loss())
	}
	<-app.Done()
	if output, err := xprop(t, desk.Environ(nil)); err != nil {
		t.Errorf("the new X server does not answer: %s", output)
	}
}
