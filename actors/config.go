package actors

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/secret"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// ErrInvalidConfig is matched by the errors of New.
var ErrInvalidConfig = errors.New("invalid configuration")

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
	Store store.Store
	// StateDir is a folder that agents may neither read nor write through the
	// engine, such as the store's. Default: none.
	StateDir string
	// Logger never gets typed text. It is called from a queue of 1,024 records,
	// so a slow one loses records and stalls nothing. Default: nothing is logged.
	Logger *slog.Logger
	// TracerProvider gets a span for each call and turn, under the span of its
	// context. Spans never hold typed text. Default: none.
	TracerProvider trace.TracerProvider

	// Secrets may be entered by a model that never sees them. In a fleet, set
	// them on the nodes. Default: none.
	Secrets []messages.Secret

	// Agents adds ACP agents, or adjusts the shipped ones. Default: only those.
	Agents []acp.Profile

	// Fleet puts the sessions on other machines, where they outlive the Engine;
	// see package fleet. The engine does not close it. Default: they run here.
	Fleet port.Fleet

	// Driver says which cua-driver to run, and how.
	Driver driverio.Config
	// PrivateDesktop gives every session a virtual desktop of its own (Linux).
	// Default: sessions share this process's display.
	PrivateDesktop bool
	// Desktop describes private desktops. Setting any of it implies
	// PrivateDesktop, except for a Confine of ConfineNone.
	Desktop messages.DesktopOptions
	// ConfineDesktops makes ConfineFiles the default of Desktop.Confine, without
	// implying PrivateDesktop. Default: that holds only for a server's sessions.
	ConfineDesktops bool
	// DesktopReadable lists paths that a confined desktop may read, besides the
	// system's and the driver's own files. Default: none.
	DesktopReadable []string
	// DesktopHidden lists paths that it may not read even there. Default: only StateDir.
	DesktopHidden []string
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

func (c Config) withDefaults() (Config, error) {
	if err := c.Policy.Validate(); err != nil {
		return c, fmt.Errorf("%w: %w", ErrInvalidConfig, err)
	}
	r := c.Restart
	if min(c.CallTimeout, c.QueueTimeout, c.CLIRetryDelay, r.Window, r.InitialDelay, r.MaxDelay, r.CoolDown) < 0 || min(c.WarmDesktops, c.MaxQueue, c.MaxSessions, r.MaxRestarts) < 0 {
		return c, fmt.Errorf("%w: a timeout, delay or limit is negative; leave it zero for the default", ErrInvalidConfig)
	}
	c.Policy.Allow, c.Policy.Deny = slices.Clone(c.Policy.Allow), slices.Clone(c.Policy.Deny)
	if err := c.checkDesktop(port.Options{PrivateDesktop: c.WarmDesktops > 0}, false); err != nil {
		return c, fmt.Errorf("%w: %w", ErrInvalidConfig, err)
	}
	for _, path := range c.DesktopReadable {
		if _, err := os.Stat(path); err != nil {
			return c, fmt.Errorf("%w: a path for confined desktops to read: %w", ErrInvalidConfig, err)
		}
	}
	if c.WarmDesktops > 0 && c.Fleet != nil {
		return c, fmt.Errorf("%w: a fleet's gate runs no desktop; keep warm desktops on its nodes", ErrInvalidConfig)
	}
	if c.WarmDesktops > 0 {
		if err := desktop.Check(); err != nil {
			return c, fmt.Errorf("%w: warm desktops: %w", ErrInvalidConfig, err)
		}
	}
	if len(c.Secrets) > 0 && c.Fleet != nil {
		return c, fmt.Errorf("%w: a fleet's gate enters no secret; set secrets on its nodes, or for one desktop", ErrInvalidConfig)
	}
	var err error
	if c.Secrets, err = secret.Checked(c.Secrets); err != nil {
		return c, fmt.Errorf("%w: %w", ErrInvalidConfig, err)
	}
	c.Driver.Env, c.DesktopHidden = slices.Concat(c.Driver.Env, secret.Unset(c.Secrets)), slices.Concat(c.DesktopHidden, secret.Files(c.Secrets))
	c.Agents, c.Desktop.Hosts = slices.Clone(c.Agents), slices.Clone(c.Desktop.Hosts)
	c.Policy.Timeout = cmp.Or(c.Policy.Timeout, 5*time.Minute)
	c.CallTimeout = cmp.Or(c.CallTimeout, 30*time.Second)
	c.QueueTimeout = cmp.Or(c.QueueTimeout, 10*time.Minute)
	c.IdleTimeout = cmp.Or(c.IdleTimeout, 10*time.Minute)
	c.CLIRetryDelay = cmp.Or(c.CLIRetryDelay, 500*time.Millisecond)
	c.MaxQueue = cmp.Or(c.MaxQueue, 256)
	c.MaxSessions = cmp.Or(c.MaxSessions, 16384)
	c.CaptureBudget = cmp.Or(c.CaptureBudget, 32<<20)
	if c.MaxElements == nil || *c.MaxElements < 0 {
		c.MaxElements = new(200)
	}
	if c.Logger == nil {
		c.Logger = slog.New(slog.DiscardHandler)
	}
	if c.TracerProvider == nil {
		c.TracerProvider = noop.NewTracerProvider()
	}
	if c.Store == nil {
		c.Store = store.NewMemory()
	}
	if f, ok := c.Approver.(approval.Func); ok && f == nil {
		c.Approver = nil
	}
	return c, nil
}

// SessionOptions are the settings that one session may have of its own.
type SessionOptions struct {
	// Approver is asked in place of the engine's. Default: the engine's.
	Approver approval.Approver
	// Bypass is approval.Policy's Bypass for this session alone.
	Bypass bool
	// Run says what kind of run this is, for approval.Policy's Unattended.
	Run approval.Run
	// Env sets variables for this session's driver, such as "DISPLAY=:1". An
	// empty value removes one. Default: the engine's display.
	Env []string
	// PrivateDesktop gives the session a virtual desktop of its own (Linux),
	// which lasts until the session closes. Default: the engine's setting.
	PrivateDesktop bool
	// Desktop describes that desktop, and implies it. A change ends the desktop
	// that the session has, and its apps. Default: the engine's settings.
	Desktop messages.DesktopOptions
	// Client says who uses the session, to people who watch it or are asked for
	// approval. It is cut to 100 characters.
	Client string
	// AgentCursor shows or hides the driver's own pointer. Default: hidden
	// where the overlay is off, and otherwise as the driver likes.
	AgentCursor *bool
	// DriverSettings are given to each generation's set_config, as names and
	// JSON values: {"capture_mode": `"ax"`}. They come from the embedder, not
	// from a model, so they pass no gate.
	DriverSettings map[string]string
	// Owner says whose idempotency keys and lasting grants these are, in up to
	// 256 bytes of printable text. Owners share neither. Default: the keys and
	// grants of all callers that name no owner.
	Owner string
	// Labels are those that the session's node must have, in a fleet. They count
	// at its first call, since a session never moves. Default: any node.
	Labels map[string]string
	// Note is up to 1,024 bytes that SessionInfo gives back. A fleet keeps it in
	// etcd, so that a gate that restarts can tell what each session was for.
	Note string
	// Secrets are this session's alone, and come before the engine's of the same
	// name. Each has a Value, and no Owner. They are kept only in memory.
	Secrets []messages.Secret
}
