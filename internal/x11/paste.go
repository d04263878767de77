package x11

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jezek/xgb/xproto"
)

const (
	// pasteLimit is how long an app has to ask for what it was told to paste.
	pasteLimit = 5 * time.Second
	// stallLimit is how long an app that is at work has beyond that.
	stallLimit = 10 * time.Second
	// loanLimit leaves a model the time to answer a dialog, and loanGrace its page the time to finish a paste.
	loanLimit, loanGrace = 2 * time.Minute, 2 * time.Second
	// A browser is done with a paste once browserLooks looks in a row, browserPause
	// apart, have found it with no new question and less than browserWork left to do.
	browserLooks, browserPause, browserWork = 4, 50 * time.Millisecond, 100 * time.Millisecond
	// Chromium, and each app built on it, is known by how often it has asked which
	// formats there are by the time that it reads a paste: six times or more. GTK, Qt,
	// LibreOffice and xterm ask at most twice.
	browserLists = 3
)

// errNoPaste reports that nothing was pasted, so that keys may type the same text.
var errNoPaste = errors.New("the text cannot be pasted")

// errNotTaken is errNoPaste for an app that was told to paste, and did not.
var errNotTaken = fmt.Errorf("%w: the app did not ask for it", errNoPaste)

// A paste has borrowed the clipboard. It pastes with Shift+Insert, which unlike
// Ctrl+V means the same in a terminal, but there reads the primary selection. So
// it borrows that too.
type paste struct {
	in     *Input
	owner  *selections
	window xproto.Window
	saved  map[xproto.Atom]*offer

	text     *Text
	last     *offer // that the app was told to paste
	ignored  bool   // the app will never ask for last
	doubtful bool   // as in Typed
	// wake sends the app an event. Now and then Chromium sleeps in the middle of a
	// paste, with an answer of ours unread, until it gets one.
	wake func(context.Context) error
}

