//go:build !linux || !cgo

package main

import (
	"errors"
	"fmt"
	"runtime"
)

func checkPlatform() error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("cuahost loads it only on Linux; on %s, install the cua-driver executable", runtime.GOOS)
	}
	return errors.New("this cuahost was built without cgo; install gcc and build it again with CGO_ENABLED=1")
}

func loadLibrary(string) error { return checkPlatform() }

func newInstance([]byte) (driver, error) { return nil, checkPlatform() }
