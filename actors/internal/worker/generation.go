package worker

import (
	"cmp"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/x11"
)

// Generation is one started driver. Its Lifecycle owns the process, and the
// Session lends it to one worker at a time.
type Generation struct {
	// Number is set by the Session, before any worker gets the driver.
	Number        uint64
	Driver        *driverclient.Driver
	Env           []string
	PrivateDaemon bool
	// Display is the driver's X server, or nil if the engine may not use it itself.
	Display *x11.Display
	// Machine is where its apps run, if there is a Display.
	Machine *process.Machine
	// Local is where a browser may be started, which needs no Display, or nil.
	Local *process.Machine
	// Desktop is the private desktop that the driver is on, or nil.
	Desktop *desktop.Desktop
	// Distrust fails the Lifecycle. The cause reaches logs, so it never quotes the driver.
	Distrust func(cause error)
	// Reaped is closed once nothing of the driver runs.
	Reaped <-chan struct{}
	// Idle says that the driver is in service and owes no reply, so that a stop
	// may let it exit by itself.
	Idle atomic.Bool

	mu     sync.Mutex // a stop can overlap the end of a cancelled call
	wanted string     // the session's label, when it was last declared
	label  string     // what the driver accepted for it, or ""
}

// Label is what calls carry as their session, or "" if the driver has accepted none.
func (g *Generation) Label() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.label
}

// Declare starts or revives a session label through call, which reports whether
// the driver accepted the request. A daemon keeps a label for the connection
// that first used it, even after that has ended, so a later generation has to
// take a label of its own.
func (g *Generation) Declare(wanted string, call func(driver.Request) (reply driverclient.Reply, accepted bool)) bool {
	label, held := wanted, ""
	if g.wasDeclared(wanted) {
		held = g.Label()
		label = cmp.Or(held, wanted)
	}
	reply, accepted := call(driver.StartSession(label))
	if driver.LabelTaken(reply) {
		label = wanted + "-" + strings.ToLower(rand.Text()[:6])
		_, accepted = call(driver.StartSession(label))
	}
	if accepted {
		held = label
	}
	g.setLabel(wanted, held)
	return accepted
}

func (g *Generation) setLabel(wanted, label string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.wanted, g.label = wanted, label
}

func (g *Generation) wasDeclared(wanted string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.wanted == wanted
}
