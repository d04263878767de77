package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/examples/vendors/internal/scripted"
)

func TestGeminisSDKSavesAFileByPixels(t *testing.T) {
	scripted.Run(t, scripted.Vendor{URLVariable: "GOOGLE_GEMINI_BASE_URL", KeyVariable: "GEMINI_API_KEY", Screenshot: screenshot, Respond: respond}, loop)
}

func screenshot(request gjson.Result, _ int) (string, error) {
	calls, results := request.Get("contents.@reverse.1.parts.#.functionCall"), request.Get("contents.@reverse.0.parts.#.functionResponse")
	if request.Get("tools.0.computerUse.environment").Str != "ENVIRONMENT_DESKTOP" || results.Get("#.id").Raw != calls.Get("#.id").Raw ||
		results.Get("#.response.error").Raw != "[]" {
		return "", fmt.Errorf("%s was answered with %s", calls, results.Get("#.response"))
	}
	return results.Get("@reverse.0.parts.0.inlineData.data").Str, nil
}

func respond(move scripted.Move, turn int) string {
	var parts []string
	call := func(name, args string, values ...any) {
		parts = append(parts, fmt.Sprintf(`{"functionCall":{"id":"fc_%d_%d","name":%q,"args":%s}}`, turn, len(parts), name, fmt.Sprintf(args, values...)))
	}
	if move.Click != nil {
		call("click", `{"x":%d,"y":%d}`, move.Click.X*1000/1280, move.Click.Y*1000/800)
	}
	if move.Keys != nil {
		call("hotkey", `{"keys":["%s"]}`, strings.Join(move.Keys, `","`))
	}
	if move.Text != "" {
		call("type", `{"text":%q}`, move.Text)
	}
	if parts == nil {
		call("take_screenshot", `{}`)
	}
	if move.Done {
		parts = []string{`{"text":"Saved."}`}
	}
	return `{"candidates":[{"content":{"role":"model","parts":[` + strings.Join(parts, ",") + `]}}]}`
}
