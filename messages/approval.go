package messages

import "time"

// ApprovalRequest shows an approver what would happen. Its text is safe to
// print: control characters are made visible, and passwords are masked.
type ApprovalRequest struct {
	// ID is the only handle by which the request can be answered.
	ID      string `json:"id"`
	Session string `json:"session"`
	// CallID names the call or turn that asks.
	CallID string `json:"call_id,omitempty"`
	// Owner is whom a lasting answer would serve.
	Owner string `json:"owner,omitempty"`
	// Client is the name that the session's user gave itself.
	Client string `json:"client,omitempty"`
	// Key is what a lasting answer would grant, such as cua:click:background.
	Key    string `json:"key"`
	Action string `json:"action"`
	// Agent names the ACP agent that asks. It is empty for a desktop action.
	Agent string `json:"agent,omitempty"`

	App         string `json:"app,omitempty"`
	WindowTitle string `json:"window_title,omitempty"`
	// Site is the origin of the page that the action goes to, or of the address that a request does.
	Site string `json:"site,omitempty"`
	// Element and Coordinate locate the action in Screenshot, where known.
	Element    *Element `json:"element,omitempty"`
	Coordinate *Point   `json:"coordinate,omitempty"`
	// ToElement and ToCoordinate locate the end of a drag.
	ToElement    *Element `json:"to_element,omitempty"`
	ToCoordinate *Point   `json:"to_coordinate,omitempty"`
	// Screenshot is the session's last capture, if the engine still holds it. After
	// an input it is a new picture of the same size.
	Screenshot *Image `json:"-"`
	// Foreground warns that the action takes the focus from the user.
	Foreground bool `json:"foreground,omitempty"`
	// Text is what would be typed or written.
	Text string `json:"text,omitempty"`
	// Unmasked is the text itself when Text is masked only because its field may be
	// a password field. Show it only if the approver asks for it.
	Unmasked string `json:"-"`
	// Detail is the rest: keys, a button, a command line, a tool's arguments.
	Detail string `json:"detail,omitempty"`

	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
}

// Answer is an approver's word on a request. Any other value is a denial.
type Answer string

// The answers.
const (
	AnswerOnce    Answer = "once"
	AnswerSession Answer = "session" // grant the key until the session closes
	AnswerAlways  Answer = "always"  // store the grant
	AnswerDeny    Answer = "deny"
	AnswerTimeout Answer = "timeout"
)

// How else a request can end, in events and the journal. No approver gives these.
const (
	AnswerWithdrawn Answer = "withdrawn" // its caller left, or its session was paused or closed
	AnswerCovered   Answer = "covered"   // the answer to another request granted its key
)

// Decision answers one ApprovalRequest.
type Decision struct {
	Answer Answer `json:"answer"`
	// Reason is shown to the model with a denial.
	Reason string `json:"reason,omitempty"`
	// OnlyApp narrows a session or always grant to the request's Site, or else
	// its App. A request with neither is then allowed once.
	OnlyApp bool `json:"only_app,omitempty"`
}

// Grant is a standing approval of one key.
type Grant struct {
	Key string `json:"key"`
	// App narrows the grant to one app or site, or a launch to one program. Empty means any.
	App string `json:"app,omitempty"`
	// Owner is the one owner whom the grant serves. Empty means callers that name none.
	Owner string `json:"owner,omitempty"`
	// Session is the session that holds the grant. Empty means a stored grant,
	// which serves every session of its owner.
	Session string    `json:"session,omitempty"`
	Created time.Time `json:"created"`
}
