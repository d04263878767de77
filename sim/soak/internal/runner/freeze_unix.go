//go:build unix

package runner

import (
	"os"
	"syscall"
	"time"
)

// freeze stops p for a while, and releases it. Were the engine to leave it
// alive, it would then carry out whatever it had been sent.
func freeze(p *os.Process, length time.Duration) bool {
	err := p.Signal(syscall.SIGSTOP)
	time.AfterFunc(length, func() {
		_ = p.Signal(syscall.SIGCONT)
		_ = p.Release()
	})
	return err == nil
}
