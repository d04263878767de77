package action

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/text/nearest"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// MaxJSON bounds one action's JSON.
const MaxJSON = 4 << 20

// Fields that other tools have, and ours that does their job.
var fieldHints = map[string]string{
	"x": "coordinate", "y": "coordinate", "position": "coordinate", "index": "element", "elementindex": "element",
	"args": "arguments", "duration": "seconds", "timeout": "seconds", "actions": "steps", "type": "action", "tool": "action",
}

var wordBreaks = strings.NewReplacer("_", "", "-", "", " ", "")

// Parse reads an action as models really write it: numbers as strings, null or
// zero-filled optional fields, any letter case. The Plan names its Kind even
// beside an error, where that much could be read.
func Parse(data []byte) (*Plan, error) {
	object, err := Object(data)
	if err != nil {
		return &Plan{}, err
	}
	a, notes, err := readAction(object, false)
	if err != nil {
		return &Plan{Action: m.Action{Kind: a.Kind}}, err
	}
	plan, err := Check(a)
	plan.Notes = append(notes, plan.Notes...)
	return plan, err
}

// Object returns the JSON object in data, which may have a BOM, or be wrapped
// in a string as chat APIs deliver arguments.
func Object(data []byte) (jsonscan.Value, error) {
	if len(data) > MaxJSON {
		return nil, invalid("the action has %d bytes, and the limit is %d; split it", len(data), MaxJSON)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	v, err := jsonscan.Parse(data)
	if err != nil {
		reason := json.Unmarshal(data, new(json.RawMessage)) // It says where and why.
		return nil, invalid(`not JSON (%v); send one object such as {"action":"capture"}`, cmp.Or(reason, err))
	}
	v = unwrap(v, jsonscan.Object)
	if v.Kind() != jsonscan.Object {
		return nil, invalid(`not a JSON object; send one such as {"action":"capture"}`)
	}
	return v, nil
}

func readAction(object jsonscan.Value, isStep bool) (a m.Action, notes []string, err error) {
	given := map[*param]jsonscan.Value{}
	var unknown []string
	for key, v := range object.Members() {
		name := wordBreaks.Replace(fold(string(key)))
		i := slices.IndexFunc(params, func(p param) bool { return sameName(p.name, name) })
		switch {
		case name == "action":
			a.Kind = foldKind(m.Kind(v.Text()))
		case i >= 0:
			given[&params[i]] = v
		default:
			unknown = append(unknown, string(key))
		}
	}
	// A misspelt field is the likelier mistake only when the action is missing.
	row, err := Find(a.Kind)
	if err != nil && (a.Kind != "" || len(unknown) == 0) {
		return a, nil, err
	}
	ignored, err := dropUnknown(row, unknown)
	if err != nil {
		return a, nil, err
	}
	a.Kind, a.URL = row.Kind, impliedURL(a.Kind)

	filled := false // whether the sender fills in fields that it does not mean
	for i := range params {
		p := &params[i]
		v := given[p]
		switch {
		case v.Kind() <= jsonscan.Null:
		case isFiller(v) && (!row.Takes(p.name) || p.name == "pid" || p.name == "window_id"):
			filled = true
		case isEmpty(v) && p.name != "value":
		case p.name == stepsParam:
			if isStep {
				return a, nil, invalid("a step cannot have steps of its own")
			}
			a.Steps, notes, err = readSteps(v)
			if err != nil {
				return a, nil, err
			}
		default:
			if err := p.field.read(&a, v); err != nil {
				return a, nil, invalid("%s %v", p.name, err)
			}
		}
	}
	return a, slices.Concat(ignored, notes, row.dropFillers(&a, filled)), nil
}

func sameName(snake, bare string) bool {
	head, tail, _ := strings.Cut(snake, "_")
	rest, ok := strings.CutPrefix(bare, head)
	return ok && (rest == tail || tail != "" && sameName(tail, rest))
}

func readSteps(v jsonscan.Value) (steps []m.Action, notes []string, err error) {
	v = unwrap(v, jsonscan.Array)
	if v.Kind() != jsonscan.Array {
		return nil, nil, invalid("steps must be a list of actions")
	}
	for item := range v.Elements() {
		n := len(steps) + 1
		if n > maxSteps {
			return nil, nil, errTooManySteps
		}
		step, stepNotes, err := readAction(unwrap(item, jsonscan.Object), true)
		if err != nil {
			return nil, nil, inStep(n, err)
		}
		for _, note := range stepNotes {
			notes = append(notes, fmt.Sprintf("step %d: %s", n, note))
		}
		steps = append(steps, step)
	}
	return steps, notes, nil
}

func unknownField(name string) error {
	known := []string{"action"}
	for _, p := range params {
		known = append(known, p.name)
	}
	hint := cmp.Or(fieldHints[wordBreaks.Replace(fold(name))], nearest.Name(name, known))
	return invalid("unknown field %.64q; did you mean %q?", name, hint)
}

func isEmpty(v jsonscan.Value) bool {
	return string(v) == `""` || v.Kind() >= jsonscan.Array && len(bytes.Trim(v, "[]{} \t\r\n")) == 0
}

// isFiller reports whether v is what a model writes for "nothing": 0, false,
// "", -1, or a list or object of those.
func isFiller(v jsonscan.Value) bool {
	if v.Kind() < jsonscan.Array {
		return isBlank(v)
	}
	for item := range v.Elements() {
		if !isBlank(item) {
			return false
		}
	}
	for _, member := range v.Members() {
		if !isBlank(member) {
			return false
		}
	}
	return true
}

func isBlank(v jsonscan.Value) bool {
	s, _ := readText(v)
	n, err := parseNumber(s)
	return v.Kind() == jsonscan.Null || isEmpty(v) || fold(s) == "false" || err == nil && (n == 0 || n == -1)
}

// dropFillers decides whether a zero is a filler where it could also be meant:
// element 0 and the pixel [0, 0] both exist.
func (r *Row) dropFillers(a *m.Action, filled bool) (notes []string) {
	zeroIsUnset := func(param string) bool { return filled && slices.Contains(r.zeroIsUnset, param) }
	for _, spot := range []struct {
		element **int
		pixel   **m.Point
		name    string
	}{{&a.Element, &a.Coordinate, a.Label}, {&a.FromElement, &a.FromCoordinate, a.Label}, {&a.ToElement, &a.ToCoordinate, a.ToLabel}} {
		element, pixel := spot.element, spot.pixel
		if *element != nil && (**element == -1 || **element == 0 && spot.name != "") {
			*element = nil
		}
		if *pixel != nil && (**pixel == m.Point{} || **pixel == m.Point{X: -1, Y: -1}) && (*element != nil || filled || spot.name != "") {
			*pixel = nil
		}
		if *element != nil && **element == 0 && (*pixel != nil || zeroIsUnset("element")) {
			*element = nil
			notes = append(notes, "element 0 was read as unset; to mean it, leave out the fields that you do not use")
		}
	}
	if r.Takes("coordinate") && a.Coordinate != nil && a.Region != nil && *a.Region == (m.Rect{}) {
		a.Region = nil
	}
	if zeroIsUnset("value") {
		a.Value = unlessZero(a.Value)
	}
	if zeroIsUnset("seconds") {
		a.Seconds = unlessZero(a.Seconds)
	}
	if filled {
		a.MaxElements = unlessZero(a.MaxElements)
	}
	return notes
}

func unlessZero[T comparable](p *T) *T {
	if p == nil || !nonZero(*p) {
		return nil
	}
	return p
}
