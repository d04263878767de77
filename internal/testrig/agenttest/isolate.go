package agenttest

import (
	"fmt"
	"net"
	"os"
	"slices"
)

// stageVariable tells a process how far its isolation has come.
const stageVariable = "AGENTTEST_NAMESPACE"

const (
	stageEntered = "entered" // in new namespaces that are not yet set up
	stageReady   = "ready"
)

// Isolate runs main in a copy of this program whose only network is loopback,
// and returns the exit status. Call it first thing, from main or TestMain:
//
//	os.Exit(agenttest.Isolate(m.Run))
//
// It needs root, or a Linux kernel that allows unprivileged user namespaces.
func Isolate(main func() int) int {
	inside, err := settle()
	if inside {
		return main()
	}
	status := 1
	if err == nil {
		status, err = rerun(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return status
}

// settle reports whether this process is the isolated copy, after finishing
// the set-up if that is still to do.
func settle() (inside bool, err error) {
	switch os.Getenv(stageVariable) {
	case stageReady:
		return true, nil
	case stageEntered:
		return false, fmt.Errorf("set up the network namespace: %w", setUp())
	}
	return false, nil
}

// Offline reports whether loopback is the only network interface that is up.
func Offline() bool {
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
	})
}
