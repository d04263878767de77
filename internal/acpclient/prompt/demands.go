package prompt

import "github.com/deskhand-engine/deskhand/messages"

// Allowed returns the names of the functions that the answer may call.
func Allowed(req *messages.ChatRequest) []string {
	var only map[string]bool
	switch choice := req.ToolChoice; {
	case choice.Mode == "none":
		return nil
	case choice.Function != "":
		only = map[string]bool{choice.Function: true}
	case choice.Allowed != nil:
		only = nameSet(choice.Allowed.Functions)
	}
	var names []string
	for _, tool := range req.Tools {
		if name := tool.Function.Name; name != "" && (only == nil || only[name]) {
			names = append(names, name)
		}
	}
	return names
}

func nameSet(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// MustCall reports whether req demands a tool call.
func MustCall(req *messages.ChatRequest) bool {
	choice := req.ToolChoice
	return choice.Mode == "required" || choice.Function != "" || choice.Allowed != nil && choice.Allowed.Mode == "required"
}

// OneCallOnly reports whether req forbids parallel tool calls.
func OneCallOnly(req *messages.ChatRequest) bool {
	return req.ParallelToolCalls != nil && !*req.ParallelToolCalls
}

func choiceHint(req *messages.ChatRequest) string {
	switch choice := req.ToolChoice; {
	case len(req.Tools) == 0:
		return ""
	case len(Allowed(req)) == 0:
		return "This reply must not call any of the functions."
	case choice.Function != "":
		return "This reply must call the function " + encode(choice.Function) + "."
	case choice.Allowed != nil && MustCall(req):
		return "This reply must call at least one of these functions, and no other: " + encode(Allowed(req))
	case choice.Allowed != nil:
		return "This reply may call only these functions: " + encode(Allowed(req))
	case MustCall(req):
		return "This reply must call at least one of the functions."
	}
	return ""
}

// formatHint comes last in every prompt, since a format holds for one reply.
func formatHint(req *messages.ChatRequest) string {
	hint := "A program reads this reply. "
	if len(Allowed(req)) > 0 {
		hint += "Unless it calls a function, it"
	} else {
		hint += "It"
	}
	const bare = ", with no other text and no code fence."
	switch format := req.ResponseFormat; format.Type {
	case messages.FormatJSONObject:
		return hint + " must be one JSON object" + bare
	case messages.FormatJSONSchema:
		hint += " must be one JSON value" + bare
		if about := format.JSONSchema.Description; about != "" {
			hint += " The caller describes it as " + encode(about) + "."
		}
		return hint + " It must fit this JSON Schema:\n" + encode(format.JSONSchema.Schema)
	}
	return ""
}
