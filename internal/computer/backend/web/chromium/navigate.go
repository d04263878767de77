package chromium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// NotLoaded says why a navigation that was sent has led to no page.
type NotLoaded string

func (why NotLoaded) Error() string { return "the page did not load: " + string(why) }

// Navigate goes to an address, or back or forward, or reloads. It waits until the next page has begun to show.
func (in *Input) Navigate(ctx context.Context, where string) (m.Effect, error) {
	t := in.tab
	var moves, dialogs, visit int
	var resends bool
	t.top.until(ctx, loadLimit, func() bool { return t.isSetUp || t.awaited || t.top.crashed })
	t.top.update(func() {
		moves, dialogs, visit, resends = t.moves, t.dialogs, t.top.visit, where == m.Reload && t.shown.isPost()
		if resends {
			t.open(t.resend())
		}
	})
	if resends {
		in.Note = "nothing was reloaded yet: that would send a form again, which a dialog now asks about"
		return m.EffectUnverifiable, nil
	}
	reply, err := in.startNavigation(ctx, where)
	if err != nil {
		return "", err
	}
	var answer message
	ended := t.top.until(ctx, loadLimit, func() bool {
		if len(reply) > 0 {
			answer = <-reply
		}
		return answer.Error != nil || t.dialogs > dialogs || t.moves > moves && t.navigation == nil || t.top.detached
	})
	t.leaveAddressBar(ctx)
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	switch {
	case answer.Error != nil:
		return "", NotLoaded(answer.Error.Message)
	case t.dialogs > dialogs && t.dialog != nil:
		in.Note = fmt.Sprintf("a dialog must be answered first: %.200q", t.dialog.message)
	case !ended:
		in.Note = t.loadingNote()
	case t.top.visit == visit && len(t.top.downloads) > 0:
	case t.top.visit > visit && t.shown != nil && t.shown.failure != "":
		return "", NotLoaded(t.shown.failure)
	default:
		if t.top.visit > visit && t.shown.failed() {
			in.Note, t.statusTold = t.statusNote(), t.shown
		}
		return m.EffectConfirmed, nil
	}
	return m.EffectUnverifiable, nil
}

// leaveAddressBar gives the page the keyboard, as Enter there would. A blank tab starts with it in the bar, where text would become a search.
func (t *Tab) leaveAddressBar(ctx context.Context) {
	if t.top.options.Shared { // Its pages get their keys by the protocol, wherever the focus is.
		return
	}
	if _, err := call(ctx, t.top.direct(), page.BringToFront, cdp.Empty{}); err == nil {
		settle.Until(ctx, reactionTime, func() bool {
			view, err := t.viewport(ctx)
			return view.Focused || err != nil
		})
	}
}

// WouldResend reports whether a reload would send a form again.
func (t *Tab) WouldResend() bool {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	return t.shown.isPost()
}

// startNavigation does not wait for the reply to an address, which comes only once the server has answered.
func (in *Input) startNavigation(ctx context.Context, where string) (reply <-chan message, err error) {
	s := in.tab.top.direct()
	switch where {
	case m.Reload:
		_, err = writeOne(ctx, in, s, page.Reload, page.ReloadParams{})
	case m.Back, m.Forward:
		history, err := call(ctx, s, page.GetNavigationHistory, cdp.Empty{})
		if err != nil {
			return nil, err
		}
		to := int(history.CurrentIndex) + map[string]int{m.Back: -1, m.Forward: 1}[where]
		if to < 0 || to >= len(history.Entries) {
			return nil, Refusal("this tab has no page to go " + where + " to")
		}
		_, err = writeOne(ctx, in, s, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[to].ID})
		return nil, err
	default:
		err = in.write(ctx, s, func() (err error) {
			_, reply, err = s.conn.start(s.id, page.CommandNavigate, page.NavigateParams{URL: where})
			return err
		})
		in.Landed = in.Landed || err == nil
	}
	return reply, err
}

// loadingNote tells of a page that has yet to arrive. Its request has, so a reload would repeat that.
func (t *Tab) loadingNote() string {
	if r := t.navigation; r != nil && len(t.top.held) == 0 {
		return fmt.Sprintf(surface.StillLoading+": %v was sent %v ago, and the server has not answered; wait, and do not send it again", r, time.Since(r.began).Round(time.Second))
	}
	return surface.StillLoading + "; wait"
}

// statusNote tells of a page that stands in for the one that was asked for, or is "".
func (t *Tab) statusNote() string {
	switch r := t.shown; {
	case !r.failed():
		return ""
	case r.failure != "":
		return NotLoaded(r.failure).Error()
	default:
		return "the server answered " + r.outcome()
	}
}

// OpenTab opens a blank tab beside the Input's own, which is its tab from then on.
func (in *Input) OpenTab(ctx context.Context) error {
	var opened *Tab
	in.tab.emulateFocus(false)
	b := in.tab.top.Browser
	made, err := writeOne(ctx, in, b.own(), target.CreateTarget, target.CreateTargetParams{URL: "about:blank"})
	if err != nil {
		return err
	}
	b.until(ctx, b.options.Patience, func() bool {
		i := slices.IndexFunc(b.tabs, func(t *Tab) bool { return t.id == made.TargetID })
		if i >= 0 {
			opened = b.tabs[i]
		}
		return i >= 0
	})
	if opened == nil {
		return cmp.Or(ctx.Err(), ErrClosed)
	}
	_, err = opened.Viewport(ctx) // Once it has answered, it has been set up and its blank page has arrived.
	in.tab, in.document = opened, 0
	return err
}

// Tab returns the tab that the input goes to.
func (in *Input) Tab() *Tab { return in.tab }

// CloseTab closes the tab. Its page may ask first.
func (in *Input) CloseTab(ctx context.Context) (m.Effect, error) {
	t := in.tab
	if _, err := writeOne(ctx, in, t.top.direct(), page.Close, cdp.Empty{}); err != nil && !errors.Is(err, ErrClosed) {
		return "", err
	}
	closed := false
	t.top.until(ctx, loadLimit, func() bool { closed = t.top.detached; return closed || t.dialog != nil })
	if closed {
		return m.EffectConfirmed, nil
	}
	return m.EffectUnverifiable, nil
}

// Activate brings another tab to the front of its window.
func (in *Input) Activate(ctx context.Context, t *Tab) (m.Effect, error) {
	if _, err := t.top.obstacle(); errors.Is(err, ErrClosed) {
		return "", ErrGone
	}
	in.tab.emulateFocus(false)
	_, err := writeOne(ctx, in, t.top.own(), target.ActivateTarget, target.ActivateTargetParams{TargetID: t.id})
	in.tab.awaitHidden(ctx)
	return m.EffectUnverifiable, err
}
