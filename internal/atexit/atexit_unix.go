//go:build unix

package atexit

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// The shell's input ends when this process does, however it dies.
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
	input, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start a shell to clear up after a crash: %w", err)
	}
	return sync.OnceFunc(func() {
		_ = shell.Process.Kill()
		_ = shell.Wait() // It was killed, so the status says nothing.
		_ = input.Close()
	}), nil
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
