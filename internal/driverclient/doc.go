// Package driverclient is cua-driver on the wire. It finds the driver, checks its
// contract, starts it with a private daemon if its mode needs one, and carries
// tool calls to it over MCP or its command line.
//
// It never repeats a call and never restarts a driver. It reports what it knows,
// above all whether a call was written, and leaves those decisions to its caller.
package driverclient
