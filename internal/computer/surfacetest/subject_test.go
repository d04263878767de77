package surfacetest

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/till"
	m "github.com/deskhand-engine/deskhand/messages"
)

// An App is the till, or a stand-in for it. The methods are as on till.App.
type App interface {
	Show(ctx context.Context, face till.Face) error
	Sync(ctx context.Context) error
	Freeze(ctx context.Context) error
	FreezeAtPress(ctx context.Context) error
	AwaitFrozen(ctx context.Context) error
	Thaw(ctx context.Context) error
	Quit(ctx context.Context) error
}

// A Subject is one back end, and an app to try it on.
type Subject struct {
	// Config leads to the driver and the desktop. The suite sets the rest.
	Config deskhand.Config
	// Start starts an App, in the place of one that has quit.
	Start func(ctx context.Context, session *deskhand.Session) (App, error)
	// Take returns the inputs that have reached any App since the last call.
	Take func() []till.Event

	// Delivery is the mode that takes the back end's route, and Route what results call that.
	Delivery m.DeliveryMode
	Route    string
	// Lag is how long the back end may rely on its last reading, if nobody is asked.
	Lag time.Duration
	// ByName says that the back end knows an element by its name, wherever that goes, and knows no rows.
	ByName bool
	// DiesFrozen says that Quit ends an App that is frozen.
	DiesFrozen bool
	// Stoppable says that the engine ends a frozen input with its driver. A capture or a
	// pause then waits for that, and no result needs to warn of it.
	Stoppable bool
}

// thorough is set by `make surfaces`. Each fault then strikes at every step, and calls
// to a frozen app run until the engine gives up.
var thorough = os.Getenv("DESKHAND_REAL_TIME") != ""

// runSuite's cases share one session, which each leaves fit for the next.
func runSuite(t *testing.T, subject Subject) {
	t.Helper()
	s := newSuite(t, subject)
	s.run("a click lands once", (*suite).clickLands)
	s.run("text lands whole", (*suite).textLands)
	s.run("buttons are rewritten in another order", (*suite).buttonsReordered)
	s.run("a price changes during approval", (*suite).priceChangesDuringApproval)
	s.run("a count changes once", (*suite).countChangesOnce)
	s.run("the button under a pixel changes", (*suite).buttonUnderPixelChanges)
	s.run("the same after other input", (*suite).buttonUnderPixelChangesAfterInput)
	s.run("a field gets another label", (*suite).fieldRelabelled)
	if !subject.ByName {
		s.run("a row gets another lead", (*suite).rowChanges)
	}
	s.run("another button changes", (*suite).neighbourChanges)
	s.run("a countdown ticks", (*suite).countdownTicks)
	s.run("a price ticks", (*suite).priceTicks)
	s.run("a person takes over during typing", (*suite).pauseWhileTyping)
	s.run("the app freezes as a click arrives", func(s *suite) { s.freezesAtPress(s.on(m.Click, "Elm"), s.thaw) })
	if subject.DiesFrozen {
		s.run("the app freezes as a click arrives, and dies", func(s *suite) { s.freezesAtPress(s.on(m.Click, "Elm"), s.quit) })
	}
	if subject.DiesFrozen && (thorough || !subject.ByName) {
		s.run("the app freezes as a click on a pixel arrives", func(s *suite) { s.freezesAtPress(s.onPixelOf("Elm"), s.thaw) })
	}
	s.faultsAtEachStep()
}
