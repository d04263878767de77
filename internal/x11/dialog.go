package x11

import (
	"context"
	"time"

	"github.com/jezek/xgb/xproto"
)

// checkingPause is the time that a dialog is given to check what was typed. GTK's
// file chooser enables Save 150 ms after the last key, and drops an earlier Enter.
const checkingPause = 250 * time.Millisecond

// awaitDialog comes before Enter. It waits only in a dialog, just after text.
func (in *Input) awaitDialog(ctx context.Context, w xproto.Window) error {
	typed := in.lastText.Load()
	if typed == nil || time.Since(*typed) >= checkingPause {
		return nil
	}
	isDialog, err := ask(ctx, in.Display, func(c *conn) (bool, error) { return c.isDialog(w), nil })
	if err != nil || !isDialog {
		return err
	}
	if err := sleep(ctx, checkingPause-time.Since(*typed)); err != nil {
		return err
	}
	_, err = in.awaitRead(ctx, w, readLimit) // A busy app runs its timers late.
	return err
}

func (c *conn) isDialog(w xproto.Window) bool {
	parent, _ := c.number(w, "WM_TRANSIENT_FOR")
	kind, _ := c.number(w, "_NET_WM_WINDOW_TYPE")
	return parent != 0 || kind == uint32(c.atom("_NET_WM_WINDOW_TYPE_DIALOG"))
}
