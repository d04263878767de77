package x11

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// next waits for an event of one type, and drops the others.
func next[E xgb.Event](c *client) (found E) {
	c.t.Helper()
	until(c.t, "an event", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		for len(c.events) > 0 {
			event, ok := c.events[0].(E)
			if found, c.events = event, c.events[1:]; ok {
				return true
			}
		}
		return false
	})
	return found
}

func (c *client) own(selection string) xproto.Window {
	w, err := c.ownWindow()
	must(c.t, err)
	must(c.t, xproto.SetSelectionOwnerChecked(c.x, w, c.atom(selection), xproto.TimeCurrentTime).Check())
	return w
}

func (c *client) agree(r xproto.SelectionRequestEvent) {
	notice := xproto.SelectionNotifyEvent{Requestor: r.Requestor, Selection: r.Selection, Target: r.Target, Property: r.Property}
	xproto.SendEvent(c.x, false, r.Requestor, xproto.EventMaskNoEvent, string(notice.Bytes()))
}

// fetch asks the clipboard's owner for a target, into the property of the same name.
func (c *client) fetch(w xproto.Window, target string) (agreed bool) {
	xproto.ConvertSelection(c.x, w, c.atom("CLIPBOARD"), c.atom(target), c.atom(target), xproto.TimeCurrentTime)
	return next[xproto.SelectionNotifyEvent](c).Property != xproto.AtomNone
}

// The manager asks as those of GNOME, Xfce and MATE do: for the list, and then for all at once.
func TestTheClipboardIsHandedToItsManagerAtOnce(t *testing.T) {
	t.Parallel()
	desk := realtest.Desktop(t)
	user, engine := open(t, desk), open(t, desk)
	must(t, user.SetClipboard(t.Context(), "the user's"))
	manager := newClient(t, user)
	w := manager.own("CLIPBOARD_MANAGER")
	defer manager.close() // Nobody would answer for it at the end.
	paste, err := allow(engine).borrowClipboard(t.Context(), Screen, &Text{})
	must(t, err)
	must(t, paste.offer(t.Context(), &offer{}, "typed"))
	go paste.restore(t.Context())

	request := next[xproto.SelectionRequestEvent](manager)
	if request.Target != manager.atom("SAVE_TARGETS") || !manager.fetch(w, "TARGETS") {
		t.Fatalf("the manager got %v, or no list", request)
	}
	targets, err := manager.numbers(w, "TARGETS")
	must(t, err)
	var pairs []uint32
	for _, target := range append(targets, uint32(xproto.AtomPixmap)) {
		pairs = append(pairs, target, target)
	}
	manager.setNumbers(w, "MULTIPLE", pairs)
	manager.fetch(w, "MULTIPLE")
	manager.agree(request)
	text, _ := manager.property(w, "UTF8_STRING")
	pairs[len(pairs)-1] = xproto.AtomNone
	if served, _ := manager.numbers(w, "MULTIPLE"); string(text) != "the user's" || !slices.Equal(served, pairs) {
		t.Errorf("the manager has %q, and was told %v of %v", text, served, pairs)
	}
}

func TestAnAppThatPastesLateDoesNotGetTheUsersClipboard(t *testing.T) {
	b := newBench(t)
	must(t, b.SetClipboard(t.Context(), "the user's"))
	_, err := b.Type(t.Context(), int64(b.window), Text{Runes: []rune("😀"), MayPaste: true, MayLoseClipboard: true, ShowsDialog: func() bool { return true }})
	if !errors.Is(err, ErrDialog) {
		t.Fatal(err)
	}
	_, err = b.ClipboardIsEmpty(t.Context()) // This ends the loan.
	must(t, err)
	if b.app.fetch(b.window, "UTF8_STRING") {
		t.Error("the late paste got the user's text")
	}
	until(t, "the user's own paste", func() bool { return b.app.fetch(b.window, "UTF8_STRING") })
}

func TestWhatAppsSendCannotBreakADisplay(t *testing.T) {
	t.Parallel()
	d := open(t, realtest.Desktop(t))
	app := newClient(t, d)
	w := app.own("CLIPBOARD")

	// An owner that agrees and stores nothing gives a format of 0 bits.
	saved := make(chan *paste)
	go func() {
		p, _ := allow(d).borrowClipboard(t.Context(), Screen, &Text{MayLoseClipboard: true})
		saved <- p
	}()
	list := next[xproto.SelectionRequestEvent](app)
	xproto.ChangeProperty(app.x, xproto.PropModeReplace, list.Requestor, list.Property, xproto.AtomAtom, 32, 1, encodeNumbers([]xproto.Atom{xproto.AtomString}))
	app.agree(list)
	app.agree(next[xproto.SelectionRequestEvent](app))
	p := <-saved
	must(t, p.offer(t.Context(), &offer{}, "typed"))
	p.restore(t.Context())
	if app.fetch(w, "STRING") {
		t.Error("a format without data is served")
	}

	must(t, d.SetClipboard(t.Context(), "whole"))
	multiple := uint32(app.atom("MULTIPLE"))
	for _, pairs := range [][]uint32{nil, {1}, {multiple, multiple}, slices.Repeat([]uint32{1 << 31}, 50_000)} {
		app.setNumbers(w, "MULTIPLE", pairs)
		app.fetch(w, "MULTIPLE")
	}
	for code := byte(2); code < 128; code++ {
		for _, fill := range []byte{0, 32, 0xff} {
			event := append([]byte{code}, bytes.Repeat([]byte{fill}, 31)...)
			xproto.SendEvent(app.x, false, list.Requestor, xproto.EventMaskNoEvent, string(event))
		}
	}
	must(t, app.sync())
	app.fetch(w, "UTF8_STRING")
	if text, _ := app.property(w, "UTF8_STRING"); string(text) != "whole" {
		t.Errorf("the clipboard has %q", text)
	}
}

func TestAPanicOverAnEventCostsOnlyTheConnection(t *testing.T) {
	t.Parallel()
	d := open(t, realtest.Desktop(t))
	c, err := dial(t.Context(), d.server, func(xgb.Event) { panic("injected") })
	must(t, err)
	_, _ = c.now()
	<-c.ended
}
