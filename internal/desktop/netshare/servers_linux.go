package netshare

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// listeners are the TCP ports on which a sandbox's programs have listened. They
// spare us the kernel's table, which takes up to 30 ms to read however few rows it has.
type listeners map[uint16]listener

// A listener is the link in /proc to the last socket that listened on a port.
type listener struct{ link, target string }

// add notes a socket that is about to listen.
func (l listeners) add(owner thread, number int, sock socket) {
	if sock.port() == 0 {
		_ = unix.Listen(int(sock), 1) // That chooses the port. The program's own call then sets the backlog.
	}
	if process, err := owner.process(); err == nil {
		l[sock.port()] = listener{process.path(fmt.Sprint("fd/", number)), fmt.Sprintf("socket:[%d]", sock.inode())}
	}
}

// has reports whether a server still listens on a port, in the network of a thread.
func (l listeners) has(within thread, port uint16) bool {
	last, hasListened := l[port]
	if !hasListened {
		return false
	}
	// A server may have passed its socket on to another process.
	if target, _ := os.Readlink(last.link); target == last.target || within.hasServer(tcp, port) {
		return true
	}
	delete(l, port)
	return false
}

// hasServer reports whether a socket in the thread's network waits on a port, at any address.
func (t thread) hasServer(p protocol, port uint16) bool {
	const localAt, stateAt, listening = 1, 3, "0A"
	suffix := fmt.Sprintf(":%04X", port)
	for _, table := range []protocol{p, p + "6"} {
		rows, _ := os.ReadFile(t.path("net/" + string(table))) // Not every kernel has IPv6.
		for row := range strings.Lines(string(rows)) {
			if cells := strings.Fields(row); len(cells) > stateAt && strings.HasSuffix(cells[localAt], suffix) && (p == udp || cells[stateAt] == listening) {
				return true
			}
		}
	}
	return false
}
