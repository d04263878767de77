package chromium

import (
	"cmp"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"

	"github.com/deskhand-engine/deskhand/internal/atexit"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
)

// This file ends a browser. One exits when its connection is cut, but first sends the requests
// that it has paused, and any that its pages go on to make. So one that holds requests must be gone before that.

// crashScript ends the browser at once. It first spoils and ends a message that was cut short.
const crashScript = `printf '!\0{"id":1,"method":"Browser.crash"}\0' >&3`

// Serve follows the browser until it ends, which Close makes it do, and says why it stopped.
func (b *Browser) Serve() error {
	defer b.cut()
	return cmp.Or(b.conn.serve(b.handle), ErrClosed)
}

// Close has the browser exit, and does not wait for that.
func (b *Browser) Close() {
	b.mu.Lock()
	isGuarded := b.unguard != nil
	b.mu.Unlock()
	if !isGuarded {
		b.cut()
		return
	}
	b.closing.Do(func() {
		close(b.done)
		b.abortHeld()
		b.conn.post("", browser.CommandClose, cdp.Empty{})
		time.AfterFunc(settle.Busy, func() {
			b.conn.post("", browser.CommandCrash, cdp.Empty{})
			b.cut()
		})
	})
}

func (b *Browser) cut() {
	b.closing.Do(func() { close(b.done) })
	_, _ = b.conn.in.Close(), b.conn.out.Close()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unguard != nil {
		b.unguard()
	}
}

// guard keeps the connection open if this process is killed, for long enough to crash the browser.
func (b *Browser) guard() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unguard != nil {
		return
	}
	var err error
	if b.unguard, err = atexit.Run(crashScript, nil, b.conn.out); err != nil {
		b.unguard = func() {} // Requests are held all the same, and Close is still careful.
	}
}
