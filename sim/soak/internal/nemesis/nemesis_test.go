package nemesis

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
)

func strikes(seed uint64, victim Victim, count int) (all []Strike) {
	n := New(rand.New(rand.NewPCG(seed, 0)), Options{Victim: victim, Rate: 1, Timeout: time.Second})
	for range count {
		all = append(all, n.Next())
	}
	return all
}

func TestASeedFixesThePlan(t *testing.T) {
	if !reflect.DeepEqual(strikes(1, Daemon, 500), strikes(1, Daemon, 500)) {
		t.Error("one seed gave two plans")
	}
	if reflect.DeepEqual(strikes(1, Daemon, 500), strikes(2, Daemon, 500)) {
		t.Error("two seeds gave one plan")
	}
}

func TestEveryFaultIsPlannedAtEveryStep(t *testing.T) {
	planned := map[[2]string]bool{}
	for _, s := range append(strikes(1, Daemon, 100_000), strikes(1, Agent, 20_000)...) {
		for _, f := range s.Faults {
			planned[[2]string{string(f.Kind), string(f.Step)}] = true
		}
		planned[[2]string{string(s.Trouble.Agent), "prompt"}] = true
	}
	for _, kind := range sim.FaultKinds() {
		for _, step := range kind.Steps() {
			if !planned[[2]string{string(kind), string(step)}] {
				t.Errorf("%s is never planned at %s", kind, step)
			}
		}
	}
	for _, fault := range sim.AgentFaults() {
		if !planned[[2]string{string(fault), "prompt"}] {
			t.Errorf("an agent's %s is never planned", fault)
		}
	}
}
