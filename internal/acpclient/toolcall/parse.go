package toolcall

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
)

type wireFunction struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	// Parameters is what some models call the arguments.
	Parameters json.RawMessage `json:"parameters"`
}

func parse(object []byte) (messages.ToolCall, error) {
	var wire struct {
		ID       any          `json:"id"`
		Type     string       `json:"type"`
		Function wireFunction `json:"function"`
		// Many models were trained to write the function without its wrapper.
		wireFunction
	}
	if err := json.Unmarshal(escapeControls(object), &wire); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return messages.ToolCall{}, fmt.Errorf("its JSON is invalid: %w", syntax)
		}
		return messages.ToolCall{}, errors.New("one of its fields has the wrong type")
	}
	function := wire.Function
	if function.Name == "" {
		function = wire.wireFunction
	}
	if function.Arguments == nil {
		function.Arguments = function.Parameters
	}
	name := strings.TrimSpace(function.Name)
	if name == "" {
		return messages.ToolCall{}, errors.New("it names no function")
	}
	id, _ := wire.ID.(string)
	return messages.ToolCall{
		ID: id, Type: wire.Type,
		Function: messages.FunctionCall{Name: name, Arguments: arguments(function.Arguments)},
	}, nil
}

// arguments returns compact JSON text, whether the model wrote a value or a
// string that holds one. Any other string is passed on for the caller to judge.
func arguments(raw json.RawMessage) string {
	var text string
	if len(raw) > 0 && json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	if strings.TrimSpace(text) == "" {
		return "{}"
	}
	var compact bytes.Buffer
	if json.Compact(&compact, escapeControls([]byte(text))) != nil {
		return text
	}
	return compact.String()
}

// escapeControls repairs the raw newlines and tabs that models put in strings.
func escapeControls(text []byte) []byte {
	var extent jsonExtent
	repaired := make([]byte, 0, len(text))
	for _, b := range text {
		if b < ' ' && extent.inString && !extent.escaped {
			repaired = fmt.Appendf(repaired, `\u%04x`, b)
			continue
		}
		extent.step(b)
		repaired = append(repaired, b)
	}
	return repaired
}

var plainID = regexp.MustCompile(`^[\w-]{1,20}$`)

// uniqueID keeps the model's id as a prefix, so that the model can still match
// a result to its call. The whole stays within OpenAI's 40 characters.
func uniqueID(proposed string) string {
	if !plainID.MatchString(proposed) {
		proposed = "call"
	}
	return proposed + "_" + rand.Text()[:16]
}

func quote(name string) string { return fmt.Sprintf("%.64q", name) }
