package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/examples/vendors/internal/scripted"
)

func TestOpenAIsSDKSavesAFileByPixels(t *testing.T) {
	scripted.Run(t, scripted.Vendor{URLVariable: "OPENAI_BASE_URL", KeyVariable: "OPENAI_API_KEY", Screenshot: screenshot, Respond: respond}, loop)
}

func screenshot(request gjson.Result, turn int) (string, error) {
	input := request.Get("input")
	if request.Get("tools.0.type").Str != "computer" || request.Get("previous_response_id").Str != fmt.Sprint("resp_", turn) ||
		input.Get("#").Int() != 1 || input.Get("0.call_id").Str != fmt.Sprint("call_", turn) || input.Get("0.output.detail").Str != "original" {
		return "", fmt.Errorf("the request is %.300s, and says %s", request, input.Get("1"))
	}
	return strings.TrimPrefix(input.Get("0.output.image_url").Str, "data:image/png;base64,"), nil
}

func respond(move scripted.Move, turn int) string {
	var actions []string
	if move.Click != nil {
		actions = append(actions, fmt.Sprintf(`{"type":"click","button":"left","x":%d,"y":%d}`, move.Click.X, move.Click.Y))
	}
	if move.Keys != nil {
		actions = append(actions, `{"type":"keypress","keys":["`+strings.ToUpper(strings.Join(move.Keys, `","`))+`"]}`)
	}
	if move.Text != "" {
		actions = append(actions, fmt.Sprintf(`{"type":"type","text":%q}`, move.Text))
	}
	if actions == nil {
		actions = []string{`{"type":"screenshot"}`}
	}
	item := fmt.Sprintf(`{"type":"computer_call","id":"cu_%d","call_id":"call_%[1]d","actions":[%s],"pending_safety_checks":[]}`, turn, strings.Join(actions, ","))
	if move.Done {
		item = `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Saved."}]}`
	}
	return fmt.Sprintf(`{"id":"resp_%d","object":"response","status":"completed","output":[%s]}`, turn, item)
}
