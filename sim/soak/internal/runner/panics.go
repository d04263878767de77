package runner

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
)

type injectedPanic struct{}

var (
	sessionActors = []string{"bridge", "session", "lifecycle", "backoff"}
	allActors     = append([]string{"root", "approval", "seat", "pool", "agent"}, sessionActors...)
)

// probes count the engine's actors, and make it panic on demand. The maps do
// not change once they are made.
type probes struct {
	live map[string]*atomic.Int64
	// countdowns fall at each visit to a site. The visit that brings one to zero panics.
	countdowns map[nemesis.Site]*atomic.Int64
}

func newProbes() probes {
	p := probes{map[string]*atomic.Int64{}, map[nemesis.Site]*atomic.Int64{}}
	for _, name := range allActors {
		p.live[name] = new(atomic.Int64)
	}
	for _, site := range nemesis.Sites() {
		p.countdowns[site] = new(atomic.Int64)
	}
	return p
}

func (p probes) arm(planned nemesis.Panic) {
	if countdown := p.countdowns[planned.Site]; countdown != nil {
		countdown.Store(int64(planned.Visit))
	}
}

func (p probes) disarm() {
	for _, countdown := range p.countdowns {
		countdown.Store(0)
	}
}

// living names those of the actors that have not stopped.
func (p probes) living(names []string) (left []string) {
	for _, name := range names {
		if n := p.live[name].Load(); n > 0 {
			left = append(left, fmt.Sprintf("%d %s actors", n, name))
		}
	}
	return left
}

// trace is the engines' Config.Trace.
func (r *run) trace(actor, message string) {
	if strings.HasPrefix(message, "*actor.") {
		r.probes.count(actor, message)
		return
	}
	step, _, _ := strings.Cut(message, " ")
	site := nemesis.Site{Actor: actor, Step: step}
	if r.probes.countdowns[site] == nil { // Then message is the name of one that the actor is about to handle.
		site.Step = ""
	}
	if r.probes.visit(site) {
		r.tally.fault("panic_in_" + site.String())
		panic(injectedPanic{})
	}
}

func (p probes) count(actor, event string) {
	switch live := p.live[actor]; {
	case live == nil:
	case event == "*actor.Started":
		live.Add(1)
	case event == "*actor.Stopped", event == "*actor.Restarting":
		live.Add(-1)
	}
}

// visit reports whether this is the visit to a site that is to panic.
func (p probes) visit(site nemesis.Site) bool {
	countdown := p.countdowns[site]
	return countdown != nil && countdown.Load() > 0 && countdown.Add(-1) == 0
}
