package native

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// endingFields are where the vendors say how a response, or one call, has ended.
// The second of Gemini's is how its Python SDK spells the first.
var endingFields = []string{
	"stop_reason", "status", "candidates.0.finishReason", "candidates.0.finish_reason", "finishReason", "finish_reason",
	`output.#(type=="computer_call")#.status`, `#(type=="computer_call")#.status`,
}

// goodEndings are listed, and not the bad ones, since vendors keep adding filters.
var goodEndings = []string{"", "tool_use", "end_turn", "pause_turn", "completed", "requires_action", "stop", "finish_reason_unspecified"}

// badEnding returns the vendor's word for a turn that was refused or cut off, or
// "". The last call of such a turn may look whole and lack half of its text.
func badEnding(turn gjson.Result) string {
	for _, field := range endingFields {
		for _, ending := range turn.Get(field).Array() {
			if !slices.Contains(goodEndings, strings.ToLower(ending.Str)) {
				return ending.Str
			}
		}
	}
	return ""
}
