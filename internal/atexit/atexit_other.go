//go:build !unix

package atexit

// Run does nothing on a system without a shell.
func Run(string, []string, ...syscall.Conn) (cancel func(), err error) { return func() {}, nil }
