package deskhand

import (
	"github.com/deskhand-engine/deskhand/actors"
	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// New returns an Engine. Apart from Config.WarmDesktops it starts no process:
// drivers and agents start on first use. Close it when done.
func New(config Config) (*Engine, error) { return actors.New(config) }

// The engine and its handles. Follow a link for a type's fields and methods.
type (
	// Config configures an Engine; see [actors.Config].
	Config = actors.Config
	// Engine runs desktop sessions and agents behind one approval gate; see [actors.Engine].
	Engine = actors.Engine
	// Session is one conversation's hold on the desktop; see [actors.Session].
	Session = actors.Session
	// SessionOptions are the settings that one session may have of its own; see [actors.SessionOptions].
	SessionOptions = actors.SessionOptions
	// View is a live view of a private desktop; see [actors.View].
	View = actors.View
	// Agent is an ACP agent used as a chat model; see [actors.Agent].
	Agent = actors.Agent
)

// The data that most embedders need, so that one import is enough. Package
// messages has the rest.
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
	// Secret is a value that a model may enter without seeing it.
	Secret = messages.Secret
	// DesktopOptions describe a private desktop.
	DesktopOptions = messages.DesktopOptions

	// ChatRequest asks an agent for one turn.
	ChatRequest = messages.ChatRequest
	// ChatMessage is one message of a conversation.
	ChatMessage = messages.ChatMessage
	// ChatResponse is a finished turn.
	ChatResponse = messages.ChatResponse
	// ChatChunk is a piece of a streamed answer.
	ChatChunk = messages.ChatChunk
	// ChatError is the type of every error that an Agent returns.
	ChatError = messages.ChatError
)

// Store is the engine's memory. Package sqlitestore has the durable one. It
// cannot be implemented outside this module, which lets it gain methods.
type Store = store.Store

// Fleet holds an engine's sessions on other machines. Package fleet has the
// only one, its Gate.
type Fleet = port.Fleet

var (
	// ErrInvalidConfig is matched by the errors of New.
	ErrInvalidConfig = actors.ErrInvalidConfig
	// ErrNotFound means that there is no such session, node, pending request or grant.
	ErrNotFound = actors.ErrNotFound
	// ErrMayStillLand is matched by the error of an input, or of a Pause, when
	// that input is unanswered in a process that the engine cannot stop.
	ErrMayStillLand = computer.ErrMayStillLand
)
