package driverclient

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/sim"
)

// script writes a wrapper that runs the simulated driver as a process of its
// own, and returns the desktop that they share.
func script(t *testing.T, name string) (string, rig) {
	dir := t.TempDir()
	desktop, err := sim.OpenDriver(dir, sim.DriverOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return writeFile(t, name, fmt.Sprintf("#!/bin/sh\n%s '%s' simulate '%s' \"$@\"\nexit $?\n", quickExit, os.Args[0], dir)), rig{Driver: desktop, t: t}
}

func running(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestWrappedDriverIsProbedOnceAndNeverOrphaned(t *testing.T) {
	wrapper, r := script(t, "cua-driver")
	t.Setenv("PATH", filepath.Dir(wrapper))
	r.launcher = newLauncher(t, driverio.Config{})
	for generation := range 2 {
		d := r.start(StartOptions{})
		driver := r.launches("mcp")[generation].PID
		realtest.Signal(t, driver, syscall.SIGSTOP)
		if d.Kill(); running(driver) || driver == d.PID() {
			t.Errorf("the driver %d behind the wrapper %d lives on", driver, d.PID())
		}
	}
	if probes := len(r.launches("manifest")); probes != 1 {
		t.Errorf("%d probes for two starts", probes)
	}
	os.Chtimes(wrapper, time.Time{}, time.Unix(1, 0))
	if r.start(StartOptions{}); len(r.launches("manifest")) != 2 {
		t.Error("a changed program was not probed again")
	}
}

func TestSandboxRunsEveryVerbAndGetsTheSettings(t *testing.T) {
	t.Setenv("DISPLAY", ":host")
	wrapper, r := script(t, "driver")
	// Like a container, it passes no variable in.
	box := writeFile(t, "box", "#!/bin/sh\nexec env -i PATH=\"$PATH\" BOX=\"inside$DISPLAY\" \"$@\"\n")
	r.launcher = newLauncher(t, driverio.Config{Sandbox: []string{box}, Command: []string{wrapper}})
	d := r.start(StartOptions{Unrestricted: true, Env: []string{"DISPLAY=:box"}})
	reply, err := d.CallCLI(t.Context(), "get_window_state", r.target(""))
	checkCapture(t, reply, err)
	d.Kill()
	for _, verb := range []string{"manifest", "serve", "status", "mcp", "call", "stop"} {
		if env := strings.Join(r.launches(verb)[0].Env, " "); !strings.Contains(env, "BOX=inside:box") ||
			!strings.Contains(env, "DISPLAY=:box") || !strings.Contains(env, envTelemetry+"=0") {
			t.Errorf("%s ran with %s", verb, env)
		}
	}
	os.WriteFile(box, []byte("#!/bin/sh\necho no such container >&2; exit 1\n"), 0o700)
	if _, err := r.launcher.Start(t.Context(), StartOptions{}); err == nil || !strings.Contains(err.Error(), "no such container") || len(r.launches("mcp")) != 1 {
		t.Errorf("with the sandbox down: %v", err)
	}
}

// The macOS launch is played by scripts in place of codesign and open.
func TestMacAppIsCheckedAndThenOpened(t *testing.T) {
	for _, test := range []struct {
		identifier, team string
		allowUnsigned    bool
		refusal          string
	}{
		{appIdentifier, "4YEC26S9KF", false, ""},
		{appIdentifier, "not set", true, ""},
		{appIdentifier, "not set", false, "no signing team"},
		{appIdentifier, "STRANGER", true, "unknown team"},
		{"org.example.other", "4YEC26S9KF", true, "signed as"},
	} {
		binary, r := script(t, "CuaDriver.app/Contents/MacOS/cua-driver")
		link := filepath.Join(t.TempDir(), "cua-driver")
		os.Symlink(binary, link)
		r.launcher = newLauncher(t, driverio.Config{Command: []string{link}, AllowUnsignedApp: test.allowUnsigned, Overlay: driverio.OverlayOn})
		r.launcher.goos = "darwin"
		r.launcher.mac = macTools{
			codesign: writeFile(t, "codesign", fmt.Sprintf("#!/bin/sh\nprintf 'Identifier=%s\\nTeamIdentifier=%s\\n' >&2\n", test.identifier, test.team)),
			open:     writeFile(t, "open", "#!/bin/sh\n[ \"$1$2$3$5\" = -n-g-a--args ] || exit 9\napp=$4; shift 5\n\"$app/Contents/MacOS/cua-driver\" \"$@\" &\n"),
		}
		d, err := r.launcher.Start(t.Context(), StartOptions{Unrestricted: true})
		if test.refusal != "" {
			if !errors.Is(err, ErrPermanent) || !strings.Contains(err.Error(), test.refusal) || len(r.launches("serve")) > 0 {
				t.Errorf("%+v: %v", test, err)
			}
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		mustCall(t, d, "list_windows", "")
		if d.Stop(); d.OwnsInput() || len(r.launches("stop")) != 1 {
			t.Errorf("owns input %v; %d stops", d.OwnsInput(), len(r.launches("stop")))
		}
	}
}
