package chat

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// An agent is offered only functions. A custom tool, which takes free text, becomes
// one with a single string, and a tool in a namespace is named NAMESPACE.TOOL.

const customSchema = `{"type":"object","properties":{"input":{"type":"string"}},"required":["input"]}`

// responseTool is an entry of a request's tools, or of a namespace's.
type responseTool struct {
	Type string `json:"type"`
	messages.ChatFunction
	Format json.RawMessage `json:"format,omitempty"` // of a custom tool
	Tools  []responseTool  `json:"tools,omitempty"`  // of a namespace
}

// toolOrigin is what the client calls one of the agent's functions.
type toolOrigin struct {
	namespace, name string
	custom          bool
}

// toolset has a request's tools as functions, and their origins by those names.
type toolset struct {
	functions []messages.ChatTool
	origins   map[string]toolOrigin
}

func readTools(tools []responseTool) (toolset, *reply.Failure) {
	set := toolset{origins: map[string]toolOrigin{}}
	for i, tool := range tools {
		namespace, members := responseTool{}, []responseTool{tool}
		if tool.Type == "namespace" {
			namespace, members = tool, tool.Tools
		}
		for _, member := range members {
			if member.Type != "" && member.Type != "function" && member.Type != "custom" {
				return set, invalid(`tools[%d] has type %.32q: only "function", "custom" and a "namespace" of those are supported`, i, member.Type)
			}
			function := member.asFunction()
			function.Name = qualified(namespace.Name, member.Name)
			function.Description = strings.TrimSpace(namespace.Description + "\n" + function.Description)
			set.origins[function.Name] = toolOrigin{namespace.Name, member.Name, member.Type == "custom"}
			set.functions = append(set.functions, messages.ChatTool{Type: "function", Function: function})
		}
	}
	return set, nil
}

func (t responseTool) asFunction() messages.ChatFunction {
	function := t.ChatFunction
	if t.Type != "custom" {
		return function
	}
	function.Parameters, function.Strict = json.RawMessage(customSchema), true
	if format := gjson.ParseBytes(t.Format); format.Get("definition").Exists() {
		function.Description += "\nThe input must fit this " + format.Get("syntax").Str + " grammar:\n" + format.Get("definition").Str
		if format.Get("syntax").Str == "regex" { // The path is valid.
			function.Parameters, _ = sjson.SetBytes(function.Parameters, "properties.input.pattern", "^(?:"+format.Get("definition").Str+")$")
		}
	}
	return function
}

func qualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "." + name
}

// functionName returns the agent's name for the tool that an item or a choice names.
func functionName(item gjson.Result) string {
	return qualified(item.Get("namespace").Str, own(item.Get("name")))
}

// readCall reads an item of the type function_call or custom_tool_call.
func readCall(item gjson.Result) messages.ToolCall {
	function := messages.FunctionCall{Name: functionName(item), Arguments: own(item.Get("arguments"))}
	if input := item.Get("input"); input.Exists() {
		function.Arguments = `{"input":` + input.Raw + `}`
	}
	return messages.ToolCall{ID: own(item.Get("call_id")), Type: "function", Function: function}
}

// callItem is the inverse of readCall.
func (s toolset) callItem(id string, call messages.ToolCall) outputItem {
	origin := s.origins[call.Function.Name]
	item := outputItem{ID: id, Type: "function_call", Status: completed, CallID: call.ID, Namespace: origin.namespace, Name: origin.name}
	if origin.custom {
		item.Type, item.Input = "custom_tool_call", new(gjson.Get(call.Function.Arguments, "input").Str)
	} else {
		item.Arguments = &call.Function.Arguments
	}
	return item
}
