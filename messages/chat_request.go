package messages

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// ChatRequest asks an agent for one turn. Its JSON form is OpenAI's chat
// completion request. The fields that confer access have no JSON form, so a
// decoded request body can never set them.
type ChatRequest struct {
	// Model is one of the agent's model ids. Default: the agent's own choice.
	Model string `json:"model,omitempty"`
	// Messages is the conversation so far. A named conversation may give only
	// what is new, but then cannot be rebuilt in full if its session is lost.
	Messages []ChatMessage `json:"messages"`
	// Tools are functions that the caller runs when the answer calls them.
	Tools []ChatTool `json:"tools,omitempty"`
	// ToolChoice steers the use of Tools. Default: the agent decides.
	ToolChoice ToolChoice `json:"tool_choice,omitzero"`
	// ParallelToolCalls, if false, limits the answer to one call. Default: true.
	ParallelToolCalls *bool `json:"parallel_tool_calls,omitempty"`
	// ResponseFormat makes the answer JSON. It is checked before any of it is
	// streamed, and the agent is asked once to repair it. Default: any text.
	ResponseFormat ResponseFormat `json:"response_format,omitzero"`
	// Stop ends the answer before the first of these texts, and interrupts the agent.
	Stop StopSequences `json:"stop,omitempty"`
	// Effort is how hard the model thinks, such as "low". An agent that does not
	// offer the value gives a warning. Default: the profile's, else the agent's.
	Effort string `json:"reasoning_effort,omitempty"`

	// Conversation names a session to keep between requests. Default: a fresh
	// session that ends with this turn.
	Conversation string `json:"-"`
	// Workspace is the directory that the agent works in. Default: the
	// profile's, else the current directory.
	Workspace string `json:"-"`
	// Mode is one of the agent's modes, such as "plan". Some let it act without
	// asking. Default: the profile's.
	Mode string `json:"-"`
	// Options sets the agent's other config options, by id. Default: the profile's.
	Options map[string]string `json:"-"`
	// MCPServers are handed to the agent. A process that has been given any
	// serves this conversation alone.
	MCPServers []MCPServer `json:"-"`
	// Approver, an approval.Approver, is asked about this turn's permission
	// requests. Default: the engine's.
	Approver interface {
		Approve(context.Context, ApprovalRequest) (Decision, error)
	} `json:"-"`
	// Run, an approval.Run, is the kind of run, which decides a permission when
	// nobody can be asked. Default: an ordinary one.
	Run string `json:"-"`
	// Session is the id of the desktop session that the agent works in, if any. The
	// turn's events and requests for approval then carry that id, and while that
	// session is paused, the agent is allowed nothing.
	Session string `json:"-"`
	// Owner says whose Conversation this is, whose lasting grants serve this turn,
	// and whose an "always" answer makes. Default: those of callers that name no owner.
	Owner string `json:"-"`
	// AnnounceStart makes a stream begin as soon as the prompt is written, with
	// a chunk that has only the role. Default: it begins with the agent's output.
	AnnounceStart bool `json:"-"`
}

// MCPServer is a streamable HTTP MCP server for an agent to use.
type MCPServer struct {
	Name    string
	URL     string
	Headers map[string]string
	// GatedTools names the server's tools that ask for approval themselves. The
	// agent's own request to call one is allowed, so that nobody is asked twice.
	GatedTools []string
}

// The roles of a ChatMessage. Any other role is passed on as context.
const (
	RoleSystem    = "system"
	RoleDeveloper = "developer"
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// ChatMessage is one message of a conversation.
type ChatMessage struct {
	Role string
	// Content is the message's text.
	Content string
	// Parts follow Content. They hold a JSON content array, images included.
	Parts []ChatPart
	// Name optionally names the speaker, or the tool that gave a result.
	Name string
	// Reasoning is the agent's thinking. It is never sent back to an agent.
	Reasoning string
	// ToolCalls are the calls that an assistant message makes.
	ToolCalls []ToolCall
	// ToolCallID names the call that a tool message answers.
	ToolCallID string
}

// ChatPart is a piece of a message: Type is "text", "refusal", "image_url" or "file".
type ChatPart struct {
	Type     string    `json:"type"`
	Text     string    `json:"text,omitempty"`
	Refusal  string    `json:"refusal,omitempty"`
	ImageURL ChatImage `json:"image_url,omitzero"`
	File     ChatFile  `json:"file,omitzero"`
}

// ChatFile is an attached text, PDF or image. Data is base64, or a base64 data URL.
type ChatFile struct {
	Name string `json:"filename,omitempty"`
	Data string `json:"file_data,omitempty"`
}

// ChatImage is an image as a base64 data URL. Other URLs are never fetched.
type ChatImage struct {
	URL string `json:"url"`
}

// ChatTool offers a function. Type is "function", which is also the default.
type ChatTool struct {
	Type     string       `json:"type"`
	Function ChatFunction `json:"function"`
}

// ChatFunction describes a function; Parameters is a JSON Schema.
type ChatFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	// Strict has a call's arguments checked against Parameters, as an answer is
	// against a ResponseFormat.
	Strict bool `json:"strict,omitempty"`
}

// ToolCall is a call of one of the request's tools, for the caller to run.
type ToolCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function FunctionCall `json:"function"`
}

// FunctionCall names a function and gives its arguments as JSON text.
type FunctionCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// chatMessageJSON carries reasoning under both names that clients look for.
type chatMessageJSON struct {
	Role             string          `json:"role"`
	Content          json.RawMessage `json:"content"`
	Name             string          `json:"name,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	ToolCalls        []ToolCall      `json:"tool_calls,omitempty"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
}

// MarshalJSON writes content as a string, as an array when there are Parts, and
// as null when the message only calls tools.
func (m ChatMessage) MarshalJSON() ([]byte, error) {
	var content any = m.Content
	switch {
	case len(m.Parts) > 0 && m.Content != "":
		content = append([]ChatPart{{Type: "text", Text: m.Content}}, m.Parts...)
	case len(m.Parts) > 0:
		content = m.Parts
	case m.Content == "" && len(m.ToolCalls) > 0:
		content = nil
	}
	encoded, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	return json.Marshal(chatMessageJSON{m.Role, encoded, m.Name, m.Reasoning, m.Reasoning, m.ToolCalls, m.ToolCallID})
}

// UnmarshalJSON reads content that is a string, an array of parts or null.
func (m *ChatMessage) UnmarshalJSON(data []byte) error {
	var wire chatMessageJSON
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	*m = ChatMessage{Role: wire.Role, Name: wire.Name, Reasoning: wire.Reasoning, ToolCalls: wire.ToolCalls, ToolCallID: wire.ToolCallID}
	if m.Reasoning == "" {
		m.Reasoning = wire.ReasoningContent
	}
	var err error
	switch {
	case len(wire.Content) == 0:
	case wire.Content[0] == '[':
		err = json.Unmarshal(wire.Content, &m.Parts)
	default:
		err = json.Unmarshal(wire.Content, &m.Content)
	}
	if err != nil {
		return fmt.Errorf("message content must be a string, an array of parts or null: %w", err)
	}
	return nil
}

// Text returns Content and the text of every part, one to a line.
func (m ChatMessage) Text() string {
	var lines []string
	if m.Content != "" {
		lines = append(lines, m.Content)
	}
	for _, part := range m.Parts {
		if text := part.Text + part.Refusal; text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}
