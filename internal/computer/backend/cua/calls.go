package cua

import (
	"cmp"
	"image"

	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	m "github.com/deskhand-engine/deskhand/messages"
)

// toolCall is the driver's tool for an input, the arguments that are the action's
// own, and how the driver is told where in a window it goes.
type toolCall struct {
	tool string
	args func(*driver.Args)
	at   surface.Spot
}

func (call toolCall) on(at surface.Spot) toolCall {
	call.at = at
	return call
}

// windowCall returns the call for an input of the pointer or the keyboard to a window.
func (b *Backend) windowCall(in *surface.Input, catalog *driverclient.Catalog, keys []string) (toolCall, error) {
	switch at := in.At; {
	case in.Kind == m.Hover:
		return toolCall{}, needsDisplay(in.Kind, "click it instead")
	case in.Kind == m.Drag:
		return b.dragCall(in, catalog, keys)
	case at.Element != nil && at.Element.Address == nil:
		return toolCall{}, surface.ErrElementGone
	case in.Clicks() > 0:
		return b.clickCall(in, catalog, keys)
	case in.Kind == m.Scroll && b.OS == "darwin" && at.IsZero(): // The driver would press arrow keys instead.
		if in.Capture == nil {
			return toolCall{}, surface.ErrNoCapture
		}
		middle := m.Point(in.Capture.Space.Shown.Div(2))
		in.ByPixel = true
		return scrolling(in, keys).on(surface.Spot{Pixel: &middle}), in.Capture.Space.Check(middle)
	case in.Kind == m.Scroll:
		return scrolling(in, keys).on(at), nil
	case in.Kind == m.Type && at.Pixel != nil && !in.Foreground() && b.OS == "linux":
		return toolCall{}, surface.NotSent(m.CodeUnsupported,
			`in the background this driver would type at the focus, not at the coordinate; give an element, or delivery_mode "foreground"`)
	case in.Kind == m.Type:
		return typing(in.Text).on(at), nil
	case in.Kind == m.SetValue:
		return toolCall{"set_value", func(a *driver.Args) { a.Set("value", *in.Value) }, at}, nil
	case len(keys) > 1 && !hotkeyNeedsAccelerator(b.OS, in):
		return toolCall{"hotkey", func(a *driver.Args) { a.List("keys", keys) }, at}, nil
	default:
		return pressing(keys).on(at), nil
	}
}

// clickCall goes by the pixel at an element's centre for a click that the driver
// would make a plain one on the element itself.
func (b *Backend) clickCall(in *surface.Input, catalog *driverclient.Catalog, held []string) (toolCall, error) {
	count, plain := in.Clicks(), in.Button == "left" && len(held) == 0
	if err := checkClickCount(b.OS, in); err != nil {
		return toolCall{}, err
	}
	at, onlyActivates := in.At, clickOnlyActivates(b.OS)
	if count == 3 || count == 2 && !plain && (onlyActivates || b.OS == "darwin") ||
		count == 1 && onlyActivates && (in.Button == "middle" || in.Button == "right" && !catalog.Has("right_click")) {
		middle, err := in.PixelOf(at)
		if err != nil {
			return toolCall{}, err
		}
		at, in.ByPixel = surface.Spot{Pixel: &middle}, true
	}
	switch {
	case count == 1 && onlyActivates && in.Button == "right" && at.Pixel == nil:
		return toolCall{"right_click", func(a *driver.Args) { a.List("modifier", held) }, at}, nil
	case count == 2 && (!catalog.Accepts("click", "count") || plain && at.Pixel == nil):
		return toolCall{"double_click", func(a *driver.Args) { addButton(a, in, held) }, at}, nil
	default:
		return clicking(in, held).on(at), nil
	}
}

// dragCall replaces elements with their centres, as the driver drags only pixels.
func (b *Backend) dragCall(in *surface.Input, catalog *driverclient.Catalog, held []string) (toolCall, error) {
	if len(held) > 0 && dropsDragModifiers(b.OS, catalog) {
		return toolCall{}, surface.NotSent(m.CodeUnsupported, "this driver would drag without the modifiers; upgrade it, or drag without them")
	}
	from, fromErr := in.PixelOf(in.At)
	to, toErr := in.PixelOf(in.To)
	return dragging(in, in.Capture.Space.ToDriver(from), in.Capture.Space.ToDriver(to), held), cmp.Or(fromErr, toErr)
}

func clicking(in *surface.Input, held []string) toolCall {
	return toolCall{tool: "click", args: func(a *driver.Args) {
		if in.Clicks() > 1 {
			a.Set("count", in.Clicks())
		}
		addButton(a, in, held)
	}}
}

func dragging(in *surface.Input, from, to image.Point, held []string) toolCall {
	return toolCall{tool: "drag", args: func(a *driver.Args) {
		a.Pixel("from_", from)
		a.Pixel("to_", to)
		addButton(a, in, held)
	}}
}

func scrolling(in *surface.Input, held []string) toolCall {
	return toolCall{tool: "scroll", args: func(a *driver.Args) {
		a.Set("direction", in.Direction)
		a.Set("amount", in.Amount)
		a.List("modifier", held)
	}}
}

func typing(text string) toolCall {
	return toolCall{tool: "type_text", args: func(a *driver.Args) { a.Set("text", text) }}
}

func pressing(keys []string) toolCall {
	return toolCall{tool: "press_key", args: func(a *driver.Args) {
		a.Set("key", keys[len(keys)-1])
		a.List("modifiers", keys[:len(keys)-1])
	}}
}

// addButton adds the button, unless it is the default, and the keys to hold.
func addButton(a *driver.Args, in *surface.Input, held []string) {
	if in.Button != "left" {
		a.Set("button", in.Button)
	}
	a.List("modifier", held)
}
