package agenttest

import (
	"context"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

func TestIsolatedHasLoopbackAlone(t *testing.T) {
	if !Isolated(t) {
		return
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if up := i.Flags&net.FlagUp != 0; up != (i.Name == "lo") {
			t.Errorf("%s has flags %v", i.Name, i.Flags)
		}
	}
	if status, _ := os.ReadFile("/proc/self/status"); !strings.Contains(string(status), "CapAmb:\t0000000000000000") {
		t.Errorf("children would inherit capabilities:\n%s", status)
	}
	if status := Isolate(func() int { return 7 }); status != 7 {
		t.Errorf("Isolate returned %d", status)
	}
}

func TestDesktopAndBrowserStartInside(t *testing.T) {
	if !Isolated(t) {
		return
	}
	desk := realtest.Desktop(t)
	if sockets, _ := os.ReadDir(displaySockets); len(sockets) != 1 {
		t.Errorf("display %s shares its directory: %v", desk.Display(), sockets)
	}
	model, err := StartModel(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	home := t.TempDir()
	browser := exec.CommandContext(t.Context(), realtest.Program(t, "chromium"), "--headless", "--no-sandbox", "--dump-dom", model.URL)
	browser.Env = desk.Environ([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH")})
	if page, err := browser.CombinedOutput(); err != nil || !strings.Contains(string(page), "404 page not found") {
		t.Errorf("%v\n%s", err, page)
	}
}

func TestRecipeNeedsIsolation(t *testing.T) {
	model, err := StartModel(func(context.Context, *Request, *Reply) {})
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	want := "no network but loopback"
	if Offline() {
		want = "run make tools"
	}
	if _, err := model.Recipe(Codex, t.TempDir(), t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
