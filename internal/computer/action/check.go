package action

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	"github.com/deskhand-engine/deskhand/internal/text/nearest"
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

// Actions that other tools have. They are suggested, never run in their place.
var kindHints = map[m.Kind]m.Kind{
	"hotkey": m.Key, "press": m.Key, "screenshot": m.Capture, "get_window_state": m.Capture, "left_click": m.Click, "tap": m.Click,
	"sleep": m.Wait, "open": m.LaunchApp, "open_app": m.LaunchApp, "write": m.Type, "fill": m.SetValue, "bring_to_front": m.FocusApp,
}

// Plan is a valid action in canonical form, with its defaults filled in.
type Plan struct {
	m.Action
	// Chord is Keys and Modifiers, parsed, for a Key action.
	Chord keyboard.Chord
	// Plans are the Steps, checked.
	Plans []Plan
	// Notes tell the caller what was adjusted.
	Notes []string
}

// Check validates an action. No parameter is dropped silently: one that the
// action does not take is an error.
func Check(a m.Action) (Plan, error) {
	p := Plan{Action: a}
	p.Kind = foldKind(a.Kind)
	for _, check := range []func(*Plan) error{checkFields, checkChoices, checkNeeds, checkSteps} {
		if err := check(&p); err != nil {
			return p, err
		}
	}
	p.clamp()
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

func checkKind(kind m.Kind) error {
	switch {
	case slices.Contains(kinds, kind):
		return nil
	case kind == "":
		return invalid("action is missing; give one of %s", strings.Join(names(kinds), ", "))
	default:
		return invalid("unknown action %.64q; did you mean %q?", kind, cmp.Or(string(kindHints[kind]), nearest.Name(string(kind), names(kinds))))
	}
}

func checkFields(p *Plan) error {
	if err := checkKind(p.Kind); err != nil {
		return err
	}
	for i := range params {
		if param := &params[i]; param.field.meant(&p.Action) && !param.takenBy(p.Kind) {
			return invalid("%s does not take %s, which is for %s", p.Kind, param.name, strings.Join(names(param.kinds), ", "))
		}
	}
	p.App, p.PID, p.WindowID = strings.TrimSpace(p.App), max(p.PID, 0), max(p.WindowID, 0)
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
	if err := cmp.Or(choose("mode", &p.Mode, modes), choose("button", &p.Button, buttons),
		choose("direction", &p.Direction, directions), choose("until", &p.Until, conditions)); err != nil {
		return err
	}
	if p.BringToFront && p.Delivery != m.Foreground {
		return &m.Error{Outcome: m.NotSent, Code: m.CodeBringToFrontRequiresForeground, Message: `bring_to_front needs delivery_mode "foreground"`}
	}
	if implied, ok := strings.CutSuffix(string(p.Kind), "_click"); ok && p.Kind != m.DoubleClick {
		if p.Button != buttons[0] && p.Button != implied {
			return invalid("%s cannot use the %s button; use click", p.Kind, p.Button)
		}
		p.Button = implied
	}
	var err error
	if p.Kind == m.Key {
		p.Chord, err = keyboard.Parse(p.Keys, p.Modifiers...)
		p.Keys, p.Modifiers = p.Chord.String(), nil
	} else {
		p.Modifiers, err = keyboard.Modifiers(p.Modifiers)
	}
	if err != nil {
		return invalid("%v", err)
	}
	return nil
}

func choose[T ~string](name string, value *T, values []T) *m.Error {
	if *value = cmp.Or(fold(*value), values[0]); slices.Contains(values, *value) {
		return nil
	}
	return invalid("%s cannot be %.64q; use one of %s", name, *value, strings.Join(names(values), ", "))
}

func checkNeeds(p *Plan) error {
	p.preferElement(p.Element, &p.Coordinate)
	p.preferElement(p.FromElement, &p.FromCoordinate)
	p.preferElement(p.ToElement, &p.ToCoordinate)
	p.preferExactName()
	selects := p.Kind == m.Capture || p.Kind == m.FocusApp
	watchesElement := p.Role != "" || p.Label != ""
	shapesCapture := p.Mode != modes[0] || p.Query != "" || p.NoMarks || p.ForceImage || p.MaxElements != nil && *p.MaxElements != DefaultMaxElements

	var need string
	switch {
	case slices.Contains(clicks, p.Kind) && p.Element == nil && p.Coordinate == nil:
		need = "element or coordinate"
	case p.Kind == m.Drag && (p.FromElement == nil && p.FromCoordinate == nil || p.ToElement == nil && p.ToCoordinate == nil):
		need = "from_element or from_coordinate, and to_element or to_coordinate"
	case p.Kind == m.Type && p.Text == "":
		need = "text"
	case p.Kind == m.SetValue && (p.Element == nil || p.Value == nil):
		need = "element and value"
	case selects && (p.PID == 0) != (p.WindowID == 0):
		need = "pid and window_id together; list_windows gives both"
	case p.Kind == m.FocusApp && p.App == "" && p.PID == 0:
		need = "app"
	case p.Kind == m.LaunchApp && p.App == "" && p.BundleID == "":
		need = "app or bundle_id"
	case p.Kind == m.Zoom && (p.Region == nil || p.Region.Empty()):
		need = "region, as [x, y, width, height] with a positive size"
	case p.Kind == m.WaitFor && !watchesElement && (p.Value != nil || p.Until == "enabled" || p.Until == "selected"):
		need = "role or label, to know which element to watch"
	case p.Kind == m.WaitFor && p.Until == "gone" && p.Value != nil:
		need = `either value or until "gone", not both`
	case p.Kind == m.Batch && len(p.Steps) == 0:
		need = "steps"
	case p.Kind != m.Capture && shapesCapture && !p.CaptureAfter:
		need = "capture_after for mode, query, max_elements, no_marks or force_image to apply"
	case p.Mode == m.ModeVision && p.Query != "":
		need = "mode som or ax for query to apply"
	default:
		return nil
	}
	return invalid("%s needs %s", p.Kind, need)
}

func (p *Plan) preferElement(element *int, pixel **m.Point) {
	if element != nil && *pixel != nil {
		*pixel = nil
		p.Notes = append(p.Notes, "both an element and a coordinate were given; the element was used")
	}
}

func (p *Plan) preferExactName() {
	switch {
	case p.App != "" && p.Kind == m.Capture && p.PID != 0:
		p.App, p.Notes = "", append(p.Notes, "both app and a window's ids were given; the ids were used")
	case p.App != "" && p.BundleID != "":
		p.App, p.Notes = "", append(p.Notes, "both app and bundle_id were given; bundle_id was used")
	}
}

// checkSteps finds a malformed step before any is run, so that a typo does not
// leave a batch half done.
func checkSteps(p *Plan) error {
	if len(p.Steps) > maxSteps {
		return errTooManySteps
	}
	for i, step := range p.Steps {
		if foldKind(step.Kind) == m.Batch {
			return inStep(i+1, invalid("a batch cannot hold another"))
		}
		plan, err := Check(step)
		if err != nil {
			return inStep(i+1, err)
		}
		if plan.IdempotencyKey != "" && plan.IdempotencyKey == p.IdempotencyKey {
			return inStep(i+1, invalid("its idempotency_key is the batch's own"))
		}
		p.Plans = append(p.Plans, plan)
	}
	return nil
}

func (p *Plan) clamp() {
	if p.MaxElements != nil && *p.MaxElements < 0 {
		p.MaxElements = nil
		p.Notes = append(p.Notes, "max_elements was unreadable; the default was used")
	}
	switch p.Kind {
	case m.Scroll:
		p.Amount = clamped(p, "amount", cmp.Or(p.Amount, defaultAmount), 1, maxAmount)
	case m.Wait, m.WaitFor:
		seconds := defaultWait
		if p.Kind == m.WaitFor {
			seconds = defaultWaitFor
		}
		if p.Seconds != nil && !math.IsNaN(*p.Seconds) {
			seconds = clamped(p, "seconds", *p.Seconds, 0, maxSeconds)
		}
		p.Seconds = &seconds
	default:
	}
}

func clamped[T int | float64](p *Plan, name string, value, low, high T) T {
	within := min(max(value, low), high)
	if within != value {
		p.Notes = append(p.Notes, fmt.Sprintf("%s must be from %v to %v; %v was used", name, low, high, within))
	}
	return within
}

func invalid(format string, args ...any) *m.Error {
	return &m.Error{Outcome: m.NotSent, Code: m.CodeInvalidAction, Message: fmt.Sprintf(format, args...)}
}

func inStep(n int, err error) error {
	cause, _ := errors.AsType[*m.Error](err)
	return &m.Error{Outcome: m.NotSent, Code: cause.Code, Message: fmt.Sprintf("step %d: %s; no step was run", n, cause.Message)}
}
