// Package a11y is Linux's accessibility bus as a back end. The driver's list of
// elements lacks static text, a page's values, a sheet's cells and what is disabled,
// and some of its bounds are wrong. So the engine reads a window's tree itself, and
// takes from the driver only a picture and the tokens by which it acts.
package a11y

import (
	"cmp"
	"context"
	"image"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Backend is a surface.Reader, Tree and Route.
type Backend struct {
	surface.Env
	display surface.Display
	driver  surface.Reader
}

// New returns the back end for one call.
func New(env surface.Env, display surface.Display, driver surface.Reader) *Backend {
	return &Backend{Env: env, display: display, driver: driver}
}

// withBus runs use on the accessibility bus, for at most limit.
func (b *Backend) withBus(ctx context.Context, limit time.Duration, use func(context.Context, *atspi.Bus) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var bus *atspi.Bus
	switch on := b.Machine(); {
	case on == nil:
		err = atspi.ErrUnreachable
	case on.Desktop != nil:
		bus, err = atspi.Connect(ctx, on.Desktop.DialAccessibility)
	default:
		bus, err = atspi.Dial(ctx, cmp.Or(child.Getenv(on.Env, "DBUS_SESSION_BUS_ADDRESS"), "unix:path="+child.Getenv(on.Env, "XDG_RUNTIME_DIR")+"/bus"))
	}
	if err != nil {
		return err
	}
	defer bus.Close()
	return use(ctx, bus)
}

// handle leads back to an element that this back end has read.
type handle struct {
	ref, scroller atspi.Ref
	frame         frame
	// The shifts correct the bounds that the app gives for those two.
	shift, scrollerShift image.Point
	role, name           string
	seen                 image.Rectangle // the part that could be seen, on the screen
	// digest is that of the object, or 0 if its label was made from others.
	digest                           uint64
	inPage, mayOpenDialog, inToolbar bool
	// sheet names that of a cell which is written by its address, or is "".
	sheet string
}

func handleOf(e *surface.Element) *handle {
	if e == nil {
		return nil
	}
	h, _ := e.Handle.(*handle)
	return h
}

// digestOf covers what an object says and where it is, but not what has been typed in it.
func digestOf(n *atspi.Node) uint64 {
	text := n.Text
	if n.Is(atspi.Editable) {
		text = ""
	}
	return surface.KeyOf([3]string{n.Role, n.Name, text}) ^ surface.KeyOf(n.Bounds)
}

func (t *tree) element(i int) surface.Element {
	item := &t.items[i]
	n := item.Source
	h := &handle{
		ref: n.Ref, frame: t.frame, role: n.Role, name: n.Name, seen: item.Bounds.Intersect(n.Bounds.Add(item.Shift)), shift: item.Shift,
		inPage: item.InPage, inToolbar: item.InToolbar, mayOpenDialog: !item.InPage && mayOpenDialog(n),
	}
	if n.Is(atspi.Editable) || len(n.Children) == 0 && !item.InPage || !item.Static && n.Name != "" {
		h.digest = digestOf(n)
	}
	if item.Scroller != nil {
		h.scroller, h.scrollerShift = item.Scroller.Source.Ref, item.Scroller.Shift
	}
	e := surface.Element{
		Element: m.Element{
			Role: n.Role, Label: strings.TrimSpace(item.Label), Value: item.Value, Bounds: surface.ToRect(item.Bounds), Checked: item.Checked,
			Disabled: !item.Static && !n.Is(atspi.Enabled|atspi.Sensitive), Selected: n.Is(atspi.Selected) || item.Checked == m.CheckedOn,
			Focused: n.Is(atspi.Focused), Expanded: n.Is(atspi.Expanded), Row: item.Row,
		},
		Key: surface.KeyOf(n.Ref), Handle: h, Box: item.Box, Zone: item.Zone, Static: item.Static, InPage: item.InPage, OffScreen: item.Bounds.Empty(),
		PressesEnter: item.AppliesOnEnter, TakesLines: n.Has("EditableText") && n.Is(atspi.MultiLine) && n.Role != "table cell",
	}
	if sheet := item.Scroller; n.Role == "table cell" && n.Is(atspi.Editable) && sheet != nil && sheet.Source.Role == "document spreadsheet" {
		if t.hasOffice && t.sheet() != nil {
			h.sheet = strings.TrimPrefix(t.sheet().Name, "Sheet ")
		}
		e.PressesEnter = h.sheet == ""
	}
	switch {
	case item.Static:
		e.Role = surface.RoleStatic
	case n.Role == "table cell" && !item.InPage: // A sheet makes its cells afresh, and a list reuses them.
		e.Key = surface.KeyOf(e.Label)
	case n.Role == "terminal":
		e.Value = strings.TrimRight(e.Value, "\n")
	case n.Role == "text" && e.Label == "": // As the driver does, on which programs rely.
		e.Label = strings.TrimSpace(e.Value)
	}
	if len(item.Options) > 0 {
		e.Options = &m.Options{Labels: item.Options}
	}
	return e
}

// Unchanged implements surface.Tree.
func (b *Backend) Unchanged(ctx context.Context, e *surface.Element) (same bool, err error) {
	h := handleOf(e)
	if h == nil || h.digest == 0 {
		return false, nil
	}
	err = b.withBus(ctx, b.Limits.Read(), func(ctx context.Context, bus *atspi.Bus) error {
		n, err := bus.Mapped(h.frame.mapping).Node(ctx, h.ref)
		same = err == nil && !n.Is(atspi.Defunct) && digestOf(n) == h.digest
		return ctx.Err()
	})
	if err != nil && ctx.Err() == nil {
		return false, errNoAnswer
	}
	return same, err
}

var errNoAnswer = surface.NotSent(m.CodeTargetChanged, "the app does not answer; wait, and capture again")
