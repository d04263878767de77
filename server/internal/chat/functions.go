package chat

import (
	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
)

// This file holds the form that chat completions had before tools: "functions",
// and one "function_call" to a message.

// readFunctions adds what body gives in that form to req, and reports whether
// the answer is expected in it.
func readFunctions(req *messages.ChatRequest, functions []messages.ChatFunction, body gjson.Result) (legacy bool) {
	for i, message := range body.Get("messages").Array() {
		if call := message.Get("function_call"); call.IsObject() && i < len(req.Messages) {
			function := messages.FunctionCall{Name: call.Get("name").Str, Arguments: call.Get("arguments").String()}
			req.Messages[i].ToolCalls = append(req.Messages[i].ToolCalls, messages.ToolCall{Function: function})
		}
	}
	legacy = len(functions) > 0 && len(req.Tools) == 0
	for _, function := range functions {
		req.Tools = append(req.Tools, messages.ChatTool{Type: "function", Function: function})
	}
	if req.ToolChoice == (messages.ToolChoice{}) && len(functions) > 0 {
		choice := body.Get("function_call")
		req.ToolChoice = messages.ToolChoice{Mode: choice.Str, Function: choice.Get("name").Str}
	}
	if legacy {
		req.ParallelToolCalls = new(false)
	}
	return legacy
}

type legacyChoice struct {
	Index        int                    `json:"index"`
	Message      *legacyMessage         `json:"message,omitempty"`
	Delta        *legacyMessage         `json:"delta,omitempty"`
	FinishReason *messages.FinishReason `json:"finish_reason"`
}

type legacyMessage struct {
	Role         string                `json:"role,omitempty"`
	Content      *string               `json:"content"`
	FunctionCall messages.FunctionCall `json:"function_call"`
}

func legacyReason(reason messages.FinishReason) messages.FinishReason {
	if reason == messages.FinishToolCalls {
		return "function_call"
	}
	return reason
}

// legacyBody is for an answer that has a call.
func legacyBody(res *messages.ChatResponse) any {
	answer := res.Message()
	message := &legacyMessage{Role: answer.Role, FunctionCall: answer.ToolCalls[0].Function}
	if answer.Content != "" {
		message.Content = &answer.Content
	}
	return struct {
		*messages.ChatResponse
		Choices []legacyChoice `json:"choices"`
	}{res, []legacyChoice{{Message: message, FinishReason: new(legacyReason(res.Choices[0].FinishReason))}}}
}

// legacyChunk carries the call of an answer that has one.
func legacyChunk(res *messages.ChatResponse) any {
	return struct {
		messages.ChatChunk
		Choices []legacyChoice `json:"choices"`
	}{chunkOf(res, messages.ChatDelta{}), []legacyChoice{{Delta: &legacyMessage{FunctionCall: res.Message().ToolCalls[0].Function}}}}
}
