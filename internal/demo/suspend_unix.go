//go:build unix

package demo

import "syscall"

func suspend(pid int) error { return syscall.Kill(pid, syscall.SIGSTOP) }
