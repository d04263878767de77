package messages

import "encoding/json"

// Kind names an action of the computer_use tool.
type Kind string

// Actions that only look. They need no grant.
const (
	Capture     Kind = "capture"
	ListApps    Kind = "list_apps"
	ListWindows Kind = "list_windows"
	Wait        Kind = "wait"
	WaitFor     Kind = "wait_for"
	Zoom        Kind = "zoom"
	Read        Kind = "read"
)

// Actions that change something. Each passes the approval gate.
const (
	Click       Kind = "click"
	DoubleClick Kind = "double_click"
	RightClick  Kind = "right_click"
	MiddleClick Kind = "middle_click"
	Drag        Kind = "drag"
	Scroll      Kind = "scroll"
	Type        Kind = "type"
	Key         Kind = "key"
	SetValue    Kind = "set_value"
	FocusApp    Kind = "focus_app"
	LaunchApp   Kind = "launch_app"

	Hover        Kind = "hover"
	TripleClick  Kind = "triple_click"
	Menu         Kind = "menu"
	SetClipboard Kind = "set_clipboard"
	CloseWindow  Kind = "close_window"
	MoveWindow   Kind = "move_window"
	Navigate     Kind = "navigate"
)

// GetClipboard changes nothing, but needs a grant on a desktop that is shared
// with a person, whose clipboard may hold a password.
const GetClipboard Kind = "get_clipboard"

// Actions for when the whole screen is the target. What goes down stays down
// until it is released, or for 30 s after the last input.
const (
	MouseDown      Kind = "mouse_down"
	MouseUp        Kind = "mouse_up"
	KeyDown        Kind = "key_down"
	KeyUp          Kind = "key_up"
	CursorPosition Kind = "cursor_position" // It only looks.
)

// Confirm succeeds only if a person agrees to its Text now. No rule, grant or
// bypass answers for them. It is for programs, and the tool's schema leaves it out.
const Confirm Kind = "confirm"

// AskPerson asks a person to take over for the reason in Text, such as a sign-in,
// and waits until they hand the screen back. If it names a field, it asks them for
// a secret to go there, and the result's Content is its placeholder. It needs no grant.
const AskPerson Kind = "ask_person"

// Batch runs its steps in order, each through the gate, and stops at the
// first that fails.
const Batch Kind = "batch"

// CaptureMode says what a capture returns.
type CaptureMode string

// The capture modes.
const (
	ModeSOM    CaptureMode = "som"    // the elements, and an image with their numbers drawn on it
	ModeVision CaptureMode = "vision" // the image alone
	ModeAX     CaptureMode = "ax"     // the elements alone
)

// DeliveryMode says whether input may take the keyboard focus and the pointer.
type DeliveryMode string

// The delivery modes. The engine never changes Background or Foreground into the other.
const (
	Background DeliveryMode = "background"
	Foreground DeliveryMode = "foreground"
	// Auto lets the engine pick the one that works. It needs the key of the
	// one that it picks, and Result.Delivery says which that was.
	Auto DeliveryMode = "auto"
)

