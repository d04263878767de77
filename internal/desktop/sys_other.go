//go:build !linux

package desktop

import (
	"errors"
	"os"
	"syscall"
)

// Check fails on these systems, so none of this is reached.

var resumeSignal os.Signal

func inGroup(int) *syscall.SysProcAttr { return nil }

func resumeGroup(int) {}

func lock(*os.File) error { return errors.ErrUnsupported }
