package computer

import (
	"cmp"
	"context"
	"errors"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

var (
	pointerInputs = []m.Kind{m.Click, m.DoubleClick, m.TripleClick, m.RightClick, m.MiddleClick, m.Hover, m.Scroll, m.Drag, m.MouseDown, m.MouseUp}
	keyInputs     = []m.Kind{m.Type, m.Key, m.KeyDown, m.KeyUp}
)

// goesToScreen reports whether an action is for the screen, which may be the target, and not for a window.
func goesToScreen(p *action.Plan, isTarget bool) bool {
	return (slices.Contains(pointerInputs, p.Kind) || slices.Contains(keyInputs, p.Kind)) && (isTarget || action.MeansScreen(p.App) || p.NeedsScreen())
}

// resolveOnScreen is resolve for the screen.
func (t *Tool) resolveOnScreen(ctx context.Context, in *input) (err error) {
	switch {
	case in.AskedDelivery == m.Background && !in.DeliveryUnset && t.View.onScreen():
		return errors.Join(surface.NeedsForeground("the whole screen takes input"), errFinal)
	case t.View.stale:
		return errStale
	}
	if in.screen, err = t.currentScreen(ctx, in.Plan); err != nil {
		return err
	}
	in.Screen.Direct = in.screen.direct
	if err := cmp.Or(in.checkText(), t.tracePath(ctx, in), t.checkHeld(ctx, in)); err != nil {
		return err
	}
	if !in.Screen.Holding { // The last input may yet open the menu or the dialog that this one is for.
		t.settleScreen(ctx)
	}
	return t.findReceivers(ctx, in)
}

// tracePath fills in an input's path. A pointer's input without a point starts where the pointer is.
func (t *Tool) tracePath(ctx context.Context, in *input) error {
	s, start := in.screen, &in.Coordinate
	if in.drags() {
		start = &in.FromCoordinate
	}
	var points []m.Point
	switch {
	case *start != nil:
		points = append(points, **start)
	case slices.Contains(pointerInputs, in.Kind):
		at, err := t.pointerPixel(ctx, s)
		if err != nil {
			return surface.Unsent(err)
		}
		in.Screen.Path, *start = append(in.Screen.Path, at), new(s.toShown(at))
	}
	if in.drags() {
		points = slices.Concat(points, in.Waypoints, []m.Point{*in.ToCoordinate})
	}
	for _, p := range points {
		if !image.Point(p).In(image.Rectangle{Max: s.shown}) {
			return surface.NotSent(m.CodeOutOfBounds, "[%d, %d] is outside the %dx%d screenshot", p.X, p.Y, s.shown.X, s.shown.Y)
		}
		in.Screen.Path = append(in.Screen.Path, surface.Convert(image.Point(p), s.shown, s.pixels))
	}
	return nil
}

// findReceivers fails if one of them shows the approval page.
func (t *Tool) findReceivers(ctx context.Context, in *input) error {
	if err := t.View.Holds(surface.ToScreen); err != nil {
		return err
	}
	s, points, places := in.screen, in.Screen.Path, []*image.Point{nil}
	if len(points) > 0 {
		places[0] = new(surface.Convert(points[0], s.pixels, s.units))
	}
	if in.drags() {
		places = append(places, new(surface.Convert(points[len(points)-1], s.pixels, s.units)))
	}
	in.receivers = nil
	for _, place := range places {
		w, err := t.sourceOf(s).Receiver(ctx, place)
		if err != nil {
			return surface.Unsent(err)
		}
		if w.ShowsOwnPage() {
			return surface.ErrOwnPage
		}
		in.receivers = append(in.receivers, w)
	}
	in.Window = in.receivers[0]
	return nil
}

// checkReceivers is check for the screen.
func (t *Tool) checkReceivers(ctx context.Context, in *input) error {
	approved := in.receivers
	if err := t.findReceivers(ctx, in); err != nil {
		return err
	}
	for i, now := range in.receivers {
		if !now.Is(approved[i]) {
			return surface.TargetChanged("another window, %.80q, has taken the place of the one that was approved", now.Title)
		}
		if in.asked && now.Title != approved[i].Title {
			return errRetitled
		}
	}
	if size, err := t.Display.Size(ctx); in.screen.direct && err == nil && size != in.screen.pixels {
		return errScreenResized
	}
	return t.View.Holds(surface.ToScreen)
}

// held is what key_down and mouse_down have left down. The display releases it
// after settle.Hold, at a pause, and at the end of its driver.
type held struct {
	any  bool
	keys []string
}

// checkHeld applies the hard blocks to the chord that an input makes with the keys
// that are down, so that a blocked one cannot be pressed a key at a time.
func (t *Tool) checkHeld(ctx context.Context, in *input) error {
	if in.Screen.Holding = t.View.held.any && t.Display.Holding(ctx); !in.Screen.Holding {
		return nil
	}
	in.Screen.Held = t.View.held.keys
	down := slices.Concat(in.Screen.Held, in.Modifiers, in.Chord.Modifiers)
	keys := append(strings.Split(strings.ToLower(in.Text), ""), in.Chord.Key)
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if does := keyboard.BlockedChord(keyboard.Chord{Modifiers: down, Key: key}, t.OS); does != "" && in.Kind != m.KeyUp {
			return surface.NotSent(m.CodeBlocked, "BLOCKED: with %s down this %s, and is never sent. Do not work around it.", strings.Join(in.Screen.Held, "+"), does)
		}
	}
	return nil
}

// noteHeld records what is down after an input to the screen.
func (t *Tool) noteHeld(ctx context.Context, in *input, res *m.Result) {
	if t.View.held.any && !in.Screen.Holding {
		res.Notes = append(res.Notes, "what was down had been released before this, as it is after a pause or "+settle.Hold.String()+" without input")
	}
	keys := slices.Clone(in.Screen.Held)
	switch {
	case in.Kind == m.KeyDown && in.Seconds == nil && res.Outcome != m.NotSent:
		keys = append(keys, in.Chord.Names()...)
	case in.Kind == m.KeyUp && res.OK:
		keys = slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(in.Chord.Names(), key) })
	}
	if t.View.held = (held{}); in.screen.direct && t.Display.Holding(ctx) {
		t.View.held = held{any: true, keys: keys}
	}
}

// releaseHeld lets go of everything, after an unknown outcome or before input to a window.
func (t *Tool) releaseHeld(ctx context.Context) {
	if t.View.held.any {
		t.Display.Release(ctx)
	}
	t.View.held = held{}
}
