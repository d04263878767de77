package acpclient

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/text/redact"
	"github.com/deskhand-engine/deskhand/messages"
)

var cancelledPermission = permissionResult{permissionOutcome{Outcome: "cancelled"}}

func (t *turn) permission(ctx context.Context, params gjson.Result) (any, error) {
	answer := t.decide(ctx, params)
	t.process.wake(ctx)
	if ctx.Err() != nil {
		return cancelledPermission, nil
	}
	return answer, nil
}

func (t *turn) decide(ctx context.Context, params gjson.Result) permissionResult {
	t.mu.Lock()
	call, known := t.calls.join(params)
	t.mu.Unlock()

	// An agent's own "always" would outlast our grant, so it is never chosen.
	allow, canAllow := choose(params, "allow_once")
	switch {
	case !canAllow:
		t.refuse("a request was refused because the agent offered no way to allow it just once")
	case !known:
		t.refuse("a request was refused because the agent has too many unfinished tool calls to tell which it means")
	case t.gatedElsewhere(&call, params):
		return allow
	case t.ask(ctx, call.keyKind(), call.detail(), call.newText) == nil:
		t.coverEdits(&call)
		return allow
	}
	if reject, ok := choose(params, "reject_once"); ok {
		return reject
	}
	return cancelledPermission
}

func choose(params gjson.Result, kind string) (permissionResult, bool) {
	for _, option := range params.Get("options").Array() {
		if id := option.Get("optionId").Str; id != "" && option.Get("kind").Str == kind {
			return permissionResult{permissionOutcome{Outcome: "selected", OptionID: id}}, true
		}
	}
	return permissionResult{}, false
}

// ask returns nil if the gate grants the request.
func (t *turn) ask(ctx context.Context, kind, detail, text string) error {
	agent := t.process.profile.Name
	req := messages.ApprovalRequest{Key: approval.AgentKey(agent, kind), Action: kind, Agent: agent, Detail: detail, Text: clip(text)}
	err := errors.New("BLOCKED: " + req.Key + " needs approval, and there is nobody to ask")
	if t.options.Permit != nil {
		err = t.options.Permit(ctx, req)
	}
	if ctx.Err() != nil {
		return errors.New("the request was withdrawn, or its turn has ended")
	}
	if err != nil {
		t.refuse(err.Error())
		t.noteDenial(detail, err)
	}
	return err
}

func (t *turn) refuse(why string) {
	t.warn(messages.WarnPermissionDenied, "%s", why)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refused = true
}

func (t *turn) denied(kind string) bool {
	return t.options.Denies != nil && t.options.Denies(approval.AgentKey(t.process.profile.Name, kind))
}

// noteDenial keeps a person's reason for the agent's next prompt, since the
// protocol's refusal has no room for one.
func (t *turn) noteDenial(detail string, err error) {
	const maxDenials = 8
	denial, ok := errors.AsType[reasonedDenial](err)
	t.mu.Lock()
	defer t.mu.Unlock()
	if ok && len(t.denials) < maxDenials {
		what, _, _ := strings.Cut(detail, "\n")
		t.denials = append(t.denials, note{
			text:  fmt.Sprintf("The user denied your request %.200q, and said: %.2000q", what, denial.Reason()),
			saved: fmt.Sprintf("The user denied one of your requests, and said: %.2000q", redact.Text(denial.Reason())),
		})
	}
}

type reasonedDenial interface {
	error
	Reason() string
}

// coverEdits lets an approved edit write each of its files once, unasked.
func (t *turn) coverEdits(call *agentCall) {
	if call.keyKind() != kindEdit {
		return
	}
	for _, path := range call.paths {
		if target, err := t.process.files.Resolve(path); err == nil {
			t.mu.Lock()
			t.editable[target]++
			t.mu.Unlock()
		}
	}
}

func (t *turn) spendEdit(target string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.editable[target] == 0 {
		return false
	}
	t.editable[target]--
	return true
}
