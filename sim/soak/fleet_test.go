package soak_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/sim/soak"
)

func fleetOptions(t *testing.T, options soak.Options) soak.Options {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("it starts a fleet's processes, on Linux")
	}
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	options.Seed, options.Command = *firstSeed, []string{os.Args[0], childVerb}
	return watched(t, options)
}

func skipUnlessRealTime(t *testing.T) {
	if os.Getenv("DESKHAND_REAL_TIME") == "" {
		t.Skip("it waits out many leases; run make fleet-test")
	}
}

func TestPromisesHoldInAFleet(t *testing.T) {
	report := mustHold(t, fleetOptions(t, soak.Options{
		Mode: soak.Fleet, Sessions: 9, Duration: 12 * time.Second, FaultRate: 0.15,
		FleetFaults: []string{"kill_node", "freeze_gate", "cut_node_to_gate", "delay_past_reset"},
	}))
	if report.FaultsByKind["cut_node_to_gate"]+report.FaultsByKind["kill_node"] == 0 || report.Effects < report.Sessions {
		t.Errorf("too little happened: %v, %d effects", report.FaultsByKind, report.Effects)
	}
}

func TestPromisesHoldInAFleetThatChangesItsGate(t *testing.T) {
	skipUnlessRealTime(t)
	report := mustHold(t, fleetOptions(t, soak.Options{
		Mode: soak.Fleet, Sessions: 9, Duration: 45 * time.Second, Postgres: true,
		FleetFaults: []string{"replace_killed_gate", "replace_cut_gate", "fill_store", "fill_etcd", "cut_etcd_member", "isolate_gate"},
	}))
	if report.Codes["gate_changed"] == 0 || report.Effects < report.Sessions {
		t.Errorf("too little happened: %v, %d effects", report.Codes, report.Effects)
	}
}

func TestPromisesHoldInAFleetOfRealDesktops(t *testing.T) {
	skipUnlessRealTime(t)
	driver := realtest.Drivers()[0]
	options := fleetOptions(t, soak.Options{
		Mode: soak.FleetRuntime, Sessions: 2, Duration: 8 * time.Second, EmbeddedEtcd: true, FleetFaults: []string{"cut_node_to_gate", "reset_gate_to_node"},
	})
	realtest.Program(t, "xev")
	options.Driver, options.Env = driver.Command(t), driver.Env(t, nil)
	if report := mustHold(t, options); report.Faults == 0 || report.Effects < report.Sessions {
		t.Errorf("too little happened: %v, %d effects", report.FaultsByKind, report.Effects)
	}
}

// These are switched on in the fleet's processes, which inherit the variable.
var fleetMutants = []mutant{
	{"has no fence", 1, "fleet/internal/records", "fence", `return nil`},
	{"resends a command", 1, "fleet/internal/directory", "send", `if !request.Open { ` +
		`patient, stop := context.WithCancel(ctx); defer stop(); ` +
		`defer time.AfterFunc(200*time.Millisecond, func() { wire.Call(patient, conn, wire.KindCommand, request) }).Stop() }`},
	{"calls a lost reply unsent", 1, "fleet/internal/directory", "judge", `inputs = nil`},
	{"needs no capture after a lost reply", 5, "fleet/internal/directory", "session.deliver", `s.doubt = ""`},
}

// Each meets only the fault that shows it soonest.
var fleetMutantFaults = map[string]string{
	"has no fence":                        "delay_past_reset",
	"resends a command":                   "delay_node_to_gate",
	"calls a lost reply unsent":           "reset_gate_to_node",
	"needs no capture after a lost reply": "cut_node_to_gate",
}

// soakFleetMutant prints the violations. The first one ends a run, and a mutant may break
// another promise before its own, so a run that ends that way is followed by another.
func soakFleetMutant(t *testing.T, fault string, promise int) {
	options := fleetOptions(t, soak.Options{Mode: soak.Fleet, Sessions: 30, Duration: 3 * time.Minute, EmbeddedEtcd: true, FleetFaults: []string{fault}})
	for range 5 {
		report, err := soak.Run(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		for _, violation := range report.Broken {
			fmt.Println(violation)
		}
		if len(report.Broken) == 0 || strings.Contains(fmt.Sprint(report.Broken), fmt.Sprintf("promise %d ", promise)) {
			return
		}
		options.Seed++
	}
}
