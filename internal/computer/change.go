package computer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	m "github.com/deskhand-engine/deskhand/messages"
)

const raiseAction m.Kind = "bring_to_front"

var raiseKey = approval.DesktopKey(raiseAction, m.Foreground)

// change is an action that needs a grant. A raw call becomes one too, so every
// input takes the same path.
type change struct {
	*action.Plan
	raw *rawCall // nil for an action of the tool

	request Request // zero if nothing is sent
	byPixel bool    // it is aimed at pixels, which a resize would move
	live    *window // the target just before someone was asked
}

// change runs an input's checks, from the cheapest to the one that must be the
// freshest, and then sends it.
func (t *Tool) change(ctx context.Context, c *change) (res m.Result, err error) {
	if err := c.screen(t.OS); err != nil {
		return res, err
	}
	if c.IdempotencyKey != "" { // A repeat is answered without a target, a grant or a driver.
		if res, err = t.earlier(ctx, c.IdempotencyKey, c.fingerprint()); err != nil || res.Replayed {
			return res, err
		}
	}
	if c.Kind == m.FocusApp && c.raw == nil {
		return t.focus(ctx, c)
	}
	return t.deliver(ctx, c)
}

func (t *Tool) deliver(ctx context.Context, c *change) (res m.Result, err error) {
	if err := t.prepare(ctx, c); err != nil {
		return res, err
	}
	asked, err := t.passGate(ctx, c)
	if err != nil {
		return res, err
	}
	if c.foreground() || c.Kind == m.LaunchApp { // A new window can take the focus.
		if err := t.Host.TakeSeat(ctx); err != nil {
			return res, err
		}
		defer t.Host.LeaveSeat()
		if !asked { // The grant may have been revoked during the wait.
			if asked, err = t.passGate(ctx, c); err != nil {
				return res, err
			}
		}
	}
	// The driver validates an element or a pixel itself, but will report success
	// for a key sent to a window that has gone.
	if c.binding() != Unbound && (asked || c.foreground() || t.PageIsLive || c.binding() == ToWindow) {
		if err := t.recheck(ctx, c); err != nil {
			return res, err
		}
	}
	if t.PageIsLive && c.raw != nil && c.raw.unmatched && !IsLifecycle(c.raw.tool) {
		if err := t.checkPageIsClosed(ctx); err != nil {
			return res, err
		}
	}
	entry := m.JournalEntry{Action: string(c.Kind), Key: c.key(), App: t.appOf(c), IdempotencyKey: c.IdempotencyKey}
	return t.journaled(ctx, entry, c.fingerprint(), func() m.Result { return t.send(ctx, c) })
}

// passGate holds an approval to the driver under which it was asked for.
func (t *Tool) passGate(ctx context.Context, c *change) (asked bool, err error) {
	generation := t.View.generation
	if asked, err = t.approve(ctx, c); err != nil || !asked {
		return asked, err
	}
	if _, err = t.Host.Connect(ctx); err == nil && t.View.generation != generation {
		err = targetChanged(restartedMeanwhile)
	}
	return true, err
}

// prepare finds all that is wrong with an input before anyone is asked about it.
func (t *Tool) prepare(ctx context.Context, c *change) error {
	if err := t.checkView(c); err != nil {
		// Capturing again would be in vain if the gate is sure to refuse.
		return cmp.Or(t.Host.Precheck(ctx, c.key()), err)
	}
	if c.binding() == Unbound { // Nothing has started a driver yet, and a refusal should not.
		if err := t.Host.Precheck(ctx, c.key()); err != nil {
			return t.refuse(ctx, c, err)
		}
	}
	catalog, err := t.Host.Connect(ctx)
	if err != nil {
		return err
	}
	if err := t.View.Holds(c.binding()); err != nil {
		return err
	}
	if c.raises() && catalog != nil && !catalog.Has(string(raiseAction)) {
		return notSent(m.CodeBringToFrontUnsupported, "this driver cannot raise a window; upgrade it, or act without raising")
	}
	if c.request, err = t.build(ctx, c, catalog); err != nil || c.request.Tool == "" {
		return err
	}
	c.request.Binding = c.binding()
	_, err = c.request.Encode(catalog, "")
	return err
}

// refuse takes a foreseen refusal through the gate, which journals it.
func (t *Tool) refuse(ctx context.Context, c *change, foreseen error) error {
	_, err := t.approve(ctx, c)
	return cmp.Or(err, foreseen)
}

func (t *Tool) approve(ctx context.Context, c *change) (asked bool, err error) {
	app := t.appOf(c)
	ask := func(key string, name m.Kind) (bool, error) {
		return t.Host.Approve(ctx, key, app, func() m.ApprovalRequest { return t.describe(ctx, c, name) })
	}
	if asked, err = ask(c.key(), c.Kind); err != nil || !c.raises() {
		return asked, err
	}
	askedAgain, err := ask(raiseKey, raiseAction)
	return asked || askedAgain, err
}

