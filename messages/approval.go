package messages

import (
	"slices"
	"strings"
	"time"
)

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
	// Key is what the action needs, such as cua:click:background.
	Key    string `json:"key"`
	Action string `json:"action"`
	// Summary says in one line what would happen, such as: Tick check box “News”.
	Summary string `json:"summary"`
	// Agent names the ACP agent that asks. It is empty for a desktop action.
	Agent string `json:"agent,omitempty"`

	App         string `json:"app,omitempty"`
	WindowTitle string `json:"window_title,omitempty"`
	// Site is the origin of the page that the action goes to, or of the address that a request does.
	Site string `json:"site,omitempty"`
	// Element and Coordinate locate the action in Screenshot, where known. The element
	// is the one that the action names, or that is at its point, or that has the focus.
	Element    *Element `json:"element,omitempty"`
	Coordinate *Point   `json:"coordinate,omitempty"`
	// ToElement and ToCoordinate locate the end of a drag.
	ToElement    *Element `json:"to_element,omitempty"`
	ToCoordinate *Point   `json:"to_coordinate,omitempty"`
	// Screenshot shows the target at the moment of asking, as the elements do. It may be nil.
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
	// Address is where a link leads, and Download the name of the file that it says it gives.
	Address  string `json:"address,omitempty"`
	Download string `json:"download,omitempty"`
	// Requests are what a page would send. If the action is a press, they go without
	// another question only if the page then makes them exactly as they are here.
	Requests []PageRequest `json:"requests,omitempty"`
	// After is the Summary of the input that a page's Requests have followed, if there was one.
	After string `json:"after,omitempty"`

	// Offers are what a lasting answer can cover, the one to recommend first.
	Offers []Offer `json:"offers,omitempty"`

	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
}

// Offer returns the offer of a scope, or nil if the request has none.
func (r *ApprovalRequest) Offer(scope Scope) *Offer {
	if i := slices.IndexFunc(r.Offers, func(o Offer) bool { return o.Scope == scope }); i >= 0 {
		return &r.Offers[i]
	}
	return nil
}

// PageRequest is an HTTP request that writes. Secrets in it are masked.
type PageRequest struct {
	Method string  `json:"method"`
	URL    string  `json:"url"`
	Fields []Field `json:"fields,omitempty"`
	// Omitted tells of what the body has besides, such as the content of a file.
	Omitted string `json:"omitted,omitempty"`
}

// Field is a part of a request's body. One that is the whole body has no Name.
type Field struct {
	Name  string `json:"name,omitempty"`
	Value string `json:"value"`
}

// String gives the request in one line, such as: POST https://shop.example/order name="Ada".
func (r PageRequest) String() string {
	var parts []string
	for _, f := range r.Fields {
		parts = append(parts, strings.TrimPrefix(f.Name+`="`+strings.ReplaceAll(f.Value, `"`, `\"`)+`"`, "="))
	}
	if r.Omitted != "" {
		parts = append(parts, "and "+r.Omitted)
	}
	return strings.TrimSpace(r.Method + " " + r.URL + " " + strings.Join(parts, ", "))
}

// Scope is what a lasting answer covers. "Here" is the request's site, or else its app.
type Scope string

// The scopes.
const (
	ScopePrepare         Scope = "prepare"          // cua:prepare, here
	ScopePrepareAnywhere Scope = "prepare-anywhere" // cua:prepare
	ScopeThis            Scope = "this"             // this one control, or this method and path, here
	ScopeHere            Scope = "here"             // the request's Key, here
	ScopeAnywhere        Scope = "anywhere"         // the request's Key
)

// Offer is one Scope that a request can be answered with.
type Offer struct {
	Scope Scope `json:"scope"`
	// Key is the one that it grants, or narrows.
	Key string `json:"key"`
	// Text says what it allows, in words that can follow "may".
	Text string `json:"text"`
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
	// Scope is that of one of the request's Offers, for a session or always answer, which
	// allows the request itself too. Default: ScopeAnywhere, or with OnlyApp ScopeHere.
	Scope Scope `json:"scope,omitempty"`
	// OnlyApp narrows the default scope. A request with no site and no app is then allowed once.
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
