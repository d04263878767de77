package messages

import "time"

// Step tells a person who watches what one action did, and where. It never
// holds the text that was typed, though a title or a picture may show it.
type Step struct {
	Action Kind `json:"action"`
	// Summary says it in one line, as an ApprovalRequest's does.
	Summary string  `json:"summary,omitempty"`
	Outcome Outcome `json:"outcome"`
	Code    Code    `json:"code,omitempty"`
	// Reason says why it failed, without what that quotes. A step that enters text has none.
	Reason string `json:"reason,omitempty"`

	App         string `json:"app,omitempty"`
	WindowTitle string `json:"window_title,omitempty"`
	// Site is the host of the page that it was in, if any.
	Site string `json:"site,omitempty"`
	// These locate the action in the last capture before it. The elements have no Value.
	Element      *Element `json:"element,omitempty"`
	Coordinate   *Point   `json:"coordinate,omitempty"`
	ToElement    *Element `json:"to_element,omitempty"`
	ToCoordinate *Point   `json:"to_coordinate,omitempty"`
	// Detail is the rest, such as a chord or a menu's path.
	Detail string `json:"detail,omitempty"`
	// Characters is the length of the text that the action enters.
	Characters int `json:"characters,omitempty"`

	// Changes says that the action needs a grant. Again is such a step, if it worked, as a
	// script would do it: by names, and with a Parameter for its text. It is nil if no name would do.
	// A wait for an element has one too.
	Changes bool    `json:"changes,omitempty"`
	Again   *Action `json:"again,omitempty"`

	// Captured says that the step ended with a new look at the target.
	Captured bool `json:"captured,omitempty"`
	// Image is the picture that the step's caller was given, if any.
	Image *Image `json:"-"`
}

// Parameter returns what stands in a script for the value with a name.
func Parameter(name string) string { return "{{set:" + name + "}}" }

// PersonRequest is an agent's call for a person, made with AskPerson.
type PersonRequest struct {
	// Reason is the agent's own text, made safe to print.
	Reason  string    `json:"reason"`
	Created time.Time `json:"created"`
	// Secret is set if the agent asks for one, and not for a takeover.
	Secret *SecretRequest `json:"secret,omitempty"`
}
