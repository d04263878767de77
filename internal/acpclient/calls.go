package acpclient

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
)

const (
	kindEdit       = "edit"
	kindExecute    = "execute"
	kindSwitchMode = "switch_mode"
	kindOther      = "other"

	// maxTracked bounds the agent's unfinished tool calls that a turn remembers,
	// and maxShown each of their details.
	maxTracked = 256
	maxShown   = 64 << 10
)

// agentCall is a call of one of the agent's own tools. A permission request may
// give only its id, so the details are gathered from the updates before it.
type agentCall struct {
	order     int    // among the turn's calls
	announced string // the first title, which is the tool's name where any is
	title     string
	kind      string
	status    messages.WorkStatus
	input     string
	newText   string
	paths     []string

	// modelTitled says that an argument repeats the first title, which the model
	// may therefore have chosen. Copilot titles a call with its "description".
	modelTitled bool
	// codexMCP marks one of Codex's MCP calls, which name their server and tool.
	codexMCP     bool
	server, tool string
}

func (c *agentCall) merge(update gjson.Result) {
	c.title = cmp.Or(clip(update.Get("title").Str), c.title)
	c.announced = cmp.Or(c.announced, c.title)
	c.kind = cmp.Or(clip(update.Get("kind").Str), c.kind)
	c.status = readStatus(update, cmp.Or(c.status, messages.WorkPending))
	if input := update.Get("rawInput"); input.Type != gjson.Null && input.Raw != "{}" {
		c.input = clip(input.Raw)
		input.ForEach(func(_, value gjson.Result) bool {
			c.modelTitled = c.modelTitled || value.Str != "" && strings.TrimSpace(value.Str) == c.announced
			return true
		})
	}
	if update.Get("_meta.is_mcp_tool_call").Bool() && !c.codexMCP {
		c.codexMCP, c.server, c.tool = true, clip(update.Get("rawInput.server").Str), clip(update.Get("rawInput.tool").Str)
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

func (c *agentCall) finished() bool {
	return c.status == messages.WorkCompleted || c.status == messages.WorkFailed
}

// keyKind keeps the agent's own words out of approval keys and the journal.
func (c *agentCall) keyKind() string {
	if c.codexMCP { // Codex calls it "execute", but a grant for it must not cover commands.
		return kindOther
	}
	switch c.kind {
	case "read", kindEdit, "delete", "move", "search", kindExecute, "think", "fetch", kindSwitchMode:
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

// callLog remembers the latest of a turn's unfinished calls.
type callLog struct {
	byID   map[string]*agentCall
	count  int  // of all that were ever tracked
	forgot bool // some were dropped unfinished

	anyFinished bool
}

// track returns the call if the update began it, or changed how it is shown.
func (l *callLog) track(id string, update gjson.Result) (changed *agentCall) {
	if id == "" {
		return nil
	}
	if l.byID[id] == nil {
		if len(l.byID) >= maxTracked {
			maps.DeleteFunc(l.byID, func(_ string, call *agentCall) bool { return call.order <= l.count-maxTracked/2 })
			l.forgot = true
		}
		l.count++
		l.byID[strings.Clone(id)] = &agentCall{order: l.count}
	}
	call := l.byID[id]
	before := *call
	call.merge(update)
	if call.finished() {
		delete(l.byID, id)
		l.anyFinished = true
	}
	if call.title == before.title && call.kind == before.kind && call.status == before.status {
		return nil
	}
	return call
}

// join completes the call of a permission request. It reports false if the kind
// may have been forgotten, since the gate would then judge the wrong key.
func (l *callLog) join(request gjson.Result) (call agentCall, ok bool) {
	asked := request.Get("toolCall")
	known := l.byID[asked.Get("toolCallId").Str]
	if known != nil {
		call = *known
	}
	call.merge(asked)
	call.codexMCP = call.codexMCP || request.Get("_meta.is_mcp_tool_approval").Bool()
	return call, known != nil || call.kind != "" || !l.forgot
}
