package messages

import (
	"encoding/json"
	"errors"
)

// ToolChoice steers the use of tools. Set at most one field.
type ToolChoice struct {
	// Mode is "auto" (the default), "none" or "required".
	Mode string
	// Function names the one function that must be called.
	Function string
	// Allowed limits the calls to some of the tools.
	Allowed *AllowedTools
}

// AllowedTools names the only functions that an answer may call.
type AllowedTools struct {
	// Mode is "auto" (the default) or "required".
	Mode      string
	Functions []string
}

type toolChoiceJSON struct {
	Type     string            `json:"type"`
	Function ChatFunction      `json:"function,omitzero"`
	Allowed  *allowedToolsJSON `json:"allowed_tools,omitempty"`
}

type allowedToolsJSON struct {
	Mode  string     `json:"mode,omitempty"`
	Tools []ChatTool `json:"tools"`
}

// MarshalJSON writes a mode as a string, and any other choice as an object.
func (c ToolChoice) MarshalJSON() ([]byte, error) {
	switch {
	case c.Function != "":
		return json.Marshal(toolChoiceJSON{Type: "function", Function: ChatFunction{Name: c.Function}})
	case c.Allowed != nil:
		allowed := &allowedToolsJSON{Mode: c.Allowed.Mode}
		for _, name := range c.Allowed.Functions {
			allowed.Tools = append(allowed.Tools, ChatTool{Type: "function", Function: ChatFunction{Name: name}})
		}
		return json.Marshal(toolChoiceJSON{Type: "allowed_tools", Allowed: allowed})
	}
	return json.Marshal(c.Mode)
}

// UnmarshalJSON reads each of those forms.
func (c *ToolChoice) UnmarshalJSON(data []byte) error {
	*c = ToolChoice{}
	if json.Unmarshal(data, &c.Mode) == nil {
		return nil
	}
	var wire toolChoiceJSON
	if json.Unmarshal(data, &wire) != nil || wire.Function.Name == "" && wire.Allowed == nil {
		return errors.New(`tool_choice must be "auto", "none", "required", {"type":"function","function":{"name":...}} or {"type":"allowed_tools","allowed_tools":{...}}`)
	}
	if wire.Function.Name != "" {
		c.Function = wire.Function.Name
		return nil
	}
	c.Allowed = &AllowedTools{Mode: wire.Allowed.Mode}
	for _, tool := range wire.Allowed.Tools {
		c.Allowed.Functions = append(c.Allowed.Functions, tool.Function.Name)
	}
	return nil
}

// ResponseFormat says what an answer must be.
type ResponseFormat struct {
	// Type is FormatText (the default), FormatJSONObject or FormatJSONSchema.
	Type string `json:"type"`
	// JSONSchema goes with FormatJSONSchema.
	JSONSchema ResponseSchema `json:"json_schema,omitzero"`
}

// The types of a ResponseFormat.
const (
	FormatText       = "text"
	FormatJSONObject = "json_object"
	FormatJSONSchema = "json_schema"
)

// ResponseSchema describes an answer. Schema is a JSON Schema, which may refer
// only to itself.
type ResponseSchema struct {
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema,omitempty"`
}

// StopSequences are texts that end an answer.
type StopSequences []string

// UnmarshalJSON reads a string, an array of them or null.
func (s *StopSequences) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*[]string)(s)) == nil {
		return nil
	}
	var one string
	if json.Unmarshal(data, &one) != nil {
		return errors.New("stop must be a string or an array of strings")
	}
	*s = StopSequences{one}
	return nil
}
