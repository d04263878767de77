package sim

import (
	"encoding/json"
	"slices"

	"github.com/deskhand-engine/deskhand/sim/internal/cua"
)

// An EventKind says what an [Event] records.
type EventKind string

// The kinds of event.
const (
	Started   EventKind = "started"   // a process began
	Exited    EventKind = "exited"    // a process ended; a real child that is killed cannot say so
	Requested EventKind = "requested" // a tool call was read
	Captured  EventKind = "captured"  // a window, or the screen, was looked at
	Landed    EventKind = "landed"    // an input reached the desktop
	Refused   EventKind = "refused"   // a tool failed, having done nothing
	Submitted EventKind = "submitted" // the input just before submitted a form
	Faulted   EventKind = "faulted"   // a fault struck
)

// An Event is one entry in a driver's log. Fields that do not apply are zero.
type Event struct {
	Seq  int64     `json:"seq"` // from 1, in the order that things happened
	Kind EventKind `json:"kind"`
	// Process numbers the process, from 1; probes count too. For a tool call
	// it is the process that read the call, even if a daemon ran it.
	Process int `json:"process"`

	// Of Started. PID is 0 unless the process is a real child.
	PID  int      `json:"pid,omitempty"`
	Argv []string `json:"argv,omitempty"`
	Env  []string `json:"env,omitempty"`

	// Of every event that belongs to a tool call.
	Request int64           `json:"request,omitempty"` // the Seq of its Requested event
	Session string          `json:"session,omitempty"`
	Tool    string          `json:"tool,omitempty"`
	Args    json.RawMessage `json:"args,omitempty"`
	CLI     bool            `json:"cli,omitempty"` // it came by "call", not by MCP

	// Of Captured and Landed. Window is 0 for the whole screen.
	Window  int     `json:"window,omitempty"`
	Capture Capture `json:"capture,omitzero"`

	// Of Landed.
	Element  int    `json:"element,omitempty"` // that was named or under the point; -1 for none
	Label    string `json:"label,omitempty"`   // of that element
	X        int    `json:"x,omitempty"`
	Y        int    `json:"y,omitempty"`
	Delivery string `json:"delivery,omitempty"` // "background" or "foreground"
	Text     string `json:"text,omitempty"`     // the text as it arrived, a chord, a direction or an app

	Values []string  `json:"values,omitempty"` // of Submitted; see [Driver.Submitted]
	Code   string    `json:"code,omitempty"`   // of Refused, if the refusal had one
	Fault  FaultKind `json:"fault,omitempty"`  // of Faulted
	Step   Step      `json:"step,omitempty"`   // of Faulted
}

// A Capture identifies one look at a window. For an input it is the look that
// its token or pixels were resolved against: the latest by the runtime that
// ran it or, failing that, by any process. It is zero if nobody has looked.
//
// Tokens repeat across processes, so an old token that matches a new snapshot
// is taken for the new one, as by the real driver.
type Capture struct {
	Seq      int64  `json:"seq"` // of the Captured event
	Process  int    `json:"process"`
	Snapshot string `json:"snapshot,omitempty"`
}

// Log returns the events so far, oldest first.
func (d *Driver) Log() []Event {
	log, err := d.store.Log()
	d.keep(err)
	return log
}

// Drain returns the events so far and forgets them.
func (d *Driver) Drain() []Event {
	log, err := d.store.Drain()
	d.keep(err)
	return log
}

// Effects returns the logged inputs that landed.
func (d *Driver) Effects() []Event { return d.logged(Landed, "") }

// Requests returns the logged calls of a tool, or of every tool if it is empty.
func (d *Driver) Requests(tool string) []Event { return d.logged(Requested, tool) }

// Submitted returns the fields of each form that the log shows was submitted.
// A "Save As" form gives the name, then its editor's text.
func (d *Driver) Submitted() [][]string {
	var forms [][]string
	for _, e := range d.logged(Submitted, "") {
		forms = append(forms, e.Values)
	}
	return forms
}

func (d *Driver) logged(kind EventKind, tool string) []Event {
	return slices.DeleteFunc(d.Log(), func(e Event) bool { return e.Kind != kind || tool != "" && e.Tool != tool })
}

func (r *request) event(kind EventKind) Event {
	return Event{Kind: kind, Process: r.Process, Request: r.Seq, Session: r.Session, Tool: r.Tool, Args: r.Args, CLI: r.CLI}
}

// outcome returns the events that tell what became of r.
func (r *request) outcome(result cua.Result) []Event {
	switch {
	case result.Reply.IsError:
		e := r.event(Refused)
		e.Code = result.Code
		return []Event{e}
	case result.Captured != nil:
		e := r.event(Captured)
		e.Window, e.Capture = result.Captured.Window, Capture(result.Captured.Seen)
		return []Event{e}
	case result.Landed == nil:
		return nil
	}
	effect, e := result.Landed, r.event(Landed)
	e.Window, e.Capture = effect.Window, Capture(effect.Seen)
	e.Element, e.Label, e.X, e.Y = effect.Element, effect.Label, effect.Point.X, effect.Point.Y
	e.Delivery, e.Text = effect.Delivery, effect.Text
	if effect.Submitted == nil {
		return []Event{e}
	}
	form := r.event(Submitted)
	form.Window, form.Values = effect.Window, effect.Submitted
	return []Event{e, form}
}
