package x11

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
)

// heldKeyLimit is how long input waits for a person to let go of a modifier.
const heldKeyLimit = 2 * time.Second

// Key presses a chord in a window that has the focus: the named keys go down in
// order, and up in reverse. The names are the canonical ones of package keyboard.
func (in *Input) Key(ctx context.Context, window int64, names []string) error {
	symbols, err := symbolsOf(names)
	if err != nil {
		return err
	}
	if slices.Contains(symbols, symReturn) {
		if err := in.awaitDialog(ctx, xproto.Window(window)); err != nil {
			return err
		}
	}
	if err := in.chord(ctx, xproto.Window(window), symbols...); err != nil {
		return err
	}
	in.awaitLastRead(ctx, xproto.Window(window))
	return nil
}

// KeepKeys presses keys and leaves them down until Release, or lets them go.
func (in *Input) KeepKeys(ctx context.Context, names []string, down bool) error {
	symbols, err := symbolsOf(names)
	if err != nil {
		return err
	}
	return in.press(ctx, func(c *conn) error {
		keys, err := c.readKeymap()
		if err != nil {
			return err
		}
		codes, err := keys.findAll(symbols)
		if !down {
			slices.Reverse(codes)
		}
		for _, code := range codes {
			in.keep(c, control{xproto.KeyPress, code}, down)
		}
		return err
	})
}

func (in *Input) chord(ctx context.Context, w xproto.Window, symbols ...xproto.Keysym) error {
	return in.atKeyboard(ctx, w, func(keys *keymap, state keyboardState) error {
		codes, err := keys.findAll(symbols)
		if err := cmp.Or(err, keys.checkKnown()); err != nil {
			return err
		}
		if slices.ContainsFunc(symbols, isCharacter) { // Any other chord may be meant to change a lock.
			defer keys.suspendLocks(state)()
		}
		for _, code := range codes {
			if !in.kept[control{xproto.KeyPress, code}] {
				keys.fake(xproto.KeyPress, code)
				defer keys.fake(xproto.KeyRelease, code)
			}
		}
		return nil
	})
}

// findAll returns the keys to hold for symbols, with Shift where one needs it.
func (k *keymap) findAll(symbols []xproto.Keysym) (codes []byte, err error) {
	shift := byte(k.strokes[symShift].key)
	for _, symbol := range symbols {
		s, found := k.find(symbol)
		if !found {
			return nil, ErrNoKey
		}
		if s.shifted && !slices.Contains(codes, shift) {
			codes = append(codes, shift)
		}
		codes = append(codes, byte(s.key))
	}
	return codes, nil
}

// atKeyboard runs strike at a moment when keys go to w, and no modifier is down
// but those that are kept down on purpose.
func (in *Input) atKeyboard(ctx context.Context, w xproto.Window, strike func(*keymap, keyboardState) error) error {
	settled := false
	for deadline := time.Now().Add(heldKeyLimit); ; {
		err := in.press(ctx, func(c *conn) error {
			release, err := c.holdFocus(w)
			if err != nil {
				return err
			}
			defer release()
			if err := c.releaseKeys(in.kept); err != nil {
				return err
			}
			state, err := c.keyboardState()
			if err != nil {
				return err
			}
			if state.held != 0 && len(in.kept) == 0 {
				return ErrKeyHeld
			}
			keys, err := c.readKeymap()
			if err != nil {
				return err
			}
			keys.settled = settled
			return strike(keys, state)
		})
		if errors.Is(err, errRemapped) {
			if _, err := in.awaitRead(ctx, w, readLimit); err != nil {
				return err
			}
			settled = true
			continue
		}
		if !errors.Is(err, ErrKeyHeld) || time.Now().After(deadline) {
			return err
		}
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}
