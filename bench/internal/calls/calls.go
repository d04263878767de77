// Package calls lists what users call, and the ways in which they can. The calls
// go to one engine as `engine serve` sets it up: SQLite, history, confined
// desktops, the real driver and real apps.
package calls

import (
	"context"
	"time"
)

// Interface is a way into the engine.
type Interface string

// The interfaces. Command is the engine command, with the start of its process.
const (
	Go      Interface = "Go"
	MCP     Interface = "MCP"
	HTTP    Interface = "HTTP"
	Python  Interface = "Python"
	Command Interface = "Command"
)

// Interfaces are in the order of the report's columns.
var Interfaces = []Interface{Go, MCP, HTTP, Python, Command}

// A Step fails unless the engine has done what was asked.
type Step func(context.Context) error

// A Call is one row of the report.
type Call struct {
	Name string
	Ways Ways
	// Before and After surround each use of a way, and are not timed. They may be nil.
	Before, After Step
}

// Ways has a call's Step for each interface that offers it.
type Ways map[Interface]Step

// A Scene is an input, and the calls that are made on it.
type Scene struct {
	Name string
	// Input describes it, with a %d for its size if it has one.
	Input string
	// Size is the usual one, or 0.
	Size int
	// Prepare makes the input.
	Prepare func(ctx context.Context, r *Rig, size int) ([]Call, error)
}

// The scenes that time a desktop's start.
const (
	Cold = "cold"
	Warm = "warm"
)

// Scenes have every action but ask_person and confirm, which wait for a person.
var Scenes = []Scene{
	{Cold, "A cold desktop", 0, firstPicture},
	{Warm, "A warm desktop", 0, firstPicture},
	{"screen", "The screen", 0, onScreen},
	{"window", "A GTK dialog", 0, onWindow},
	{"table", "A GTK table of %d rows", 100, onTable},
	{"editor", "Mousepad with %d lines", 200, onEditor},
	{"web", "A web page of %d rows", 100, onPage},
	{"text", "A text of %d characters", 1000, withText},
	{"batch", "A batch of %d steps", 3, inBatch},
	{"file", "A file of %d MiB", 2, withFile},
	{"folder", "A folder of %d files", 100, withFolder},
	{"open", "%d open sessions", 100, withOpenSessions},
	{"past", "%d past sessions", 1000, withPastSessions},
	{"steps", "A past session of %d steps", 100, withLongSession},
	{"journal", "A journal of %d entries", 10_000, withJournal},
	{"chat", "A chat of %d messages", 50, inChat},
	{"answer", "An answer of %d chunks", 2000, withLongAnswer},
}

func pause(d time.Duration) Step {
	return func(context.Context) error {
		time.Sleep(d)
		return nil
	}
}

// inTurn makes one step of several.
func inTurn(steps ...Step) Step {
	return func(ctx context.Context) error {
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}
