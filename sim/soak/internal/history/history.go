// Package history is the record of one soaked session: what its caller asked
// and was told, what its approver said, and what the desktop or agent saw.
package history

import (
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// Kind says what an Entry records.
type Kind string

// The kinds of entry, each with the fields that it sets.
const (
	Invoked  Kind = "invoked"  // Call
	Returned Kind = "returned" // Call, Result
	Stuck    Kind = "stuck"    // Note: what did not end within its bound
	Answered Kind = "answered" // Call, Grant: the approver said yes
	Revoked  Kind = "revoked"  // Grant
	Paused   Kind = "paused"   // Pause has returned; Note: its warning that an input may still land
	Resumed  Kind = "resumed"  // Resume is about to be called
	Closed   Kind = "closed"   // Close has returned, and no call is running
	Injected Kind = "injected" // Note: a fault that no simulator logs
	Desktop  Kind = "desktop"  // Event
	Agent    Kind = "agent"    // AgentEvent

	FormerDesktop Kind = "former_desktop" // Event, of a fleet's desktop whose session has been closed
)

// Entry is one line of a history. Whatever a simulator logged before an entry
// of another kind was made comes before that entry.
type Entry struct {
	At         time.Duration   `json:"at_ns"` // since the run began
	Kind       Kind            `json:"kind"`
	Call       *Call           `json:"call,omitempty"`
	Result     *Result         `json:"result,omitempty"`
	Grant      *Grant          `json:"grant,omitempty"`
	Event      *sim.Event      `json:"event,omitempty"`
	AgentEvent *sim.AgentEvent `json:"agent_event,omitempty"`
	Note       string          `json:"note,omitempty"`
}

// Prompt is the action of a call to an agent.
const Prompt messages.Kind = "prompt"

// Call is one operation.
type Call struct {
	ID     int           `json:"id"`
	Action messages.Kind `json:"action"`
	// Inputs has one element for an input or a prompt, and several for a batch.
	Inputs []Input `json:"inputs,omitempty"`

	Window       int                  `json:"window,omitempty"` // which of the session's windows to capture, from 0
	Mode         messages.CaptureMode `json:"mode,omitempty"`
	CaptureAfter bool                 `json:"capture_after,omitempty"`
	Raw          bool                 `json:"raw,omitempty"`
	Key          string               `json:"idempotency_key,omitempty"`

	Conversation bool   `json:"conversation,omitempty"` // the prompt continues the session's named conversation
	Stream       bool   `json:"stream,omitempty"`
	Tool         string `json:"tool,omitempty"` // the kind of tool that the agent will ask to use

	// Before and WhileAsked are what a till does behind the engine's back: before the
	// call, and while the approver is asked about it.
	Before     Change `json:"before,omitempty"`
	WhileAsked Change `json:"while_asked,omitempty"`

	// Decision is what the approver will say, if it is asked and is well.
	Decision messages.Decision `json:"decision,omitzero"`
	Trouble  Trouble           `json:"trouble,omitzero"`
}

// Change is something that an app does by itself.
type Change string

// The changes.
const (
	Redraw   Change = "app_redraws"
	Navigate Change = "page_navigates"
	OpenTab  Change = "page_opens_tab"
	Quit     Change = "app_quits"
)

// Trouble is what has been arranged to go wrong with one call.
type Trouble struct {
	Deadline   time.Duration  `json:"deadline_ns,omitempty"`    // when the caller gives up
	Approver   string         `json:"approver,omitempty"`       // how the approver fails
	Store      string         `json:"store,omitempty"`          // the method that fails or is slow
	StoreDelay time.Duration  `json:"store_delay_ns,omitempty"` // how slow; without one it fails
	Agent      sim.AgentFault `json:"agent,omitempty"`
	MidTurn    bool           `json:"mid_turn,omitempty"` // the agent fails once it has begun
}

// Result is what the caller was told.
type Result struct {
	CallID       string           `json:"call_id,omitempty"` // the engine's
	OK           bool             `json:"ok"`
	Outcome      messages.Outcome `json:"outcome"`
	Code         messages.Code    `json:"code,omitempty"`
	Message      string           `json:"message,omitempty"` // for a prompt that succeeded, the answer
	Replayed     bool             `json:"replayed,omitempty"`
	MayStillLand bool             `json:"may_still_land,omitempty"`
	Window       int              `json:"window,omitempty"` // the id of the window that it showed
	Steps        []Result         `json:"steps,omitempty"`
	Took         time.Duration    `json:"took_ns,omitempty"`
}

// Summarize keeps what the checkers need of r.
func Summarize(r *messages.Result) Result {
	s := Result{
		CallID: r.CallID, OK: r.OK, Outcome: r.Outcome, Code: r.Code, Message: r.Message,
		Replayed: r.Replayed, MayStillLand: r.MayStillLand, Window: int(r.WindowID),
	}
	for i := range r.Steps {
		s.Steps = append(s.Steps, Summarize(&r.Steps[i]))
	}
	return s
}

// Grant is a yes from the approver.
type Grant struct {
	Key    string          `json:"key"`
	App    string          `json:"app,omitempty"` // empty for any
	Answer messages.Answer `json:"answer"`
}
