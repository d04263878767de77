//go:build unix

package realtest

import (
	"syscall"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// Signal sends sig to one process. It fails the test for the id that a
// session reports when it has no driver, which kill(2) takes for the test's
// own process group.
func Signal(t testing.TB, pid int, sig syscall.Signal) {
	t.Helper()
	if pid <= 1 {
		t.Fatalf("cannot send %q to process %d", sig, pid)
	}
	var err error
	if sig == syscall.SIGSTOP {
		err = child.Freeze(pid)
	} else {
		err = syscall.Kill(pid, sig)
	}
	if err != nil {
		t.Fatalf("send %q to process %d: %v", sig, pid, err)
	}
}
