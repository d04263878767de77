package chromium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	// aimLimit is how long an element may stay covered or in motion, as under a fading overlay.
	aimLimit  = time.Second
	dragSteps = 8
	// overshoot takes a drag just past an element's middle, where a sorted list makes room.
	overshoot = 2
	wheelTick = 120
)

// Point is a place in the viewport, in the page's own pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// A Spot is an element or, without one, a point.
type Spot struct {
	Ref   *Ref
	Point Point
}

// A Press is a button, as the tool names it, and the modifiers held with it.
type Press struct {
	Button    string
	Modifiers []string
}

var leftButton = Press{Button: "left"}

func (p Press) event(kind input.DispatchMouseEventType, at Point, count int) input.DispatchMouseEventParams {
	e := input.DispatchMouseEventParams{
		Type: kind, X: at.X, Y: at.Y, Button: input.MouseButton(p.Button), ClickCount: int64(count), Modifiers: modifierBits(p.Modifiers),
	}
	if kind != input.DispatchMouseEventTypeMouseReleased && p.Button != "" {
		e.Buttons, e.Force = map[string]int64{"left": 1, "right": 2, "middle": 4}[p.Button], 0.5
	}
	return e
}

func moveTo(at Point) input.DispatchMouseEventParams {
	return Press{}.event(input.DispatchMouseEventTypeMouseMoved, at, 0)
}

// An aim is where an element can be clicked.
type aim struct {
	Point
	// Heard says that the page has seen the pointer move since the last aim.
	Heard bool `json:"heard"`
}

// The browser drops a page's input while it shows a prompt of its own.
const errNotHeard = Refusal(`the browser shows a prompt of its own, which takes all input; capture to answer it`)

// locate returns a point at which a click would now reach r, through all the frames around it.
func (r *Ref) locate(ctx context.Context) (aim, error) {
	at, err := ask[aim](ctx, r, "aim")
	for outer := r.frame.owner; err == nil && outer != nil; outer = outer.frame.owner {
		at.Point, err = ask[Point](ctx, outer, "leaveFrame", at.Point)
	}
	return at, err
}

// find is locate, but scrolls to r if need be, and waits for a cover to go.
func (in *Input) find(ctx context.Context, spot Spot) (aim, error) {
	r := spot.Ref
	switch {
	case r == nil:
		return aim{spot.Point, true}, nil
	case r.frame == nil:
		return aim{}, Refusal("that element can only be clicked")
	case r.label != 0:
		r = &Ref{frame: r.frame, node: r.label}
	}
	// Other positions get it out from under a header or a footer that stays in view.
	positions := []string{"center", "end", "start", "center"}
	for deadline := time.Now().Add(aimLimit); ; {
		at, err := r.locate(ctx)
		if _, refused := errors.AsType[Refusal](err); !refused || len(positions) == 0 && time.Now().After(deadline) {
			return at, err
		}
		if len(positions) > 0 {
			if _, err := ask[any](ctx, r, "scrollTo", positions[0]); err != nil {
				return at, err
			}
			positions = positions[1:]
		}
		// The browser finds the frame under the pointer by what was last drawn.
		if _, err := ask[bool](ctx, in.tab.document(), "drawn"); err != nil {
			return at, err
		}
	}
}

// approach puts the pointer on a spot, and follows an element until it stays under it.
func (in *Input) approach(ctx context.Context, spot Spot) (Point, error) {
	at, err := in.find(ctx, spot)
	for deadline := time.Now().Add(aimLimit); err == nil; {
		pointer, isLast := at.Point, time.Now().After(deadline)
		if _, err := call(ctx, in.tab.top, input.DispatchMouseEvent, moveTo(pointer)); err != nil {
			return pointer, err
		}
		at, err = in.find(ctx, spot)
		switch {
		case err != nil:
		case at.Heard && (isLast || math.Hypot(at.X-pointer.X, at.Y-pointer.Y) < 1):
			return at.Point, nil
		case isLast:
			err = errNotHeard
		case !at.Heard:
			err = settle.Sleep(ctx, settle.Poll)
		}
	}
	return at.Point, err
}

// Hover leaves the pointer on a spot.
func (in *Input) Hover(ctx context.Context, spot Spot) (m.Effect, error) {
	at, err := in.find(ctx, spot)
	if err == nil {
		_, err = writeOne(ctx, in, in.tab.top, input.DispatchMouseEvent, moveTo(at.Point))
	}
	return m.EffectUnverifiable, err
}

