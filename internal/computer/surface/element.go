package surface

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"

	m "github.com/deskhand-engine/deskhand/messages"
)

// Element is a control or a run of text, whichever back end has read it.
//
// In a Snapshot its texts are whole, its Bounds are on the screen, and it has no
// Index. In a Capture it is as the caller was told.
type Element struct {
	m.Element
	// Key is the same in every reading of the same thing.
	Key uint64
	// Handle leads its Reader back to it. It is nil if only the driver knows it.
	Handle any
	// Address is nil if the driver cannot reach it.
	Address *Address
	// Box is the innermost container of the element, or nil if its Reader knows of none.
	Box  *Box
	Zone Zone
	// Static marks text that is no control. Outside a page it has no number,
	// unless a query finds it.
	Static bool
	InPage bool
	// OffScreen marks what is there, but scrolled away or in a closed menu.
	OffScreen bool
	// Noise marks what can be neither read nor usefully acted on.
	Noise bool
	// PressesEnter marks a field in which set_value ends with Enter.
	PressesEnter bool
	// TakesLines marks one to which it gives line ends as text, and not as keys.
	TakesLines bool
}

// Address is how the driver knows an element. It holds until the driver next reads the window.
type Address struct {
	Token string
	Index int
	// InImage is the element's place in the driver's own picture, or empty.
	InImage m.Rect
}

// Zone is a part of a window. Zones are listed in this order.
type Zone int8

// The zones.
const (
	InPopup    Zone = iota - 2 // an open menu or list
	InDocument                 // a web page, a text or a sheet
	InFrame                    // the rest, which in most windows is everything; it is the zero Zone
	InBrowser                  // the controls round a web page
	InToolbar                  // the toolbars round a document
)

// RoleStatic is the role of a run of text.
const RoleStatic = m.RoleStatic

// BrowserQuery is the query that lists a browser's own controls.
const BrowserQuery = "browser"

var keySeed = maphash.MakeSeed()

// KeyOf makes a Key of whatever identifies a thing.
func KeyOf[T comparable](identity T) uint64 { return maphash.Comparable(keySeed, identity) }

// IsPassword reports whether a role is a password field's.
func IsPassword(role string) bool {
	role = strings.ToLower(role)
	return strings.Contains(role, "password") || strings.Contains(role, "secure")
}

// MayHidePassword reports whether macOS or Windows gives the element's role to
// password fields and to ordinary ones alike.
func (e *Element) MayHidePassword() bool { return e.Role == "AXTextField" || e.Role == "Edit" }

// HoldsText reports whether the element's role is that of a field.
func (e *Element) HoldsText() bool {
	role := strings.ToLower(e.Role)
	return slices.ContainsFunc([]string{"text", "entry", "edit", "combo", "document", "terminal"}, func(kind string) bool { return strings.Contains(role, kind) })
}

// FirstRunes returns at most n characters of s.
func FirstRunes(s string, n int) (head string, cut bool) {
	if len(s) <= n {
		return s, false
	}
	for i := range s {
		if n == 0 {
			return s[:i], true
		}
		n--
	}
	return s, false
}

// ReadOptions say what a reading is for.
type ReadOptions struct {
	Mode m.CaptureMode
	// Limit bounds the walk; 0 lifts the bound.
	Limit int
	// Capture asks for all that input may rely on: the
	// picture that Mode names, and the driver's tokens. Without it a Reader leaves
	// the last capture's tokens usable if it can.
	Capture bool
	Query   string
}

// Snapshot is one reading of a window.
type Snapshot struct {
	// Window has the name, title and bounds that the Reader saw, where it did.
	Window   Window
	Elements []Element // in reading order
	// Inert are behind a dialog. They are not listed, but a picture shows them.
	Inert []Element
	// Found counts the elements, before a bound cut them down.
	Found int
	// Truncated says that a bound cut the walk, and Slow that time did.
	Truncated, Slow bool
	// Loading says that more is to come, and Hidden that a dialog stands in for the rest.
	Loading, Hidden bool
	// Degraded says why elements may be missing, and what to do.
	Degraded string
	// Silent says why the app gave no elements.
	Silent error
	// NoPassword says that the whole window was seen, and has no password field.
	NoPassword bool
	// Folded tells the caller of what has been left out.
	Folded []string
	// FewOffScreen elements are listed though they are off screen, if there are no more.
	FewOffScreen int
	// Text returns all that can be read of an element or, for nil, of the window.
	// Without it, the elements say all there is.
	Text func(ctx context.Context, e *Element) (text string, complete bool, err error)
	// Cells is Text for a range of a sheet, and nil if the window has none.
	Cells func(ctx context.Context, address string) (text string, complete bool, err error)
	// Rest is set if the elements have only the part of a document that is in view.
	// It says how to get the rest, if even Text is not complete.
	Rest string
	// More is set if Text may lack what no element has, nor can be waited for. It says how to get that.
	More string
	// Prose, if set, returns the text that the elements have, without going further as Text may.
	Prose func() string
	// Notes, if set, returns what else the caller should know. It may say a thing only once.
	Notes func() []string

	Image    *m.Image
	ImageErr error // why Image is nil
	// Issued says that the driver has read the window, which retired its earlier tokens.
	Issued bool
	ID     string // the driver's name for that reading

	// Document is the Key of the page that was read, or 0. Page is its Reader's own.
	Document uint64
	Page     any
}

// IsWhole reports whether an element that the snapshot lacks is not in the window.
func (s *Snapshot) IsWhole() bool {
	return len(s.Elements) > 0 && !s.Truncated && !s.Slow && !s.Loading && !s.Hidden && s.Degraded == ""
}

// AddPicture has the driver take the picture, if any, that a Reader of elements owes.
func (s *Snapshot) AddPicture(ctx context.Context, driver Reader, w Window, opts ReadOptions) error {
	if !opts.Capture || opts.Mode == m.ModeAX {
		return nil
	}
	drivers, err := driver.Read(ctx, w, ReadOptions{Mode: m.ModeVision, Limit: 1})
	if err == nil {
		s.Borrow(drivers)
	}
	return err
}

// Borrow takes from the driver's reading of the same window all but its elements.
func (s *Snapshot) Borrow(drivers *Snapshot) {
	s.Window, s.Image, s.ImageErr, s.Issued, s.ID = drivers.Window, drivers.Image, drivers.ImageErr, true, drivers.ID
}

// Capture is what input may rely on from one observation. It never changes.
type Capture struct {
	Space    Space
	Elements []Element
	// ID and Page are the Snapshot's.
	ID   string
	Page any
}

// Unnumbered is the Index of a text that has no number.
const Unnumbered = -1

// Find returns the element with a number, or nil.
func (c *Capture) Find(number *int) *Element {
	if c == nil || number == nil || *number < 0 {
		return nil
	}
	for i := range c.Elements {
		if c.Elements[i].Index == *number {
			return &c.Elements[i]
		}
	}
	return nil
}
