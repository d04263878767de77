package computer

import (
	"context"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	m "github.com/deskhand-engine/deskhand/messages"
)

// always makes the builder of a call that is the same for every driver.
func always(req Request) builder {
	return func(context.Context, *change, *driverio.Catalog) (Request, error) { return req, nil }
}

func (t performer) SetClipboard(ctx context.Context, p *action.Plan) (m.Result, error) {
	write := Request{Tool: "clipboard_write", Args: func(a *Args) { a.Text("text", p.Text) }}
	return t.change(ctx, &change{Plan: p, build: always(write), finish: func(_ context.Context, _ *change, _ driverio.Reply, res *m.Result) {
		if res.OK {
			res.Verdict = m.Verdict{Decision: m.VerdictDone} // No capture would show more.
		}
	}})
}

// GetClipboard passes the gate, unless the desktop is private and no rule denies it.
func (t performer) GetClipboard(ctx context.Context, p *action.Plan) (m.Result, error) {
	fresh := *p
	fresh.IdempotencyKey = "" // A stored outcome would have no content.
	row, err := action.Find(p.Kind)
	if err != nil {
		return m.Result{}, err
	}
	var text string
	c := &change{Plan: &fresh, row: row, finish: func(_ context.Context, _ *change, reply driverio.Reply, _ *m.Result) {
		text = structure(reply).Get("text").Text()
	}}
	c.request = Request{Tool: "clipboard_read", Args: func(a *Args) { a.Bool("include_text", true) }}
	c.build, c.send = always(c.request), t.readClipboard
	var res m.Result
	if t.PrivateDesktop && t.deniedKey(c, nil) == "" {
		res = t.readClipboard(ctx, c)
	} else {
		res, err = t.change(ctx, c)
	}
	if err != nil || !res.OK {
		return res, err
	}
	res = m.Result{OK: true, Outcome: m.Delivered}
	if text == "" {
		res.Message = "the clipboard holds no text"
	}
	return res, paginate(&res, text, p.Page)
}

// readClipboard does not ask the driver about an X11 clipboard that nobody holds, on which it fails.
func (t *Tool) readClipboard(ctx context.Context, c *change) m.Result {
	if _, err := t.Host.Connect(ctx); err != nil {
		return Failed(c.Kind, err)
	}
	if display := t.Host.Display(); display != nil {
		if empty, err := display.ClipboardIsEmpty(ctx); empty && err == nil {
			return m.Result{OK: true, Outcome: m.Delivered}
		}
	}
	return t.sendRequest(ctx, c)
}
