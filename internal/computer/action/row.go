// Package action converts what a model or a program asked for into a checked
// plan. One table of actions and one of parameters drive the JSON schema, the
// lenient parser, the validation and the fingerprint, so these cannot disagree.
package action

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/text/nearest"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Raise names the raising of a window in approval keys. It has no row, because
// it is asked for only through a parameter or as a raw call.
const Raise m.Kind = "bring_to_front"

// Row is all that the engine knows about one action.
type Row struct {
	// Kind is the action's name in the schema, results, journal and metrics.
	Kind   m.Kind
	Effect Effect
	Target Target
	// MovesFocus marks an action that can take the focus even when it is
	// delivered in the background, and so must wait for the display's seat.
	MovesFocus bool
	// Perform is the method of Performer that carries the action out.
	Perform func(Performer, context.Context, *Plan) (m.Result, error)

	// Key returns the action whose approval key a plan needs. It goes by what
	// the plan does, so it may name another action. Only Changes have one.
	Key func(*Plan) m.Kind
	// AmountsTo returns the other actions whose effect a plan has, or may have.
	// A deny rule on any of them refuses it; they need no grant. Every row
	// that Changes has one, from effects.go.
	AmountsTo func(*Plan) []m.Kind
	// Describe returns phrases that tell an approver what a plan would do.
	// They never hold typed text, which is shown apart so that it can be
	// masked. Only Changes have them.
	Describe func(*Plan) []string

	unlisted bool     // it is for programs, and the schema leaves it out
	aliases  []m.Kind // other names, which are run as this action
	hints    []m.Kind // other names, which are refused with this one as the suggestion
	rawTools []string // driver tools whose raw calls are gated as this action
	params   []string // the parameters that it takes, besides idempotency_key
	// zeroIsUnset lists the parameters whose zero is a real value, but means
	// "unset" in a call that fills every unused field with a zero.
	zeroIsUnset []string
	checks      []check // run in order, after the checks that all actions share
}

// Effect says whether an action changes anything. The zero Effect is invalid.
type Effect int

// The effects.
const (
	Looks     Effect = iota + 1 // it needs no grant, and is safe to repeat
	Changes                     // it needs a grant, and is sent at most once
	RunsSteps                   // each of its steps is gated by itself
)

// Target says how an action relates to the session's target. The zero Target is invalid.
type Target int

// The relations to the target.
const (
	NoTarget      Target = iota + 1 // it works without one
	UsesTarget                      // it works on the target, and fails without one
	ChoosesTarget                   // it makes the window that it names the target
)

// Takes reports whether the action takes a parameter. All take idempotency_key,
// though a read ignores it: repeating a read is safe, and a stored one would be stale.
func (r *Row) Takes(param string) bool { return param == keyParam || slices.Contains(r.params, param) }

// Find returns the row of the action with this name or alias, or an error that
// suggests one. No row stands in for an unknown action.
func Find(kind m.Kind) (*Row, error) {
	if row := find(func(r *Row) bool { return r.Kind == kind || slices.Contains(r.aliases, kind) }); row != nil {
		return row, nil
	}
	known := names(Kinds())
	if kind == "" {
		return nil, invalid("action is missing; give one of %s", strings.Join(known, ", "))
	}
	var hint string
	if row := find(func(r *Row) bool { return slices.Contains(r.hints, kind) }); row != nil {
		hint = string(row.Kind)
	}
	return nil, invalid("unknown action %.64q; did you mean %q?", kind, cmp.Or(hint, nearest.Name(string(kind), known)))
}

// OfRawTool returns the row of the action that does what a driver tool does, or nil.
func OfRawTool(tool string) *Row {
	return find(func(r *Row) bool { return slices.Contains(r.rawTools, tool) })
}

// Kinds lists every action.
func Kinds() []m.Kind { return kindsWhere(func(*Row) bool { return true }) }

// Gated lists the actions that have an approval key.
func Gated() []m.Kind { return kindsWhere(func(r *Row) bool { return r.Effect == Changes }) }

func takersOf(param string) []m.Kind { return kindsWhere(func(r *Row) bool { return r.Takes(param) }) }

func find(matches func(*Row) bool) *Row {
	for i := range table {
		if matches(&table[i]) {
			return &table[i]
		}
	}
	return nil
}

func kindsWhere(matches func(*Row) bool) (kinds []m.Kind) {
	for i := range table {
		if matches(&table[i]) {
			kinds = append(kinds, table[i].Kind)
		}
	}
	return kinds
}