// Click clicks count times. It is confirmed when a check box changes.
func (in *Input) Click(ctx context.Context, spot Spot, press Press, count int) (effect m.Effect, err error) {
	var before state
	switch r := spot.Ref; {
	case r == nil:
	case r.dialog != nil:
		return in.clickDialog(ctx, r)
	case r.tab != nil:
		return in.Activate(ctx, r.tab)
	default:
		before, err = usable(ctx, r)
		if err != nil {
			return "", err
		}
	}
	in.tab.catchChoosers()
	if err := in.takeFocus(ctx); err != nil {
		return "", err
	}
	at, err := in.approach(ctx, spot)
	if unanswered := in.tab.chooser(); unanswered != nil {
		in.tab.dismiss(unanswered)
	}
	for n := 1; err == nil && n <= count; n++ {
		err = pressAndRelease(ctx, in, input.DispatchMouseEvent,
			press.event(input.DispatchMouseEventTypeMousePressed, at, n), press.event(input.DispatchMouseEventTypeMouseReleased, at, n))
	}
	if err != nil {
		return "", err
	}
	in.follow(ctx)
	switch before.Kind {
	case kindTick:
		if now, known := valueOf(ctx, spot.Ref); known && now != before.Value {
			return m.EffectConfirmed, nil
		}
	case kindSelect:
		in.Note = "choose an option with set_value"
	}
	return m.EffectUnverifiable, nil
}

// Scroll turns the wheel over a spot. It is confirmed when an element, or a box around it, has moved.
func (in *Input) Scroll(ctx context.Context, spot Spot, direction string, ticks int, modifiers []string) (m.Effect, error) {
	at, err := in.approach(ctx, spot)
	if err != nil {
		return "", err
	}
	before := scrolled(ctx, spot, direction)
	turn := Press{Modifiers: modifiers}.event(input.DispatchMouseEventTypeMouseWheel, at, 0)
	way := map[string]Point{"up": {0, -1}, "down": {0, 1}, "left": {-1, 0}, "right": {1, 0}}[direction]
	// The browser wants both distances, and cdproto leaves a zero out.
	wheel := cdp.Command[wheelEvent, cdp.Empty]{Method: input.CommandDispatchMouseEvent}
	distance := float64(ticks * wheelTick)
	_, err = writeOne(ctx, in, in.tab.top, wheel, wheelEvent{turn, way.X * distance, way.Y * distance})
	if err != nil {
		return "", err
	}
	after := scrolled(ctx, spot, direction)
	for i := range min(len(before), len(after)) {
		if after[i].At != before[i].At {
			in.Note = fmt.Sprintf("it is now scrolled %.0f%% of the way", math.Floor(100*min(after[i].At+1, after[i].Most)/after[i].Most))
			return m.EffectConfirmed, nil
		}
	}
	return m.EffectUnverifiable, nil
}

// An offset says how far one box is scrolled.
type offset struct {
	At   float64 `json:"at"`
	Most float64 `json:"most"`
}

// scrolled returns the offsets of the boxes around an element, or none if they are not known.
func scrolled(ctx context.Context, spot Spot, direction string) []offset {
	if spot.Ref == nil {
		return nil
	}
	offsets, _ := ask[[]offset](ctx, spot.Ref, "scrolled", direction == "left" || direction == "right")
	return offsets
}

type wheelEvent struct {
	input.DispatchMouseEventParams
	DeltaX float64 `json:"deltaX"`
	DeltaY float64 `json:"deltaY"`
}

// Drag drags in several steps, which suits both HTML's drag and drop and pages that follow the mouse.
func (in *Input) Drag(ctx context.Context, from, to Spot, press Press) (m.Effect, error) {
	end, err := in.find(ctx, to)
	if err != nil {
		return "", err
	}
	start, err := in.approach(ctx, from)
	if err != nil {
		return "", err
	}
	var endHidden error
	if to.Ref != nil { // Reaching the start may have scrolled it.
		end, endHidden = to.Ref.locate(ctx)
	}
	return m.EffectUnverifiable, in.write(ctx, in.tab.top, func() error {
		at := start
		_, err := send(ctx, in, in.tab.top, input.DispatchMouseEvent, press.event(input.DispatchMouseEventTypeMousePressed, at, 1))
		move := func(to Point) {
			if err = cmp.Or(err, in.interrupted); err == nil {
				at = to
				_, err = send(ctx, in, in.tab.top, input.DispatchMouseEvent, press.event(input.DispatchMouseEventTypeMouseMoved, at, 0))
			}
		}
		if endHidden != nil { // Take hold before the page is scrolled.
			move(Point{start.X + dragSteps, start.Y})
			if err == nil {
				end, err = in.find(ctx, to)
			}
		}
		if way := math.Hypot(end.X-start.X, end.Y-start.Y); to.Ref != nil && way > 0 {
			end.Point = Point{end.X + (end.X-start.X)*overshoot/way, end.Y + (end.Y-start.Y)*overshoot/way}
		}
		for step := 1.0; step <= dragSteps; step++ {
			move(Point{start.X + (end.X-start.X)*step/dragSteps, start.Y + (end.Y-start.Y)*step/dragSteps})
		}
		move(end.Point) // A drop needs one move to enter its target, and another over it.
		_, released := send(ctx, in, in.tab.top, input.DispatchMouseEvent, press.event(input.DispatchMouseEventTypeMouseReleased, at, 1))
		return cmp.Or(err, released)
	})
}
