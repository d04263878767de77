//go:build unix

package atexit

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const waitScript = "trap '' HUP INT TERM; read -r _\n"

// Run has a shell run script once this process has ended, unless cancel is called
// first. args are its parameters, and files its descriptors from 3 on.
func Run(script string, args []string, files ...syscall.Conn) (cancel func(), err error) {
	shell := exec.CommandContext(context.Background(), "/bin/sh", append([]string{"-c", waitScript + script, "deskhand-atexit"}, args...)...)
	shell.Env, shell.SysProcAttr = []string{"PATH=" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setpgid: true}
	for _, file := range files {
		twin, err := duplicate(file)
		if err != nil {
			return nil, err
		}
		defer func() { _ = twin.Close() }()
		shell.ExtraFiles = append(shell.ExtraFiles, twin)
	}
	return start(shell)
}

// RemoveAll deletes a folder once this process has ended, unless cancel is called first.
func RemoveAll(path string) (cancel func(), err error) {
	// What writes there may take a few seconds to end.
	return Run(`for pause in 1 4 0; do rm -rf -- "$1"; sleep $pause; done`, []string{path})
}

// duplicate is needed because giving a pipe itself to a child ends its deadlines.
func duplicate(file syscall.Conn) (twin *os.File, err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return nil, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		var copied int
		if copied, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0); err == nil {
			twin = os.NewFile(uintptr(copied), "")
		}
	})
	return twin, cmp.Or(controlErr, err)
}
