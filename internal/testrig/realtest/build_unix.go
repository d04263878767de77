//go:build unix

package realtest

import (
	"errors"
	"os"
	"syscall"
)

const exeSuffix = ""

// lockDir keeps other packages' tests from running a half-copied command.
func lockDir(path string) (unlock func(), err error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return func() { _ = dir.Close() }, nil
}
