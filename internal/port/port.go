// Package port is the way in to one session: plain commands and plain replies.
// Both survive JSON, so a port may lead to this process's actors or to the
// node that holds the session.
package port

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/messages"
)

// Port takes the commands of one session.
type Port interface {
	// Send returns by the end of ctx or the command's deadline, with a typed outcome.
	Send(ctx context.Context, cmd Command) Reply
}

// Op says what a Command asks for, and so which of its fields is set.
type Op string

// These wait in the session's queue, and run one at a time.
const (
	Act       Op = "act"       // Plan
	CallRaw   Op = "call_raw"  // Raw
	Catalog   Op = "catalog"   // answered in Reply.Catalog
	Configure Op = "configure" // Options

	// An upload is BeginUpload, any number of WriteChunk, PutFile and EndTransfer.
	// A download is GetFile, any number of ReadChunk and EndTransfer.
	BeginUpload Op = "begin_upload" // File
	PutFile     Op = "put_file"     // File, whose Offset is the upload's size
	GetFile     Op = "get_file"     // File; answered in Reply.Size
)

// These do not wait for the queue.
const (
	Pause      Op = "pause"
	Resume     Op = "resume"
	Describe   Op = "describe"   // answered in Reply.Info
	Screenshot Op = "screenshot" // answered in Reply.Result.Image
	Close      Op = "close"

	WriteChunk  Op = "write_chunk"  // File
	ReadChunk   Op = "read_chunk"   // File; answered in Reply.Data
	EndTransfer Op = "end_transfer" // File
)

// Command is one request to a session. It shares no memory with its caller.
type Command struct {
	Op     Op     `json:"op"`
	CallID string `json:"call_id,omitempty"`
	// Deadline and Trace are what a context cannot carry to another process.
	Deadline time.Time              `json:"deadline,omitzero"`
	Trace    propagation.MapCarrier `json:"trace,omitempty"`

	Plan    *action.Plan      `json:"plan,omitempty"`
	Raw     *messages.RawCall `json:"raw,omitempty"`
	Options *Options          `json:"options,omitempty"`
	File    *File             `json:"file,omitempty"`
	View    *View             `json:"view,omitempty"`
	Reason  string            `json:"reason,omitempty"`
	Secret  *messages.Secret  `json:"secret,omitempty"`
	// WantSteps asks an Act for Reply.Steps.
	WantSteps bool `json:"want_steps,omitempty"`

	// Doubt changes whenever a reply has not reached its caller, who then knows
	// less of the screen than the session believes. Input waits for a capture.
	Doubt string `json:"doubt,omitempty"`
	// Gate is set by a node, and rules in place of the node's own.
	Gate Gate `json:"-"`
}

// MaxChunk is the most of a file that one command or reply carries.
const MaxChunk = 256 << 10

// File is one step in moving a file into or out of a desktop's home.
type File struct {
	// Transfer is the caller's name for the whole move.
	Transfer       string `json:"transfer"`
	Path           string `json:"path,omitempty"`
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	Offset         int64  `json:"offset,omitempty"`
	Data           []byte `json:"data,omitempty"`
}

// Options has the fields of actors.SessionOptions, which documents them.
type Options struct {
	// Approver stays in the caller's process, where the gate is.
	Approver       approval.Approver       `json:"-"`
	Bypass         bool                    `json:"bypass,omitempty"`
	Run            approval.Run            `json:"run,omitempty"`
	Env            []string                `json:"env,omitempty"`
	PrivateDesktop bool                    `json:"private_desktop,omitempty"`
	Desktop        messages.DesktopOptions `json:"desktop,omitzero"`
	Client         string                  `json:"client,omitempty"`
	AgentCursor    *bool                   `json:"agent_cursor,omitempty"`
	DriverSettings map[string]string       `json:"driver_settings,omitempty"`
	Owner          string                  `json:"owner,omitempty"`
	Labels         map[string]string       `json:"labels,omitempty"`
	Note           string                  `json:"note,omitempty"`
	Secrets        []messages.Secret       `json:"secrets,omitempty"`
}

// Stamped returns c with the deadline and the span of its caller's context.
func (c Command) Stamped(ctx context.Context) Command {
	c.Deadline, _ = ctx.Deadline()
	if trace.SpanContextFromContext(ctx).IsValid() {
		c.Trace = propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(ctx, c.Trace)
	}
	return c
}

// Context puts back what Stamped took, where ctx is not the caller's own.
func (c Command) Context(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.Trace != nil && !trace.SpanContextFromContext(ctx).IsValid() {
		ctx = propagation.TraceContext{}.Extract(ctx, c.Trace)
	}
	if own, _ := ctx.Deadline(); c.Deadline.IsZero() || own.Equal(c.Deadline) {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, c.Deadline)
}

// UsesScreen reports whether a pause stops the command.
func (c Command) UsesScreen() bool {
	return c.Op == Act || c.Op == CallRaw || c.Op == PutFile || c.Op == GetFile
}
