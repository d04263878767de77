package approval

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/messages"
)

// This file decides whether a well-formed rule can ever meet a key.

// agentKinds are the tool kinds of ACP, which are all that an agent's key can end in.
var agentKinds = []string{"read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"}

var toolOrAgentName = regexp.MustCompile(`^[\w.-]+$`)

// checkReach rejects a pattern that no key can match. Tools and agents may have
// any name, so it tries those that the pattern itself spells.
func checkReach(rule string) error {
	pattern, _, _ := splitRule(rule)
	// These two actions take no delivery mode.
	keys := slices.DeleteFunc(desktopKeys(), func(key string) bool {
		return key == DesktopKey(messages.LaunchApp, messages.Foreground) || key == DesktopKey(messages.FocusApp, messages.Foreground)
	})
	for name := range strings.SplitSeq(strings.ReplaceAll(pattern, "*", "x"), ":") {
		if !toolOrAgentName.MatchString(name) {
			continue
		}
		keys = append(keys, agentKeys(name)...)
		if action.HasToolKey(name) {
			keys = append(keys, ToolKey(name))
		}
	}
	switch {
	case matchesOneOf(pattern, keys):
		return nil
	case strings.HasPrefix(pattern, agentPrefix):
		return fmt.Errorf("%q matches no key: write acp:<agent>:<tool kind>, where the kind is * or one of %s", pattern, strings.Join(agentKinds, ", "))
	case action.IsFreeRead(strings.TrimPrefix(pattern, toolPrefix)):
		return fmt.Errorf("%q matches no key, as that tool only looks: remove the rule", pattern)
	case strings.HasPrefix(pattern, toolPrefix):
		return fmt.Errorf("%q matches no key: write cua:tool:<name>, with nothing after the name", pattern)
	default:
		return fmt.Errorf("%q matches no key: write cua:<action>:*", pattern)
	}
}

func agentKeys(agents ...string) (keys []string) {
	for _, agent := range agents {
		for _, kind := range agentKinds {
			keys = append(keys, fold(AgentKey(agent, kind)))
		}
	}
	return keys
}

func matchesOneOf(pattern string, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return matches(pattern, key) })
}

// Warnings describes the rules that are valid but idle, in an engine that has
// these agents: an Allow rule that can match no key, and any rule that names
// none of the agents. The engine logs them as it starts.
func (p *Policy) Warnings(agents []string) (warnings []string) {
	for _, pattern := range slices.Concat(p.Allow, p.Deny) {
		if err := checkReach(pattern); err != nil {
			warnings = append(warnings, err.Error())
		} else if strings.HasPrefix(fold(pattern), agentPrefix) && !matchesOneOf(fold(pattern), agentKeys(agents...)) {
			warnings = append(warnings, fmt.Sprintf("%q names an agent that is not configured; there are %s", pattern, strings.Join(agents, ", ")))
		}
	}
	return warnings
}
