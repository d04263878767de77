package driverclient

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
)

const installRemedy = "run `engine install`, or name a driver with --driver"

func defaultDriver() ([]string, error) {
	if path, ok := cuaruntime.FindExecutable(); ok {
		return []string{path}, nil
	}
	if path, ok := cuaruntime.FindNearby("cuahost"); ok {
		return []string{path}, nil
	}
	return nil, &setupError{"neither cua-driver nor cuahost is beside this program, on PATH or where installers put it", installRemedy}
}

func locate(name, remedy string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", &setupError{fmt.Sprintf("cannot run %q (%v)", name, errors.Unwrap(err)), remedy}
	}
	return filepath.Abs(path)
}
