package approval_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/approval"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, key string
		matches      bool
	}{
		{"cua:*", "cua:click:foreground", true},
		{"cua:*", "acp:opencode:edit", false},
		{"*", "acp:opencode:edit", true},
		{" CUA:Click:Background ", "cua:click:background", true},
		{"cua:click:background", "cua:click:foreground", false},
		{"cua:click:*", "cua:double_click:background", false},
		{"cua:*click:*", "cua:double_click:background", true},
		{"cua:*:background", "cua:type:background", true},
		{"cua:*:background", "cua:bring_to_front:foreground", false},
		{"acp:*:execute", "acp:team/agent:execute", true},
		{"acp:a*a:edit", "acp:a:edit", false},
		{"cua:tool:kill", "cua:tool:kill_app", false},
	} {
		policy := approval.Policy{Allow: []string{c.pattern}}
		if got := policy.Allows(c.key); got != c.matches || policy.Validate() != nil {
			t.Errorf("%q allows %q: %t; valid: %v", c.pattern, c.key, got, policy.Validate())
		}
		policy = approval.Policy{Deny: policy.Allow, Allow: []string{"*"}, Bypass: true}
		if got := policy.Allows(c.key); got == c.matches {
			t.Errorf("denying %q allows %q: %t", c.pattern, c.key, got)
		}
	}
}

func TestRuleThatCanMatchNothingIsAnError(t *testing.T) {
	for pattern, remedy := range map[string]string{
		"cua:clik:background":       "cua:click:background",
		"cua:click":                 "cua:click:*",
		"click":                     "cua:click:*",
		"cua:hotkey:*":              "cua:key:*",
		"cua:*:backgruond":          "did you mean",
		"cua:tool:type_text":        "cua:type:*",
		"*clik*":                    "start it with",
		"acp:opencode":              "acp:<agent>:*",
		"cua:tool:kill_app:*":       "nothing after the name",
		"cua:tool:*:foreground":     "nothing after the name",
		"cua:tool:kill app":         "nothing after the name",
		"cua:tool:list_windows":     "only looks",
		"cua:launch_app:foreground": "cua:<action>:*",
		"acp:mine:bash":             "execute",
		"acp:*:bash":                "execute",
		"acp:mine:*:*":              "execute",
		"acp::edit":                 "execute",
		"":                          "did you mean",
	} {
		err := (&approval.Policy{Deny: []string{pattern}}).Validate()
		if !errors.Is(err, approval.ErrInvalidPolicy) || !strings.Contains(err.Error(), remedy) {
			t.Errorf("%q: %v, want a hint of %q", pattern, err, remedy)
		}
	}
	if err := (&approval.Policy{Unattended: []approval.Run{""}}).Validate(); err == nil {
		t.Error("an ordinary run was accepted as unattended")
	}
}

func TestIdleRulesGetAWarning(t *testing.T) {
	policy := approval.Policy{
		Allow: []string{"acp:mine:bash", "cua:tool:get_browser_state", "*"},
		Deny:  []string{"acp:mien:*", "acp:MINE:execute", "acp:m*", "acp:*:edit", "cua:tool:browser_*"},
	}
	warnings := policy.Warnings([]string{"Mine"})
	if err := policy.Validate(); err != nil || len(warnings) != 2 || !strings.Contains(warnings[0], "bash") || !strings.Contains(warnings[1], "mien") {
		t.Errorf("got %v, and the warnings %q", err, warnings)
	}
}
