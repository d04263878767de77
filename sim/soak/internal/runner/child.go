package runner

import (
	"fmt"
	"os"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
)

// ChildMain is a real child of a run in Children mode, or a process of a fleet.
func ChildMain(args []string) int {
	if len(args) > 0 && args[0] == "driver" {
		return sim.DriverMain(os.Getenv(envWorld), args[1:])
	}
	if len(args) == 3 && args[0] == hostVerb {
		return hostMain(args[1], args[2])
	}
	if len(args) == 3 && args[0] == "agent" {
		if delay, err := time.ParseDuration(args[2]); err == nil {
			return agentMain(args[1], delay)
		}
	}
	fmt.Fprintln(os.Stderr, "this command is only for a soak to start")
	return 2
}
