package approval

import (
	"fmt"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/text/nearest"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	toolPrefix  = "cua:tool:"
	agentPrefix = "acp:"
)

// The keys of moving a file into and out of a private desktop's home.
const (
	PutFileKey = "cua:file:put"
	GetFileKey = "cua:file:get"
)

// The keys of an input's effect. Either stands in for the key of the action.
const (
	// PrepareKey covers every input that sends, saves and deletes nothing.
	PrepareKey = "cua:prepare"
	// CommitKey covers one that does, or may, and a page's request that writes.
	CommitKey = "cua:commit"
)

const (
	// ScreenKey is needed for input to the whole screen, beside the action's own foreground key.
	ScreenKey = "cua:screen:foreground"
	// ReadFileKey is needed to give a browser a file from outside a private desktop's home.
	ReadFileKey = "cua:file:read"
	// ConfirmKey is the key of a question that only a person can answer, such as a
	// model vendor's safety check. A rule can deny it, but nothing grants it.
	ConfirmKey = "cua:confirm:foreground"
)

// DesktopKey returns the key of a desktop action. Raising a window has the
// action "bring_to_front" and is always foreground.
func DesktopKey(action messages.Kind, mode messages.DeliveryMode) string {
	if mode == "" {
		mode = messages.Background
	}
	return "cua:" + string(action) + ":" + string(mode)
}

// ToolKey returns the key of a raw driver tool that no action matches.
func ToolKey(tool string) string { return toolPrefix + tool }

// AgentKey returns the key of one kind of an agent's tool calls.
func AgentKey(agent, kind string) string { return agentPrefix + agent + ":" + kind }

// actionOfTool returns the action whose key a raw call of tool needs, or "" if
// the tool has a key of its own.
func actionOfTool(tool string) messages.Kind {
	if row := action.OfRawTool(tool); row != nil {
		return row.Kind
	}
	if tool == string(action.Raise) {
		return action.Raise
	}
	return ""
}

func desktopKeys() []string {
	keys := []string{PrepareKey, CommitKey, PutFileKey, GetFileKey, ReadFileKey, ScreenKey, DesktopKey(action.Raise, messages.Foreground)}
	for _, kind := range action.Gated() {
		keys = append(keys, DesktopKey(kind, messages.Background), DesktopKey(kind, messages.Foreground))
	}
	return keys
}

func checkPattern(rule string) error {
	pattern, _, _ := splitRule(rule)
	head, _, wild := strings.Cut(pattern, "*")
	keys := desktopKeys()
	switch {
	case matchesOneOf(pattern, keys):
		return nil
	case strings.HasPrefix(pattern, toolPrefix) && pattern != toolPrefix:
		if kind := actionOfTool(strings.TrimPrefix(pattern, toolPrefix)); kind != "" {
			return fmt.Errorf("%q matches no key, as that tool has the key of its action: use %q", pattern, "cua:"+kind+":*")
		}
		return nil
	case strings.HasPrefix(pattern, "*"): // It could match any tool or agent, and so never be found wrong.
		return fmt.Errorf(`%q is too vague to check: start it with "cua:" or "acp:"`, pattern)
	case wild && head != "cua:" && strings.HasPrefix(toolPrefix, head), wild && strings.HasPrefix(agentPrefix, head):
		return nil
	case strings.HasPrefix(pattern, agentPrefix):
		if wild || strings.Count(pattern, ":") >= 2 && !strings.HasSuffix(pattern, ":") {
			return nil
		}
		return fmt.Errorf("%q matches no key: write acp:<agent>:<tool kind> or acp:<agent>:*", pattern)
	}
	suggestions := []string{"cua:*"}
	for _, key := range keys {
		suggestions = append(suggestions, key, key[:strings.LastIndexByte(key, ':')]+":*")
	}
	meant := strings.Split(pattern, ":")
	for i, part := range meant {
		if row, err := action.Find(messages.Kind(part)); err == nil {
			meant[i] = string(row.Kind) // A rule names an action by its own name, never by an alias.
		}
	}
	return fmt.Errorf("%q matches no key: did you mean %q?", pattern, nearest.Name(strings.Join(meant, ":"), suggestions))
}

func fold(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// matches is not path.Match, whose * stops at a slash: an agent or tool with a
// slash in its name would slip past a Deny rule.
func matches(pattern, key string) bool {
	part, pattern, wild := strings.Cut(pattern, "*")
	key, ok := strings.CutPrefix(key, part)
	if !wild {
		return ok && key == ""
	}
	for ok {
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(key, part)
		}
		_, key, ok = strings.Cut(key, part)
	}
	return false
}
