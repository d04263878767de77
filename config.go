package deskhand

import (
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// Config configures an Engine. The zero Config finds the driver on PATH, can
// look at the desktop, and refuses all input.
type Config struct {
	// Approver is asked about whatever Policy and the grants do not settle.
	// Default: nobody, so that is refused.
	Approver approval.Approver
	// Policy holds the standing rules. Default: nothing is allowed unasked.
	Policy approval.Policy
	// Store keeps the journal, idempotency keys and "always" grants. The
	// engine does not close it. Default: memory; see package sqlitestore.
	Store Store
	// StateDir is a folder that agents may neither read nor write through the
	// engine, such as the store's. Default: none.
	StateDir string
	// Logger never gets typed text. It is called from a queue of 1,024 records,
	// so a slow one loses records and stalls nothing. Default: nothing is logged.
	Logger *slog.Logger
	// TracerProvider gets a span for each call and turn, under the span of its
	// context. Spans never hold typed text. Default: none.
	TracerProvider trace.TracerProvider

	// Agents adds ACP agents, or adjusts the shipped ones. Default: only those.
	Agents []acp.Profile

	// Fleet puts the sessions on other machines, where they outlive the Engine;
	// see package fleet. The engine does not close it. Default: they run here.
	Fleet Fleet

	// Driver says which cua-driver to run, and how.
	Driver driverio.Config
	// PrivateDesktop gives every session a virtual desktop of its own (Linux).
	// Default: sessions share this process's display.
	PrivateDesktop bool
	// Desktop describes private desktops. Setting any of it implies PrivateDesktop.
	Desktop messages.DesktopOptions
	// DesktopReadable lists paths that a confined desktop may read, besides the
	// system's and the driver's own files. Default: none.
	DesktopReadable []string
	// WarmDesktops is how many private desktops are kept ready, each with a fresh
	// home and a started driver. It makes a fresh home the default. Default: 0.
	WarmDesktops int
	// WarmStandby keeps a second driver started for each active session, which
	// makes recovery almost immediate and doubles the processes. Default: off.
	WarmStandby bool
	// Restart bounds the restarts of each driver, agent and actor.
	Restart supervisor.Policy

	// CallTimeout bounds each request to the driver. Time spent queued, starting
	// a driver or awaiting approval does not count. Default: 30 s.
	CallTimeout time.Duration
	// QueueTimeout bounds a call's wait behind others of its session, and for
	// its display's foreground. Default: 10 minutes, so that it outlasts an approval.
	QueueTimeout time.Duration
	// IdleTimeout is how long an unused driver is kept; the next call starts
	// another. Negative keeps it for good. Default: 10 minutes.
	IdleTimeout time.Duration
	// CLIRetryDelay is the first pause between the four attempts of a read that
	// falls back to the driver's command line. It doubles. Default: 500 ms.
	CLIRetryDelay time.Duration
	// MaxQueue is how many calls may wait on one session. Default: 256.
	MaxQueue int
	// MaxSessions is how many sessions may be open. Default: 16,384.
	MaxSessions int
	// MaxElements bounds a capture's element walk; 0 lifts the bound. Default: 200.
	MaxElements *int
	// CaptureBudget is how many bytes of last screenshots, over all sessions,
	// are kept for approvers. Negative keeps none. Default: 32 MiB.
	CaptureBudget int

	// Trace is called in each actor before it handles a message and before each
	// thing that it then does, and at each step of a call's worker. The names
	// may change between releases. It must not block. A panic in it is that
	// actor's or worker's, which is how the soak injects them. Default: none.
	Trace func(actor, message string)
}
