// Package worker runs one desktop call on a goroutine of its own, so that the
// tool can be straight-line code and no actor waits on I/O. A Worker is the
// tool's Host: it finds a driver, passes the gate, and writes at most once.
package worker

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/gate"
	"github.com/deskhand-engine/deskhand/actors/internal/screenshots"
	"github.com/deskhand-engine/deskhand/actors/internal/transfer"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/computer/backends"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/secret"
	"github.com/deskhand-engine/deskhand/messages"
)

// Shared is what the workers of one engine have in common.
type Shared struct {
	Tool        computer.Settings
	OS          string
	Log         *slog.Logger
	Gate        *gate.Gate
	Screenshots *screenshots.Cache
	Tracer      trace.Tracer
	CallTimeout time.Duration
	// Entered are the secrets that have been entered on displays which sessions share.
	Entered secret.Used
	// Step tells Config.Trace where the worker is.
	Step func(step string)

	batches sync.Map // a *messages.BatchProgress for each scope that is running a batch
}

// Session is a worker's way to the actors. Its errors are *messages.Error.
type Session interface {
	// Driver waits for a ready driver.
	Driver(ctx context.Context) (*Generation, error)
	// CallByCLI sends a read through the driver's command line.
	CallByCLI(ctx context.Context, driver *driverclient.Driver, tool string, args []byte, attempts uint64) (driverclient.Reply, error)
	// TakeSeat waits for the display's foreground.
	TakeSeat(ctx context.Context) (leave func(), err error)
	// Desktop waits for the session's private desktop, without starting a driver.
	Desktop(ctx context.Context) (*desktop.Desktop, error)
	// SettledDesktop returns the session's private desktop once no repair is under
	// way, or nil if it has had none.
	SettledDesktop(ctx context.Context) *desktop.Desktop
	// Adopt gives a browser that has just been started to an actor.
	Adopt(b surface.Browser)
	// Return hands back the state that the worker borrowed.
	Return(state State)
	// Closing reports whether the session has begun to close.
	Closing() bool
}

// State is what a worker borrows from its session.
type State struct {
	View  computer.View
	Label string // the driver-side session; empty after end_session
	// Served is the last generation that answered this worker, or 0.
	Served uint64
}

// An Errand is work of the engine's own that needs a session's tool, and so its turn.
type Errand func(ctx context.Context, tool *computer.Tool) messages.Result

// Job is all that a Worker is given.
type Job struct {
	*Shared
	Session   Session
	SessionID string
	Scope     string
	Options   *port.Options
	Transfers *transfer.Table
	// PrivatelyEntered are the secrets that have been entered on the session's private desktop.
	PrivatelyEntered *secret.Used
	// Given are the secrets that a person has given the session.
	Given []messages.Secret
	// Launched are the session's browsers.
	Launched []surface.Browser

	Command port.Command
	Errand  Errand // if set, it is done in place of Command
	Ticket  *call.Call[port.Reply]
	Began   time.Time
	State   State
	// Ready is the session's driver, or nil if it has none now.
	Ready *Generation
}

// Worker does one Job.
type Worker struct {
	Job
	lease      *Generation // nil while it has no driver
	leaveSeat  func()      // nil unless it holds the seat
	unanswered *unanswered // a request that the driver may still be carrying out
	pressing   pressing
	delivery   delivery
	expects    bool // the view has been told of an input that may still land
	steps      []messages.Step
	wrote      bool // an input may have reached an app
}

var (
	_ computer.Host         = (*Worker)(nil)
	_ call.Work[port.Reply] = (*Worker)(nil)
)

// Do implements call.Work. The state goes back before the caller is answered,
// so that whatever the caller asks next sees it.
func (w *Worker) Do(ctx context.Context) port.Reply {
	defer func() { w.Session.Return(w.State) }()
	w.Step("start")
	_, queued := w.Tracer.Start(ctx, "deskhand.queue", trace.WithTimestamp(w.Began))
	queued.End()
	w.use(w.Ready)
	if ctx.Err() != nil {
		return w.Command.Failed(callerr.Ended(ctx))
	}
	if w.Command.Op == port.Catalog {
		catalog, err := w.Connect(ctx)
		reply := port.Done(err)
		reply.Catalog = catalog
		return reply
	}
	if w.Command.File != nil {
		return w.moveFile(ctx)
	}
	res := w.runTool(ctx)
	w.replaceIfUnlisted(&res)
	w.tellOfLoss(ctx, &res)
	if errors.Is(context.Cause(ctx), callerr.ErrPaused) {
		w.withhold(&res)
	}
	mask := w.entered().Mask() // Every result leaves by this way.
	mask.All(&res)
	mask.All(&w.steps)
	w.Step("finish")
	return port.Reply{Result: res, Steps: w.steps}
}

// EnteredOn returns the secrets that a session could see. own is for its private desktop.
func (s *Shared) EnteredOn(options *port.Options, own *secret.Used) *secret.Used {
	if options.PrivateDesktop {
		return own
	}
	return &s.Entered
}

