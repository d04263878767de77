package chat

import (
	"fmt"
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
)

// The statuses of a response and of its items.
const (
	inProgress = "in_progress"
	completed  = "completed"
	incomplete = "incomplete"
	failed     = "failed"
)

// responseIDs derives the ids of a response and its items from that of the
// turn's completion, so that a replay has the same ones.
type responseIDs string

const reasoningPrefix = "rs_"

func idsOf(completion string) responseIDs {
	return responseIDs(strings.TrimPrefix(completion, "chatcmpl-"))
}

func (ids responseIDs) response() string  { return "resp_" + string(ids) }
func (ids responseIDs) message() string   { return "msg_" + string(ids) }
func (ids responseIDs) reasoning() string { return reasoningPrefix + string(ids) }
func (ids responseIDs) call(i int) string { return fmt.Sprintf("fc_%s_%d", ids, i) }

// response is the Responses API's object, with one more field, "deskhand".
type response struct {
	ID         string               `json:"id"`
	Object     string               `json:"object"`
	CreatedAt  int64                `json:"created_at"`
	Model      string               `json:"model"`
	Status     string               `json:"status"`
	Output     []outputItem         `json:"output"`
	Error      *responseError       `json:"error"`
	Incomplete *incompleteDetails   `json:"incomplete_details"`
	Usage      *responseUsage       `json:"usage,omitempty"`
	Report     *messages.TurnReport `json:"deskhand,omitempty"`
	responseSettings
}

type responseError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type incompleteDetails struct {
	Reason string `json:"reason"`
}

type responseUsage struct {
	InputTokens   int64                           `json:"input_tokens"`
	OutputTokens  int64                           `json:"output_tokens"`
	TotalTokens   int64                           `json:"total_tokens"`
	InputDetails  messages.PromptTokenDetails     `json:"input_tokens_details"`
	OutputDetails messages.CompletionTokenDetails `json:"output_tokens_details"`
}

// outputItem is a message, reasoning or a call.
type outputItem struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	Status string `json:"status"`

	Role    string       `json:"role,omitempty"`
	Content []outputPart `json:"content,omitzero"`
	Summary []outputPart `json:"summary,omitzero"`

	CallID    string  `json:"call_id,omitempty"`
	Namespace string  `json:"namespace,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments *string `json:"arguments,omitempty"` // of a function
	Input     *string `json:"input,omitempty"`     // of a custom tool
}

type outputPart struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations,omitzero"`
}

func textPart(text string) outputPart {
	return outputPart{Type: "output_text", Text: text, Annotations: []struct{}{}}
}

func summaryPart(text string) outputPart { return outputPart{Type: "summary_text", Text: text} }

func messageItem(ids responseIDs, status string, parts ...outputPart) outputItem {
	return outputItem{ID: ids.message(), Type: "message", Status: status, Role: messages.RoleAssistant, Content: append([]outputPart{}, parts...)}
}

func reasoningItem(ids responseIDs, status string, parts ...outputPart) outputItem {
	return outputItem{ID: ids.reasoning(), Type: "reasoning", Status: status, Summary: append([]outputPart{}, parts...)}
}

func newResponse(header messages.ChatChunk, settings responseSettings) response {
	return response{
		ID: idsOf(header.ID).response(), Object: "response", CreatedAt: header.Created, Model: header.Model,
		Status: inProgress, Output: []outputItem{}, responseSettings: settings,
	}
}

func finishedResponse(res *messages.ChatResponse, settings responseSettings, tools toolset) response {
	out := newResponse(chunkOf(res, messages.ChatDelta{}), settings)
	out.Report = &res.Report
	switch res.Choices[0].FinishReason {
	case messages.FinishLength:
		out.Status, out.Incomplete = incomplete, &incompleteDetails{"max_output_tokens"}
	case messages.FinishContentFilter:
		out.Status, out.Incomplete = incomplete, &incompleteDetails{"content_filter"}
	default:
		out.Status = completed
	}
	if u := res.Usage; u != nil {
		out.Usage = &responseUsage{u.PromptTokens, u.CompletionTokens, u.TotalTokens, u.PromptDetails, u.CompletionDetails}
	}
	ids, answer := idsOf(res.ID), res.Message()
	if answer.Reasoning != "" {
		out.Output = append(out.Output, reasoningItem(ids, completed, summaryPart(answer.Reasoning)))
	}
	// Given neither a message nor a call, the Agents SDK would ask again.
	if answer.Content != "" || len(answer.ToolCalls) == 0 {
		out.Output = append(out.Output, messageItem(ids, out.Status, textPart(answer.Content)))
	}
	for i, call := range answer.ToolCalls {
		out.Output = append(out.Output, tools.callItem(ids.call(i), call))
	}
	return out
}
