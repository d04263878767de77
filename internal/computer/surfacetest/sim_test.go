package surfacetest

import (
	"context"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/testrig/till"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// driverLag is just over the time for which the driver's route trusts a reading.
const driverLag = 1100 * time.Millisecond

func TestMain(tests *testing.M) { goleak.VerifyTestMain(tests) }

// simulatedTill is a form of the simulated driver. It freezes by holding the driver's next input.
type simulatedTill struct {
	driver *sim.Driver
	held   *sim.Injection
}

const windowID = 77

func (a *simulatedTill) Show(_ context.Context, face till.Face) error {
	a.driver.AddWindow(sim.Window{ID: windowID, PID: windowID, App: "till", Title: till.Title, Fields: []sim.Field{{Label: face.Field}}, Buttons: face.Buttons[:]})
	return nil
}

func (a *simulatedTill) Freeze(context.Context) error {
	a.held = a.driver.Inject(sim.Fault{Kind: sim.LateEffect, Tool: sim.AnyInput})
	return nil
}

func (a *simulatedTill) Thaw(context.Context) error {
	a.driver.Heal()
	return nil
}

func (a *simulatedTill) Quit(context.Context) error {
	a.driver.CloseWindow(windowID)
	return nil
}

func (a *simulatedTill) Sync(context.Context) error              { return nil }
func (a *simulatedTill) FreezeAtPress(ctx context.Context) error { return a.Freeze(ctx) }
func (a *simulatedTill) AwaitFrozen(ctx context.Context) error   { return a.held.Wait(ctx) }

func TestSimulator(t *testing.T) {
	t.Parallel()
	driver := sim.NewDriver(sim.DriverOptions{Windows: []sim.Window{}})
	runSuite(t, Subject{
		Config: deskhand.Config{Driver: driverio.Config{InProcess: driver.Run}},
		Start: func(context.Context, *deskhand.Session) (App, error) {
			return &simulatedTill{driver: driver}, nil
		},
		Take: func() (events []till.Event) {
			for _, e := range driver.Drain() {
				if e.Kind == sim.Landed && e.Tool == "click" {
					events = append(events, till.Event{Pressed: e.Label})
				} else if e.Kind == sim.Landed {
					events = append(events, till.Event{Typed: e.Text})
				}
			}
			return events
		},
		Delivery: m.Background, Route: "accessibility", Lag: driverLag, ByName: true, Stoppable: true,
	})
}
