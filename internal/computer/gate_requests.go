package computer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file is the gate's part in a page's requests that write. A launched browser holds
// them, and they are asked about during the call that is running, or else the next.

const (
	// sendRequest is the action that an approver is shown for them.
	sendRequest = "send_request"
	// mostTogether is how many one question may hold.
	mostTogether = 8
	// mostRefusals is how many questions of one step are refused before the rest go unasked, since a page may go on for ever.
	mostRefusals = 4
)

var errUnasked = surface.NotSent(m.CodeApprovalDenied, "BLOCKED: nobody was asked, since others had just been refused.")

// heldRequests is what a call knows of the requests. The browsers' goroutines share it.
type heldRequests struct {
	mu sync.Mutex
	// after is the summary of the call's last input to a page.
	after string
	// foreseen is the request that a person was shown with the press that they allowed, or nil.
	foreseen *surface.Request
	// loading says that no input of the caller's is behind what the pages send now.
	loading bool
	// refused holds the step's refusals by commit, for a page that tries again.
	refused map[string]error
	asks    int // that ended in a refusal, in this step
	// failure is the first refusal that the caller's steps must not go on from.
	failure *m.Error
}

func (h *heldRequests) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

// holdRequests has the browsers hold requests from now on if the session works under
// cua:prepare or may be denied a commit, and no longer once every commit is granted.
func (t *Tool) holdRequests(ctx context.Context, in *input) {
	if !in.Page.CanHold && !in.reachesBrowser() {
		return
	}
	switch {
	case t.denyRules().DeniesSomewhere(approval.CommitKey):
		t.Pages.Hold(true)
	case t.Host.Allows(ctx, approval.CommitKey, approval.Place{}):
		t.Pages.Hold(false)
		return
	case t.Host.Allows(ctx, approval.PrepareKey, in.place):
		t.Pages.Hold(true)
	}
	seen := cmp.Or(in.seen, &moment{at: in.At.Element, to: in.To.Element})
	t.held.update(func() {
		t.held.after, t.held.foreseen = in.summary(seen.at, seen.to, ""), nil
		if in.asked {
			t.held.foreseen = seen.outlook.Sends
		}
	})
}

// attend asks about held requests during an action, starting with those that have waited for a call.
// leave fails the action's result if one has been refused that the caller would count on.
func (t *Tool) attend(ctx context.Context, kind m.Kind) (leave func(*m.Result)) {
	isStep := t.held != nil
	if !isStep {
		h := &heldRequests{loading: true}
		t.held = h
		t.Pages.Attend(func(held []*surface.Request) (int, error) { return t.judgeRequests(ctx, h, held) })
		t.Pages.AwaitHeld(ctx)
	}
	h := t.held
	h.update(func() {
		h.loading, h.refused, h.asks = kind == m.Navigate || kind == m.LaunchApp, nil, 0
		if !isStep && kind != m.Batch { // That was an earlier call's, and a note tells of it.
			h.failure = nil
		}
	})
	return func(res *m.Result) {
		if !isStep {
			t.Pages.Attend(nil)
			t.held = nil
		}
		if failure := h.refusal(); failure != nil && res.OK && !res.Replayed && (isStep || !looksOnly(kind)) {
			res.OK, res.Code, res.Message, res.Cause = false, failure.Code, failure.Message, failure.Cause
			res.Effect, res.Verdict = m.EffectPartial, m.Verdict{}
		}
	}
}

func (h *heldRequests) refusal() (failure *m.Error) {
	h.update(func() { failure = h.failure })
	return failure
}