func (in *Input) borrowClipboard(ctx context.Context, w xproto.Window, text *Text) (*paste, error) {
	p := &paste{in: in, window: w, saved: map[xproto.Atom]*offer{}, text: text}
	p.wake = func(ctx context.Context) error {
		_, err := ask(ctx, in.Display, func(c *conn) (uint32, error) { return in.sendPing(c, c.orActive(w)) })
		return err
	}
	err := in.withSelections(ctx, func(s *selections) error {
		p.owner = s
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, p.bounded(ctx, func(s *selections) (err error) {
		clipboard := s.atom("CLIPBOARD")
		if !text.MayLoseClipboard && s.owner(clipboard) != xproto.WindowNone && s.owner(s.atom("CLIPBOARD_MANAGER")) == xproto.WindowNone {
			return errNoPaste
		}
		for _, selection := range []xproto.Atom{clipboard, xproto.AtomPrimary} {
			p.saved[selection], err = s.save(ctx, selection)
			if err != nil {
				clear(p.saved)
				return err
			}
		}
		return nil
	})
}

// bounded is Display.do for the connection that owns the selections.
func (p *paste) bounded(ctx context.Context, exchange func(*selections) error) error {
	ctx, stop := outlast(ctx)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	defer context.AfterFunc(ctx, p.owner.cut)()
	if err := exchange(p.owner); err != nil {
		return err
	}
	if p.owner.sync() != nil {
		return ErrUnreachable
	}
	return nil
}

// send pastes text, and reports whether the app has read it, or still may.
func (p *paste) send(ctx context.Context, text string) (read bool, err error) {
	o := &offer{only: p.window}
	if err := p.offer(ctx, o, text); err != nil {
		return false, err
	}
	// Some apps read a new clipboard at once, to see whether to enable their Paste item.
	if _, err := p.in.awaitRead(ctx, p.window, readLimit); err != nil {
		return false, err
	}
	o.reads.Store(0)
	if err := p.in.chord(ctx, p.window, symShift, symInsert); errors.Is(err, ErrShortcut) {
		return false, errNoPaste
	} else if err != nil {
		return false, err
	}
	p.last = o
	if _, err := p.in.awaitRead(ctx, p.window, readLimit); err != nil && !errors.Is(err, ErrGone) {
		return true, err
	}
	if read, err = p.awaitRequest(ctx, o, pasteLimit); errors.Is(err, ErrDialog) {
		return true, err
	}
	if err == nil && !read && p.text.AwaitIdle != nil { // An app may answer pings, and paste only when its other work is done.
		if !p.text.AwaitIdle(stallLimit) && o.reads.Load() == 0 {
			return true, cmp.Or(ctx.Err(), error(ErrStalled))
		}
		_, err = p.awaitRequest(ctx, o, pasteLimit/5)
	}
	if err == nil && o.reads.Load() == 0 {
		// With nothing on offer, a paste that has not happened never will.
		err = cmp.Or(p.offer(ctx, &offer{}, ""), errNotTaken)
		if o.reads.Load() > 0 && errors.Is(err, errNoPaste) {
			err = ErrStalled
		}
		// A page can rest in the middle of a paste, and so wait for a person's clipboard to come back.
		p.ignored = errors.Is(err, errNotTaken) && (p.text.ShowsDialog == nil || p.text.MayLoseClipboard)
	}
	if err == nil && o.lists.Load() >= browserLists {
		err = p.awaitBrowser(ctx, o)
	}
	return o.reads.Load() > 0 || errors.Is(err, ErrDialog), err
}

// awaitRequest waits for the app to read an offer, and reports whether it has.
func (p *paste) awaitRequest(ctx context.Context, o *offer, limit time.Duration) (bool, error) {
	isRead := func(c *conn) (bool, error) { return o.reads.Load() > 0, c.checkShown(p.window) }
	for deadline := time.Now().Add(limit); ; {
		read, err := p.in.poll(ctx, browserPause, isRead)
		if read || err != nil || time.Now().After(deadline) {
			return read, err
		}
		if p.text.showsDialog() {
			return false, ErrDialog
		}
		if err := p.wake(ctx); err != nil {
			return false, err
		}
	}
}

// awaitBrowser gives a page the time to take in a paste. Chromium drops what it has
// read if the clipboard changes hands before then, and gives no sign when it is done.
// One look is not enough: a page that waits for the answer to a question about the
// clipboard seems idle, and that question may still be on its way here.
func (p *paste) awaitBrowser(ctx context.Context, o *offer) error {
	deadline := time.Now().Add(stallLimit)
	for quiet := 0; quiet < browserLooks; {
		asked, began := o.lists.Load(), time.Now()
		rested := p.text.AwaitIdle == nil || p.doubtful || p.text.AwaitIdle(time.Until(deadline))
		if !rested || began.After(deadline) {
			p.doubtful = true
			return ctx.Err()
		}
		worked := time.Since(began) >= browserWork
		if err := p.wake(ctx); err != nil {
			return err
		}
		if err := sleep(ctx, browserPause); err != nil {
			return err
		}
		quiet++
		if worked || o.lists.Load() != asked {
			quiet = 0
		}
	}
	return nil
}

// offer puts text in both selections. Empty text is offered in no format.
func (p *paste) offer(ctx context.Context, o *offer, text string) error {
	return p.bounded(ctx, func(s *selections) error {
		if text != "" {
			o.formats = s.textFormats(text)
		}
		for selection := range p.saved {
			s.put(selection, o)
		}
		return nil
	})
}

// restore puts back what was saved, unless someone has copied something since.
func (p *paste) restore(ctx context.Context) {
	_ = p.bounded(ctx, func(s *selections) error { // If the server is gone, so is the clipboard.
		p.putBack(s)
		return nil
	})
}

// putBack withholds what was saved from an app that has yet to paste, and would take it for the text.
func (p *paste) putBack(s *selections) {
	mayPaste := p.last != nil && p.last.reads.Load() == 0 && !p.ignored && s.isViewable(p.window)
	for selection, o := range p.saved {
		if o != nil && mayPaste {
			o = &offer{formats: o.formats, withheld: p.window}
		}
		if s.owner(selection) == s.window {
			s.put(selection, o)
		}
	}
	s.handOverNow()
}

// A loan is a paste that outlasts its call, because a dialog has stopped the page in the middle of it.
type loan struct {
	*paste
	due *time.Timer
}

// lend is restore for later: once the page has gone on and read the text, at the
// next use of the clipboard, or after loanLimit.
func (p *paste) lend(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	_ = p.in.withSelections(ctx, func(s *selections) error { // If the server is gone, so is the clipboard.
		due := time.AfterFunc(loanLimit, func() { _ = p.in.withSelections(ctx, (*selections).sync) })
		s.loan = &loan{p, due}
		s.mu.Lock()
		defer s.mu.Unlock()
		p.last.whenRead = func() { due.Reset(loanGrace) }
		return nil
	})
}

func (s *selections) endLoan() {
	if s.loan != nil {
		s.loan.due.Stop()
		s.loan.putBack(s)
		s.loan = nil
	}
}
