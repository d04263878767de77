//go:build unix

package child

import (
	"fmt"
	"syscall"
	"time"
)

// Freeze stops a process, and returns once it has stopped. SIGSTOP alone is not
// enough: until one thread has taken the signal, the others can answer a call.
func Freeze(pid int) error {
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		return err
	}
	for deadline := time.Now().Add(killWait); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if s, alive := inspect(pid); s.frozen || !alive {
			return nil
		}
	}
	return fmt.Errorf("process %d did not stop within %v", pid, killWait)
}
