package action

import (
	"slices"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Groups of parameters that actions share.
var (
	windowParams = []string{"app", "pid", "window_id"}
	// captureParams shape a capture. They apply to another action only with
	// capture_after, and are no part of a fingerprint.
	captureParams      = []string{"mode", "query", "max_elements", "no_marks", "force_image"}
	captureAfterParams = with(captureParams, "capture_after")
	followedParams     = with(windowParams, captureAfterParams...)
	inputParams        = with(followedParams, "delivery_mode", "bring_to_front")
	spotParams         = with(inputParams, "element", "coordinate")
	clickParams        = with(spotParams, "button", "modifiers")
)

func with(group []string, more ...string) []string { return slices.Concat(group, more) }

// param is one parameter of the tool.
type param struct {
	name  string
	field field
	help  string
}

// field ties a parameter to its place in an Action.
type field struct {
	schema schema
	read   func(*m.Action, jsonscan.Value) error
	get    func(*m.Action) any
	// meant is false for a value that says nothing: zero, or the default.
	meant func(*m.Action) bool
}

const stepsParam, keyParam = "steps", "idempotency_key"

var params = []param{
	{"app", text(func(a *m.Action) *string { return &a.App }),
		`capture, focus_app: the app's name; "screen" captures the whole screen, "desktop" the desktop. launch_app: the program. On input it only checks the target, and never changes it.`},
	{"pid", id(func(a *m.Action) *int { return &a.PID }),
		"With window_id, one exact window from list_windows. list_windows: only this process."},
	{"window_id", id(func(a *m.Action) *int64 { return &a.WindowID }), "Goes with pid."},
	{"mode", choice(func(a *m.Action) *m.CaptureMode { return &a.Mode }, modes...),
		"som: elements and a numbered image. vision: image only. ax: elements only, the cheapest."},
	{"query", text(func(a *m.Action) *string { return &a.Query }), "List only elements whose role, label or value contains this."},
	{"max_elements", walkBound(), "Bound on the element walk (default 200, 0 for none)."},
	{"no_marks", flag(func(a *m.Action) *bool { return &a.NoMarks }), "Leave the numbers off a som image."},
	{"force_image", flag(func(a *m.Action) *bool { return &a.ForceImage }), "Send the image even if it has not changed."},
	{"element", index(func(a *m.Action) **int { return &a.Element }), "Index from the last capture. Prefer it to coordinate."},
	{"coordinate", point(func(a *m.Action) **m.Point { return &a.Coordinate }), "[x, y] in the last capture's image."},
	{"button", choice(func(a *m.Action) *string { return &a.Button }, buttons...), "For clicks and drag."},
	{"modifiers", list(func(a *m.Action) *[]string { return &a.Modifiers }), "Keys to hold: ctrl, shift, alt, cmd, win, fn."},
	{"from_element", index(func(a *m.Action) **int { return &a.FromElement }), "Where a drag starts."},
	{"to_element", index(func(a *m.Action) **int { return &a.ToElement }), "Where a drag ends."},
	{"from_coordinate", point(func(a *m.Action) **m.Point { return &a.FromCoordinate }), "[x, y] where a drag starts."},
	{"to_coordinate", point(func(a *m.Action) **m.Point { return &a.ToCoordinate }), "[x, y] where a drag ends."},
	{"direction", choice(func(a *m.Action) *string { return &a.Direction }, directions...), "For scroll."},
	{"amount", scrollAmount(), "Wheel ticks, 1 to 50 (default 3)."},
	{"text", text(func(a *m.Action) *string { return &a.Text }), "What type enters."},
	{"keys", chord(), `One chord for key, such as "return" or "ctrl+s".`},
	{"value", value(), "set_value: the element's new value. wait_for: the value to wait for."},
	{"seconds", seconds(), "How long wait sleeps (default 1) or wait_for polls (default 5), at most 30."},
	{"role", text(func(a *m.Action) *string { return &a.Role }), "wait_for: the element's role. Without role or label it watches the window."},
	{"label", text(func(a *m.Action) *string { return &a.Label }), "wait_for: part of the element's label."},
	{"until", choice(func(a *m.Action) *string { return &a.Until }, conditions...), "What wait_for expects."},
	{"region", region(), "zoom: [x, y, width, height] in the last capture's image."},
	{"name", launchName(), "launch_app: the program, in place of app."},
	{"bundle_id", text(func(a *m.Action) *string { return &a.BundleID }), "launch_app: the bundle id, in place of a name."},
	{"urls", list(func(a *m.Action) *[]string { return &a.URLs }), "launch_app: URLs or files to open."},
	{"arguments", list(func(a *m.Action) *[]string { return &a.Arguments }), "launch_app: command-line arguments."},
	{"new_instance", flag(func(a *m.Action) *bool { return &a.NewInstance }), "launch_app: start another copy (macOS)."},
	{"raise_window", flag(func(a *m.Action) *bool { return &a.RaiseWindow }), "focus_app: raise the window as well as select it."},
	{"delivery_mode", choice(func(a *m.Action) *m.DeliveryMode { return &a.Delivery }, deliveries...),
		"Use foreground, which takes the user's focus, only when a verdict recommends it."},
	{"bring_to_front", flag(func(a *m.Action) *bool { return &a.BringToFront }), "Raise the window first. Needs foreground."},
	{"capture_after", flag(func(a *m.Action) *bool { return &a.CaptureAfter }), "Capture the target again after a success."},
	{stepsParam, field{schema: schema{Type: "array", Items: &schema{Type: "object"}}, meant: func(a *m.Action) bool { return len(a.Steps) > 0 }},
		"batch: up to 50 actions with these same parameters. It stops at the first that fails."},
	{keyParam, text(func(a *m.Action) *string { return &a.IdempotencyKey }), "Unique to one intended input, such as a UUID. A repeat returns the first outcome and sends nothing."},
}

// The first value of each choice is its default.
var (
	modes      = []m.CaptureMode{m.ModeSOM, m.ModeVision, m.ModeAX}
	deliveries = []m.DeliveryMode{m.Background, m.Foreground}
	buttons    = []string{"left", "right", "middle"}
	directions = []string{"down", "up", "left", "right"}
	conditions = []string{"exists", "gone", "enabled", "selected"}
)

func names[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}
