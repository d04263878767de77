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
	someRules := func() string {
		var entries []string
		for _, i := range random.Perm(len(tools))[:random.IntN(5)] {
			value := action()
			if tools[i] == "bash" && random.IntN(2) == 0 {
				value = fmt.Sprintf(`{"*":%s,"rm*":%s}`, action(), action())
			}
			entries = append(entries, quote(tools[i])+":"+value)
		}
		return `{"permission":{` + strings.Join(entries, ",") + `}}`
	}
	for i := range 600 {
		config, demands := gjson.Parse(someRules()), Demands{Project: []string{"{}"}}
		if i%2 == 1 {
			demands = Demands{Project: []string{someRules()}, Denied: []string{"bash"}[:random.IntN(2)]}
		}
		users, project := readRules(config.Get("permission")), readRules(gjson.Get(demands.Project[0], "permission"))
		merged := slices.Concat(users, readRules(gjson.Parse(Settings{}.Asking(config, demands).Permission)))
		for _, call := range [][2]string{{"bash", "ls"}, {"bash", "rm x"}, {"edit", "a.go"}, {"webfetch", "url"}, {"git_push", "*"}, {"desk_use", "*"}, {"read", "a.go"}} {
			before, after := verdict(users, call[0], call[1]), verdict(merged, call[0], call[1])
			denied := before == deny || verdict(project, call[0], call[1]) == deny
			mayRunUnasked := call[0] == "read" || call[1] == "rm x" && len(demands.Denied) == 0
			if denied && after != deny || len(project) == 0 && !denied && after == deny || after == allow && (!mayRunUnasked || before != allow) {
				t.Fatalf("under %s and %+v, %q went from %s to %s", config.Raw, demands, call, before, after)
			}
		}
	}
}

func TestContentKeepsTheUsersOwn(t *testing.T) {
	own := Settings{Content: `{"model":"a/b", // mine
		"permission":{"z":"deny","a":"ask"},"agent":{"build":{"steps":3}}}`}
	demands := Demands{Project: []string{`{"model":"c/d"}`}, Instructions: []string{"/p/AGENTS.md"}}
	content := gjson.Parse(own.Asking(gjson.Parse(`{"permission":{"edit":"deny"}}`), demands).Content)
	if content.Get("permission").Raw != `{"z":"deny","a":"ask"}` || content.Get("agent.build.steps").Int() != 3 || content.Get("model").Str != "a/b" ||
		!content.Get("agent.title.disable").Bool() || content.Get("instructions").Raw != `["/p/AGENTS.md"]` ||
		verdict(readRules(content.Get("agent.plan.permission")), "edit", ".opencode/plans/a.md") != deny {
		t.Errorf("got %s", content.Raw)
	}
	for want, demands := range map[string]Demands{`{"*":"allow"}`: {}, `{"*":"allow","bash *":{"*":"ask"}}`: {Denied: []string{"bash"}}} {
		if got := (Settings{Permission: `{"*":"allow"}`}).Asking(gjson.Result{}, demands).Permission; got != want {
			t.Errorf("the user's own rules became %s, want %s", got, want)
		}
	}
}
