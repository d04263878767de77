package opencode

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// verdict is OpenCode's: the last rule that matches wins, and the default is to allow.
func verdict(rules []rule, tool, text string) string {
	for _, r := range slices.Backward(rules) {
		if matches(r.tool, tool) && matches(r.pattern, text) {
			return r.action
		}
	}
	return allow
}

func TestNoDenialIsLostAndNothingGeneralRunsUnasked(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	action := func() string { return quote([]string{allow, ask, deny}[random.IntN(3)]) }
	tools := []string{"*", "bash", "b*", "edit", "web*", "read", "git_*", "git_push", "*_*"}
	for range 300 {
		var entries []string
		for _, i := range random.Perm(len(tools))[:random.IntN(5)] {
			value := action()
			if tools[i] == "bash" && random.IntN(2) == 0 {
				value = fmt.Sprintf(`{"*":%s,"rm*":%s}`, action(), action())
			}
			entries = append(entries, quote(tools[i])+":"+value)
		}
		config := gjson.Parse(`{"permission":{` + strings.Join(entries, ",") + `}}`)
		users := readRules(config.Get("permission"))
		merged := slices.Concat(users, readRules(gjson.Parse(permission(config))))
		for _, call := range [][2]string{{"bash", "ls"}, {"bash", "rm x"}, {"edit", "a.go"}, {"webfetch", "url"}, {"git_push", "*"}, {"desk_use", "*"}, {"read", "a.go"}} {
			before, after := verdict(users, call[0], call[1]), verdict(merged, call[0], call[1])
			mayRunUnasked := call[0] == "read" || call[1] == "rm x"
			if (before == deny) != (after == deny) || after == allow && (!mayRunUnasked || before != allow) {
				t.Fatalf("under %s, %q went from %s to %s", config.Raw, call, before, after)
			}
		}
	}
}

func TestContentKeepsTheUsersOwn(t *testing.T) {
	own := Settings{Content: `{"model":"a/b","permission":{"z":"deny","a":"ask"},"agent":{"build":{"steps":3}}}`}
	content := gjson.Parse(own.Asking(gjson.Parse(`{"permission":{"edit":"deny"}}`)).Content)
	if content.Get("permission").Raw != `{"z":"deny","a":"ask"}` || content.Get("agent.build.steps").Int() != 3 ||
		!content.Get("agent.title.disable").Bool() || strings.Contains(content.Get("agent.plan").Raw, ask) {
		t.Errorf("got %s", content.Raw)
	}
	if own = (Settings{"{}", "{ // mine\n}"}); own.Asking(gjson.Result{}) != own {
		t.Error("the user's rules, or a configuration with comments, were changed")
	}
}
