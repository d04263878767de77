package acp

import (
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

var cancelledPermission = permissionResult{permissionOutcome{Outcome: "cancelled"}}

func (t *turn) permission(params gjson.Result) (any, error) {
	asked := params.Get("toolCall")
	t.mu.Lock()
	call, known := t.calls.join(asked)
	t.mu.Unlock()

	// An agent's own "always" would outlast our grant, so it is never chosen.
	allow, canAllow := choose(params, "allow_once")
	switch {
	case !canAllow:
		t.refuse("a request was refused because the agent offered no way to allow it just once")
	case !known:
		t.refuse("a request was refused because the agent has too many unfinished tool calls to tell which it means")
	case t.gatedElsewhere(&call, asked):
		return allow, nil
	case t.ask(call.keyKind(), call.detail(), call.newText) == nil:
		t.coverEdits(&call)
		return allow, nil
	}
	if reject, ok := choose(params, "reject_once"); ok && t.ctx.Err() == nil {
		return reject, nil
	}
	return cancelledPermission, nil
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
func (t *turn) ask(kind, detail, text string) error {
	agent := t.process.profile.Name
	req := messages.ApprovalRequest{Key: approval.AgentKey(agent, kind), Action: kind, Agent: agent, Detail: detail, Text: clip(text)}
	err := errors.New("BLOCKED: " + req.Key + " needs approval, and there is nobody to ask")
	if t.options.Permit != nil {
		err = t.options.Permit(t.ctx, req)
	}
	if t.ctx.Err() != nil {
		return errors.New("the turn has ended")
	}
	if err != nil {
		t.refuse(err.Error())
	}
	return err
}

func (t *turn) refuse(why string) {
	t.warn(messages.WarnPermissionDenied, "%s", why)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refused = true
}

// gatedElsewhere recognises a call of an MCP tool that asks for approval itself.
// It goes by what the agent says, never by the arguments, which the model writes.
func (t *turn) gatedElsewhere(call *agentCall, asked gjson.Result) bool {
	denies := t.options.Denies
	if call.keyKind() != kindOther || denies != nil && denies(approval.AgentKey(t.process.profile.Name, kindOther)) {
		return false
	}
	gemini := asked.Get("_meta.gemini-cli.mcp")
	for _, server := range t.request.MCPServers {
		for _, tool := range server.GatedTools {
			// The titles are OpenCode's, Copilot's and Codex's.
			titles := []string{server.Name + "_" + tool, server.Name + "-" + tool, "Tool: " + server.Name + "/" + tool}
			if slices.Contains(titles, call.announced) || gemini.Get("server_name").Str == server.Name && gemini.Get("tool_name").Str == tool {
				return true
			}
		}
	}
	return false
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
