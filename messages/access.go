package messages

import "time"

// BarKind says whom a Bar keeps out.
type BarKind string

// The kinds of bar.
const (
	BarAll   BarKind = "all" // the hold: everyone
	BarOwner BarKind = "owner"
	BarToken BarKind = "token" // the bearers of one of a server's tokens
)

// Bar refuses callers until an operator lifts it. It is kept in the store.
type Bar struct {
	Kind BarKind `json:"kind"`
	// Name is the owner's or the token's. The hold has none.
	Name string `json:"name,omitempty"`
	// Reason is a note for other operators. No client is told it.
	Reason  string    `json:"reason,omitempty"`
	Created time.Time `json:"created"`
}

// SharedToken is the name by which a Bar means the token that is bound to no owner.
const SharedToken = "shared"

// Token describes a named token of a server.
type Token struct {
	Name string `json:"name"`
	// Owner is the owner of every request that bears the token.
	Owner   string    `json:"owner"`
	Created time.Time `json:"created"`
	// Secret is what a client sends. It is given once, when the token is made, and never stored.
	Secret string `json:"secret,omitempty"`
}

// The codes of a turn that an operator has ended.
//
//nolint:errname // as for the type
const (
	ChatStopped = ChatCode(CodeStopped)
	ChatBarred  = ChatCode(CodeBarred)
)
