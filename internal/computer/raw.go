package computer

import (
	"context"
	"slices"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/naming"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Raw calls a driver tool by name. It is gated by what the tool does, and a
// tool that is not known to be a read counts as an input.
func (t *Tool) Raw(ctx context.Context, call *m.RawCall) (res m.Result) {
	kind := raw.Kind(call.Tool)
	defer t.attend(ctx, kind)(&res)
	res, err := t.performRaw(ctx, call)
	if err != nil {
		res = t.failed(ctx, kind, err)
	}
	res.Action = kind
	t.withholdRaw(ctx, call, &res)
	return res
}

// errReachesTabs guards the approval page and its token. Nothing tells that a background tab has it.
var errReachesTabs = surface.NotSent(m.CodeBlocked,
	"BLOCKED: this tool can reach any tab, and one may have the approval page. Use navigate and the other actions of computer_use.")

func (t *Tool) performRaw(ctx context.Context, asked *m.RawCall) (m.Result, error) {
	call, err := raw.Parse(asked)
	if err != nil {
		return m.Result{}, err
	}
	if t.PageIsLive && call.ReachesTabs() {
		return m.Result{}, errReachesTabs
	}
	if call.OnlyReads() {
		if err := t.checkRead(ctx, call); err != nil {
			return m.Result{}, err
		}
		return t.checkedRawRead(ctx, call)
	}
	plan, err := call.Plan(t.View.capture.numberIn(call))
	if err != nil {
		return m.Result{}, err
	}
	if call.Tool == "get_window_state" {
		defer t.View.RetireCapture()
	}
	in := newInput(&plan, call.Row(&plan), false)
	if in.Raw, in.IdempotencyKey = call, asked.IdempotencyKey; in.IdempotencyKey != "" {
		in.fingerprint = call.Canonical()
	}
	return t.send(ctx, in)
}

// numberIn returns the number of the element that a call names by a token or an index,
// or one that no capture has if it is from some other. c may be nil.
func (c *capture) numberIn(call *raw.Call) *int {
	token, index := call.Args["element_token"], call.Args["element_index"]
	if token == nil && index == nil {
		return nil
	}
	if c == nil || call.Has("snapshot_id") && call.Args["snapshot_id"].Text() != c.ID {
		return new(surface.Unnumbered)
	}
	for i := range c.Elements {
		e := &c.Elements[i]
		if c.Page != nil && token == nil && int64(e.Index) == raw.Number(index) { // The page's route says why it takes no raw call.
			return new(e.Index)
		}
		if e.Address == nil || token == nil && e.Address.Index != e.Index { // The driver means another by that number.
			continue
		}
		if (token == nil || e.Address.Token != "" && e.Address.Token == token.Text()) &&
			(index == nil || index.Kind() == jsonscan.Number && int64(e.Address.Index) == raw.Number(index)) {
			return new(e.Index)
		}
	}
	return new(surface.Unnumbered)
}

// checkRead applies the deny rules to a read that they can name.
func (t *Tool) checkRead(ctx context.Context, call *raw.Call) error {
	if key := approval.ToolKey(call.Tool); !action.IsFreeRead(call.Tool) && denies(key, t.Deny...) {
		return t.refuseKey(ctx, key, raw.Kind(call.Tool))
	}
	return nil
}

// checkedRawRead looks for files that need a grant, before and after a read that shows what is in a window.
func (t *Tool) checkedRawRead(ctx context.Context, call *raw.Call) (m.Result, error) {
	return observe(t, func() (res m.Result, err error) {
		if !slices.Contains(textReads, call.Tool) && !slices.Contains([]string{"get_desktop_state", "screenshot", "zoom", "get_accessibility_tree"}, call.Tool) {
			return t.rawRead(ctx, call)
		}
		if _, err = t.Host.Connect(ctx); err == nil {
			err = t.approveAllShown(ctx)
		}
		if err == nil {
			res, err = t.rawRead(ctx, call)
		}
		if err != nil {
			return res, err
		}
		if err := t.approveAllShown(ctx); err != nil {
			t.forget()
			return m.Result{}, err
		}
		return res, nil
	})
}

// rawRead counts a raw get_window_state as a capture, so that raw input can follow it.
func (t *Tool) rawRead(ctx context.Context, call *raw.Call) (m.Result, error) {
	switch call.Tool {
	case "get_window_state":
		t.forget()
	case "get_desktop_state": // It can change the scale of the driver's pixels.
		t.View.screen = nil
	}
	res, snapshot, err := t.Driver.RawRead(ctx, call)
	w := &target{Window: surface.Window{Window: m.Window{PID: int(raw.Number(call.Args["pid"])), WindowID: raw.Number(call.Args["window_id"])}}}
	if snapshot == nil || w.PID <= 0 || w.WindowID <= 0 || snapshot.Image == nil && len(snapshot.Elements) == 0 {
		return res, err
	}
	seen := &sighting{reading: &reading{Snapshot: snapshot, reader: len(t.Readers) - 1}, ownPixels: true}
	if err := t.complete(ctx, w, seen); err != nil {
		return res, err
	}
	t.Host.Keep(snapshot.Image)
	var none *ledger // The caller has the driver's numbers.
	l := none.number(w.WindowID, snapshot, naming.ContextOf(snapshot.Elements), make([]bool, len(snapshot.Elements)), forList)
	t.adopt(ctx, w, newCapture(seen, seen.space()), l)
	return res, nil
}
