package messages

import "time"

// State is where a session stands.
type State string

// The states of a session.
const (
	StateIdle     State = "idle"     // no driver; the next call starts one
	StateStarting State = "starting" // a driver is being started
	StateReady    State = "ready"
	StateSuspect  State = "suspect" // the driver is dead or distrusted, and is being reaped
	StateFailed   State = "failed"  // restarts are given up until a call after the cool-down
	StateClosed   State = "closed"
)

// SessionInfo is a snapshot of one session.
type SessionInfo struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Reason is why the session last lost a driver.
	Reason string `json:"reason,omitempty"`
	// Generation counts the drivers that have become ready.
	Generation uint64 `json:"generation"`
	// DriverPID is 0 unless a driver process is ready.
	DriverPID     int    `json:"driver_pid,omitempty"`
	DriverVersion string `json:"driver_version,omitempty"`
	// NoiseLines counts what this driver wrote to stdout that was not protocol.
	NoiseLines int  `json:"noise_lines,omitempty"`
	Paused     bool `json:"paused"`
	// Controlled says that a person has taken over, and is still connected.
	Controlled bool `json:"controlled,omitempty"`
	// Barred says that the hold, or a bar of its owner, refuses its calls.
	Barred bool `json:"barred,omitempty"`
	// Person is the agent's call for a person, while that awaits an answer.
	Person *PersonRequest `json:"person,omitempty"`
	// Client and Owner are as in the session's options.
	Client string `json:"client,omitempty"`
	Owner  string `json:"owner,omitempty"`
	// Queued counts the calls that wait behind the running one.
	Queued int `json:"queued"`
	// Batch is the batch that is running, if somebody subscribes to steps, as a server does.
	Batch *BatchProgress `json:"batch,omitempty"`
	// Display names the session's display, such as ":417", once it has one.
	Display string `json:"display,omitempty"`
	// Desktop describes the session's private desktop, once that has started.
	Desktop DesktopInfo `json:"desktop,omitzero"`
	// App and WindowTitle name the target, if there is one.
	App         string `json:"app,omitempty"`
	WindowTitle string `json:"window_title,omitempty"`
	// Node is the id of the fleet's node that holds the session, once it has one.
	Node string `json:"node,omitempty"`
	// Note is that of the session's options.
	Note string `json:"note,omitempty"`
}

// BatchProgress says how far a running batch has got. It must not be changed.
type BatchProgress struct {
	CallID string `json:"call_id"`
	// Actions are those of all its steps.
	Actions []Kind `json:"actions"`
	// Done are the steps that have ended, as yet without pictures and reasons.
	Done []Step `json:"done,omitempty"`
	// Times are when each of those began, and when the last of them ended.
	Times []time.Time `json:"times"`
}

// EventKind says which fields of an Event are set. More kinds may be added.
type EventKind string

// The kinds of event.
const (
	EventState      EventKind = "state"      // State, Reason
	EventGeneration EventKind = "generation" // Generation, DriverPID: a new driver is ready, and the target is cleared
	EventAction     EventKind = "action"     // Action, Outcome, Code, Duration
	EventApproval   EventKind = "approval"   // ApprovalID, Key, Action; Answer once it is settled
	EventPause      EventKind = "pause"      // Paused, Reason
	EventPerson     EventKind = "person"     // an agent asks for a person, with its Reason; Answer once they hand back or decline
	EventTakeover   EventKind = "takeover"   // a person has been given the keyboard and the mouse
	EventStop       EventKind = "stop"       // an operator has stopped the session; its close follows
	EventSteps      EventKind = "steps"      // Steps; only for those who subscribe to steps
	EventTurn       EventKind = "turn"       // Agent, Outcome, Code, Duration
	EventWork       EventKind = "work"       // Agent, Work: a tool call or a plan, in mid-turn
	EventMissed     EventKind = "missed"     // Missed: events dropped here because the subscriber was slow
)

// PausedForPerson is the Reason of a pause that only lasts while a person works in the session.
const PausedForPerson = "for a person"

// Event is something that happened in the engine. It never holds typed text.
type Event struct {
	Kind    EventKind `json:"kind"`
	Time    time.Time `json:"time"`
	Session string    `json:"session,omitempty"`
	// CallID names the call or turn of an action, approval, turn or work event.
	CallID string `json:"call_id,omitempty"`

	State      State  `json:"state,omitempty"`
	Reason     string `json:"reason,omitempty"`
	Generation uint64 `json:"generation,omitempty"`
	DriverPID  int    `json:"driver_pid,omitempty"`
	Paused     bool   `json:"paused,omitempty"`

	Action   string        `json:"action,omitempty"`
	Agent    string        `json:"agent,omitempty"`
	Outcome  Outcome       `json:"outcome,omitempty"`
	Code     Code          `json:"code,omitempty"`
	Duration time.Duration `json:"duration_ns,omitempty"`

	ApprovalID string `json:"approval_id,omitempty"`
	Key        string `json:"key,omitempty"`
	Answer     Answer `json:"answer,omitempty"`

	Work *AgentWork `json:"work,omitempty"`

	// Steps is a pointer so that events can be compared with ==.
	Steps *[]Step `json:"steps,omitempty"`

	Missed int `json:"missed,omitempty"`
}
