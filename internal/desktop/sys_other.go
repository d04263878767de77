//go:build !linux

package desktop

import (
	"errors"
	"os"
	"syscall"
)

// Check fails on these systems, so none of this is reached.

const nonBlocking, pathOnly = 0, 0

var resumeSignal os.Signal

func inGroup(int) *syscall.SysProcAttr { return nil }

func resumeGroup(int) {}

func hardLinks(os.FileInfo) int { return 1 }

func lock(*os.File) error { return errors.ErrUnsupported }

func socketPair() (near, far *os.File, err error) { return nil, nil, errors.ErrUnsupported }
