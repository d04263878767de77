package action

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	m "github.com/deskhand-engine/deskhand/messages"
)

// DefaultMaxElements bounds the element walk unless a setting or an action says otherwise.
const DefaultMaxElements = 200

const (
	defaultAmount, maxAmount    = 3, 50
	defaultWait, defaultWaitFor = 1.0, 5.0
	maxSeconds                  = 30.0
	maxSteps                    = 50
	maxText                     = 1 << 20
	maxKey                      = 256
)

var errTooManySteps = invalid("a batch has at most %d steps; split it", maxSteps)

// Check validates an action. No parameter is dropped silently: one that the
// action does not take is a note or an error. Beside an error, the Plan has only its Kind.
func Check(a m.Action) (*Plan, error) {
	kind := foldKind(a.Kind)
	row, err := Find(kind)
	if err != nil {
		return &Plan{Action: m.Action{Kind: kind}}, err
	}
	steps := a.Steps // Each is copied as it is checked.
	a.Kind, a.URL, a.Steps = row.Kind, cmp.Or(a.URL, impliedURL(kind)), nil
	p := new(Plan{Action: a, DeliveryUnset: a.Delivery == ""}.copyWith(func(s string) string { return s }))
	p.Steps = steps
	first, last := []check{row.dropExtras, tidyTarget, checkSizes, checkChoices, row.dropUnusedCapture, preferElements, checkName}, []check{checkMaxElements, checkSteps}
	for _, checks := range [][]check{first, row.checks, last} {
		for _, check := range checks {
			if err := check(p); err != nil {
				return &Plan{Action: m.Action{Kind: row.Kind}}, err
			}
		}
	}
	return p, nil
}

// CheckKey validates an idempotency key.
func CheckKey(key string) error {
	if len(key) > maxKey {
		return invalid("idempotency_key has %d bytes, and the limit is %d", len(key), maxKey)
	}
	return nil
}

func foldKind(kind m.Kind) m.Kind {
	return m.Kind(strings.ReplaceAll(strings.ReplaceAll(string(fold(kind)), "-", "_"), " ", "_"))
}

func tidyTarget(p *Plan) error {
	p.App, p.PID, p.WindowID = strings.TrimSpace(p.App), max(p.PID, 0), max(p.WindowID, 0)
	return nil
}

func checkSizes(p *Plan) error {
	if len(p.Text) > maxText || p.Value != nil && len(*p.Value) > maxText {
		return invalid("the text is longer than %d bytes; send it in parts", maxText)
	}
	return CheckKey(p.IdempotencyKey)
}

func checkChoices(p *Plan) error {
	if err := choose("delivery_mode", &p.Delivery, deliveries); err != nil {
		err.Code = m.CodeBadDeliveryMode
		return err
	}
	if err := cmp.Or(choose("mode", &p.Mode, modes), choose("button", &p.Button, buttonsOf(p.Kind)),
		choose("direction", &p.Direction, directions), choose("until", &p.Until, conditions)); err != nil {
		return err
	}
	if p.BringToFront && p.Delivery == m.Background {
		return &m.Error{Outcome: m.NotSent, Code: m.CodeBringToFrontRequiresForeground, Message: `bring_to_front needs delivery_mode "foreground"`}
	}
	modifiers, err := keyboard.Modifiers(p.Modifiers)
	if err != nil {
		return invalid("%v", err)
	}
	p.Modifiers = modifiers
	return nil
}

func choose[T ~string](name string, value *T, values []T) *m.Error {
	*value = cmp.Or(fold(*value), values[0])
	if slices.Contains(values, *value) {
		return nil
	}
	return invalid("%s cannot be %.64q; use one of %s", name, *value, strings.Join(names(values), ", "))
}

func preferElements(p *Plan) error {
	prefer := func(element *int, pixel **m.Point) {
		if element != nil && *pixel != nil {
			*pixel = nil
			p.note("both an element and a coordinate were given; the element was used")
		}
	}
	prefer(p.Element, &p.Coordinate)
	prefer(p.FromElement, &p.FromCoordinate)
	prefer(p.ToElement, &p.ToCoordinate)
	return nil
}

// checkName leaves a plan with either a name or a number for each of its places.
func checkName(p *Plan) error {
	const maxName = 1000
	if p.Kind == m.WaitFor {
		return nil
	}
	p.Label, p.Role, p.Within, p.ToLabel = strings.TrimSpace(p.Label), strings.TrimSpace(p.Role), strings.TrimSpace(p.Within), strings.TrimSpace(p.ToLabel)
	namesFirst := p.Label+p.Role != ""
	switch {
	case p.Within != "" && !namesFirst:
		return invalid("within needs label or role, to say what to find there")
	case !p.HasName() && p.Expect == "":
	case namesFirst && (p.Range != "" || cmp.Or(p.Element, p.FromElement) != nil || cmp.Or(p.Coordinate, p.FromCoordinate) != nil),
		p.ToLabel != "" && (p.ToElement != nil || p.ToCoordinate != nil):
		return invalid("%s takes only one of label, element, range and coordinate", p.Kind)
	case len(p.Label)+len(p.Role)+len(p.Within)+len(p.ToLabel)+len(p.Expect) > maxName:
		return invalid("label, role and within have more than %d bytes; a part of a name is enough", maxName)
	case MeansScreen(p.App) || p.NeedsScreen():
		return invalid("a name is looked for in a window, and this %s needs the whole screen; use a coordinate", p.Kind)
	}
	return nil
}

func checkMaxElements(p *Plan) error {
	if p.MaxElements != nil && *p.MaxElements < 0 {
		p.MaxElements = nil
		p.note("max_elements was unreadable; the default was used")
	}
	return nil
}

// checkSteps finds a malformed step before any is run, so that a typo does not
// leave a batch half done.
func checkSteps(p *Plan) error {
	if len(p.Steps) > maxSteps {
		return errTooManySteps
	}
	var checked []m.Action
	for i, step := range p.Steps {
		if row, err := Find(foldKind(step.Kind)); err == nil && row.Effect == RunsSteps {
			return inStep(i+1, invalid("a batch cannot hold another"))
		}
		plan, err := Check(step)
		if err != nil {
			return inStep(i+1, err)
		}
		if plan.Kind == m.AskPerson {
			return inStep(i+1, invalid("ask_person must be a call of its own"))
		}
		if plan.IdempotencyKey != "" && plan.IdempotencyKey == p.IdempotencyKey {
			return inStep(i+1, invalid("its idempotency_key is the batch's own"))
		}
		p.Plans, checked = append(p.Plans, *plan), append(checked, plan.Action)
	}
	p.Steps = checked
	return nil
}

func invalid(format string, args ...any) *m.Error {
	return &m.Error{Outcome: m.NotSent, Code: m.CodeInvalidAction, Message: fmt.Sprintf(format, args...)}
}

func inStep(n int, err error) error {
	cause, _ := errors.AsType[*m.Error](err)
	return &m.Error{Outcome: m.NotSent, Code: cause.Code, Message: fmt.Sprintf("step %d: %s; no step was run", n, cause.Message)}
}
