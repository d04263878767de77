//go:build !unix

package atexit

import "syscall"

// Run does nothing on a system without a shell.
func Run(string, []string, ...syscall.Conn) (cancel func(), err error) { return func() {}, nil }
