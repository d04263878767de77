package messages

// ChatResponse is a finished turn. Its JSON form is OpenAI's chat completion,
// with one more field, "deskhand".
type ChatResponse struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	// Model is the model really used, or empty if the agent does not say.
	Model string `json:"model"`
	// Choices always has one element.
	Choices []ChatChoice `json:"choices"`
	// Usage is nil unless the agent reported it.
	Usage  *ChatUsage `json:"usage,omitempty"`
	Report TurnReport `json:"deskhand"`
}

// Message returns the answer, ready to append to the next request's messages.
func (r *ChatResponse) Message() ChatMessage {
	if len(r.Choices) == 0 {
		return ChatMessage{}
	}
	return r.Choices[0].Message
}

// ChatChoice is an answer and the reason that it ended.
type ChatChoice struct {
	Index        int          `json:"index"`
	Message      ChatMessage  `json:"message"`
	FinishReason FinishReason `json:"finish_reason"`
}

// FinishReason is OpenAI's word for why an answer ended.
type FinishReason string

// The finish reasons. TurnReport.StopReason has the agent's own word.
const (
	FinishStop          FinishReason = "stop"           // it is complete, or the agent gave up after a refused permission
	FinishToolCalls     FinishReason = "tool_calls"     // it waits for the results of its calls
	FinishLength        FinishReason = "length"         // it broke off: at a limit, or abandoned by the agent
	FinishContentFilter FinishReason = "content_filter" // the model refused
)

// ChatUsage counts tokens as the agent reported them.
type ChatUsage struct {
	PromptTokens     int64 `json:"prompt_tokens"`
	CompletionTokens int64 `json:"completion_tokens"`
	TotalTokens      int64 `json:"total_tokens"`

	PromptDetails     PromptTokenDetails     `json:"prompt_tokens_details,omitzero"`
	CompletionDetails CompletionTokenDetails `json:"completion_tokens_details,omitzero"`
}

// PromptTokenDetails tells apart some of the prompt's tokens.
type PromptTokenDetails struct {
	// CachedTokens were read from the provider's cache.
	CachedTokens int64 `json:"cached_tokens"`
}

// CompletionTokenDetails tells apart some of the completion's tokens.
type CompletionTokenDetails struct {
	ReasoningTokens int64 `json:"reasoning_tokens"`
}

// TurnReport holds what OpenAI's shape has no field for.
type TurnReport struct {
	// CallID names the turn in events, the journal, logs and traces.
	CallID string `json:"call_id,omitempty"`
	Agent  string `json:"agent"`
	// StopReason is the agent's own, such as "end_turn" or "cancelled".
	StopReason string        `json:"stop_reason"`
	Session    SessionOrigin `json:"session"`
	Warnings   []ChatWarning `json:"warnings,omitempty"`
	// Notices are what the agent itself told the user. They are no part of the answer.
	Notices []string `json:"notices,omitempty"`
}

// SessionOrigin says how a turn came by its agent session.
type SessionOrigin string

// The origins of a session.
const (
	OriginNew     SessionOrigin = "new"     // a conversation's first turn
	OriginKept    SessionOrigin = "kept"    // still open from the last turn
	OriginResumed SessionOrigin = "resumed" // restored by session/resume
	OriginLoaded  SessionOrigin = "loaded"  // restored by session/load
	OriginRebuilt SessionOrigin = "rebuilt" // a fresh one, told the request's messages
)

// ChatWarning flags something that did not go as asked in a finished turn.
type ChatWarning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// The codes of a ChatWarning.
const (
	WarnModelFallback     = "model_fallback"      // another model answered than the one asked for
	WarnMalformedToolCall = "malformed_tool_call" // a call that does not parse was left in the text
	WarnForeignToolCall   = "foreign_tool_call"   // so was a call of a tool that the request does not allow
	WarnToolChoiceIgnored = "tool_choice_ignored" // a call was demanded, and none was made
	WarnPermissionDenied  = "permission_denied"   // the gate refused a request of the agent's
	WarnFileRefused       = "file_refused"        // the file bridge refused a read or a write
	WarnExtraToolCalls    = "extra_tool_calls"    // only one call was allowed, and the others were dropped
	WarnAnswerRepaired    = "answer_repaired"     // the first answer did not fit its schema, and this is the second
	WarnIgnoredParameter  = "ignored_parameter"   // a part of the request had no effect
	WarnLateText          = "late_text"           // the previous answer lacks text that came late, or this one may
	WarnPartialUsage      = "partial_usage"       // the usage leaves out some of the turn's model calls
	WarnOptionIgnored     = "option_ignored"      // the agent does not take the effort that was asked for
	WarnHistoryLost       = "history_lost"        // the agent answered without earlier turns of the conversation
	WarnProjectIgnored    = "project_ignored"     // the agent does not follow all of its project's settings
)

// ChatChunk is a piece of a streamed answer. Its JSON form is OpenAI's chat
// completion chunk. The first has the role. The last has the finish reason,
// Usage and Report.
type ChatChunk struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	Model   string `json:"model"`
	// Choices always has one element.
	Choices []ChunkChoice `json:"choices"`
	Usage   *ChatUsage    `json:"usage,omitempty"`
	Report  *TurnReport   `json:"deskhand,omitempty"`
	// Work is set on a chunk of its own, which adds nothing to the answer.
	Work *AgentWork `json:"deskhand_work,omitempty"`
	// CallID names the turn, as in TurnReport.
	CallID string `json:"-"`
}

// Delta returns what the chunk adds to the answer.
func (c ChatChunk) Delta() ChatDelta {
	if len(c.Choices) == 0 {
		return ChatDelta{}
	}
	return c.Choices[0].Delta
}

// ChunkChoice holds a delta. FinishReason is nil until the last chunk.
type ChunkChoice struct {
	Index        int           `json:"index"`
	Delta        ChatDelta     `json:"delta"`
	FinishReason *FinishReason `json:"finish_reason"`
}

// ChatDelta is what a chunk adds. ReasoningContent repeats Reasoning, under the
// other name that clients look for.
type ChatDelta struct {
	Role             string          `json:"role,omitempty"`
	Content          string          `json:"content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	ToolCalls        []ToolCallDelta `json:"tool_calls,omitempty"`
}

// ToolCallDelta is a whole tool call and its position in the answer.
type ToolCallDelta struct {
	Index int `json:"index"`
	ToolCall
}

// ChatModel is a model that an agent offers.
type ChatModel struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	// ContextLength is in tokens. It is zero until the agent has told it, which most
	// do in the model's first turn.
	ContextLength int64 `json:"context_length,omitempty"`
	// Default marks the model that a request gets when it names none.
	Default bool `json:"default,omitempty"`
}

// AgentOption is a setting that an agent offers besides its model.
type AgentOption struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Category is "mode" for the one that a request's Mode sets, and
	// "thought_level" for the one that its Effort sets.
	Category string `json:"category,omitempty"`
	// Default is the value that a request gets when it chooses none.
	Default string        `json:"default"`
	Values  []OptionValue `json:"values"`
}

// OptionValue is one of the values of an AgentOption.
type OptionValue struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
}
