package acpclient

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	kindEdit  = "edit"
	kindOther = "other"

	// maxTracked bounds the agent's unfinished tool calls that a turn remembers,
	// and maxShown each of their details.
	maxTracked = 256
	maxShown   = 64 << 10
)

var cancelledPermission = permissionResult{permissionOutcome{Outcome: "cancelled"}}

// agentCall is a call of one of the agent's own tools. A permission request may
// give only its id, so the details are gathered from the updates before it.
type agentCall struct {
	announced string // the first title, which is the tool's name where any is
	title     string
	kind      string
	input     string
	newText   string
	paths     []string
}

func (c *agentCall) merge(update gjson.Result) {
	c.title = cmp.Or(clip(update.Get("title").Str), c.title)
	c.announced = cmp.Or(c.announced, c.title)
	c.kind = cmp.Or(clip(update.Get("kind").Str), c.kind)
	if input := update.Get("rawInput"); input.Type != gjson.Null && input.Raw != "{}" {
		c.input = clip(input.Raw)
	}
	var paths, texts []string
	for _, item := range slices.Concat(update.Get("locations").Array(), update.Get("content").Array()) {
		if path := item.Get("path").Str; path != "" && len(paths) < maxTracked && !slices.Contains(paths, path) {
			paths = append(paths, clip(path))
		}
		if text := item.Get("newText").Str; text != "" {
			texts = append(texts, text)
		}
	}
	if len(paths) > 0 {
		c.paths = paths
	}
	c.newText = cmp.Or(clip(strings.Join(texts, "\n")), c.newText)
}

// keyKind keeps the agent's own words out of approval keys and the journal.
func (c *agentCall) keyKind() string {
	switch c.kind {
	case "read", kindEdit, "delete", "move", "search", "execute", "think", "fetch", "switch_mode":
		return c.kind
	}
	return kindOther
}

func (c *agentCall) detail() string {
	lines := []string{c.title}
	for _, path := range c.paths {
		if path != c.title {
			lines = append(lines, path)
		}
	}
	return strings.TrimSpace(strings.Join(append(lines, c.input), "\n"))
}

// clip copies text out of its frame, and says so if it cuts any.
func clip(text string) string {
	if len(text) <= maxShown {
		return strings.Clone(text)
	}
	return fmt.Sprintf("%s... (%d more bytes not shown)", strings.ToValidUTF8(text[:maxShown], ""), len(text)-maxShown)
}

// track is called with t.mu held.
func (t *turn) track(update gjson.Result) {
	id := update.Get("toolCallId").Str
	if status := update.Get("status").Str; status == "completed" || status == "failed" {
		delete(t.calls, id)
		return
	}
	if t.calls[id] == nil {
		if id == "" || len(t.calls) >= maxTracked {
			return
		}
		t.calls[strings.Clone(id)] = new(agentCall)
	}
	t.calls[id].merge(update)
}

func (t *turn) permission(params gjson.Result) (any, error) {
	asked := params.Get("toolCall")
	var call agentCall
	t.mu.Lock()
	if known := t.calls[asked.Get("toolCallId").Str]; known != nil {
		call = *known
	}
	t.mu.Unlock()
	call.merge(asked)

	// An agent's own "always" would outlast our grant, so it is never chosen.
	allow, canAllow := choose(params, "allow_once")
	switch {
	case !canAllow:
		t.warn(messages.WarnPermissionDenied, "a request was refused because the agent offered no way to allow it just once")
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
		t.warn(messages.WarnPermissionDenied, "%v", err)
	}
	return err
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
