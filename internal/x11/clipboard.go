package x11

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jezek/xgb/xproto"
)

// ErrClipboardTooLong reports text that one request cannot carry.
var ErrClipboardTooLong = fmt.Errorf("the clipboard takes at most %d bytes", maxSaved)

// SetClipboard offers text to every app, until another is copied. It outlasts the
// Display only where a clipboard manager runs.
func (d *Display) SetClipboard(ctx context.Context, text string) error {
	if len(text) > maxSaved {
		return ErrClipboardTooLong
	}
	return d.withSelections(ctx, func(s *selections) error {
		s.put(s.atom("CLIPBOARD"), &offer{formats: s.textFormats(text)})
		s.handOverNow()
		return s.sync()
	})
}

func (s *selections) textFormats(text string) map[xproto.Atom]format {
	formats := map[xproto.Atom]format{}
	for _, name := range []string{"UTF8_STRING", "text/plain;charset=utf-8"} {
		formats[s.atom(name)] = format{s.atom(name), 8, []byte(text)}
	}
	return formats
}

// handOver has the desktop's clipboard manager, if there is one, take what we hold
// in the clipboard, which would end with the connection.
func (s *selections) handOver(limit time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	if s.owner(s.atom("CLIPBOARD")) == s.window {
		// With no list of formats it saves them all. Without a manager, the server declines at once.
		_, _ = s.awaitConversion(ctx, s.atom("CLIPBOARD_MANAGER"), s.atom("SAVE_TARGETS"), xproto.AtomNone)
	}
}

// handOverNow does not leave that to the end, since this process may be killed. It
// keeps what it withholds from an app, which a manager would not.
func (s *selections) handOverNow() {
	s.mu.Lock()
	o := s.offers[s.atom("CLIPBOARD")]
	s.mu.Unlock()
	if o != nil && o.withheld == xproto.WindowNone {
		s.handOver(convertLimit)
	}
}

// end gives back all that has been borrowed.
func (s *selections) end() {
	defer time.AfterFunc(2*closeLimit, s.cut).Stop()
	s.endLoan()
	s.handOver(closeLimit)
}

// Disown takes the primary selection from whichever app holds it, and the clipboard too if asked.
func (d *Display) Disown(ctx context.Context, clipboard bool) error {
	return d.withSelections(ctx, func(s *selections) error {
		if s.put(xproto.AtomPrimary, nil); clipboard {
			s.put(s.atom("CLIPBOARD"), nil)
		}
		return s.sync()
	})
}

// ClipboardIsEmpty reports whether no app holds the clipboard.
func (d *Display) ClipboardIsEmpty(ctx context.Context) (empty bool, err error) {
	err = d.withSelections(ctx, func(s *selections) error {
		empty = s.owner(s.atom("CLIPBOARD")) == xproto.WindowNone
		return s.sync()
	})
	return empty, err
}

// Clipboard returns the clipboard's text, which is empty if it holds none.
func (d *Display) Clipboard(ctx context.Context) (text string, err error) {
	err = d.withSelections(ctx, func(s *selections) error {
		f, err := s.convert(ctx, s.atom("CLIPBOARD"), s.atom("UTF8_STRING"))
		text = string(f.data)
		return err
	})
	if errors.Is(err, errNoPaste) {
		return "", fmt.Errorf("the app that holds the clipboard did not answer, or holds over %d bytes", maxSaved)
	}
	return text, err
}

func (d *Display) withSelections(ctx context.Context, exchange func(*selections) error) error {
	return d.do(ctx, func(*conn) (err error) {
		if d.selections != nil && d.selections.isLost() {
			d.closeSelections()
		}
		if d.selections == nil {
			if d.selections, err = openSelections(ctx, d); err != nil {
				return err
			}
		}
		defer context.AfterFunc(ctx, d.selections.cut)()
		d.selections.endLoan()
		return exchange(d.selections)
	})
}
