// Package surface is what the tool's pipeline and its back ends say to each other.
// It imports none of them. One capture can draw on several back ends, so they are
// split by what they can do.
package surface

import (
	"context"
	"image"
	"log/slog"

	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Backends are those of one call.
type Backends struct {
	Driver  Driver
	Display Display
	Pages   Pages
	Tree    Tree
	// Readers and Routes are tried in order.
	Readers []Reader
	Routes  []Route
}

// Env is what every back end is told.
type Env struct {
	// OS is the driver's system, as GOOS names it.
	OS     string
	Limits settle.Limits
	Log    *slog.Logger
	// Private says that no person uses the desktop.
	Private bool
	// DriverSettings are those that the driver was given at its start.
	DriverSettings map[string]string
	// Machine returns where the apps run, once a driver is ready.
	Machine func() *process.Machine
}

// A Reader reads a window's elements.
type Reader interface {
	// Read fails with ErrNotMine to pass the window to the next Reader.
	Read(ctx context.Context, w Window, opts ReadOptions) (*Snapshot, error)
}

// A Route is a way for input to reach an app.
type Route interface {
	// Prepare changes nothing. It finds what is wrong with an input before anyone
	// is asked about it, and fails with ErrNotMine to pass it to the next Route.
	Prepare(ctx context.Context, in *Input) (Delivery, error)
}

// A Delivery sends an input that has passed the gate and is in the journal, and
// notes in r what it did. A *messages.Error from it speaks of the last step alone.
// Any other error leaves the outcome unknown once something was written.
type Delivery func(ctx context.Context, w Writer, r *Report) error

// Writer is the worker's, and the only way to change anything.
type Writer interface {
	// Write runs write, unless the caller has left. write returns a Pending if it
	// gave up on something that an app may yet carry out.
	Write(ctx context.Context, write func() (Pending, error)) error
}

// A Pending waits until an input can land no more, and reports false if ctx ends
// first. It outlives its call and its driver, and may be asked again.
type Pending func(ctx context.Context) (over bool)

// A Screen is the whole screen, as the driver or the display server shows it.
type Screen interface {
	Screenshot(ctx context.Context) (Shot, error)
	// Pointer and Receiver go by the units in which windows are placed.
	Pointer(ctx context.Context) (image.Point, error)
	// Receiver returns the window that would get a click at a point or, for nil,
	// a key. It is zero for the bare desktop.
	Receiver(ctx context.Context, at *image.Point) (Window, error)
}

// Driver is what the driver tells on every system.
type Driver interface {
	Screen
	// Windows lists the windows, front first: all of a process's or, for 0, anyone's.
	Windows(ctx context.Context, pid int, onScreenOnly bool) (Windows, error)
	// Locate returns a window as it is now, or nil if it has gone.
	Locate(ctx context.Context, w Window) (*Window, error)
	Apps(ctx context.Context) ([]App, error)
	// WhyNoWindows says why an empty list may be wrong, or is "".
	WhyNoWindows(ctx context.Context) string
	// Picture and Zoom leave the tokens of the last capture usable.
	Picture(ctx context.Context, w Window) (*m.Image, error)
	Zoom(ctx context.Context, w Window, space Space, region image.Rectangle) (*m.Image, error)
	// RawRead makes a raw call that only reads, and returns the window that it captured, if any.
	RawRead(ctx context.Context, call *raw.Call) (m.Result, *Snapshot, error)
}

// Display is a display server that the engine may use itself. Where there is
// none, Windows returns nil, Has returns false, and nothing else may be asked.
type Display interface {
	Screen
	// Windows returns the windows and popups, front first.
	Windows(ctx context.Context) Windows
	// Has reports whether a window of the driver's is on this display. It is not
	// if the driver's command leads to another machine.
	Has(ctx context.Context, w Window) bool
	Active(ctx context.Context) int64
	Size(ctx context.Context) (image.Point, error)
	Picture(ctx context.Context, area image.Rectangle) (*image.RGBA, error)
	ClipboardIsEmpty(ctx context.Context) bool
	// AwaitRead waits until a window's app has read the input that it has been sent.
	AwaitRead(ctx context.Context, w Window)
	// Backlog is AwaitRead for later.
	Backlog(w Window) Pending
	// IsBehind reports whether the app that was last given real input has yet to show that it read it.
	IsBehind() bool
	// Holding reports whether keys or buttons are being kept down, and puts off their release.
	Holding(ctx context.Context) bool
	Release(ctx context.Context)
	// Devices lends the real pointer and keyboard to one delivery.
	Devices(ctx context.Context, in *Input, w Writer, r *Report) Devices
}

// Devices are the real pointer and keyboard, aimed at one window. Each method
// sends nothing if its input would reach another.
type Devices interface {
	// In aims them at another window.
	In(w Window) Devices
	Focus(ctx context.Context) error
	// Click presses the input's button or turns its wheel, with its modifiers.
	Click(ctx context.Context, at image.Point) error
	// Tap is one click of the left button.
	Tap(ctx context.Context, at image.Point, modifiers ...string) error
	Hover(ctx context.Context, at image.Point) error
	// Wheel scrolls down by a number of notches, or up by a negative one.
	Wheel(ctx context.Context, at image.Point, notches int) error
	Drag(ctx context.Context, from, to image.Point) error
	Key(ctx context.Context, names ...string) error
	Type(ctx context.Context, text string) error
	// TypeInput gives the window the keyboard, clicks the input's pixel if it has one, and types its text.
	TypeInput(ctx context.Context) error
}

// Pages knows what the windows of launched browsers show.
type Pages interface {
	// Launched reports whether a window is one of theirs.
	Launched(w Window) bool
	// Front returns the zero Document for any other window.
	Front(ctx context.Context, w Window) (Document, error)
	// HasKeys reports whether keys go to that document, and not to the browser's own controls.
	HasKeys(ctx context.Context, w Window) bool
	// Permit tells the browsers which files they may open.
	Permit(access FileAccess)
	// Hold says whether the browsers, and any that this call starts, hold each request that writes.
	Hold(on bool)
	// Attend has judge rule on those, from another goroutine, until Attend(nil) has returned.
	Attend(judge Judge)
	// AwaitHeld waits until it has ruled on all that are held.
	AwaitHeld(ctx context.Context)
	// Focused returns the element of a page's capture that has the keyboard, if it is among some, or nil.
	Focused(ctx context.Context, c *Capture, among func(*Element) bool) *Element
	// Outlook tells where a press on an element would lead, by Enter or otherwise.
	Outlook(ctx context.Context, e *Element, byEnter bool) Outlook
	// Unchanged reports whether an element, and with withRow the rest of its row, are known to say what they did.
	Unchanged(ctx context.Context, e *Element, withRow bool) bool
	// News returns what the browsers have done since they were last asked, and no capture shows.
	News(ctx context.Context) (notes []string, files []m.Download)
	// ReadLog returns the console or the requests of a window's front tab.
	ReadLog(ctx context.Context, w Window, source string) (string, error)
}

// A Document is what one tab shows, until it navigates or opens a dialog.
type Document struct {
	Key uint64
	// Title is the page's, or the question of its dialog.
	Title string
}

// Tree can look at a part of a window without reading all of it.
type Tree interface {
	// Unchanged reports whether an element is known to be as it was read.
	Unchanged(ctx context.Context, e *Element) (bool, error)
	// ShownFiles returns the files in a browser's window, and with withHidden those in its other tabs too.
	// It fails if the browser has stopped answering. One that is not accessible shows none.
	ShownFiles(ctx context.Context, w Window, withHidden bool) ([]ShownFile, error)
	// TypedAddress returns what a browser's address bar holds, if that has the keyboard.
	TypedAddress(ctx context.Context, w Window) (before, selected, after string)
	// Chooser returns nil unless a browser's dialog may be one that gives it a file.
	Chooser(ctx context.Context, dialog Window) *Chooser
}

// A Browser is the connection to a browser that the engine has launched. An actor owns it.
type Browser interface {
	// Serve follows the browser until it ends or Close is called, and says why it stopped.
	Serve() error
	// HandOver holds no request while lasts is true, since a person has the screen and needs no approval.
	HandOver(lasts func() bool)
	Close()
}
