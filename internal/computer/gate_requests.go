package computer

import (
	"context"
	"fmt"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file is the gate's part in a page's requests that write. A launched browser holds
// them, and each is asked about during the call that is running, or else the next.

// sendRequest is the action that an approver is shown for one.
const sendRequest = "send_request"

// holdRequests has the browsers hold requests from now on if the session works under
// cua:prepare or may be denied a commit, and no longer once every commit is granted.
func (t *Tool) holdRequests(ctx context.Context, in *input, at approval.Place) {
	if !in.Page.CanHold && !in.reachesBrowser() {
		return
	}
	switch {
	case t.denyRules().DeniesSomewhere(approval.CommitKey):
		t.Pages.Hold(true)
	case t.Host.Allows(ctx, approval.CommitKey, approval.Place{}):
		t.Pages.Hold(false)
	case t.Host.Allows(ctx, approval.PrepareKey, at):
		t.Pages.Hold(true)
	}
}

// attend asks about held requests, starting with those that have waited for a call, until leave is called.
func (t *Tool) attend(ctx context.Context) (leave func()) {
	if t.attending { // It is a step of a batch.
		return func() {}
	}
	t.attending = true
	t.Pages.Attend(func(r *surface.Request) error { return t.approveRequest(ctx, r) })
	t.Pages.AwaitHeld(ctx)
	return func() {
		t.Pages.Attend(nil)
		t.attending = false
	}
}

// approveRequest runs beside the call, so it leaves the View alone. A request goes by the
// site that would get it, unless a rule denies commits to the site that sends it.
func (t *Tool) approveRequest(ctx context.Context, r *surface.Request) (err error) {
	defer func() {
		if failure := recover(); failure != nil { // Nothing above this goroutine would catch it.
			t.Log.Error("the gate panicked over a page's request", "session", t.Session, "call", t.CallID, "panic", failure)
			err = surface.NotSent(m.CodeApprovalDenied, "BLOCKED: the gate failed.")
		}
	}()
	at, from := approval.Place{App: r.App, Site: r.Site}, approval.Place{App: r.App, Site: r.From}
	if at.Site == "" {
		at.Site = approval.UnknownSite
	}
	if t.denyRules().DeniesAt(approval.CommitKey, from) {
		at = from
	}
	_, err = t.Host.Approve(ctx, approval.CommitKey, at, func() m.ApprovalRequest {
		shown := m.ApprovalRequest{Session: t.Session, Action: sendRequest, App: r.App, Text: strings.Join(r.Fields, ", "), Detail: r.String()}
		if r.From != "" && r.From != r.Site {
			shown.Detail += fmt.Sprintf(", from a page of %s", r.From)
		}
		return shown
	})
	return err
}
