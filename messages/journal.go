package messages

import "time"

// EntryKind says what a JournalEntry records.
type EntryKind string

// The kinds of entry.
const (
	EntryInput    EntryKind = "input"
	EntryApproval EntryKind = "approval"
	EntryTurn     EntryKind = "turn"
	// EntryBlocked is a host that a desktop was kept from. CallID is the call whose result told of it, if any did.
	EntryBlocked EntryKind = "blocked"
)

// JournalEntry records one input, approval or agent turn. It holds no typed
// text, and no title, label or driver message, since those can echo it.
type JournalEntry struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time"`
	Kind    EntryKind `json:"kind"`
	Session string    `json:"session"`
	Action  string    `json:"action"`
	// CallID names the call or turn. Entries from store format 1 have none.
	CallID string `json:"call_id,omitempty"`
	// Owner is the caller's, and scopes IdempotencyKey.
	Owner string `json:"owner,omitempty"`
	// Key is the approval key.
	Key string `json:"key,omitempty"`
	// App is the target app, the agent's name, or the blocked host and port.
	App            string `json:"app,omitempty"`
	IdempotencyKey string `json:"idempotency_key,omitempty"`

	// Answer is set for an approval.
	Answer Answer `json:"answer,omitempty"`

	// Outcome is Unknown from the intent until the outcome is recorded, and
	// stays so if the engine died in between.
	Outcome Outcome `json:"outcome,omitempty"`
	OK      bool    `json:"ok,omitempty"`
	Code    Code    `json:"code,omitempty"`
	Effect  Effect  `json:"effect,omitempty"`
	// MayStillLand is as in the Result.
	MayStillLand bool `json:"may_still_land,omitempty"`
	// Pending says that a live engine is still waiting for the outcome.
	Pending bool `json:"pending,omitempty"`
}

// JournalFilter selects entries. A zero field selects all.
type JournalFilter struct {
	Session        string
	Kind           EntryKind
	Action         string
	Outcome        Outcome
	IdempotencyKey string
	CallID         string
	Since          time.Time
	// Limit keeps only the newest entries.
	Limit int
}
