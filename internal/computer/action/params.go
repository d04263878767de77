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
	captureParams      = []string{"mode", "query", "max_elements", "no_marks", "force_image", "only_changes"}
	captureAfterParams = with(captureParams, "capture_after")
	followedParams     = with(windowParams, captureAfterParams...)
	inputParams        = with(followedParams, "delivery_mode", "bring_to_front", "expect")
	elementParams      = []string{"element", "label", "role", "within"}
	spotParams         = slices.Concat(inputParams, elementParams, []string{"coordinate"})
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
	clear  func(*m.Action)
	// meant is false for a value that says nothing: zero, or the default.
	meant func(*m.Action) bool
}

const stepsParam, keyParam = "steps", "idempotency_key"

var params = []param{
	{"app", text(func(a *m.Action) *string { return &a.App }),
		`The app to capture, focus, launch or wait for; "screen" makes the whole screen the target. On input it only checks the target.`},
	{"title", text(func(a *m.Action) *string { return &a.Title }), "Part of the title of the window to capture, focus or wait for."},
	{"pid", id(func(a *m.Action) *int { return &a.PID }), "With window_id, one exact window."},
	{"window_id", id(func(a *m.Action) *int64 { return &a.WindowID }), "Goes with pid."},
	{"mode", choice(func(a *m.Action) *m.CaptureMode { return &a.Mode }, modes...), "som: elements and a numbered image. vision: image. ax: elements, the cheapest."},
	{"query", text(func(a *m.Action) *string { return &a.Query }), "Only what contains this, or has this state, such as checked."},
	{"max_elements", walkBound(), "Default 200; 0 lists everything."},
	{"no_marks", flag(func(a *m.Action) *bool { return &a.NoMarks }), "No numbers on the image."},
	{"force_image", flag(func(a *m.Action) *bool { return &a.ForceImage }), "Send an unchanged image too."},
	{"only_changes", flag(func(a *m.Action) *bool { return &a.OnlyChanges }), "List only what changed; the rest keep their numbers."},
	{"max_pixels", count(func(a *m.Action) *int { return &a.MaxPixels }, 0), "Bound on the image's area."},
	{"element", index(func(a *m.Action) **int { return &a.Element }), "A number from the last capture. Prefer it to coordinate."},
	{"coordinate", point(func(a *m.Action) **m.Point { return &a.Coordinate }), "[x, y] in the last image; for move_window, on the screen."},
	{"button", choice(func(a *m.Action) *string { return &a.Button }, buttons...), "For clicks and drag."},
	{"modifiers", list(func(a *m.Action) *[]string { return &a.Modifiers }), "Keys to hold: ctrl, shift, alt, cmd."},
	{"from_element", index(func(a *m.Action) **int { return &a.FromElement }), "Drag start."},
	{"to_element", index(func(a *m.Action) **int { return &a.ToElement }), "Drag end."},
	{"from_coordinate", point(func(a *m.Action) **m.Point { return &a.FromCoordinate }), "Drag start."},
	{"to_coordinate", point(func(a *m.Action) **m.Point { return &a.ToCoordinate }), "Drag end."},
	{"waypoints", waypoints(), "Screen only: the points that a drag passes through."},
	{"direction", choice(func(a *m.Action) *string { return &a.Direction }, directions...), "For scroll."},
	{"amount", scrollAmount(), "Wheel ticks (default 3)."},
	{"text", text(func(a *m.Action) *string { return &a.Text }), "For type and set_clipboard. ask_person: what a person should do, such as a sign-in; with label, they give a secret for that field."},
	{"keys", chord(), `One chord, such as "return" or "ctrl+s".`},
	{"repeat", count(func(a *m.Action) *int { return &a.Repeat }, 1), "Screen only: how often key presses."},
	{"value", value(), "set_value: text, an option's label, a number or an ISO date. wait_for: the value expected."},
	{"path", list(func(a *m.Action) *[]string { return &a.Path }), `menu: such as ["File", "Save As"].`},
	{"url", text(func(a *m.Action) *string { return &a.URL }), "navigate: an address, back, forward or reload. It starts a browser if need be."},
	{"new_tab", flag(func(a *m.Action) *bool { return &a.NewTab }), "For navigate."},
	{"source", text(func(a *m.Action) *string { return &a.Source }), "read: a page's console or network."},
	{"file", text(func(a *m.Action) *string { return &a.File }), "read: a file of the home, such as a download."},
	{"page", page(), "read, get_clipboard: the page of a long text."},
	{"range", text(func(a *m.Action) *string { return &a.Range }), "read, set_value: cells, as A1:F30 or Sheet2!B2; value has lines with tabs."},
	{"seconds", seconds(), "For wait (default 1) and wait_for (5), at most 30."},
	{"role", text(func(a *m.Action) *string { return &a.Role }), "Narrows label, such as button or entry."},
	{"label", text(func(a *m.Action) *string { return &a.Label }), "An element's name, or the text beside a field. wait_for: part of any text."},
	{"within", text(func(a *m.Action) *string { return &a.Within }), "Narrows label: text of its row, card, group or dialog."},
	{"expect", text(func(a *m.Action) *string { return &a.Expect }), "Act only if the window shows this text."},
	{"to_label", text(func(a *m.Action) *string { return &a.ToLabel }), "Drag end; label is the start."},
	{"until", choice(func(a *m.Action) *string { return &a.Until }, conditions...), "For wait_for."},
	{"region", region(), "[x, y, width, height] for zoom and move_window."},
	{"name", launchName(), "launch_app: the same as app."},
	{"bundle_id", text(func(a *m.Action) *string { return &a.BundleID }), "launch_app: in place of app."},
	{"urls", list(func(a *m.Action) *[]string { return &a.URLs }), "launch_app: URLs or files to open."},
	{"arguments", list(func(a *m.Action) *[]string { return &a.Arguments }), "For launch_app."},
	{"new_instance", flag(func(a *m.Action) *bool { return &a.NewInstance }), "launch_app: another copy (macOS)."},
	{"raise_window", flag(func(a *m.Action) *bool { return &a.RaiseWindow }), "focus_app: also raise or restore it."},
	{"delivery_mode", choice(func(a *m.Action) *m.DeliveryMode { return &a.Delivery }, deliveries...),
		"Leave it out unless a verdict says otherwise. foreground takes the user's focus; auto does if it must."},
	{"bring_to_front", flag(func(a *m.Action) *bool { return &a.BringToFront }), "Raise the window first. Needs foreground."},
	{"capture_after", flag(func(a *m.Action) *bool { return &a.CaptureAfter }), "Then capture the target, or the dialog that opened."},
	{stepsParam, field{schema: schema{Type: "array"}, clear: func(a *m.Action) { a.Steps = nil }, meant: func(a *m.Action) bool { return len(a.Steps) > 0 }},
		"batch: up to 50 actions. It stops at the first that fails."},
	{keyParam, text(func(a *m.Action) *string { return &a.IdempotencyKey }), "A repeat with this key sends nothing."},
}

// The first value of each choice is its default.
var (
	modes        = []m.CaptureMode{m.ModeSOM, m.ModeVision, m.ModeAX}
	deliveries   = []m.DeliveryMode{m.Background, m.Foreground, m.Auto}
	buttons      = []string{"left", "right", "middle"}
	clickButtons = with(buttons, "back", "forward")
	directions   = []string{"down", "up", "left", "right"}
	conditions   = []string{"exists", "gone", "enabled", "selected"}
)

func names[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}
