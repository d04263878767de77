package computer

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	m "github.com/deskhand-engine/deskhand/messages"
)

// holdLimit is how long keys and buttons stay down with no further input to the
// screen. It leaves a model time for a turn between a press and its release.
const holdLimit = 30 * time.Second

// held is what key_down and mouse_down have left down. The display releases it
// at holdLimit, a pause, and the end of its driver.
type held struct {
	any  bool
	keys []string
}

// checkHeld applies the hard blocks to the chord that c makes with the keys that
// are down, so that a blocked one cannot be pressed a key at a time.
func (t *Tool) checkHeld(ctx context.Context, c *change) error {
	if !t.View.held.any || !c.onScreen.direct {
		return nil
	}
	display := t.Host.Display()
	if holding, err := display.Holding(ctx); err == nil && !holding {
		t.View.held = held{}
		c.onScreen.lapsed = true
		return nil
	}
	display.LimitHold(holdLimit)
	if c.Kind == m.KeyUp {
		return nil
	}
	down := slices.Concat(t.View.held.keys, c.Modifiers, c.Chord.Modifiers)
	keys := append(strings.Split(strings.ToLower(c.Text), ""), c.Chord.Key)
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if does := keyboard.BlockedChord(keyboard.Chord{Modifiers: down, Key: key}, t.OS); does != "" {
			return notSent(m.CodeBlocked, "BLOCKED: with %s down this %s, and is never sent. Do not work around it.", strings.Join(t.View.held.keys, "+"), does)
		}
	}
	return nil
}

// holdFor waits while a key_down with seconds has its keys down. It gives up if
// another window gets the keyboard, since a key that is down repeats.
func (t *Tool) holdFor(ctx context.Context, c *change) error {
	const poll = 50 * time.Millisecond
	length := duration(*c.Seconds)
	t.Host.Display().LimitHold(length + holdLimit)
	for end := time.Now().Add(length); time.Now().Before(end); {
		if t.Host.Sleep(ctx, min(poll, time.Until(end))) != nil {
			return ctx.Err()
		}
		if now, err := t.Host.Display().ReceiverOfKeys(ctx); err == nil && now.ID != 0 && now.ID != c.onScreen.receivers[0].WindowID {
			return partly("the keys were released early, because another window has the keyboard")
		}
	}
	return nil
}

// noteHeld records what is down after an input to the display.
func (t *Tool) noteHeld(ctx context.Context, c *change, res *m.Result) {
	keys := slices.Clone(t.View.held.keys)
	switch {
	case c.Kind == m.KeyDown && c.Seconds == nil && res.Outcome != m.NotSent:
		keys = append(keys, c.Chord.Names()...)
	case c.Kind == m.KeyUp && res.OK:
		keys = slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(c.Chord.Names(), key) })
	}
	t.View.held = held{}
	display := t.Host.Display()
	if display == nil {
		return
	}
	if holding, err := display.Holding(ctx); holding || err != nil {
		t.View.held = held{any: true, keys: keys}
		display.LimitHold(holdLimit)
	}
}

// releaseHeld lets go of everything, after an unknown outcome or before input to a window.
func (t *Tool) releaseHeld(ctx context.Context) {
	const limit = 2 * time.Second
	if display := t.Host.Display(); t.View.held.any && display != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
		defer cancel()
		_ = display.Release(ctx) // If the server does not answer, it takes no other input either.
	}
	t.View.held = held{}
}
