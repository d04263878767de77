package x11

import (
	"context"
	"errors"
	"slices"
	"time"
	"unicode"

	"github.com/jezek/xgb/xproto"
)

const (
	// maxKeys bounds a piece, and so the time for which other clients are not served.
	maxKeys = 64
	// Text of longText characters or more is pasted, in runs of minPaste to maxPaste.
	longText, minPaste, maxPaste = 200, 16, 16_000
	// So is a run with more than maxForeignKeys characters beyond ASCII.
	maxForeignKeys = 3
	// unpingedPause is the time that an app which takes no pings is given to read a piece.
	unpingedPause = 30 * time.Millisecond
	// closingPause is the time that a dialog is given to close at the text's first Enter.
	// GTK shows its button pressed for 250 ms, and goes on taking text meanwhile.
	closingPause = 350 * time.Millisecond
	// A page has restLimit to act on a word. After maxRestless words in a row it is taken for one that never rests.
	restLimit, maxRestless = 500 * time.Millisecond, 3
)

// Text is something to type. A newline, a tab, a backspace and an escape in it
// are those keys. It holds no other control characters.
type Text struct {
	Runes []rune
	// MayPaste lets the text pass through the clipboard, which is restored.
	MayPaste bool
	// MayLoseClipboard allows that even where the restored contents would end
	// with this Display, as they do without a clipboard manager.
	MayLoseClipboard bool
	// PasteAll asks for all but tabs and closing newlines to be pasted, for an app
	// that would correct what is typed.
	PasteAll bool
	// Multiline says that the text is for a field of many lines, so that after the
	// first Enter, newlines may be pasted with the rest.
	Multiline bool
	// NarrowKeys says that the app drops a key whose character is wide.
	NarrowKeys bool
	// AwaitIdle, if set, waits for at most limit until the app's processes have each
	// been seen to rest, and reports whether they have.
	AwaitIdle func(limit time.Duration) bool
	// ShowsDialog, if set, reports whether the app has opened a dialog inside its window, which stops the typing.
	ShowsDialog func() bool
	// AfterKey, if set, is called after each Enter or Tab that more text follows.
	// An error from it stops the typing.
	AfterKey func() error
}

// Typed says how far typing got.
type Typed struct {
	// Sent counts the characters that were sent, all of them to the window. Read
	// counts those of them that its app is known to have read.
	Sent, Read int
	// Doubtful says that a browser stayed too busy to have surely taken a paste.
	Doubtful bool
}

func (t *Text) showsDialog() bool { return t.ShowsDialog != nil && t.ShowsDialog() }

// typist types one Text, a piece at a time. Each piece waits until the app has
// read the one before, so that it never outruns a window that is closing.
type typist struct {
	*Input
	Text
	Typed
	window  xproto.Window
	pinged  bool   // the app answers pings
	entered bool   // Enter has been pressed
	paste   *paste // nil unless the clipboard has been borrowed
	// restless counts the last words after which the app was not seen to rest.
	restless int
}

// Type enters text in a window that has the focus, whatever the keyboard's layout
// and locks. It stops as soon as the window goes or loses the focus.
func (in *Input) Type(ctx context.Context, window int64, text Text) (_ Typed, err error) {
	t := &typist{Input: in, Text: text, window: xproto.Window(window)}
	defer func() {
		switch {
		case t.paste == nil:
		case errors.Is(err, ErrDialog) && t.paste.last != nil:
			t.paste.lend(ctx)
		default:
			t.paste.restore(ctx)
		}
	}()
	t.pinged, err = t.awaitRead(ctx, t.window, readLimit)
	for err == nil && t.Sent < len(t.Runes) {
		err = t.sendPiece(ctx)
		if err == nil {
			err = t.awaitPiece(ctx)
		}
	}
	return t.Typed, err
}

func isKey(r rune) bool { return unicode.IsControl(r) }

// answersDialog reports whether a character's key presses one of a dialog's buttons.
func answersDialog(r rune) bool { return r == ' ' || r == '\n' || r == '\x1b' }

// isWide reports whether a character, such as an emoji, takes two units of UTF-16.
func isWide(r rune) bool { return r > 0xffff }

func (t *typist) sendPiece(ctx context.Context) error {
	rest := t.Runes[t.Sent:]
	if rest[0] == '\n' && !t.entered {
		if err := t.awaitDialog(ctx, t.window); err != nil {
			return err
		}
	}
	run := t.nextRun(rest)
	if !t.shouldPaste(run) {
		piece := rest[:min(len(rest), len(run)+1, maxKeys)]
		if last := len(piece) - 1; last > 0 && piece[last] == '\n' && !t.entered {
			piece = piece[:last] // The first Enter goes by itself, since it may have to wait.
		}
		if i := slices.IndexFunc(piece[1:], answersDialog); i >= 0 && t.ShowsDialog != nil {
			piece = piece[:i+1] // The keys before it may open one.
		}
		return t.pressKeys(ctx, piece)
	}
	// An app that loses the primary selection to the paste deselects its text, which
	// the run is meant to replace. So a key does that first.
	if t.Sent == 0 || isKey(t.Runes[t.Sent-1]) {
		selected, err := ask(ctx, t.Display, func(c *conn) (bool, error) { return c.sameProcess(c.owner(xproto.AtomPrimary), t.window), nil })
		if err != nil {
			return err
		}
		if selected && !isWide(run[0]) {
			return t.pressKeys(ctx, run[:1])
		}
	}
	return t.pasteRun(ctx, run)
}

