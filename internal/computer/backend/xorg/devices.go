package xorg

import (
	"context"
	"errors"
	"image"
	"slices"
	"sort"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

var (
	buttons = map[string]x11.Button{"left": x11.Left, "middle": x11.Middle, "right": x11.Right, "back": x11.Back, "forward": x11.Forward}
	wheel   = map[string]x11.Button{"up": x11.WheelUp, "down": x11.WheelDown, "left": x11.WheelLeft, "right": x11.WheelRight}
)

// devices is surface.Devices.
type devices struct {
	*Backend
	x      *x11.Input
	in     *surface.Input
	report *surface.Report
	window surface.Window
}

// Devices implements surface.Display.
func (b *Backend) Devices(ctx context.Context, in *surface.Input, w surface.Writer, r *surface.Report) surface.Devices {
	return b.devices(ctx, in, w, r)
}

func (b *Backend) devices(ctx context.Context, in *surface.Input, w surface.Writer, r *surface.Report) devices {
	x := b.host.Display().Input(func(write func() error) error {
		r.Route, r.Delivery.Mode, r.Early = surface.RouteX11, m.Foreground, true
		return w.Write(ctx, func() (surface.Pending, error) { return nil, write() })
	})
	return devices{Backend: b, x: x, in: in, report: r, window: in.Window}
}

// stopped types the error of a step that the server was never sent.
func stopped(err error) error {
	switch stop, isStop := errors.AsType[x11.Stop](err); {
	case !isStop:
		return err
	case errors.Is(stop, x11.ErrNoKey), errors.Is(stop, x11.ErrNoButton), errors.Is(stop, x11.ErrShortcut):
		return surface.NotSent(m.CodeUnsupported, "%v", stop)
	default:
		return surface.NotSent(m.CodeTargetChanged, "%v", stop)
	}
}

// changed is stopped for a step that changes the app.
func (d devices) changed(err error) error {
	if err == nil {
		d.report.Begin()
	}
	return stopped(err)
}

func (d devices) In(w surface.Window) surface.Devices {
	d.window = w
	return d
}

func (d devices) Focus(ctx context.Context) error { return stopped(d.x.Focus(ctx, d.window.WindowID)) }

func (d devices) Hover(ctx context.Context, at image.Point) error {
	return stopped(d.x.Hover(ctx, d.window.WindowID, at))
}

// pressAt is the input's own click or turn of the wheel.
func (d devices) pressAt(at image.Point) x11.Click {
	if d.in.Kind == m.Scroll {
		return x11.Click{At: at, Button: wheel[d.in.Direction], Count: d.in.Amount}
	}
	return x11.Click{At: at, Button: buttons[d.in.Button], Count: d.in.Clicks()}
}

func (d devices) Click(ctx context.Context, at image.Point) error {
	click := d.pressAt(at)
	click.Modifiers = d.in.Modifiers
	return d.changed(d.x.Click(ctx, d.window.WindowID, click))
}

func (d devices) Tap(ctx context.Context, at image.Point, modifiers ...string) error {
	return d.changed(d.x.Click(ctx, d.window.WindowID, x11.Click{At: at, Button: x11.Left, Count: 1, Modifiers: modifiers}))
}

func (d devices) Wheel(ctx context.Context, at image.Point, notches int) error {
	click := x11.Click{At: at, Button: x11.WheelDown, Count: notches}
	if notches < 0 {
		click.Button, click.Count = x11.WheelUp, -notches
	}
	return stopped(d.x.Click(ctx, d.window.WindowID, click))
}

func (d devices) Drag(ctx context.Context, from, to image.Point) error {
	return d.changed(d.x.Drag(ctx, d.window.WindowID, x11.Click{At: from, Button: buttons[d.in.Button], Modifiers: d.in.Modifiers}, to))
}

func (d devices) Key(ctx context.Context, names ...string) error {
	return d.changed(d.x.Key(ctx, d.window.WindowID, names))
}

// onScreen finds a spot of the capture, wherever the window has moved since.
func (d devices) onScreen(ctx context.Context, s surface.Spot) (image.Point, error) {
	bounds, err := d.x.Bounds(ctx, d.window.WindowID)
	if err != nil || s.IsZero() {
		return surface.Centre(bounds), stopped(err)
	}
	pixel, err := d.in.PixelOf(s)
	if d.in.Raw != nil { // Its pixels are the driver's.
		pixel = d.in.Capture.Space.FromDriver(pixel)
	}
	return d.in.Capture.Space.MovedTo(bounds).ToScreen(pixel), err
}

// aimKeys sees that the input's window has the keyboard, after a click on its pixel
// if it has one. It returns what the keys must reach.
func (d devices) aimKeys(ctx context.Context) (guard int64, err error) {
	switch screen := d.in.Screen; {
	case screen != nil && len(screen.Path) == 0:
		return d.window.Guard, nil
	case screen != nil && d.window.WindowID == 0:
		return 0, surface.NotSent(m.CodeTargetChanged, "no window is at that point")
	case screen != nil:
		if err := d.x.ClickOn(ctx, d.window.Guard, x11.Click{At: screen.Path[0], Button: x11.Left, Count: 1}); err != nil {
			return 0, stopped(err)
		}
		d.report.Landed = "the coordinate was clicked"
		return d.window.WindowID, d.Focus(ctx)
	}
	if err := d.Focus(ctx); err != nil || d.in.At.Pixel == nil {
		return d.window.WindowID, err
	}
	at, err := d.onScreen(ctx, d.in.At)
	if err == nil {
		err = d.Tap(ctx, at)
	}
	if err == nil {
		d.report.Landed = "the coordinate was clicked"
	}
	return d.window.WindowID, err
}

// checkKeysGoOn stops an input whose earlier keys have led to the approval page
// or, where nothing else guards them, to another window.
func (d devices) checkKeysGoOn(ctx context.Context) error {
	now, err := d.x.ReceiverOfKeys(ctx)
	switch {
	case err != nil:
		return err
	case d.in.Screen != nil && now.ID != d.window.WindowID:
		return x11.ErrUnfocused
	case windowOf(now.Window).ShowsOwnPage():
		return x11.Stop("the window shows the approval page")
	}
	return nil
}

func (d devices) TypeInput(ctx context.Context) error {
	guard, err := d.aimKeys(ctx)
	if err != nil {
		return err
	}
	d.report.ReadBack = surface.ToConfirm
	typed, err := d.typeText(ctx, guard, d.in.Lines())
	d.report.Progress = surface.Progress{Arrived: typed.Read, Sent: typed.Sent, All: utf8.RuneCountInString(d.in.Lines()), Unit: "characters"}
	d.report.Delivery.DeliveredCount = typed.Sent
	return err
}

func (d devices) Type(ctx context.Context, text string) error {
	_, err := d.typeText(ctx, d.window.WindowID, text)
	return err
}

func (d devices) typeText(ctx context.Context, guard int64, text string) (x11.Typed, error) {
	const tallestLine = 60 // pixels
	// The driver does not say which element has the focus.
	var fields []surface.Element
	if d.in.At.Element != nil {
		fields = append(fields, *d.in.At.Element)
	} else if d.in.Capture != nil {
		fields = d.in.Capture.Elements
	}
	mayBePassword := len(fields) == 0 || slices.ContainsFunc(fields, func(e surface.Element) bool { return surface.IsPassword(e.Role) })
	keysAreDown := d.in.Screen != nil && d.in.Screen.Holding // They would spoil the chord that pastes.
	traits := apps.Of(d.window.Window, nil)
	runes, added := []rune(text), []int(nil)
	if traits.Has(apps.CompletesCells) {
		runes, added = withoutCompletion(runes)
	}
	typed, err := d.x.Type(ctx, guard, x11.Text{
		Runes:            runes,
		MayPaste:         (d.Private || !mayBePassword) && !keysAreDown && !traits.Has(apps.CompletesCells), // A paste would not open the cell.
		MayLoseClipboard: d.Private,
		PasteAll:         traits.Has(apps.PastesText),
		NarrowKeys:       traits.Has(apps.DropsWideKeys),
		Multiline: slices.ContainsFunc(fields, func(e surface.Element) bool {
			return (e.Role == "text" || e.Role == "entry") && e.Bounds.Height > tallestLine
		}),
		AwaitIdle:   func(limit time.Duration) bool { return d.Machine().AwaitRest(ctx, d.window.PID, limit) },
		AfterKey:    func() error { return d.checkKeysGoOn(ctx) },
		ShowsDialog: d.watchForDialog(ctx),
	})
	own := func(count int) int { return count - sort.SearchInts(added, count) }
	if typed.Sent, typed.Read = own(typed.Sent), own(typed.Read); typed.Sent > 0 {
		d.report.Begin()
	}
	if typed.Doubtful {
		d.report.Doubt = "the browser was too busy to be sure that it took the text, which was pasted; check it"
	}
	return typed, stopped(err)
}

// watchForDialog returns nil for an app that is no Chromium, and for text that is meant for a dialog which is open.
func (d devices) watchForDialog(ctx context.Context) func() bool {
	isOpen := func() bool {
		prompt := d.Prompts.Prompt(ctx, d.window)
		return prompt != nil && prompt.Modal
	}
	if !apps.IsChromium(strings.ToLower(d.window.App)) || isOpen() {
		return nil
	}
	return isOpen
}

// withoutCompletion types a character and takes it back after each cell's text, which
// drops the rest of a word that the sheet has offered. It returns the places of those keys too.
func withoutCompletion(text []rune) (keys []rune, added []int) {
	isWords, isFormula, atStart := false, false, true
	for i, r := range text {
		keys = append(keys, r)
		if r == '\t' || r == '\n' {
			isWords, isFormula, atStart = false, false, true
			continue
		}
		isWords, isFormula, atStart = isWords || unicode.IsLetter(r), isFormula || atStart && r == '=', false
		if isWords && !isFormula && !unicode.IsControl(r) && (i+1 == len(text) || text[i+1] == '\t' || text[i+1] == '\n') {
			keys, added = append(keys, '~', '\b'), append(added, len(keys), len(keys)+1)
		}
	}
	return keys, added
}
