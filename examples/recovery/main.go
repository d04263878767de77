// Recovery crashes a simulated driver just after a click has landed. It shows
// the unknown outcome, the events of the restart, and an idempotency key that
// keeps the click from being sent again, even by a later engine.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

func main() {
	dir, err := os.MkdirTemp("", "deskhand-example")
	if err != nil {
		log.Fatal(err)
	}
	desktop := sim.NewDriver(sim.DriverOptions{})
	desktop.Inject(sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect, Tool: "click"})

	ctx := context.Background()
	if err := errors.Join(submit(ctx, dir, desktop), submit(ctx, dir, desktop), os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
	fmt.Println("clicks that landed:", len(desktop.Effects()))
}

// submit clicks OK with an engine of its own.
func submit(ctx context.Context, dir string, desktop *sim.Driver) error {
	store, err := sqlitestore.Open(ctx, dir, sqlitestore.Options{})
	if err != nil {
		return err
	}
	defer store.Close()
	eng, err := deskhand.New(deskhand.Config{
		Store:  store,
		Policy: approval.Policy{Allow: []string{"cua:click:background"}},
		Driver: driverio.Config{InProcess: desktop.Run},
	})
	if err != nil {
		return err
	}
	defer printStates(eng.Subscribe(ctx))
	defer eng.Close()

	session, err := eng.Session("sign-up")
	if err != nil {
		return err
	}
	if _, err := session.Do(ctx, deskhand.Action{Kind: messages.Capture}); err != nil {
		return err
	}
	result, err := session.Do(ctx, deskhand.Action{Kind: messages.Click, Element: new(4), IdempotencyKey: "submit-1"})
	if !errors.Is(err, messages.Unknown) {
		return err
	}
	fmt.Printf("outcome %s, replayed %t\n", result.Outcome, result.Replayed)
	_, err = session.Do(ctx, deskhand.Action{Kind: messages.Capture}) // Look before doing anything more.
	return err
}

func printStates(events <-chan deskhand.Event) {
	for event := range events {
		if event.Kind == messages.EventState {
			fmt.Println(" ", event.State, event.Reason)
		}
	}
}
