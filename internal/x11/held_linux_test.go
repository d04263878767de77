package x11

import (
	"errors"
	"testing"
	"time"
)

func TestTheNextEngineReleasesWhatAKilledOneHeld(t *testing.T) {
	b := newBench(t)
	killed := open(t, b.desk)
	must(t, allow(killed).KeepKeys(t.Context(), []string{"ctrl"}, true))
	own := killed.conn.own
	killed.rescue.stop()
	killed.disconnect()
	until(t, "the server to notice", func() bool {
		mark, _ := b.app.number(own, holderProperty)
		return mark == 0
	})
	must(t, b.Release(t.Context()))
	if state, err := b.app.keyboardState(); err != nil || state.held != 0 {
		t.Errorf("%#x is still down, %v", state.held, err)
	}
}

func TestNoSpaceFollowsAKeyThatOpenedADialog(t *testing.T) {
	b := newBench(t)
	isOpen := false // It opens only once the page has had its time.
	typed, err := b.Type(t.Context(), int64(b.window), Text{
		Runes:       []rune("ab cd"),
		AwaitIdle:   func(time.Duration) bool { isOpen = true; return true },
		ShowsDialog: func() bool { return isOpen },
	})
	if !errors.Is(err, ErrDialog) || typed.Sent != 2 {
		t.Errorf("got %+v, %v", typed, err)
	}
	b.app.got("a", "b")
}