// judgeRequests is the call's surface.Judge. It runs beside the call, so it leaves the View alone.
func (t *Tool) judgeRequests(ctx context.Context, h *heldRequests, held []*surface.Request) (n int, refusal error) {
	defer func() {
		if failure := recover(); failure != nil { // Nothing above this goroutine would catch it.
			t.Log.Error("the gate panicked over a page's request", "session", t.Session, "call", t.CallID, "panic", failure)
			n, refusal = 1, surface.NotSent(m.CodeApprovalDenied, "BLOCKED: the gate failed.")
		}
	}()
	first := held[0]
	at := t.placeOfRequests(held[:1])
	if !t.denyRules().DeniesAt(approval.CommitKey, at) && (h.takeForeseen(first) || t.Host.Allows(ctx, approval.CommitKey, at)) {
		return 1, nil
	}
	var after string
	h.update(func() {
		if after, refusal = h.after, h.refused[first.Site+first.Route]; h.asks >= mostRefusals {
			refusal = cmp.Or(refusal, error(errUnasked))
		}
		held = together(held, h.foreseen)
	})
	if refusal != nil {
		h.noteRefusal(held[:1], refusal, false)
		return 1, refusal
	}
	asked, refusal := t.Host.Approve(ctx, approval.CommitKey, t.placeOfRequests(held), func() m.ApprovalRequest { return t.describeRequests(held, after) })
	if refusal != nil {
		h.noteRefusal(held, refusal, asked)
	}
	return len(held), refusal
}

// together returns the first requests that one question can hold. One press may set
// off several, but two of one route may be one order sent twice.
func together(held []*surface.Request, foreseen *surface.Request) []*surface.Request {
	for i := 1; i < len(held); i++ {
		r := held[i]
		isRepeat := slices.ContainsFunc(held[:i], func(earlier *surface.Request) bool { return earlier.Route == r.Route })
		if i == mostTogether || isRepeat || r.Site != held[0].Site || r.From != held[0].From || r.Equal(foreseen) {
			return held[:i]
		}
	}
	return held
}

func (h *heldRequests) takeForeseen(r *surface.Request) (was bool) {
	h.update(func() {
		if was = r.Equal(h.foreseen); was {
			h.foreseen = nil
		}
	})
	return was
}

// noteRefusal leaves the caller's steps going if a page only reports on itself: by a
// beacon, whose fate it never learns, or as it loads, unless a person has said no.
func (h *heldRequests) noteRefusal(held []*surface.Request, why error, asked bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.refused == nil {
		h.refused = map[string]error{}
	}
	if errors.Is(why, m.CodeApprovalTimeout) { // Nobody is there for the next either.
		h.asks = mostRefusals
	} else if asked {
		h.asks++
	}
	for _, r := range held {
		if asked {
			h.refused[r.Site+r.Route] = why
		}
		if h.failure == nil && !r.IsBeacon && (asked || !h.loading) {
			refusal := Failed("", why)
			h.failure = surface.NotSent(refusal.Code, "%s The page's request %s %.200q was NOT sent.", refusal.Message, r.Method, r.URL)
			h.failure.Cause = refusal.Cause
		}
	}
}

// placeOfRequests is the site that would get them, unless a rule denies commits to the site that sends them.
func (t *Tool) placeOfRequests(held []*surface.Request) approval.Place {
	first := held[0]
	if from := (approval.Place{App: first.App, Site: first.From}); t.denyRules().DeniesAt(approval.CommitKey, from) {
		return from
	}
	at := approval.Place{App: first.App, Site: cmp.Or(first.Site, approval.UnknownSite)}
	for _, r := range held {
		commit := "send " + r.Route + fromElsewhere(r)
		if r.Site == "" || !t.canBeGranted(commit) {
			return approval.Place{App: at.App, Site: at.Site}
		}
		at.Commits = append(at.Commits, commit)
	}
	return at
}

func fromElsewhere(r *surface.Request) string {
	if r.From == "" || r.From == r.Site {
		return ""
	}
	return " from a page of " + r.From
}

func (t *Tool) describeRequests(held []*surface.Request, after string) m.ApprovalRequest {
	first := held[0]
	shown := m.ApprovalRequest{Session: t.Session, Action: sendRequest, App: first.App, After: after}
	var routes []string
	for _, r := range held {
		shown.Requests, routes = append(shown.Requests, r.PageRequest), append(routes, r.Route)
	}
	shown.Detail = strings.Join(routes, ", ")
	shown.Summary = fmt.Sprintf("Send %s to %s%s", shown.Detail, cmp.Or(first.Site, "an unknown site"), fromElsewhere(first))
	return shown
}
