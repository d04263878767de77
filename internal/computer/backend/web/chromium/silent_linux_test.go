package chromium_test

import (
	"errors"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
)

func TestASilentBrowserIsFrozenUntilItEnds(t *testing.T) {
	process := exec.Command("sleep", "600")
	b, err := chromium.Start(chromium.Options{Patience: time.Millisecond}, func(files []*os.File) error {
		process.ExtraFiles = files
		return process.Start()
	})
	if err != nil {
		t.Fatal(err)
	}
	go b.Serve()
	if _, err := b.PID(t.Context()); !errors.Is(err, chromium.ErrFrozen) {
		t.Errorf("while it is silent: %v", err)
	}
	process.Process.Kill()
	process.Wait()
	(&rig{T: t}).until("the connection's end", b.Ended)
	if _, err := b.PID(t.Context()); !errors.Is(err, chromium.ErrClosed) {
		t.Errorf("once it has ended: %v", err)
	}
}
