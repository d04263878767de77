package runner

import (
	"fmt"
	"strings"
	"sync/atomic"
)

type injectedPanic struct{}

// actorProbe counts the actors of one name, and makes one panic on demand.
type actorProbe struct {
	live  atomic.Int64
	armed atomic.Bool
}

type actorProbes map[string]*actorProbe

var sessionActors = []string{"bridge", "session", "lifecycle", "backoff", "seat"}

func newActorProbes() actorProbes {
	probes := actorProbes{}
	for _, name := range append([]string{"root", "approval", "pool", "agent"}, sessionActors...) {
		probes[name] = &actorProbe{}
	}
	return probes
}

func (r *run) trace(actor, message string) {
	switch probe := r.actors[actor]; {
	case probe == nil:
	case message == "*actor.Started":
		probe.live.Add(1)
	case message == "*actor.Stopped", message == "*actor.Restarting":
		probe.live.Add(-1)
	case probe.armed.Load() && !strings.HasPrefix(message, "*actor.") && probe.armed.Swap(false):
		r.tally.fault("panic_in_" + actor)
		panic(injectedPanic{})
	}
}

// living names those of the actors that have not stopped.
func (p actorProbes) living(names []string) (left []string) {
	for _, name := range names {
		if n := p[name].live.Load(); n > 0 {
			left = append(left, fmt.Sprintf("%d %s actors", n, name))
		}
	}
	return left
}
