package process

import (
	"io/fs"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// Program returns the executable that a process runs, or "". Unlike a window's
// title or class, it is the kernel's word.
func (mc *Machine) Program(pid int) string {
	file, _ := fs.ReadLink(mc.proc(), strconv.Itoa(pid)+"/exe")
	return strings.TrimSuffix(file, " (deleted)") // It has been upgraded since it started.
}

// Runs reports whether a process runs a program, given by its name or its whole path.
func (mc *Machine) Runs(pid int, program string) bool {
	running := mc.Program(pid)
	if target, err := filepath.EvalSymlinks(program); err == nil && path.IsAbs(program) {
		program = target
	}
	return running != "" && (program == running || program == path.Base(running))
}
