//go:build !linux

package cluster

import (
	"errors"
	"net"
	"os"
	"syscall"
)

var stopSignal, continueSignal os.Signal

func checkSystem() error { return errors.New("a fleet can be soaked only on Linux") }

// StartAgain works only on Linux.
func StartAgain() error { return checkSystem() }

func ownGroup() *syscall.SysProcAttr                      { return nil }
func sendFiles(*net.UnixConn, []*os.File) error           { return checkSystem() }
func receiveFiles(*net.UnixConn, int) ([]*os.File, error) { return nil, checkSystem() }
