package chromium

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
)

// A page is waited for as long as follow.js or the protocol's events show it to be
// at work on the last input or load, within these limits.
const (
	// loadLimit is for a load, and for all that an input has set going.
	loadLimit = 5 * time.Second
	// commitLimit is for what a field's new value has, before that is read back.
	commitLimit = 2 * time.Second
	// followLimit is for the requests of an input that asked for no capture.
	followLimit = time.Second
	// reactionTime is for an input of which the page may not have heard yet.
	reactionTime = 400 * time.Millisecond
)

// A thoroughness says what is waited for.
type thoroughness string

const (
	briefly thoroughness = "briefly" // requests, and what takes no time
	fully   thoroughness = "fully"   // timers and animations too
)

// What follow.js says of its page, unless it is busy.
const (
	idle    = "idle" // it has had no input since it was last read
	quiet   = "quiet"
	overdue = "overdue" // a request has taken too long to be waited for
)

// Stir notes that the page may be about to change in a way that it cannot tell of.
func (t *Tab) Stir() { t.top.update(func() { t.requested = time.Now() }) }

// isLoading reports whether a document, or a script that it needs, is on its way.
func (t *Tab) isLoading() bool {
	isNew := func(began time.Time) bool { return time.Since(began) < loadLimit }
	return t.dialog == nil && !t.top.detached && !t.top.crashed && (time.Since(t.requested) < reactionTime || (t.loading || t.awaited) && isNew(t.loadBegan) ||
		slices.ContainsFunc(t.requests, func(r *request) bool {
			return !r.ended && isNew(r.began) && (r == t.navigation || r.kind == "Document" || r.kind == "Script" || r.kind == "Stylesheet")
		}))
}

// settle waits until the top frame has done what the last input or load set going, and returns its state.
func (t *Tab) settle(ctx context.Context, how thoroughness, limit time.Duration) (state string, err error) {
	for deadline := time.Now().Add(limit); ; {
		t.top.until(ctx, time.Until(deadline), func() bool { return !t.isLoading() })
		state, err = ask[string](ctx, t.document(), "settle", max(0, time.Until(deadline).Milliseconds()), how)
		t.top.mu.Lock()
		again := t.isLoading() || errors.Is(err, ErrGone)
		t.top.mu.Unlock()
		if !again || time.Now().After(deadline) || ctx.Err() != nil {
			return state, err
		}
	}
}

// settle is the tab's, after a write. That stands whatever becomes of the wait.
func (in *Input) settle(ctx context.Context, how thoroughness, limit time.Duration, frames ...*frame) {
	ctx, cancel := context.WithTimeout(ctx, limit+reactionTime) // The page may freeze.
	defer cancel()
	for _, f := range frames {
		if f.id != in.tab.top.root {
			_, _ = ask[string](ctx, &Ref{frame: f}, "settle", limit.Milliseconds(), how)
		}
	}
	_, _ = in.tab.settle(ctx, how, limit)
}

// follow gives a press a moment, so that its own result tells of what it opens, downloads or breaks.
func (in *Input) follow(ctx context.Context) {
	t := in.tab
	in.settle(ctx, briefly, followLimit)
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	switch {
	case t.dialog != nil && t.dialogs > in.dialogs:
		in.Note = fmt.Sprintf("a dialog has opened: %.200q", t.dialog.message)
	case t.asked > in.asked && len(t.questions) > 0:
		if last := t.questions[len(t.questions)-1]; last.files != nil {
			in.Note = `a file chooser has opened: set_value its "File to upload" to a path`
		} else {
			in.Note = fmt.Sprintf("a dialog has opened: %.200q", last.message)
		}
	case t.navigation != nil && t.navigation.status == 0 && len(t.top.held) == 0:
		in.Note = t.loadingNote()
	}
}

// awaitHidden gives a tab a moment to hear that another has come in front of it.
func (t *Tab) awaitHidden(ctx context.Context) {
	settle.Until(ctx, reactionTime, func() bool {
		view, err := t.viewport(ctx)
		return err != nil || !view.Visible
	})
}

// Await waits until the tab has done what the last input or load set going, or for as long as that may take.
func (t *Tab) Await(ctx context.Context) { _, _ = t.settle(ctx, fully, loadLimit) }

// Settled reads the tab once it has done what the last input or load set going.
func (t *Tab) Settled(ctx context.Context) (*Page, error) {
	state, err := t.settle(ctx, fully, loadLimit)
	if errors.Is(err, ErrFrozen) {
		return nil, err
	}
	var opened time.Time
	if t.top.update(func() { opened, t.opened = t.opened, time.Time{} }); time.Since(opened) < loadLimit {
		t.emulateFocus(false)
		t.awaitHidden(ctx)
	}
	p, err := t.Read(ctx)
	if err != nil || p.StandsIn {
		return p, err
	}
	if awaitFrames(ctx, p.frames) {
		if p, err = t.Read(ctx); err != nil {
			return nil, err
		}
	}
	if state != idle {
		_, _ = ask[any](ctx, t.document(), "tell", "end") // If it fails, the next reading only waits as this one did.
	}
	if state != idle && state != quiet {
		t.noteOpenRequest(p)
	}
	return p, nil
}

// awaitFrames settles a page's inner frames, and reports whether any has had an input or a load.
func awaitFrames(ctx context.Context, frames []*frame) (stirred bool) {
	const mostFrames = 8
	ctx, cancel := context.WithTimeout(ctx, loadLimit)
	defer cancel()
	for _, f := range frames[:min(len(frames), mostFrames)] {
		if state, err := ask[string](ctx, &Ref{frame: f}, "settle", loadLimit.Milliseconds(), fully); err == nil && state != idle {
			_, _ = ask[any](ctx, &Ref{frame: f}, "tell", "end")
			stirred = true
		}
	}
	return stirred
}

// noteOpenRequest tells of a request that was waited for in vain.
func (t *Tab) noteOpenRequest(p *Page) {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	for _, r := range slices.Backward(t.requests) {
		if !r.ended && r.status == 0 && r.carriesData() && len(t.top.held) == 0 {
			note := fmt.Sprintf("still loading: the server has not answered %v", r)
			if r.method != http.MethodGet {
				note += "; wait, and do not send it again"
			}
			p.Notes = append(p.Notes, note)
			return
		}
	}
}
