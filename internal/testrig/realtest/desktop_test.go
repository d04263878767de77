package realtest

import (
	"os/exec"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestWaitWindowFindsEachAppsOwnWindow(t *testing.T) {
	desk := Desktop(t)
	first := StartApp(t, desk, "zenity", "--info").WaitWindow(t)
	second := StartApp(t, desk, "zenity", "--info").WaitWindow(t)
	if first == 0 || second == 0 || first == second {
		t.Errorf("windows are %#x and %#x, want two different ids", first, second)
	}
}

func TestAppRunsOnTheDesktopAndReportsItsEnd(t *testing.T) {
	desk := Desktop(t)
	stdout, code := StartApp(t, desk, "sh", "-c", `echo "$DISPLAY"; exit 3`).Wait(t)
	if stdout != desk.Display()+"\n" || code != 3 {
		t.Errorf("got %q and exit %d, want %q and exit 3", stdout, code, desk.Display())
	}
}

func TestEveryVersionLoads(t *testing.T) {
	for _, version := range Versions {
		cmd := exec.Command(Cuahost(t), "--version")
		cmd.Env = DriverEnv(t, nil, version)
		if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), version) {
			t.Errorf("cuahost --version for %s: %v: %s", version, err, output)
		}
	}
}
