package x11

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
)

// busyLimit is how long input waits for a person to let go of a modifier, or a menu of its grab.
const busyLimit = 2 * time.Second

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

// KeyOn is Key for a Receiver's Guard, and also presses the window manager's shortcuts.
func (in *Input) KeyOn(ctx context.Context, guard int64, names []string) error {
	err := in.Key(ctx, guard, names)
	if !errors.Is(err, ErrShortcut) {
		return err
	}
	symbols, _ := symbolsOf(names) // Key has checked them.
	var held []byte
	err = in.atKeyboard(ctx, xproto.Window(guard), func(keys *keymap, _ keyboardState) error {
		codes, err := keys.findAll(symbols)
		held = in.notKept(codes)
		for _, code := range held[:max(len(held)-1, 0)] {
			in.keep(keys.conn, control{xproto.KeyPress, code}, true)
		}
		if len(held) == 1 {
			in.tap(keys.conn, held[0])
		}
		return err
	})
	if err != nil {
		return err
	}
	ctx, cancel := outlast(ctx) // This must be finished even when time is up.
	defer cancel()
	if len(held) > 1 {
		// A key from another keyboard than the last has the manager renew its grabs, and miss a shortcut meanwhile.
		in.awaitManager(ctx)
		err = in.do(context.WithoutCancel(ctx), func(c *conn) error {
			defer c.suspendFilters()()
			in.tap(c, held[len(held)-1])
			return nil
		})
	}
	// A switcher of windows keeps the keyboard until the modifier goes up, and misses a release that comes before it has begun.
	in.awaitManager(ctx)
	defer in.awaitManager(ctx)
	return errors.Join(err, in.do(context.WithoutCancel(ctx), func(c *conn) error {
		for _, code := range slices.Backward(held) {
			in.keep(c, control{xproto.KeyPress, code}, false)
		}
		return in.signOff(c)
	}))
}

// tap lets go of a key at once, or it would repeat.
func (in *Input) tap(c *conn, code byte) {
	in.keep(c, control{xproto.KeyPress, code}, true)
	in.keep(c, control{xproto.KeyPress, code}, false)
}

// KeepKeys presses keys and leaves them down until Release, or lets them go.
func (in *Input) KeepKeys(ctx context.Context, names []string, down bool) error {
	symbols, err := symbolsOf(names)
	if err != nil {
		return err
	}
	if !down && slices.ContainsFunc(symbols, func(s xproto.Keysym) bool { return s == symAlt || s == symSuper }) {
		in.awaitManager(ctx) // They may have begun a switcher, as in KeyOn.
	}
	return in.pressWhenFree(ctx, func(c *conn) error {
		if down {
			if err := in.checkScreenKeys(c); err != nil {
				return err
			}
		}
		defer c.suspendFilters()()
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

// checkScreenKeys refuses keys that would go to a program that shows nothing for them.
// While something is kept down, a grab is that of our own drag or shortcut.
func (in *Input) checkScreenKeys(c *conn) error {
	if len(in.kept) > 0 || !c.isKeyboardGrabbed() {
		return nil
	}
	return c.checkGrabber(keyboard, Screen)
}

func (in *Input) chord(ctx context.Context, w xproto.Window, symbols ...xproto.Keysym) error {
	return in.atKeyboard(ctx, w, func(keys *keymap, state keyboardState) error {
		codes, err := keys.findAll(symbols)
		if err := cmp.Or(err, keys.checkKnown()); err != nil {
			return err
		}
		if w == Screen && !slices.Equal(symbols, []xproto.Keysym{symEscape}) { // Escape ends most grabs.
			if err := in.checkScreenKeys(keys.conn); err != nil {
				return err
			}
		}
		codes = in.notKept(codes)
		presses, holding := make([]shortcut, len(codes)), state
		for i, code := range codes {
			presses[i] = holding.with(control{xproto.KeyPress, code})
			holding.held |= keys.maskOf(code)
		}
		if keys.countFree(w, presses) < len(presses) {
			return ErrShortcut
		}
		if slices.ContainsFunc(symbols, isCharacter) { // Any other chord may be meant to change a lock.
			defer keys.suspendLocks(state)()
			state = keyboardState{locked: state.locked & numLock}
		}
		for i, code := range codes {
			if i > 0 && i == len(codes)-1 {
				defer keys.ensure(keys.maskOf(codes[:i]...), state)()
			}
			keys.fake(xproto.KeyPress, code)
			defer keys.fake(xproto.KeyRelease, code)
		}
		return nil
	})
}

func (in *Input) notKept(codes []byte) []byte {
	return slices.DeleteFunc(codes, func(code byte) bool { return in.kept[control{xproto.KeyPress, code}] })
}

// countFree returns how many of the presses would reach w before another client takes one.
func (c *conn) countFree(w xproto.Window, presses []shortcut) int {
	switch {
	case c.isKeyboardGrabbed(): // The menu that has it gets them all.
		return len(presses)
	case w == Screen:
		return c.firstTaken([]xproto.Window{c.root}, presses...)
	}
	return c.firstTaken(c.ancestors(w), presses...)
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
	for settled := false; ; settled = true {
		err := in.pressWhenFree(ctx, func(c *conn) error {
			release, err := c.holdFocus(w)
			if err != nil {
				return err
			}
			defer release()
			state, err := in.freeKeyboard(c)
			if err != nil {
				return err
			}
			defer c.suspendFilters()()
			keys, err := c.readKeymap()
			if err != nil {
				return err
			}
			keys.settled = settled
			return strike(keys, state)
		})
		if !errors.Is(err, errRemapped) {
			return err
		}
		if _, err := in.awaitRead(ctx, w, readLimit); err != nil {
			return err
		}
	}
}

// freeKeyboard lifts the keys that a program has left down, and fails if a person holds a modifier.
func (in *Input) freeKeyboard(c *conn) (keyboardState, error) {
	if err := c.releaseKeys(in.kept); err != nil {
		return keyboardState{}, err
	}
	state, err := c.keyboardState()
	if err == nil && state.held != 0 && len(in.kept) == 0 {
		err = ErrKeyHeld
	}
	return state, err
}

func (in *Input) pressWhenFree(ctx context.Context, exchange func(*conn) error) error {
	return in.whenFree(ctx, func() error { return in.press(ctx, exchange) })
}

// whenFree tries again for as long as busyLimit, while what is in the way may pass or prove to be the app's own.
func (in *Input) whenFree(ctx context.Context, try func() error) error {
	var probed time.Time
	for deadline := time.Now().Add(busyLimit); ; {
		err := try()
		switch isGrabbed := errors.Is(err, ErrGrabbed); {
		case !isGrabbed && !errors.Is(err, ErrKeyHeld), time.Now().After(deadline):
			return err
		case isGrabbed && time.Since(probed) > grabbersHold:
			in.findGrabbers(ctx)
			probed = time.Now()
		default:
			if err := sleep(ctx, 20*time.Millisecond); err != nil {
				return err
			}
		}
	}
}
