package port

import (
	"context"
	"errors"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// ErrNotFound means that there is no such session, node, pending request or grant.
var ErrNotFound = errors.New("not found")

// Fleet holds an engine's sessions on other machines.
type Fleet interface {
	// Attach makes host the fleet's one engine.
	Attach(host Host) (Directory, error)
}

// Directory is an attached Fleet.
type Directory interface {
	// Session returns the port of the open session with this id. Unless existing
	// is set, it opens one if need be.
	Session(id string, existing bool) (Port, error)
	// Sessions describes the open sessions.
	Sessions(ctx context.Context) ([]messages.SessionInfo, error)
	// Nodes describes the nodes, ordered by id.
	Nodes() []messages.NodeInfo
	// Drain stops or resumes the placing of sessions on the nodes with this id or name.
	Drain(ctx context.Context, node string, drain bool) error
	// Journal is the store's, with the inputs that have not reached it yet.
	Journal(ctx context.Context, filter messages.JournalFilter) ([]messages.JournalEntry, error)
	// SaveGrants records a session's grants for the next gate, after one was revoked.
	SaveGrants(ctx context.Context, session string) error
	// Detach ends the calls in progress, and leaves the sessions on their nodes.
	Detach()
}

// Host is what an engine gives its Fleet.
type Host struct {
	Policy      approval.Policy
	Store       store.Store
	MaxSessions int
	// Complete checks a session's options, and adds the engine's desktop settings.
	Complete func(Options) (Options, error)
	// Rule answers a question from a session whose grants belong to scope. The
	// approver may be nil, for the engine's.
	Rule func(ctx context.Context, scope string, approver approval.Approver, q Question) (Ruling, error)
	// Grants returns those of a scope, and RestoreGrants gives it those that an earlier gate saved.
	Grants        func(ctx context.Context, scope string) ([]messages.Grant, error)
	RestoreGrants func(scope string, grants []messages.Grant)
	// ForgetScope drops a closed session's grants.
	ForgetScope func(scope string)
	Publish     func(messages.Event)
}

// Gate is the approval gate of the engine that sent a command, where that is not
// the engine that runs it.
type Gate interface {
	Policy() *approval.Policy
	// Rule gives a refusal as a *messages.Error.
	Rule(ctx context.Context, q Question) (Ruling, error)
}

// Question asks a Gate about one key.
type Question struct {
	CallID  string       `json:"call_id"`
	Key     string       `json:"key"`
	App     string       `json:"app,omitempty"`
	Site    string       `json:"site,omitempty"`
	Commits []string     `json:"commits,omitempty"`
	Owner   string       `json:"owner,omitempty"`
	Bypass  bool         `json:"bypass,omitempty"`
	Run     approval.Run `json:"run,omitempty"`
	// Precheck asks only for the refusal that is sure to come.
	Precheck bool `json:"precheck,omitempty"`
	// Request is what an approver is shown. Without it, nobody is asked.
	Request *messages.ApprovalRequest `json:"request,omitempty"`
}

// Ruling answers a Question.
type Ruling struct {
	Allowed bool `json:"allowed,omitempty"`
	// Asked says that a request was pending, so time has passed.
	Asked bool `json:"asked,omitempty"`
}