func (t *Tool) send(ctx context.Context, c *change) m.Result {
	res := m.Result{OK: true, Outcome: m.Delivered}
	if c.raises() {
		w := t.View.target
		raise := Request{Tool: string(raiseAction), Binding: ToWindow, Args: func(a *Args) { a.window(&w.window) }}
		if res, _ = t.call(ctx, c, raise); !res.OK {
			res.Message = "raising the window failed, so nothing more was sent: " + res.Message
			return res
		}
	}
	if c.request.Tool == "" {
		return res
	}
	res, reply := t.call(ctx, c, c.request)
	switch {
	case c.raises() && (res.Outcome == m.NotSent || res.Outcome == m.Refused):
		res.Outcome, res.Effect, res.Message = m.Delivered, m.EffectPartial, "the window was raised, and nothing more was done: "+res.Message
		advise(&res)
	case c.raw != nil:
		attach(&res, reply)
	case c.Kind == m.LaunchApp && res.OK:
		launched := structure(reply)
		res.PID, res.Windows = int(number(launched.Get("pid"))), publicWindows(decodeWindows(launched))
	}
	if res.OK && (c.Kind == m.Type || c.Kind == m.SetValue) {
		t.readBack(ctx, c, &res)
	}
	return res
}

func (t *Tool) call(ctx context.Context, c *change, req Request) (res m.Result, reply driverio.Reply) {
	reply, err := t.Host.Call(ctx, req)
	if err != nil {
		res = Failed(c.Kind, err)
	} else {
		res = judge(req.Tool, reply)
	}
	if res.Outcome == m.Unknown {
		t.View.RequireCapture()
	}
	return res, reply
}

// focus selects a window. The old target stands if that is not allowed.
func (t *Tool) focus(ctx context.Context, c *change) (m.Result, error) {
	if err := t.Host.Precheck(ctx, c.key()); err != nil {
		return m.Result{}, t.refuse(ctx, c, err)
	}
	chosen, err := t.selectWindow(ctx, &c.Action)
	if err == nil && c.PID != 0 {
		var row *window
		if row, err = t.locate(ctx, &chosen.window); row != nil {
			chosen.window = *row
		} else if err == nil {
			err = refused(m.CodeWindowNotFound, "process %d has no window %d; list_windows shows what there is", c.PID, c.WindowID)
		}
	}
	if err != nil {
		if answered(err) {
			return m.Result{}, err
		}
		return m.Result{}, unsent(err)
	}
	before := *t.View
	if t.View.target = chosen; before.target == nil || !before.target.is(&chosen.window) {
		t.View.RetireCapture()
	}
	res, err := t.deliver(ctx, c)
	if (err != nil || !res.OK || res.Replayed) && t.View.generation == before.generation {
		t.View.target, t.View.capture = before.target, nil
		if err != nil {
			t.View.capture = before.capture
		}
		return res, err
	}
	res.Screen = m.Screen{App: chosen.App, WindowTitle: chosen.Title, PID: chosen.PID, WindowID: chosen.WindowID}
	return res, err
}

// screen applies the hard blocks.
func (c *change) screen(goos string) error {
	if does := keyboard.BlockedChord(c.Chord, goos); does != "" {
		return notSent(m.CodeBlocked, "BLOCKED: %s %s, and is never sent. Do not work around it.", c.Chord, does)
	}
	if c.raw != nil && c.raw.tool == "replay_trajectory" {
		return notSent(m.CodeBlocked, "BLOCKED: replay_trajectory sends input that cannot be checked. Send its steps as a batch.")
	}
	texts := []string{c.typed()}
	if c.Kind == m.LaunchApp {
		texts = append(texts, strings.Join(slices.Concat([]string{c.App}, c.Arguments, c.URLs), " "))
	}
	if c.raw != nil {
		texts = append(texts, c.raw.texts...)
	}
	for _, text := range texts {
		if text == "" {
			continue
		}
		if does := keyboard.BlockedText(text); does != "" {
			return notSent(m.CodeBlocked, "BLOCKED: the text %s, and is never sent. Do not work around it.", does)
		}
	}
	return nil
}

func (c *change) typed() string {
	if c.Value != nil {
		return *c.Value
	}
	return c.Text
}

// key goes by what the action does, so that click with the right button cannot
// slip past a rule about right_click.
func (c *change) key() string {
	kind := c.Kind
	switch {
	case c.raw != nil && c.raw.unmatched:
		return approval.ToolKey(c.raw.tool)
	case kind == raiseAction:
		return raiseKey
	case kind == m.Click && c.Button != "left":
		kind = m.Kind(c.Button + "_click")
	}
	return approval.DesktopKey(kind, c.Delivery)
}

func (c *change) raises() bool { return c.BringToFront || c.RaiseWindow }

func (c *change) foreground() bool {
	return c.Delivery == m.Foreground || c.raises() || c.Kind == raiseAction
}

func (c *change) binding() Binding {
	switch {
	case c.Kind == m.LaunchApp, c.raw != nil && c.raw.unmatched && !c.raw.aimed:
		return Unbound
	case c.Element != nil || c.Coordinate != nil || c.Kind == m.Drag:
		return ToCapture
	default:
		return ToWindow
	}
}

func (c *change) fingerprint() []byte {
	switch {
	case c.IdempotencyKey == "":
		return nil
	case c.raw != nil:
		return c.raw.canonical()
	default:
		return fingerprint(nil, c.Plan)
	}
}

// appOf is the app that a narrowed grant must name. A launch has none: its name
// may be a whole command line, which the journal must not hold.
func (t *Tool) appOf(c *change) string {
	if c.binding() == Unbound || t.View.target == nil {
		return ""
	}
	return t.View.target.App
}
