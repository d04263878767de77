// Package netshare lets a sandbox that has a network of its own still reach
// whatever this machine can, its loopback included.
//
// The kernel stops a program that is about to use an internet address, and asks
// us. If the address is not one of the sandbox's own servers, we replace the
// program's socket with one of this machine's network, and let the call go on.
// No data passes through us. A server's socket is never replaced, so nothing
// outside the sandbox can connect to it.
//
// A program that means to can change the address after we have read it. That
// gains it this machine's network, and no other sandbox's. So refusing an address
// here stops browsers and ordinary tools; a list that must hold needs package egress.
//
// A user-mode network stack, such as pasta, would cost a process and a TUN
// device for each sandbox, and finds a new server on loopback up to a second late.
package netshare
