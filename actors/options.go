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
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// ErrInvalidOptions is matched by the errors of New.
var ErrInvalidOptions = errors.New("invalid configuration")

// Options configure a System. Each field is the one of the same name in
// deskhand.Config, which documents it.
type Options struct {
	Approver approval.Approver
	Policy   approval.Policy
	Store    store.Store
	StateDir string
	Logger   *slog.Logger

	TracerProvider trace.TracerProvider

	Agents []acp.Profile

	Fleet port.Fleet

	Driver          driverio.Config
	PrivateDesktop  bool
	Desktop         messages.DesktopOptions
	DesktopReadable []string
	WarmDesktops    int
	WarmStandby     bool
	Restart         supervisor.Policy

	CallTimeout   time.Duration
	QueueTimeout  time.Duration
	IdleTimeout   time.Duration
	CLIRetryDelay time.Duration
	MaxQueue      int
	MaxSessions   int
	MaxElements   *int
	CaptureBudget int

	Trace func(actor, message string)
}

func (o Options) withDefaults() (Options, error) {
	if err := o.Policy.Validate(); err != nil {
		return o, fmt.Errorf("%w: %w", ErrInvalidOptions, err)
	}
	r := o.Restart
	if min(o.CallTimeout, o.QueueTimeout, o.CLIRetryDelay, r.Window, r.InitialDelay, r.MaxDelay, r.CoolDown) < 0 || min(o.WarmDesktops, o.MaxQueue, o.MaxSessions, r.MaxRestarts) < 0 {
		return o, fmt.Errorf("%w: a timeout, delay or limit is negative; leave it zero for the default", ErrInvalidOptions)
	}
	o.Policy.Allow, o.Policy.Deny = slices.Clone(o.Policy.Allow), slices.Clone(o.Policy.Deny)
	if err := o.checkDesktop(messages.DesktopOptions{}); err != nil {
		return o, fmt.Errorf("%w: %w", ErrInvalidOptions, err)
	}
	for _, path := range o.DesktopReadable {
		if _, err := os.Stat(path); err != nil {
			return o, fmt.Errorf("%w: a path for confined desktops to read: %w", ErrInvalidOptions, err)
		}
	}
	if o.WarmDesktops > 0 && o.Fleet != nil {
		return o, fmt.Errorf("%w: a fleet's gate runs no desktop; keep warm desktops on its nodes", ErrInvalidOptions)
	}
	if o.WarmDesktops > 0 {
		if err := desktop.Check(); err != nil {
			return o, fmt.Errorf("%w: warm desktops: %w", ErrInvalidOptions, err)
		}
	}
	o.Agents = slices.Clone(o.Agents)
	o.Policy.Timeout = cmp.Or(o.Policy.Timeout, 5*time.Minute)
	o.CallTimeout = cmp.Or(o.CallTimeout, 30*time.Second)
	o.QueueTimeout = cmp.Or(o.QueueTimeout, 10*time.Minute)
	o.IdleTimeout = cmp.Or(o.IdleTimeout, 10*time.Minute)
	o.CLIRetryDelay = cmp.Or(o.CLIRetryDelay, 500*time.Millisecond)
	o.MaxQueue = cmp.Or(o.MaxQueue, 256)
	o.MaxSessions = cmp.Or(o.MaxSessions, 16384)
	o.CaptureBudget = cmp.Or(o.CaptureBudget, 32<<20)
	if o.MaxElements == nil || *o.MaxElements < 0 {
		o.MaxElements = new(200)
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	if o.TracerProvider == nil {
		o.TracerProvider = noop.NewTracerProvider()
	}
	if o.Store == nil {
		o.Store = store.NewMemory()
	}
	if f, ok := o.Approver.(approval.Func); ok && f == nil {
		o.Approver = nil
	}
	return o, nil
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
}
