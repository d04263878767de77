package chromium

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file holds the requests that write until they have been judged. They are
// paused on the browser's own session, which sees every frame, tab and worker.

const (
	mostHeld = 64
	// mostRounds is how often a call waits for requests that the answers to others have set off.
	mostRounds    = 8
	mostConcealed = 64
	// gatherTime is how long a request waits for others that the same press sets off.
	gatherTime = 50 * time.Millisecond
)

var errTooManyHeld = fmt.Errorf("%d others were already waiting for approval", mostHeld)

// holder is a Browser's part in that. The Browser's mutex guards it.
type holder struct {
	holding bool
	// byPerson reports whether a person has the screen. It is nil if none ever had.
	byPerson     func() bool
	held         []heldRequest // oldest first; they stay while they are judged
	judge        surface.Judge
	judging      bool
	judged       int  // counts all that have been
	released     bool // one has been sent, whose answer has not been waited for
	workers      map[target.SessionID]*worker
	concealed    []string
	sent, unsent tally
}

type heldRequest struct {
	id    fetch.RequestID
	since time.Time
	*surface.Request
}

// Hold says whether requests that write wait for a judge from now on.
func (b *Browser) Hold(on bool) {
	b.mu.Lock()
	changes := b.holding != on
	b.holding = on
	b.mu.Unlock()
	if changes {
		b.intercept(on)
	}
}

// HandOver implements surface.Browser.
func (b *Browser) HandOver(lasts func() bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.byPerson = lasts
}

func (b *Browser) isHandedOver() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.byPerson != nil && b.byPerson()
}

// intercept has every request for a file wait for answerPaused, and perhaps those for the web too.
func (b *Browser) intercept(web bool) {
	patterns := []*fetch.RequestPattern{{URLPattern: "file:*"}}
	if web { // A pattern cannot name a method.
		b.guard()
		patterns = append(patterns, &fetch.RequestPattern{URLPattern: "http*"})
	}
	b.conn.post("", fetch.CommandEnable, fetch.EnableParams{Patterns: patterns})
}

func (b *Browser) answerPaused(msg message) {
	var paused pausedRequest
	_ = jsonv2.Unmarshal(msg.Params, &paused, lenient) // What cannot be read counts as a write.
	switch url := paused.Request.URL; {
	case url != "" && !strings.HasPrefix(url, "http"):
		b.answerForFile(msg)
		return
	case paused.onlyReads() || b.isHandedOver():
		b.conn.post("", fetch.CommandContinueRequest, fetch.ContinueRequestParams{RequestID: paused.ID})
		return
	}
	b.mu.Lock()
	concealed, isFull := b.concealed, len(b.held) == mostHeld
	b.mu.Unlock()
	request := heldRequest{paused.ID, time.Now(), paused.describe(b.options.App, concealed)}
	if isFull || b.Ended() {
		b.abort(request.id)
		b.update(func() { b.noteUnsent(request, errTooManyHeld) })
		return
	}
	b.update(func() {
		b.held = append(b.held, request)
		b.startJudging()
	})
}

// abort leaves a form's page as it is, where any other failure would show an error in its place.
func (b *Browser) abort(id fetch.RequestID) {
	b.conn.post("", fetch.CommandFailRequest, fetch.FailRequestParams{RequestID: id, ErrorReason: network.ErrorReasonAborted})
}

func (b *Browser) abortHeld() {
	b.mu.Lock()
	held := slices.Clone(b.held)
	b.mu.Unlock()
	for _, request := range held {
		b.abort(request.id)
	}
}

// Attend gives the held requests to judge, in turn and on another goroutine.
// Attend(nil) returns once the last judge has, and leaves the rest held.
func (b *Browser) Attend(judge surface.Judge) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.judge = judge
	for b.startJudging(); judge == nil && b.judging; b.mu.Lock() {
		changed := b.changed
		b.mu.Unlock()
		<-changed
	}
}

func (b *Browser) startJudging() {
	if !b.judging && b.judge != nil && len(b.held) > 0 && !b.Ended() {
		b.judging = true
		go b.decide(b.judge, time.Until(b.held[0].since.Add(gatherTime)))
	}
}

