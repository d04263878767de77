package action

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	m "github.com/deskhand-engine/deskhand/messages"
)

// Stores keep a hash of a fingerprint from one release to the next, so these
// two lists and the fixed part of a fingerprint must never change.
var (
	// inFixedPart are the parameters that every fingerprint spells out.
	inFixedPart = []string{
		"app", "pid", "window_id", "button", "modifiers", "direction", "amount", "text", "keys", "bundle_id", "urls", "arguments",
		"new_instance", "raise_window", "delivery_mode", "bring_to_front", "element", "from_element", "to_element",
		"coordinate", "from_coordinate", "to_coordinate", "value", stepsParam,
	}
	// leftOut are parameters that the first release did not count for these reads.
	leftOut = map[m.Kind][]string{m.Zoom: {"region"}, m.Wait: {"seconds"}, m.WaitFor: {"seconds", "role", "label", "until"}}
)

// Fingerprint identifies what a plan would do, so that the reuse of an
// idempotency key for something else can be told from a repeat.
//
// A parameter outside the fixed part is added only when it is given a value
// other than its default. A new parameter therefore counts without being listed
// here, and cannot change the fingerprint of a call that does not use it.
func (p *Plan) Fingerprint() []byte {
	b := fmt.Appendf(nil, "%q %q %d %d %q %q %q %d %q %q %q %q %q %t %t %q %t", p.Kind, p.App, p.PID, p.WindowID,
		p.Button, p.Modifiers, p.Direction, p.Amount, p.Text, p.Keys, p.BundleID, p.URLs, p.Arguments,
		p.NewInstance, p.RaiseWindow, cmp.Or(p.AskedDelivery, p.Delivery), p.BringToFront)
	b = appendOptional(b, unlessNamed(p.Element, p.Label+p.Role), unlessNamed(p.FromElement, p.Label+p.Role), unlessNamed(p.ToElement, p.ToLabel))
	b = appendOptional(b, p.Coordinate, p.FromCoordinate, p.ToCoordinate)
	b = appendOptional(b, p.Value)

	var extras []string
	for _, param := range params {
		if param.field.meant(&p.Action) && isExtra(p.Kind, param.name) {
			value, _ := json.Marshal(param.field.get(&p.Action)) // Every field of a checked plan encodes.
			extras = append(extras, fmt.Sprintf(";%s=%s", param.name, value))
		}
	}
	slices.Sort(extras) // The order of the table of parameters may change.
	for _, extra := range extras {
		b = append(b, extra...)
	}
	for i := range p.Plans {
		b = append(append(b, '\n'), p.Plans[i].Fingerprint()...)
	}
	return b
}

// unlessNamed drops the number that a name was found under, which is no part of what was asked for.
func unlessNamed(number *int, name string) *int {
	if name != "" {
		return nil
	}
	return number
}

// isExtra leaves out what only shapes the answer, which a repeat may ask for differently.
func isExtra(kind m.Kind, param string) bool {
	return param != keyParam && !slices.Contains(captureAfterParams, param) &&
		!slices.Contains(inFixedPart, param) && !slices.Contains(leftOut[kind], param)
}

func appendOptional[T any](b []byte, values ...*T) []byte {
	for _, v := range values {
		b = append(b, ';')
		if v != nil {
			b = fmt.Appendf(b, "%q", fmt.Sprint(*v))
		}
	}
	return b
}
