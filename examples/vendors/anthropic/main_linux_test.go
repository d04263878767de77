package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/examples/vendors/internal/scripted"
)

func TestAnthropicsSDKSavesAFileByPixels(t *testing.T) {
	scripted.Run(t, scripted.Vendor{URLVariable: "ANTHROPIC_BASE_URL", KeyVariable: "ANTHROPIC_API_KEY", Screenshot: screenshot, Respond: respond}, loop)
}

// screenshot wants a result for each call of the last turn, as the API does.
func screenshot(request gjson.Result, _ int) (string, error) {
	calls, results := request.Get("messages.@reverse.1.content"), request.Get("messages.@reverse.0.content")
	if request.Get("tools.0.type").Str != "computer_toolset_20260801" || results.Get("#.tool_use_id").Raw != calls.Get("#.id").Raw ||
		results.Get("#.toolset_name").Raw != calls.Get("#.toolset_name").Raw || results.Get("#(is_error==true)").Exists() {
		return "", fmt.Errorf("%s was answered with %.600s", calls, results)
	}
	return results.Get("@reverse.0.content.0.source.data").Str, nil
}

func respond(move scripted.Move, turn int) string {
	var content []string
	use := func(name, input string, args ...any) {
		content = append(content, fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d_%d","toolset_name":"computer","name":%q,"input":%s}`,
			turn, len(content), name, fmt.Sprintf(input, args...)))
	}
	if move.Click != nil {
		use("left_click", `{"coordinate":[%d,%d]}`, move.Click.X, move.Click.Y)
	}
	if move.Keys != nil {
		use("key", `{"text":%q}`, strings.Join(move.Keys, "+"))
	}
	if move.Text != "" {
		use("type", `{"text":%q}`, move.Text)
	}
	use("screenshot", `{}`)
	if move.Done {
		content = []string{`{"type":"text","text":"Saved."}`}
	}
	return fmt.Sprintf(`{"id":"msg_%d","type":"message","role":"assistant","content":[%s]}`, turn, strings.Join(content, ","))
}
