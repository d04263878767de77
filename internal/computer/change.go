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

var raiseKey = approval.DesktopKey(action.Raise, m.Foreground)

// A builder chooses the driver's tool for a change, and its arguments.
type builder func(context.Context, *change, *driverio.Catalog) (Request, error)

// A sender delivers a change that has passed the gate and is in the journal.
type sender func(context.Context, *change) m.Result

// change is an action that needs a grant. A raw call becomes one too, so every
// input takes the same path.
type change struct {
	*action.Plan
	// build is nil only for an action that has no driver call of its own.
	build builder
	// send, if set, takes the place of sendRequest.
	send sender
	// finish, if set, completes the result once the driver has answered.
	finish func(context.Context, *change, driverio.Reply, *m.Result)

	row *action.Row
	raw *rawCall // nil for an action of the tool

	onScreen *screenAim // nil unless the target is the screen

	request Request // zero if nothing is sent
	spot    spot    // where the request is aimed
	live    *window // the target just before someone was asked
}

// change runs an input's checks, from the cheapest to the one that must be the
// freshest, and then sends it.
func (t *Tool) change(ctx context.Context, c *change) (m.Result, error) {
	res, err := t.admit(ctx, c)
	if err != nil || res.Replayed {
		return res, err
	}
	t.takeOver(c)
	return t.deliver(ctx, c)
}

// admit finds c's row, applies the hard blocks, and answers a repeat. None of
// this needs a target, a grant or a driver.
func (t *Tool) admit(ctx context.Context, c *change) (res m.Result, err error) {
	if c.raw == nil {
		c.row, err = action.Find(c.Kind)
		if err != nil {
			return res, err
		}
	}
	if err := c.checkBlocks(t.OS); err != nil || c.IdempotencyKey == "" {
		return res, err
	}
	return t.earlier(ctx, c.IdempotencyKey, c.fingerprint(), t.aimedAt(c))
}

