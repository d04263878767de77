package main

import (
	"net"
	"syscall"
)

// listenPrivately creates a socket that is never, even for a moment, open to
// other users: whoever connects controls the desktop.
func listenPrivately(socket string) (net.Listener, error) {
	defer syscall.Umask(syscall.Umask(0o077))
	return net.Listen("unix", socket)
}
