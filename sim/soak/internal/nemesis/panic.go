package nemesis

import "slices"

// Site is a place in the engine, as Config.Trace names it.
type Site struct {
	Actor string
	// Step is a point in the middle of a handler or a worker. It is empty for the
	// moment before an actor handles a message.
	Step string
}

func (s Site) String() string {
	if s.Step == "" {
		return s.Actor
	}
	return s.Actor + "_at_" + s.Step
}

// Panic plans one at a site. The zero Panic plans none.
type Panic struct {
	Site
	Visit int // which of the next visits panics, from 1
}

// A step is listed twice to be drawn twice as often.
var (
	handlerSteps = []string{"", "", "send", "send", "send", "spawn", "stop"}

	desktopSites = append(
		sites([]string{"root", "approval", "seat", "bridge", "session", "session", "lifecycle", "backoff"}, handlerSteps...),
		sites([]string{"worker", "worker", "worker"}, "start", "route", "approve", "seat", "check", "journal", "write", "reply", "judge", "finish")...)
	agentSites = append(
		sites([]string{"pool", "agent"}, handlerSteps...),
		sites([]string{"turn", "turn"}, "start", "placed", "write", "reply")...)
)

func sites(actors []string, steps ...string) (all []Site) {
	for _, actor := range actors {
		for _, step := range steps {
			all = append(all, Site{actor, step})
		}
	}
	return all
}

// Sites returns every site at which a panic may be planned, some more than once.
func Sites() []Site { return slices.Concat(desktopSites, agentSites) }

// drawPanic sometimes skips a few visits, so as to reach a handler's later sends.
func (n *Nemesis) drawPanic() Panic {
	from := desktopSites
	if n.Kind == Agent {
		from = agentSites
	}
	return Panic{pick(n, from...), pick(n, 1, 1, 2, 3, 4)}
}
