package a11y

import (
	"context"
	"errors"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/outline"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// pressing are the default actions that do what a click does. "activate" is not
// one: in a field it is Enter, and on a row a double click.
var pressing = []string{"click", "press", "jump", "toggle", "check", "uncheck", "open", "showmenu", "select"}

// delivery carries out one input, through the bus and, in the foreground, the real devices.
type delivery struct {
	*Backend
	in      *surface.Input
	report  *surface.Report
	bus     *atspi.Input
	devices surface.Devices
}

type act func(*delivery, context.Context) error

// Prepare implements surface.Route.
func (b *Backend) Prepare(ctx context.Context, in *surface.Input) (surface.Delivery, error) {
	if address := addressOf(in); address != "" && in.Raw == nil {
		return b.prepareCells(ctx, in, address)
	}
	if in.Raw != nil || in.Screen != nil {
		return nil, surface.NotMine("it names no element of a tree")
	}
	if in.Clicks() > 0 && in.At.Pixel != nil && !in.Foreground() && b.Machine().Traits(in.Window.Window).Has(apps.DropsSentClicks) {
		return nil, surface.NeedsForeground("this app takes a click on a pixel")
	}
	act := choose(in)
	if in.Kind == m.Menu {
		var err error
		if act, err = b.menuAct(ctx, in); err != nil {
			return nil, err
		}
	}
	if act == nil {
		return nil, surface.NotMine("it has no element of the engine's own reading, or the driver does it as well")
	}
	return b.deliver(in, act), nil
}

func (b *Backend) deliver(in *surface.Input, act act) surface.Delivery {
	return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
		r.Route, r.Delivery.Mode, r.Early = surface.RouteBus, in.Delivery, true
		err := b.withBus(ctx, b.Limits.Call, func(ctx context.Context, bus *atspi.Bus) error {
			guard := func(write func() error) error {
				return w.Write(ctx, func() (surface.Pending, error) {
					if err := write(); !errors.Is(err, atspi.ErrUnanswered) {
						return nil, err
					}
					// A frozen app finds the request waiting when it wakes.
					return b.display.Backlog(in.Window), errors.Join(atspi.ErrUnanswered, ctx.Err())
				})
			}
			d := &delivery{Backend: b, in: in, report: r, bus: bus.Input(guard), devices: b.display.Devices(ctx, in, w, r)}
			if h := d.element(); h != nil {
				d.use(ctx, h.frame)
			}
			return act(d, ctx)
		})
		if errors.Is(err, atspi.ErrDeclined) {
			return surface.Refused(m.CodeUnsupported, "%v", err)
		}
		return err
	}
}

// choose returns nil for an input that is better left to the driver, which has
// a token for its element and needs none of its bounds.
func choose(in *surface.Input) act {
	e, h := in.At.Element, handleOf(in.At.Element)
	if h == nil {
		if in.Kind == m.Type && in.Foreground() && in.At.IsZero() && len(pageFields(in.Capture)) > 0 {
			return (*delivery).typeInPage
		}
		return nil
	}
	driverCan := e.Address != nil && e.Address.Token != "" && !e.Bounds.Empty()
	switch {
	case in.Kind == m.SetValue: // The driver's also presses Enter in a GTK entry.
		return (*delivery).setValue
	case in.Kind == m.Hover:
		return (*delivery).point
	case in.Kind == m.Drag && in.Foreground() && handleOf(in.To.Element) != nil:
		return (*delivery).drag
	case in.Kind == m.Type && !driverCan:
		return (*delivery).typeInElement
	case in.Clicks() > 0 && (in.Foreground() || !driverCan || h.mayOpenDialog || h.frame.traits.Has(apps.DropsSentClicks)):
		return (*delivery).click
	case driverCan && !in.Foreground():
		return nil
	case in.Kind == m.Scroll:
		return (*delivery).point
	case in.Kind == m.Key:
		return (*delivery).key
	default:
		return nil
	}
}

func (d *delivery) element() *handle { return handleOf(d.in.At.Element) }

// use has the bus give bounds on the screen, wherever the window is now.
func (d *delivery) use(ctx context.Context, f frame) {
	d.bus.Bus = d.bus.Mapped(f.movedTo(d.display.Windows(ctx).Find(d.in.Window.WindowID)))
}

// sent notes the result of a step that changes the app.
func (d *delivery) sent(err error) error {
	if err == nil {
		d.report.Begin()
	}
	return err
}

// needForeground refuses in the background what only the real devices can do.
func (d *delivery) needForeground(what string) error {
	if d.in.Foreground() {
		return nil
	}
	return surface.NeedsForeground(what)
}

func (d *delivery) click(ctx context.Context) error {
	in, h := d.in, d.element()
	n, err := d.live(ctx, h)
	if err != nil {
		return err
	}
	presses := in.Clicks() == 1 && in.Button == "left" && len(in.Modifiers) == 0 && slices.Contains(pressing, n.Action) && !outline.SelectsByToggle(n)
	if !in.Foreground() && (!presses || h.mayOpenDialog) {
		return surface.NeedsForeground("that element takes this click")
	}
	// On a page a banner may lie over a control, and a link that wraps is not at its centre.
	exact := presses && h.inPage && n.Action != "click" && n.Action != "select"
	at, err := d.reveal(ctx, h)
	if presses && (!in.Foreground() || exact) {
		return d.sent(d.bus.Do(ctx, n.Ref))
	}
	if err != nil {
		return err
	}
	return d.devices.Click(ctx, at)
}

// point rests the pointer on an element, or turns the wheel there.
func (d *delivery) point(ctx context.Context) error {
	if err := d.needForeground("the pointer moves"); err != nil {
		return err
	}
	switch at, err := d.reveal(ctx, d.element()); {
	case err != nil:
		return err
	case d.in.Kind == m.Hover:
		return d.devices.Hover(ctx, at)
	default:
		return d.devices.Click(ctx, at)
	}
}

// drag needs no image, which the driver's does.
func (d *delivery) drag(ctx context.Context) error {
	source, end := d.element(), handleOf(d.in.To.Element)
	if _, err := d.live(ctx, source); err != nil {
		return err
	}
	to, err := d.reveal(ctx, end)
	if err != nil {
		return err
	}
	from, err := d.reveal(ctx, source)
	if err != nil {
		return err
	}
	if !to.In(d.seenBounds(ctx, end)) {
		return surface.NotSent(m.CodeOutOfBounds, "those two elements are not on screen together; scroll, and capture again")
	}
	return d.devices.Drag(ctx, from, to)
}

func (d *delivery) key(ctx context.Context) error {
	if err := d.needForeground("that element takes keys"); err != nil {
		return err
	}
	n, err := d.live(ctx, d.element())
	if err != nil {
		return err
	}
	if err := d.focus(ctx, n); err != nil {
		return err
	}
	return d.devices.Key(ctx, d.in.Chord.Names()...)
}
