// Package netshare lets a sandbox that has a network of its own still reach
// whatever this machine can, its loopback included.
//
// The kernel stops a program that is about to use an internet address, and asks
// us. If the address is not one of the sandbox's own servers, we replace the
// program's socket with one of this machine's network, and let the call go on.
// No data passes through us. A server's socket is never replaced, so nothing
// outside the sandbox can connect to it.
//
// A program can change the address after we have read it. That gains it only
// this machine's network, which it is meant to have. For the same reason this
// is no way to enforce a list of hosts; package egress does that.
//
// A user-mode network stack, such as pasta, would cost a process and a TUN
// device for each sandbox, and finds a new server on loopback up to a second late.
package netshare

// A Level is how much of this machine's network a sandbox gets.
type Level int

const (
	// Interfaces lets programs list this machine's interfaces and routes. A
	// browser that finds none tells its pages that they are offline.
	Interfaces Level = iota
	// Connections also lets them connect and send, by TCP and UDP.
	Connections
)