func (w *Worker) entered() *secret.Used { return w.EnteredOn(w.Options, w.PrivatelyEntered) }

// Finish implements call.Work. The next call waits for it, which is why a
// capture cannot overtake a late click.
func (w *Worker) Finish() {
	defer w.releaseSeat()
	w.awaitUnanswered(nil)
	w.endInput()
	if w.expects { // The view knows when that is over, so the Bridge need not remember it for good.
		w.Ticket.SetMayStillLand(false)
	}
}

func (w *Worker) tool() *computer.Tool {
	env := surface.Env{
		OS: w.OS, Limits: settle.Limits{Call: w.CallTimeout}, Log: w.Log, Machine: w.machine,
		Private: w.Options.PrivateDesktop, DriverSettings: w.Options.DriverSettings,
	}
	return &computer.Tool{
		Settings: w.settings(), Env: env, Backends: backends.New(env, w), Host: w, View: &w.State.View,
		Session: w.SessionID, Owner: w.Options.Owner, CallID: w.Command.CallID,
		Secrets: computer.Secrets{Own: slices.Concat(w.Options.Secrets, w.Given), Used: w.entered()},
	}
}

// settings adds what the policy of a command's own gate means for the tool.
func (w *Worker) settings() *computer.Settings {
	if w.Command.Gate == nil {
		return &w.Tool
	}
	settings, policy := w.Tool, w.Command.Gate.Policy()
	settings.Deny, settings.PageIsLive = slices.Concat(settings.Deny, policy.Deny), policy.Queue
	return &settings
}

func (w *Worker) asker() gate.Asker {
	if w.Command.Gate == nil {
		return w.Gate
	}
	return gate.Remote{Gate: w.Command.Gate, Own: w.Gate}
}

func (w *Worker) runTool(ctx context.Context) messages.Result {
	tool := w.tool()
	if w.Errand != nil {
		return w.Errand(ctx, tool)
	}
	if w.Command.Op == port.CallRaw {
		return tool.Raw(ctx, w.Command.Raw)
	}
	if w.Command.WantSteps {
		tool.OnStep = w.noteStep
		defer w.beginBatch()()
	}
	return tool.Run(ctx, w.Command.Plan)
}

// withhold discards what was seen once a person had taken the screen. What
// happened to an input is still told.
func (w *Worker) withhold(res *messages.Result) {
	w.Keep(nil)
	if !w.wrote && !isReplay(*res) {
		*res = computer.Failed(res.Action, callerr.ErrPaused)
		return
	}
	res.Screen, res.Opened, res.Closed = messages.Screen{}, nil, nil
	for i := range res.Steps {
		step := &res.Steps[i]
		step.Screen, step.Windows, step.Opened, step.Closed = messages.Screen{}, nil, nil, nil
	}
}

// isReplay reports whether res tells of an earlier call's input.
func isReplay(res messages.Result) bool {
	return res.Replayed || slices.ContainsFunc(res.Steps, isReplay)
}

func (w *Worker) question(key string, at approval.Place) gate.Question {
	return gate.Question{
		CallID: w.Command.CallID, Key: key, Place: at, Owner: w.Options.Owner,
		Scope: w.Scope, Bypass: w.Options.Bypass, Run: w.Options.Run, Approver: w.Options.Approver,
	}
}

// Approve implements computer.Host.
func (w *Worker) Approve(ctx context.Context, key string, at approval.Place, describe func() messages.ApprovalRequest) (bool, error) {
	w.Step("approve")
	return w.asker().Approve(ctx, w.question(key, at), func() messages.ApprovalRequest {
		shown := describe()
		w.entered().Mask().All(&shown)
		shown.Client = w.Options.Client
		return shown
	})
}

// Precheck implements computer.Host.
func (w *Worker) Precheck(ctx context.Context, key string) error {
	return w.asker().Precheck(ctx, w.question(key, approval.Place{}))
}

// Allows implements computer.Host.
func (w *Worker) Allows(ctx context.Context, key string, at approval.Place) bool {
	return w.asker().Allows(ctx, w.question(key, at))
}

// TakeSeat implements computer.Host.
func (w *Worker) TakeSeat(ctx context.Context) (err error) {
	if w.leaveSeat == nil {
		w.leaveSeat, err = w.Session.TakeSeat(ctx)
	}
	return err
}

// LeaveSeat implements computer.Host. While an input may still land, the seat
// is kept until Finish.
func (w *Worker) LeaveSeat() {
	if w.unanswered == nil {
		w.endInput()
		w.releaseSeat()
	}
}

func (w *Worker) releaseSeat() {
	if w.leaveSeat != nil {
		w.leaveSeat()
		w.leaveSeat = nil
	}
}

// Keep implements computer.Host.
func (w *Worker) Keep(img *messages.Image) { w.Screenshots.Keep(w.Scope, img) }

// Ended implements computer.Host.
func (*Worker) Ended(ctx context.Context) error { return callerr.Ended(ctx) }

// Trace implements computer.Host.
func (w *Worker) Trace(step string) { w.Step(step) }
