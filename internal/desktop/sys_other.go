//go:build !linux

package desktop

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// Check fails on these systems, so none of this is reached.

const nonBlocking, pathOnly = 0, 0

const limitFileSize, limitData, limitProcesses = 0, 0, 0

var resumeSignal os.Signal

func inGroup(int) *syscall.SysProcAttr { return nil }

func resumeGroup(int) {}

func hardLinks(os.FileInfo) int { return 1 }

func lock(*os.File) error { return errors.ErrUnsupported }

func socketPair() (near, far *os.File, err error) { return nil, nil, errors.ErrUnsupported }

func diskSpace(os.FileInfo) int64 { return 0 }

func idOf(os.FileInfo) fileID { return fileID{} }

func changeTime(info os.FileInfo) time.Time { return info.ModTime() }

func withinOwnLimit(int, int64) uint64 { return 0 }

func ignoreSetgroups() {}
