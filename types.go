package deskhand

import (
	"github.com/deskhand-engine/deskhand/actors"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// The types that most embedders need, so that one import is enough.
type (
	// Action is one call of the computer_use tool.
	Action = messages.Action
	// RawCall calls one of the driver's own tools.
	RawCall = messages.RawCall
	// Result answers a call, whether it succeeded or not.
	Result = messages.Result
	// ApprovalRequest shows an approver what would happen.
	ApprovalRequest = messages.ApprovalRequest
	// Decision answers an ApprovalRequest.
	Decision = messages.Decision
	// Event is something that happened in the engine.
	Event = messages.Event
	// DesktopOptions describe a private desktop.
	DesktopOptions = messages.DesktopOptions
	// View is a live view of a private desktop.
	View = actors.View
	// SessionOptions are the settings that one session may have of its own.
	SessionOptions = actors.SessionOptions
)

// Store is the engine's memory. Package sqlitestore has the durable one. It
// cannot be implemented outside this module, which lets it gain methods.
type Store = store.Store

var (
	// ErrInvalidConfig is matched by the errors of New.
	ErrInvalidConfig = actors.ErrInvalidOptions
	// ErrNotFound means that there is no such session, node, pending request or grant.
	ErrNotFound = actors.ErrNotFound
	// ErrMayStillLand is matched by the error of an input, or of a Pause, when
	// that input is unanswered in a process that the engine cannot stop.
	ErrMayStillLand = computer.ErrMayStillLand
)
