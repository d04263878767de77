package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/deskhand-engine/deskhand/cmd/engine/internal/settings"
	"github.com/deskhand-engine/deskhand/internal/tempdir"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak"
)

// The simulators are real children, so that they can be killed and frozen: this
// program again, under a verb that help does not list.
const (
	simDriverVerb = "__sim-driver" // followed by its desktop's folder
	simAgentVerb  = "__sim-agent"
)

func isSim(command []string) bool { return slices.Equal(command, []string{settings.Sim}) }

// runSimulator reports false if verb is not a simulator's.
func runSimulator(verb string, args []string) (exitCode int, ok bool) {
	switch {
	case verb == simDriverVerb && len(args) > 0:
		dir := args[0]
		if _, err := os.Stat(dir); err != nil { // A confined desktop hides that folder, and has one of its own.
			dir = os.TempDir()
		}
		return sim.DriverMain(dir, args[1:]), true
	case verb == soakChildVerb:
		return soak.ChildMain(args), true
	case verb == simAgentVerb:
		return sim.NewAgent(sim.AgentOptions{}).Run(context.Background(), args, os.Environ(), os.Stdin, os.Stdout, os.Stderr), true
	}
	return 0, false
}

// simDriverCommand keeps the desktop in a folder, so that it outlives a driver.
// That is a temporary one and not the state directory, since it holds typed text.
func simDriverCommand() (command []string, cleanup func() error, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, fmt.Errorf("find this program, to run it as the simulator: %w", err)
	}
	dir, err := tempdir.New("", "deskhand-sim-")
	if err != nil {
		return nil, nil, fmt.Errorf("make a folder for the simulated desktop: %w", err)
	}
	return []string{self, simDriverVerb, dir.Path}, dir.Remove, nil
}

func simAgentCommand() ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program, to run it as the simulator: %w", err)
	}
	return []string{self, simAgentVerb}, nil
}

// simDriverDir returns the desktop's folder in a command from simDriverCommand.
func simDriverDir(command []string) string { return command[len(command)-1] }