// Action is one call of the computer_use tool. A field that its Kind does not
// take must be left zero; otherwise the action is refused.
type Action struct {
	Kind Kind `json:"action"`

	// App selects the window for Capture and FocusApp ("screen" captures the
	// whole screen), and names the program for LaunchApp. On input it is only
	// a check: input that names another app than the target is refused.
	App string `json:"app,omitempty"`
	// Title selects a window by a part of its title.
	Title string `json:"title,omitempty"`
	// PID and WindowID together select one exact window.
	PID      int   `json:"pid,omitempty"`
	WindowID int64 `json:"window_id,omitempty"`

	// Mode applies to Capture and to CaptureAfter. Default: ModeSOM.
	Mode CaptureMode `json:"mode,omitempty"`
	// Query lists only the elements whose role, label or value contains it.
	Query string `json:"query,omitempty"`
	// MaxElements bounds the element walk; 0 lifts the bound. Default: the
	// engine's setting.
	MaxElements *int `json:"max_elements,omitempty"`
	// NoMarks leaves the element numbers off a ModeSOM image, which is then
	// passed on without being decoded.
	NoMarks bool `json:"no_marks,omitempty"`
	// MaxPixels bounds the area of the screen's image, for a model that takes less
	// than the engine's own bound.
	MaxPixels int `json:"max_pixels,omitempty"`
	// ForceImage returns the image even if it equals the last one.
	ForceImage bool `json:"force_image,omitempty"`
	// OnlyChanges lists only what differs from the last capture of the same
	// window. The other elements keep their numbers.
	OnlyChanges bool `json:"only_changes,omitempty"`
	// Page is the page of text that Read or GetClipboard returns. Default: 1.
	Page int `json:"page,omitempty"`
	// Range is the cells of a sheet that Read or SetValue is for, such as "A1:F30" or "Totals!B2".
	Range string `json:"range,omitempty"`

	// Element is an index from the last capture. It wins over Coordinate.
	Element *int `json:"element,omitempty"`
	// Coordinate is a pixel of the last capture's image.
	Coordinate *Point `json:"coordinate,omitempty"`
	// Button is left (the default), right or middle. On the screen a Click may also
	// have back or forward.
	Button string `json:"button,omitempty"`
	// Modifiers are held during a click, drag, scroll or key.
	Modifiers []string `json:"modifiers,omitempty"`

	// The two ends of a Drag: an element or a coordinate for each.
	FromElement    *int   `json:"from_element,omitempty"`
	ToElement      *int   `json:"to_element,omitempty"`
	FromCoordinate *Point `json:"from_coordinate,omitempty"`
	ToCoordinate   *Point `json:"to_coordinate,omitempty"`
	// Waypoints are the points that a Drag on the screen passes through.
	Waypoints []Point `json:"waypoints,omitempty"`

	// Direction is up, down (the default), left or right.
	Direction string `json:"direction,omitempty"`
	// Amount is the number of wheel ticks, 1 to 50. Default: 3.
	Amount int `json:"amount,omitempty"`

	// Path names a menu and the items to choose in turn, for Menu.
	Path []string `json:"path,omitempty"`

	// Text is what Type enters or SetClipboard copies, or the reason for AskPerson.
	Text string `json:"text,omitempty"`
	// Keys is the chord that Key presses, such as "ctrl+s".
	Keys string `json:"keys,omitempty"`
	// Repeat is how often Key presses its chord on the screen, at most 100. Default: once.
	Repeat int `json:"repeat,omitempty"`
	// Value is what SetValue writes, or the value that WaitFor expects.
	Value *string `json:"value,omitempty"`

	// Seconds is how long Wait sleeps (default 1) or WaitFor polls (default
	// 5), at most 30. KeyDown releases its keys after so long, at most 300.
	// AskPerson waits so long (default 50), at most 3,600.
	Seconds *float64 `json:"seconds,omitempty"`
	// Label and Role name the element of an input or of Read, in place of its
	// number, and Within is text of its row, card, group or dialog. For Drag they
	// name the start, and ToLabel the end. Label and Role also choose the element
	// that WaitFor watches; with neither it watches the window.
	Role    string `json:"role,omitempty"`
	Label   string `json:"label,omitempty"`
	Within  string `json:"within,omitempty"`
	ToLabel string `json:"to_label,omitempty"`
	// Expect is a text that the window of an input must show, or have in its title.
	// It is waited for as a name is.
	Expect string `json:"expect,omitempty"`
	// Until is what WaitFor expects: exists (the default), gone, enabled or
	// selected.
	Until string `json:"until,omitempty"`

	// Region is the part of the last capture's image that Zoom enlarges.
	Region *Rect `json:"region,omitempty"`

	// URL is where Navigate goes, in the front tab or with NewTab in another.
	URL    string `json:"url,omitempty"`
	NewTab bool   `json:"new_tab,omitempty"`
	// Source has Read return a page's console or its requests, and File a file of the desktop's home.
	Source string `json:"source,omitempty"`
	File   string `json:"file,omitempty"`

	// BundleID, URLs, Arguments and NewInstance go with LaunchApp.
	BundleID    string   `json:"bundle_id,omitempty"`
	URLs        []string `json:"urls,omitempty"`
	Arguments   []string `json:"arguments,omitempty"`
	NewInstance bool     `json:"new_instance,omitempty"`

	// RaiseWindow makes FocusApp raise the window as well as select it.
	RaiseWindow bool `json:"raise_window,omitempty"`
	// Delivery applies to input. Default: Background.
	Delivery DeliveryMode `json:"delivery_mode,omitempty"`
	// BringToFront raises the target before Foreground input.
	BringToFront bool `json:"bring_to_front,omitempty"`
	// CaptureAfter captures the target again once the action has succeeded.
	CaptureAfter bool `json:"capture_after,omitempty"`

	// Steps are the actions of a Batch, at most 50.
	Steps []Action `json:"steps,omitempty"`

	// IdempotencyKey makes a repeat of this action return the first outcome
	// and send nothing. Keys are shared by all users of one store.
	IdempotencyKey string `json:"idempotency_key,omitempty"`
}

// RawCall calls one of the driver's own tools by name. It passes the same
// checks and needs the same key as the action that does the same.
type RawCall struct {
	Tool string `json:"tool"`
	// Arguments is a JSON object. The session label is added, and for input
	// the target's pid and window_id.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// IdempotencyKey is as for an Action.
	IdempotencyKey string `json:"idempotency_key,omitempty"`
}