func (b *Browser) decide(judge surface.Judge, wait time.Duration) {
	time.Sleep(wait)
	b.mu.Lock()
	held := slices.Clone(b.held)
	b.mu.Unlock()
	requests := make([]*surface.Request, len(held))
	for i := range held {
		requests[i] = held[i].Request
	}
	n, refusal := judge(requests)
	for _, request := range held[:n] {
		b.carryOut(request, refusal)
	}
	b.update(func() {
		b.held, b.judging, b.judged = b.held[n:], false, b.judged+n
		b.restartClocks()
		b.startJudging()
	})
}

// carryOut sends a request unless it has been refused, and notes what became of it.
func (b *Browser) carryOut(request heldRequest, refusal error) {
	var failure error
	if refusal == nil {
		_, failure = call(context.Background(), b.own(), fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: request.id})
	} else {
		b.abort(request.id)
	}
	b.update(func() {
		switch {
		case refusal != nil:
			b.noteUnsent(request, refusal)
		case errors.Is(failure, errRejected):
			b.noteUnsent(request, errors.New("it was allowed, but the page had given it up by then"))
		case failure != nil:
			b.sent.add(fmt.Sprintf("%s %.200q (the browser did not confirm it)", request.Method, request.URL))
		default:
			b.released = true
			b.sent.add(fmt.Sprintf("%s %.200q", request.Method, request.URL))
		}
	})
}

func (b *Browser) noteUnsent(request heldRequest, why error) {
	reason := why.Error()
	if refusal, isTyped := errors.AsType[*m.Error](why); isTyped {
		reason = refusal.Message
	}
	b.unsent.add(fmt.Sprintf("%s %.200q (%s)", request.Method, request.URL, reason))
}

// restartClocks keeps the time that a person took from counting as a server's.
func (b *Browser) restartClocks() {
	for _, t := range b.tabs {
		for _, r := range t.requests {
			if r.isOpenWrite() {
				r.began, t.loadBegan = time.Now(), time.Now()
			}
		}
	}
}

func (r *request) isOpenWrite() bool { return !r.ended && r.status == 0 && r.method != http.MethodGet }

// AwaitHeld waits until what is held has been judged, and briefly for the answers to what was sent.
func (b *Browser) AwaitHeld(ctx context.Context) {
	const forAPerson = 24 * time.Hour // The judge has a limit of its own.
	for range mostRounds {
		b.mu.Lock()
		all, idle := b.judged+len(b.held), b.judge == nil || len(b.held) == 0 && !b.released
		b.mu.Unlock()
		if idle {
			return
		}
		b.until(ctx, forAPerson, func() bool { return b.judged >= all })
		b.until(ctx, loadLimit, func() bool {
			b.released = false
			return len(b.held) > 0 || !slices.ContainsFunc(b.tabs, func(t *Tab) bool {
				return slices.ContainsFunc(t.requests, func(r *request) bool { return r.isOpenWrite() && time.Since(r.began) < loadLimit })
			})
		})
	}
}

// isJudging reports whether a page's silence may only be its wait for a judge.
func (b *Browser) isJudging() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.judging
}

func (b *Browser) newsOfHeld() []string {
	notes := slices.Concat(b.sent.take("the page's request was allowed, and sent: %s"), b.unsent.take("the page's request was NOT sent: %s"))
	if len(b.held) > 0 {
		notes = append(notes, fmt.Sprintf("the page's request %s %.200q waits for approval; a later result will say whether it was sent", b.held[0].Method, b.held[0].URL))
	}
	return notes
}

// Aim says where an input to the tab's top frame goes.
func (t *Tab) Aim() surface.PageAim {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	return surface.PageAim{Site: surface.OriginOf(t.origin), CanHold: !t.hasSocket && !t.hasWorkerWithSocket()}
}

// Conceal masks each line of a text wherever a held request has it.
func (t *Tab) Conceal(text string) {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	all := slices.Concat(t.top.concealed, strings.FieldsFunc(text, func(r rune) bool { return r < ' ' }))
	t.top.concealed = all[max(0, len(all)-mostConcealed):]
}

// HasFocus reports whether the element is known to have the keyboard.
func (h *Handle) HasFocus(ctx context.Context) bool {
	s, err := usable(ctx, &h.Ref)
	return err == nil && s.Focused
}
