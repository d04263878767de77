package surface

import (
	"cmp"
	"context"
	"errors"
	"image"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Binding says what an input or a read relies on, and so what it cannot outlive.
type Binding int

// The bindings, from the loosest.
const (
	Unbound   Binding = iota
	ToWindow          // the target, which belongs to one generation
	ToCapture         // an element or a pixel, which belongs to one capture
	ToScreen          // the whole screen, as one generation captured it
)

// Input is an action that has been aimed. The pipeline brings it up to date just
// before it is sent, so a Delivery reads it then.
type Input struct {
	*action.Plan
	// Raw is the call that the plan stands for, or nil for an action of the tool.
	Raw     *raw.Call
	Binding Binding
	// Window is the target or, on the screen, the input's receiver.
	Window Window
	// Capture is nil if the target has none that is current.
	Capture *Capture
	// At is where the input goes, or where a drag starts. To is where that ends.
	At, To Spot
	// ByPixel is set by a Route that goes by the pixel at an element's centre, which a resize would move.
	ByPixel bool
	// Launches is set by a Route that must start a program first.
	Launches bool
	// Screen is nil unless the target is the whole screen.
	Screen *ScreenAim
	// Document is the Key of the page that the input must reach, or 0.
	Document uint64
	// Page is set by a Route to a launched browser.
	Page PageAim
	// Files are those that the gate has let a browser read.
	Files FileAccess
	// BrowserHasKeys says that the last input went to a browser's own controls.
	BrowserHasKeys bool
}

// A Spot is an element or a pixel of the capture. With neither, it is the focus.
type Spot struct {
	Element *Element
	Pixel   *m.Point
}

// IsZero reports whether the spot names nothing.
func (s Spot) IsZero() bool { return s.Element == nil && s.Pixel == nil }

// ScreenAim is where on the screen an input is going.
type ScreenAim struct {
	// Direct says that it is the screen of the engine's own Display.
	Direct bool
	// Path has the pixels that the pointer visits. It is empty for keys to the focus.
	Path []image.Point
	// Holding says that something is being kept down, and Held names the keys among it.
	Holding bool
	Held    []string
}

// Foreground reports whether the input may use the focus and the real pointer.
func (in *Input) Foreground() bool { return in.Delivery == m.Foreground }

// Clicks returns how often the input presses its button, or 0 if it is no click.
func (in *Input) Clicks() int {
	switch in.Kind {
	case m.Click, m.RightClick, m.MiddleClick:
		return 1
	case m.DoubleClick:
		return 2
	case m.TripleClick:
		return 3
	default:
		return 0
	}
}

// PixelOf returns a spot's pixel, or the one at its element's centre.
func (in *Input) PixelOf(s Spot) (m.Point, error) {
	if s.Element == nil {
		return *s.Pixel, nil
	}
	if s.Element.Bounds.Empty() {
		return m.Point{}, NotSent(m.CodeOutOfBounds, "element %d is not on screen; scroll it into view and capture again", s.Element.Index)
	}
	middle := m.Point(Centre(FromRect(s.Element.Bounds)))
	return middle, in.Capture.Space.Check(middle)
}

// Entered is the text or the value that the input enters.
func (in *Input) Entered() string {
	if in.Value != nil {
		return *in.Value
	}
	return in.Text
}

// Ticks reads a value that is given to a check box.
func Ticks(value string) (on, known bool) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "true", "checked", "on", "yes", "1":
		return true, true
	case "false", "unchecked", "off", "no", "0":
		return false, true
	default:
		return false, false
	}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Lines is Entered, with each line end as one newline.
func (in *Input) Lines() string { return lineEnds.Replace(in.Entered()) }

// IsASCII reports whether a text is.
func IsASCII(text string) bool { return utf8.RuneCountInString(text) == len(text) }

// Report is a route's account of a delivery, which the pipeline judges.
type Report struct {
	// Result is what the route knows. With no Outcome, all was delivered.
	m.Result
	// Landed says which steps have changed the app, so that a later refusal does
	// not mean that nothing happened.
	Landed string
	// Progress is set by an input that goes in parts.
	Progress Progress
	// Doubt is a note for the caller, unless the effect is confirmed.
	Doubt string
	// Arrived says that the app surely got the input, so no other route is worth advising.
	Arrived bool
	// Early says that the route has not waited for the app to act.
	Early bool
	// ReadBack asks the pipeline to look for the text, which the route cannot.
	ReadBack ReadBack
}

// Begin notes that a step has changed the app.
func (r *Report) Begin() { r.Landed = cmp.Or(r.Landed, "it was begun") }

// Progress counts the parts of an input that were sent, and those known to have arrived.
type Progress struct {
	Arrived, Sent, All int
	Unit               string
}

// ReadBack says how far a route can be trusted with text beyond ASCII.
type ReadBack int

// The degrees of trust.
const (
	NoReadBack ReadBack = iota
	// ToConfirm is for a route that cuts nothing.
	ToConfirm
	// MayDiffer is for one that may get it wrong, and MayCut for one that keeps as
	// many bytes as the text has characters.
	MayDiffer
	MayCut
)

// The names of the engine's own routes, as a result gives them.
const (
	RouteX11      = "x11"
	RouteBus      = "atspi"
	RouteUNO      = "uno"
	RouteDevTools = "devtools"
)

// StillLoading begins the message of an input whose page has yet to arrive.
const StillLoading = "still loading"

// EvidenceOfWindows is the driver's word for a window that opened, closed or took the focus.
const EvidenceOfWindows = "window_change"

// Start runs a program, and returns its pid.
func Start(ctx context.Context, w Writer, on *process.Machine, argv []string, files []*os.File) (pid int, err error) {
	err = w.Write(ctx, func() (_ Pending, err error) {
		pid, err = on.Start(ctx, argv, files)
		return nil, err
	})
	if errors.Is(err, process.ErrNotStarted) {
		return 0, &m.Error{Outcome: m.Refused, Code: m.CodeInvalidAction, Message: err.Error(), Cause: err}
	}
	return pid, err
}
