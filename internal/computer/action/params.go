// Package action turns what a model or a program asked for into a checked
// plan. One table of parameters drives the JSON schema, the lenient parser and
// the validation, so the three cannot disagree.
package action

import (
	"slices"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Groups of actions that share parameters.
var (
	clicks   = []m.Kind{m.Click, m.DoubleClick, m.RightClick, m.MiddleClick}
	pointing = with(clicks, m.Drag)
	aimed    = with(clicks, m.Scroll, m.Type, m.Key)
	inputs   = with(aimed, m.Drag, m.SetValue)
	changes  = with(inputs, m.FocusApp, m.LaunchApp, m.Batch)
	waits    = []m.Kind{m.Wait, m.WaitFor}
	thenLook = with(changes, waits...)
	looks    = with(thenLook, m.Capture)
	targeted = with(inputs, m.Capture, m.FocusApp, m.Zoom, m.WaitFor)
	kinds    = slices.Concat([]m.Kind{m.Capture, m.ListWindows, m.ListApps, m.Zoom}, waits, changes)
)

func with(group []m.Kind, more ...m.Kind) []m.Kind { return slices.Concat(group, more) }

func only(kinds ...m.Kind) []m.Kind { return kinds }

// param is one parameter of the tool.
type param struct {
	name  string
	kinds []m.Kind // the actions that take it
	field field
	help  string
}

// field ties a parameter to its place in an Action.
type field struct {
	schema schema
	read   func(*m.Action, jsonscan.Value) error
	// meant is false for a value that says nothing: zero, or the default.
	meant func(*m.Action) bool
}

const stepsParam = "steps"

var params = []param{
	{"app", with(targeted, m.LaunchApp), text(func(a *m.Action) *string { return &a.App }),
		`capture, focus_app: the app's name; "screen" captures the whole screen, "desktop" the desktop. launch_app: the program. On input it only checks the target, and never changes it.`},
	{"pid", with(targeted, m.ListWindows), id(func(a *m.Action) *int { return &a.PID }),
		"With window_id, one exact window from list_windows. list_windows: only this process."},
	{"window_id", targeted, id(func(a *m.Action) *int64 { return &a.WindowID }), "Goes with pid."},
	{"mode", looks, choice(func(a *m.Action) *m.CaptureMode { return &a.Mode }, modes...),
		"som: elements and a numbered image. vision: image only. ax: elements only, the cheapest."},
	{"query", looks, text(func(a *m.Action) *string { return &a.Query }), "List only elements whose role, label or value contains this."},
	{"max_elements", looks, walkBound(), "Bound on the element walk (default 200, 0 for none)."},
	{"no_marks", looks, flag(func(a *m.Action) *bool { return &a.NoMarks }), "Leave the numbers off a som image."},
	{"force_image", looks, flag(func(a *m.Action) *bool { return &a.ForceImage }), "Send the image even if it has not changed."},
	{"element", with(aimed, m.SetValue), index(func(a *m.Action) **int { return &a.Element }), "Index from the last capture. Prefer it to coordinate."},
	{"coordinate", aimed, point(func(a *m.Action) **m.Point { return &a.Coordinate }), "[x, y] in the last capture's image."},
	{"button", pointing, choice(func(a *m.Action) *string { return &a.Button }, buttons...), "For clicks and drag."},
	{"modifiers", with(pointing, m.Scroll, m.Key), list(func(a *m.Action) *[]string { return &a.Modifiers }), "Keys to hold: ctrl, shift, alt, cmd, win, fn."},
	{"from_element", only(m.Drag), index(func(a *m.Action) **int { return &a.FromElement }), "Where a drag starts."},
	{"to_element", only(m.Drag), index(func(a *m.Action) **int { return &a.ToElement }), "Where a drag ends."},
	{"from_coordinate", only(m.Drag), point(func(a *m.Action) **m.Point { return &a.FromCoordinate }), "[x, y] where a drag starts."},
	{"to_coordinate", only(m.Drag), point(func(a *m.Action) **m.Point { return &a.ToCoordinate }), "[x, y] where a drag ends."},
	{"direction", only(m.Scroll), choice(func(a *m.Action) *string { return &a.Direction }, directions...), "For scroll."},
	{"amount", only(m.Scroll), scrollAmount(), "Wheel ticks, 1 to 50 (default 3)."},
	{"text", only(m.Type), text(func(a *m.Action) *string { return &a.Text }), "What type enters."},
	{"keys", only(m.Key), chord(), `One chord for key, such as "return" or "ctrl+s".`},
	{"value", only(m.SetValue, m.WaitFor), value(), "set_value: the element's new value. wait_for: the value to wait for."},
	{"seconds", waits, seconds(), "How long wait sleeps (default 1) or wait_for polls (default 5), at most 30."},
	{"role", only(m.WaitFor), text(func(a *m.Action) *string { return &a.Role }), "wait_for: the element's role. Without role or label it watches the window."},
	{"label", only(m.WaitFor), text(func(a *m.Action) *string { return &a.Label }), "wait_for: part of the element's label."},
	{"until", only(m.WaitFor), choice(func(a *m.Action) *string { return &a.Until }, conditions...), "What wait_for expects."},
	{"region", only(m.Zoom), region(), "zoom: [x, y, width, height] in the last capture's image."},
	{"name", only(m.LaunchApp), launchName(), "launch_app: the program, in place of app."},
	{"bundle_id", only(m.LaunchApp), text(func(a *m.Action) *string { return &a.BundleID }), "launch_app: the bundle id, in place of a name."},
	{"urls", only(m.LaunchApp), list(func(a *m.Action) *[]string { return &a.URLs }), "launch_app: URLs or files to open."},
	{"arguments", only(m.LaunchApp), list(func(a *m.Action) *[]string { return &a.Arguments }), "launch_app: command-line arguments."},
	{"new_instance", only(m.LaunchApp), flag(func(a *m.Action) *bool { return &a.NewInstance }), "launch_app: start another copy (macOS)."},
	{"raise_window", only(m.FocusApp), flag(func(a *m.Action) *bool { return &a.RaiseWindow }), "focus_app: raise the window as well as select it."},
	{"delivery_mode", inputs, choice(func(a *m.Action) *m.DeliveryMode { return &a.Delivery }, deliveries...),
		"Use foreground, which takes the user's focus, only when a verdict recommends it."},
	{"bring_to_front", inputs, flag(func(a *m.Action) *bool { return &a.BringToFront }), "Raise the window first. Needs foreground."},
	{"capture_after", thenLook, flag(func(a *m.Action) *bool { return &a.CaptureAfter }), "Capture the target again after a success."},
	{stepsParam, only(m.Batch), field{schema: schema{Type: "array", Items: &schema{Type: "object"}}, meant: func(a *m.Action) bool { return len(a.Steps) > 0 }},
		"batch: up to 50 actions with these same parameters. It stops at the first that fails."},
	// A read ignores its key: repeating one is always safe, and a stored one would be stale.
	{"idempotency_key", kinds, text(func(a *m.Action) *string { return &a.IdempotencyKey }), "A repeat of an input with the same key returns the first outcome and sends nothing."},
}

// The first of each is its default.
var (
	modes      = []m.CaptureMode{m.ModeSOM, m.ModeVision, m.ModeAX}
	deliveries = []m.DeliveryMode{m.Background, m.Foreground}
	buttons    = []string{"left", "right", "middle"}
	directions = []string{"down", "up", "left", "right"}
	conditions = []string{"exists", "gone", "enabled", "selected"}
)

func (p *param) takenBy(kind m.Kind) bool { return slices.Contains(p.kinds, kind) }

func names[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}
