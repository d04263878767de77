package chat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
)

// harmless are the fields that concern only OpenAI's billing, caches and records.
var harmless = strings.Fields(`user metadata store service_tier safety_identifier prompt_cache_key prompt_cache_retention
	prompt_cache_options prediction stream_options`)

// neutral has the values that ask for nothing, and which clients send unbidden.
// So do null, false, zero and anything empty, except where zero is a choice.
var neutral = map[string]string{
	"temperature": "1", "top_p": "1", "seed": "null", "modalities": `["text"]`, "truncation": `"disabled"`,
	"verbosity": `"medium"`, "text.verbosity": `"medium"`, "include": `["reasoning.encrypted_content"]`,
}

// ignoredFields warns of the fields of body that would change the answer, and
// are not among those read. A name in read may be that of a field's own field.
func ignoredFields(body gjson.Result, read []string) []messages.ChatWarning {
	const maxNames = 16
	var names []string
	var visit func(prefix string, object gjson.Result)
	visit = func(prefix string, object gjson.Result) {
		object.ForEach(func(key, value gjson.Result) bool {
			switch name := prefix + key.Str; {
			case slices.Contains(read, name), slices.Contains(harmless, name), isNeutral(name, value):
			case value.IsObject() && slices.ContainsFunc(read, func(field string) bool { return strings.HasPrefix(field, name+".") }):
				visit(name+".", value)
			default:
				names = append(names, fmt.Sprintf("%.64s", name))
			}
			return len(names) < maxNames
		})
	}
	visit("", body)
	if names == nil {
		return nil
	}
	return []messages.ChatWarning{{Code: messages.WarnIgnoredParameter, Message: "an agent cannot honour these, so they had no effect: " + strings.Join(names, ", ")}}
}

func isNeutral(name string, value gjson.Result) bool {
	text := value.Get("@ugly").Raw
	if value.Type == gjson.Number {
		text = fmt.Sprint(value.Num)
	}
	if usual, ok := neutral[name]; ok {
		return text == usual || text == "null" || text == "[]"
	}
	// An empty web_search_options turns the search on.
	return slices.Contains([]string{"null", "false", "0", `""`, "[]"}, text) || text == "{}" && name != "web_search_options"
}
