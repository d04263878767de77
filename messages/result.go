package messages

import "encoding/json"

// Effect is how sure the driver is that a delivered input did something.
type Effect string

// The effects.
const (
	EffectConfirmed     Effect = "confirmed"
	EffectUnverifiable  Effect = "unverifiable"
	EffectSuspectedNoop Effect = "suspected_noop"
	EffectPartial       Effect = "partial"
	EffectRefused       Effect = "refused"
)

// The decisions of a Verdict.
const (
	VerdictDone     = "done"
	VerdictVerify   = "verify_fresh_state"
	VerdictEscalate = "escalate"
)

// NextFreshState is the NextStep that asks for a capture before more input.
const NextFreshState = "fresh_state"

// Result is the answer to one call, whether it succeeded or not.
type Result struct {
	// CallID names this call in events, the journal, logs and traces. The steps
	// of a batch share their batch's, and leave it empty.
	CallID   string  `json:"call_id,omitempty"`
	OK       bool    `json:"ok"`
	Action   Kind    `json:"action"` // for a raw call, the tool's name
	Outcome  Outcome `json:"outcome"`
	Code     Code    `json:"code,omitempty"`
	Message  string  `json:"message,omitempty"`
	NextStep string  `json:"next_step,omitempty"`
	// Notes say how the engine read an ambiguous or out-of-range parameter.
	Notes []string `json:"notes,omitempty"`
	// BlockedHosts are the first 20 hosts, with their ports, that the desktop's
	// list has kept its apps from since the last result. Notes has them too.
	BlockedHosts []string `json:"blocked_hosts,omitempty"`
	// Replayed marks the stored outcome of an earlier call with the same
	// idempotency key. Nothing was sent this time.
	Replayed bool `json:"replayed,omitempty"`
	// MayStillLand marks an unknown input whose executor the engine cannot
	// stop, such as a shared daemon. It can land even after a later capture.
	MayStillLand bool `json:"may_still_land,omitempty"`

	Verdict    Verdict    `json:"verdict,omitzero"`
	Effect     Effect     `json:"effect,omitempty"`
	Route      string     `json:"route,omitempty"`
	Delivery   Delivery   `json:"delivery,omitzero"`
	Evidence   []Evidence `json:"evidence,omitempty"`
	Escalation Escalation `json:"escalation,omitzero"`
	Degraded   bool       `json:"degraded,omitempty"`

	// Found is the element that the action's Label or Role was taken to mean.
	Found *Element `json:"found,omitempty"`
	// Opened and Closed are the windows that came and went during the call.
	Opened []Window `json:"opened,omitempty"`
	Closed []Window `json:"closed,omitempty"`
	// Downloads are the files that a browser has saved since the last result.
	Downloads []Download `json:"downloads,omitempty"`

	Screen

	// Apps and Windows answer the list actions, and Count is their length.
	// Windows also holds the candidates when a name matches nothing, and Count the matches of a read's query.
	Apps    []App    `json:"apps,omitzero"`
	Windows []Window `json:"windows,omitzero"`
	Count   *int     `json:"count,omitempty"`

	// Pointer answers CursorPosition.
	Pointer *Point `json:"pointer,omitempty"`

	// Steps has one result for each step of a batch that was tried.
	Steps []Result `json:"steps,omitempty"`
	// Meta is the driver's own structured reply to a raw call.
	Meta json.RawMessage `json:"meta,omitempty"`

	// Cause is the Go error behind a failure, or nil.
	Cause error `json:"-"`
}

// Err returns nil if r is OK, and otherwise r as an *Error.
func (r *Result) Err() error {
	if r.OK {
		return nil
	}
	return &Error{Outcome: r.Outcome, Code: r.Code, Message: r.Message, Cause: r.Cause}
}

// Verdict tells a model what to do after an input.
type Verdict struct {
	Decision    string `json:"decision"`
	Recommended string `json:"recommended,omitempty"`
	Hint        string `json:"hint,omitempty"`
}

// Delivery is how the driver delivered an input.
type Delivery struct {
	Mode           DeliveryMode `json:"mode,omitempty"`
	DeliveredCount int          `json:"delivered_count,omitempty"`
}

// Evidence is one observation behind an Effect.
type Evidence struct {
	Kind   string `json:"kind"`
	Detail string `json:"detail,omitempty"`
}

// Escalation is the driver's advice. Follow the Verdict, which weighs it.
type Escalation struct {
	Recommended string `json:"recommended,omitempty"`
	Reason      string `json:"reason,omitempty"`
}

// App is a running or installed application. PID is 0 unless it is running.
type App struct {
	Name     string `json:"name"`
	BundleID string `json:"bundle_id,omitempty"`
	PID      int    `json:"pid,omitempty"`
}
