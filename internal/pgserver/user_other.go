//go:build !linux

package pgserver

import "syscall"

func ownBy(string) (*syscall.SysProcAttr, error) { return new(syscall.SysProcAttr), nil }