// nextRun returns the start of rest, up to the first character that must be a key.
func (t *typist) nextRun(rest []rune) []rune {
	run, ends := rest[:min(len(rest), maxPaste)], isKey
	if t.MayPaste && (t.PasteAll || t.Multiline && t.entered && len(rest) >= longText) {
		ends = func(r rune) bool { return isKey(r) && r != '\n' }
	}
	if end := slices.IndexFunc(run, ends); end >= 0 {
		run = run[:end]
	}
	for len(run) > 0 && run[len(run)-1] == '\n' { // A word processor drops the newline that ends a paste.
		run = run[:len(run)-1]
	}
	return run
}

// shouldPaste chooses the clipboard for what is slow by keys: long text, and many
// borrowed keys, after each of which every app reads the keyboard's map again.
func (t *typist) shouldPaste(run []rune) bool {
	foreign := 0
	for _, r := range run {
		if r > unicode.MaxASCII {
			foreign++
		}
	}
	isLong := len(t.Runes) >= longText
	return t.MayPaste && (t.PasteAll && len(run) > 0 || slices.ContainsFunc(run, isWide) || foreign > maxForeignKeys || isLong && (foreign > 0 || len(run) >= minPaste))
}

// pressKeys types as much of piece as there are keys for.
func (t *typist) pressKeys(ctx context.Context, piece []rune) error {
	return t.atKeyboard(ctx, t.window, func(keys *keymap, state keyboardState) error {
		if t.window == Screen {
			if err := t.checkScreenKeys(keys.conn); err != nil {
				return err
			}
		}
		var strokes []stroke
		var presses []shortcut
		for _, r := range piece {
			s, found := keys.find(symbolOf(r))
			if !found || t.NarrowKeys && isWide(r) {
				break
			}
			strokes, presses = append(strokes, s), append(presses, keys.shortcutOf(s, state))
		}
		if len(strokes) == 0 {
			return ErrNoKey
		}
		if err := keys.checkKnown(); err != nil {
			return err
		}
		if strokes = strokes[:keys.countFree(t.window, presses)]; len(strokes) == 0 {
			return ErrShortcut
		}
		defer keys.suspendLocks(state)()
		for _, s := range strokes {
			keys.tap(s)
		}
		t.Sent += len(strokes)
		return nil
	})
}

func (t *typist) pasteRun(ctx context.Context, run []rune) (err error) {
	if t.paste == nil {
		t.paste, err = t.borrowClipboard(ctx, t.window, &t.Text)
	}
	read := false
	if err == nil {
		read, err = t.paste.send(ctx, string(run))
	}
	if read {
		t.Sent += len(run)
		t.Doubtful = t.paste.doubtful
	}
	if t.PasteAll && errors.Is(err, errNotTaken) { // Such an app pastes wherever it takes keys.
		return ErrNoField
	}
	if errors.Is(err, errNoPaste) {
		t.MayPaste = false
		return t.sendPiece(ctx)
	}
	return err
}

// awaitPage gives a page the time to open a dialog. Its browser answers pings meanwhile.
func (t *typist) awaitPage() {
	if t.ShowsDialog == nil || t.AwaitIdle == nil || t.restless == maxRestless {
		return
	}
	if t.restless++; t.AwaitIdle(restLimit) {
		t.restless = 0
	}
}

func (t *typist) awaitPiece(ctx context.Context) error {
	last := t.Runes[t.Sent-1]
	isLast, endsLine := t.Sent == len(t.Runes), last == '\n'
	if isLast && endsLine { // It may well close the window.
		t.awaitLastRead(ctx, t.window)
		return nil
	}
	pause := time.Duration(0)
	switch {
	case !t.pinged && !isLast:
		pause = unpingedPause
	case endsLine && !t.entered:
		pause = closingPause
	}
	t.entered = t.entered || endsLine
	if _, err := t.awaitRead(ctx, t.window, readLimit); err != nil {
		return err
	}
	if !isLast && answersDialog(t.Runes[t.Sent]) {
		t.awaitPage()
	}
	if !endsLine && t.showsDialog() {
		return ErrDialog
	}
	t.Read = t.Sent
	if !isKey(last) {
		t.lastText.Store(new(time.Now()))
	}
	if pause > 0 {
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		if _, err := t.awaitRead(ctx, t.window, readLimit); err != nil {
			return err
		}
	}
	if endsLine && t.showsDialog() {
		return ErrDialog
	}
	if isLast || !isKey(last) || t.AfterKey == nil {
		return nil
	}
	return t.AfterKey()
}
