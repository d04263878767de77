package computer

import (
	"context"
	"image"
	"slices"
	"time"

	m "github.com/deskhand-engine/deskhand/messages"
)

// This file sends input for the screen through the driver's scope "desktop".

func needsX11(what string) error {
	return notSent(m.CodeUnsupported, "%s needs an X11 desktop that the engine may use itself; this driver cannot do it", what)
}

// buildForDesktop makes c's request, or says what the driver lacks.
func (t *Tool) buildForDesktop(ctx context.Context, c *change) error {
	catalog, err := t.Host.Connect(ctx)
	if err != nil {
		return err
	}
	path := c.onScreen.path
	keys, err := driverKeys(t.OS, c.Modifiers)
	if c.Kind == m.Key {
		keys, err = driverChord(t.OS, c.Chord)
	}
	if err != nil {
		return err
	}
	var call toolCall
	switch {
	case slices.Contains([]m.Kind{m.MouseDown, m.MouseUp, m.KeyDown, m.KeyUp}, c.Kind):
		return needsX11(string(c.Kind))
	case c.Button == "back" || c.Button == "forward":
		return needsX11("the " + c.Button + " button")
	case len(c.Waypoints) > 0:
		return needsX11("a drag through waypoints")
	case len(keys) > 0 && (c.Kind == m.Hover || c.Kind == m.Scroll || c.Kind == m.Drag && dropsDragModifiers(t.OS, catalog)):
		return needsX11(string(c.Kind) + " with modifiers")
	case len(path) > 0 && slices.Contains(keyInputs, c.Kind):
		return notSent(m.CodeUnsupported, "on this screen, keys go only to the focus; click first, and leave the coordinate out")
	case c.Kind == m.Type:
		call = typing(c.Text)
	case c.Kind == m.Key: // hotkey would drop a modifier that it does not know.
		call = toolCall{"press_key", func(a *Args) {
			a.Text("key", keys[len(keys)-1])
			a.List("modifiers", keys[:len(keys)-1])
		}}
	case c.Kind == m.Hover:
		call = toolCall{"move_cursor", func(a *Args) { a.pixel("", path[0]) }}
	case c.Kind == m.Scroll:
		call = toolCall{"scroll", func(a *Args) {
			a.pixel("", path[0])
			a.Text("direction", c.Direction)
			a.Int("amount", int64(c.Amount))
		}}
	case c.Kind == m.Drag:
		call = toolCall{"drag", func(a *Args) {
			a.pixel("from_", path[0])
			a.pixel("to_", path[1])
			a.pointer(c.Button, keys)
		}}
	default:
		call = toolCall{"click", func(a *Args) {
			a.pixel("", path[0])
			a.pointer(c.Button, keys)
			if count := clickCount(c.Kind); count > 1 {
				a.Int("count", int64(count))
			}
		}}
	}
	c.request = onDesktop(call)
	_, err = c.request.Encode(catalog, "")
	return err
}

func typing(text string) toolCall {
	return toolCall{"type_text", func(a *Args) { a.Text("text", text) }}
}

func onDesktop(call toolCall) Request {
	return Request{Tool: call.tool, Binding: ToScreen, Args: func(a *Args) {
		a.Text("scope", "desktop")
		call.args(a)
	}}
}

func (a *Args) pixel(prefix string, p image.Point) {
	a.Int(prefix+"x", int64(p.X))
	a.Int(prefix+"y", int64(p.Y))
}

// sendToDesktop sends text in pieces and a repeated key a press at a time. The
// driver names no window here, so the receiver is looked at between them.
func (t *Tool) sendToDesktop(ctx context.Context, c *change) (res m.Result) {
	text, all, unit := []rune(lineEnds.Replace(c.Text)), max(c.Repeat, 1), "presses"
	if c.Kind == m.Type {
		all, unit = len(text), "characters"
	}
	for landed := 0; landed < all; {
		req, size := c.request, 1
		if c.Kind == m.Type {
			piece := t.nextPiece(text[landed:], true, false)
			req, size = onDesktop(typing(string(piece))), len(piece)
			req.Patience = time.Duration(max(size-shortPiece, 0)) * timePerKey
		}
		if landed > 0 {
			if err := t.recheckReceivers(ctx, c, false); err != nil {
				return t.failedInput(c, partly("it stopped after %d of %d %s, because the window has lost the keyboard, or could not be checked", landed, all, unit))
			}
		}
		res, _ = t.call(ctx, c, req)
		switch {
		case !res.OK && c.Kind == m.Type:
			return t.stoppedAt(res, landed, size, all)
		case !res.OK && landed > 0 && res.Outcome != m.Unknown:
			return t.failedInput(c, partly("it stopped after %d of %d %s: %s", landed, all, unit, res.Message))
		case !res.OK:
			return res
		}
		landed += size
	}
	return res
}

// listedReceiver is receiverAt by the driver's list, in which the front window
// stands for the one with the focus.
func (t *Tool) listedReceiver(ctx context.Context, s *screen, pixel *image.Point) (receiver, error) {
	all, err := t.windows(ctx, 0)
	if err != nil {
		return receiver{}, unsent(err)
	}
	for _, w := range all {
		bounds := image.Rect(0, 0, w.bounds.Width, w.bounds.Height).Add(image.Pt(w.bounds.X, w.bounds.Y))
		// The page is never passed over for want of its bounds, or because the point is on its frame.
		if showsPage(&w) {
			const frame = 40
			bounds = bounds.Inset(-frame)
		}
		if w.OnScreen && (pixel == nil || convert(*pixel, s.pixels, s.units).In(bounds) || w.bounds.Empty() && showsPage(&w)) {
			return receiver{window: w}, nil
		}
	}
	return receiver{}, nil
}
