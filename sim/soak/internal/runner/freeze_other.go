//go:build !unix

package runner

import (
	"os"
	"time"
)

// freeze reports that this system has no way to stop a process.
func freeze(p *os.Process, _ time.Duration) bool {
	_ = p.Release()
	return false
}