func (t *Tool) deliver(ctx context.Context, c *change) (res m.Result, err error) {
	if err := t.prepare(ctx, c); err != nil {
		return res, err
	}
	asked, err := t.passGate(ctx, c)
	if err != nil {
		return res, err
	}
	if c.foreground() || c.row.MovesFocus {
		if err := t.Host.TakeSeat(ctx); err != nil {
			return res, err
		}
		defer t.Host.LeaveSeat()
		if !asked { // The grant may have been revoked during the wait.
			asked, err = t.passGate(ctx, c)
			if err != nil {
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
	return t.journaled(ctx, entry, c.fingerprint(), t.aimedAt(c), func() m.Result { return t.send(ctx, c) })
}

// passGate gets approval for c. If the driver is restarted while someone is being
// asked, the approval is void, because it was for what the old driver showed.
func (t *Tool) passGate(ctx context.Context, c *change) (asked bool, err error) {
	generation := t.View.generation
	asked, err = t.approve(ctx, c)
	if err != nil || !asked {
		return asked, err
	}
	_, err = t.Host.Connect(ctx)
	if err == nil && t.View.generation != generation {
		err = targetChanged(restartedMeanwhile)
	}
	return true, err
}

// prepare finds all that is wrong with an input before anyone is asked about it.
func (t *Tool) prepare(ctx context.Context, c *change) error {
	if err := t.checkView(c); err != nil {
		// Capturing again would be in vain if the gate is sure to refuse.
		return cmp.Or(t.Host.Precheck(ctx, t.gateKey(c)), err)
	}
	if c.binding() == Unbound { // Nothing has started a driver yet, and a refusal should not.
		if err := t.Host.Precheck(ctx, t.gateKey(c)); err != nil {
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
	if c.raises() && catalog != nil && !catalog.Has(string(action.Raise)) {
		return notSent(m.CodeBringToFrontUnsupported, "this driver cannot raise a window; upgrade it, or act without raising")
	}
	if send, err := t.pageSender(ctx, c); send != nil || err != nil {
		c.send = send
		return err
	}
	if err := t.checkKeyIsHeard(ctx, c, catalog); err != nil {
		return cmp.Or(t.Host.Precheck(ctx, t.gateKey(c)), err)
	}
	if c.build == nil {
		return nil
	}
	c.request, err = c.build(ctx, c, catalog)
	if err != nil || c.request.Tool == "" {
		return err
	}
	c.request.Binding = c.binding()
	_, err = c.request.Encode(catalog, "")
	return err
}

// refuse passes a change that Precheck has refused to the gate all the same, so
// that the refusal is journaled.
func (t *Tool) refuse(ctx context.Context, c *change, refusal error) error {
	_, err := t.approve(ctx, c)
	return cmp.Or(err, refusal)
}

func (t *Tool) approve(ctx context.Context, c *change) (asked bool, err error) {
	if c.onScreen != nil {
		return t.approveOnScreen(ctx, c)
	}
	app := cmp.Or(t.appOf(c), t.programOf(c))
	ask := func(key string, name m.Kind) (bool, error) {
		return t.Host.Approve(ctx, key, app, func() m.ApprovalRequest { return t.describe(ctx, c, name) })
	}
	asked, err = ask(t.gateKey(c), c.Kind)
	if err != nil || !c.raises() {
		return asked, err
	}
	askedAgain, err := ask(raiseKey, action.Raise)
	return asked || askedAgain, err
}

func (t *Tool) send(ctx context.Context, c *change) m.Result {
	if c.binding() != Unbound || c.raw != nil { // A key that is down would change what the window gets.
		t.releaseHeld(ctx)
	}
	res := m.Result{OK: true, Outcome: m.Delivered}
	if c.raises() {
		w := t.View.target
		raise := Request{Tool: string(action.Raise), Binding: ToWindow, Args: func(a *Args) { a.window(&w.window) }}
		res, _ = t.call(ctx, c, raise)
		if !res.OK {
			res.Message = "raising the window failed, so nothing more was sent: " + res.Message
			return res
		}
	}
	if c.request.Tool == "" && c.send == nil {
		return res
	}
	send := c.send
	if send == nil {
		send = t.sendRequest
	}
	res = send(ctx, c)
	if c.raises() && (res.Outcome == m.NotSent || res.Outcome == m.Refused) {
		res.Outcome, res.Effect, res.Message = m.Delivered, m.EffectPartial, "the window was raised, and nothing more was done: "+res.Message
		advise(&res)
	}
	return res
}

// sendRequest makes c's one call of the driver.
func (t *Tool) sendRequest(ctx context.Context, c *change) m.Result {
	res, reply := t.call(ctx, c, c.request)
	if c.finish == nil {
		return res
	}
	finished := res // A copy, so that only an action with a finish puts its result on the heap.
	c.finish(ctx, c, reply, &finished)
	return finished
}

func (t *Tool) call(ctx context.Context, c *change, req Request) (res m.Result, reply driverio.Reply) {
	reply, err := t.Host.Call(ctx, req)
	if err != nil {
		res = Failed(c.Kind, err)
	} else {
		res = judge(req.Tool, reply)
	}
	if c.raw == nil {
		reword(&res)
	} else {
		attach(&res, reply)
	}
	if res.Outcome == m.Unknown {
		t.View.RequireCapture()
	}
	return res, reply
}

// scriptTools make the driver call its other tools, out of the gate's sight.
var scriptTools = []string{"replay_trajectory", "run_steps", "run_script"}

// checkBlocks applies the hard blocks, which no grant lifts.
func (c *change) checkBlocks(goos string) error {
	if does := keyboard.BlockedChord(c.Chord, goos); does != "" {
		return notSent(m.CodeBlocked, "BLOCKED: %s %s, and is never sent. Do not work around it.", c.Chord, does)
	}
	if c.raw != nil && slices.Contains(scriptTools, c.raw.tool) {
		return notSent(m.CodeBlocked, "BLOCKED: %s sends input that cannot be checked. Send its steps as a batch.", c.raw.tool)
	}
	texts := []string{c.typed()}
	if c.row.Takes("arguments") { // It runs a command line.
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

// key is the approval key that c needs.
func (c *change) key() string {
	switch {
	case c.raw != nil && c.raw.unmatched:
		return approval.ToolKey(c.raw.tool)
	case c.Kind == action.Raise:
		return raiseKey
	default:
		return approval.DesktopKey(c.row.Key(c.Plan), c.Delivery)
	}
}

func (c *change) drags() bool { return c.row.Takes("from_coordinate") }

// byPixel reports whether c is aimed at pixels, which a resize would move.
func (c *change) byPixel() bool { return c.spot.pixel != nil || c.drags() }

func (c *change) raises() bool { return c.BringToFront || c.RaiseWindow }

func (c *change) foreground() bool {
	return c.Delivery == m.Foreground || c.raises() || c.Kind == action.Raise
}

func (c *change) binding() Binding {
	switch {
	case c.onScreen != nil:
		return ToScreen
	case c.row.Target == action.NoTarget:
		return Unbound
	case c.Element != nil || c.Coordinate != nil || c.drags():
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
		return c.Fingerprint()
	}
}

// appOf is the app that c goes to, for the journal and for a narrowed grant.
func (t *Tool) appOf(c *change) string {
	if c.binding() == Unbound || t.View.target == nil {
		return ""
	}
	return t.View.target.App
}
