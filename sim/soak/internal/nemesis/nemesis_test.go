package nemesis

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
)

func plans(seed uint64, kind Kind, count int) (all []Plan) {
	n := New(rand.New(rand.NewPCG(seed, 0)), Options{Kind: kind, Rate: 1, Timeout: time.Second})
	for range count {
		all = append(all, n.Next())
	}
	return all
}

func TestASeedFixesThePlan(t *testing.T) {
	if !reflect.DeepEqual(plans(1, Daemon, 500), plans(1, Daemon, 500)) {
		t.Error("one seed gave two plans")
	}
	if reflect.DeepEqual(plans(1, Daemon, 500), plans(2, Daemon, 500)) {
		t.Error("two seeds gave one plan")
	}
}

func TestEveryFaultIsPlannedAtEveryStep(t *testing.T) {
	planned := map[[2]string]bool{}
	for _, p := range append(plans(1, Daemon, 100_000), plans(1, Agent, 20_000)...) {
		for _, f := range p.Faults {
			planned[[2]string{string(f.Kind), string(f.Step)}] = true
		}
		planned[[2]string{string(p.Trouble.Agent), "prompt"}] = true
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
