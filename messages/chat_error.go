package messages

import "errors"

// ChatCode classifies a ChatError. Each code is also an error, so that
// errors.Is(err, ChatTimeout) matches.
type ChatCode string //nolint:errname // a code first, and an error only for errors.Is

// The codes of a ChatError.
//
//nolint:errname // as for the type
const (
	ChatInvalidRequest ChatCode = "invalid_request"
	ChatUnknownAgent   ChatCode = "unknown_agent"
	ChatAuthRequired   ChatCode = "auth_required"
	ChatRateLimited    ChatCode = "rate_limit_exceeded"     // the agent's provider wants fewer requests
	ChatContextTooLong ChatCode = "context_length_exceeded" // the messages do not fit the model
	ChatOverloaded     ChatCode = "overloaded"              // the queue is full, or the answer too long
	ChatTimeout        ChatCode = "timeout"                 // the budget or the caller's deadline ran out
	ChatIdleTimeout    ChatCode = "idle_timeout"            // the agent fell silent
	ChatCancelled      ChatCode = "cancelled"               // by the caller, or by ending the conversation
	ChatUnavailable    ChatCode = "agent_unavailable"       // the agent cannot be started
	ChatAgentExited    ChatCode = "agent_exited"            // the process or its connection ended
	ChatAgentError     ChatCode = "agent_error"             // the agent answered with an error
	ChatInvalidAnswer  ChatCode = "invalid_answer"          // the answer does not fit its schema, even after a repair
	ChatClosed         ChatCode = "closed"                  // the engine is closed
)

func (c ChatCode) Error() string { return string(c) }

// ChatError is the type of every error that an agent's methods return.
type ChatError struct {
	Code ChatCode
	// CallID names the turn in events, the journal, logs and traces. It is empty
	// if the request was invalid, and so never became a turn.
	CallID string
	// Message names the cause and, where there is one, the remedy.
	Message string
	// Outcome is not_sent if no byte of the prompt reached the agent. If the agent
	// ended the turn, it is refused if there was no text and no work, and otherwise
	// delivered. In any other case it is unknown.
	Outcome Outcome
	// Partial is the answer's text up to the failure.
	Partial string
	// Err is the underlying cause, if any.
	Err error
}

func (e *ChatError) Error() string { return e.Message }

// Is lets errors.Is match the code, the outcome and the cause. A cause's own code
// and outcome never match, or a prompt that was written could look safe to repeat.
func (e *ChatError) Is(target error) bool {
	switch target := target.(type) {
	case ChatCode:
		return target == e.Code
	case Outcome:
		return target == e.Outcome
	}
	return errors.Is(e.Err, target)
}

// As lets errors.As find the cause.
func (e *ChatError) As(target any) bool { return errors.As(e.Err, target) }

// PromptWritten reports whether any of the prompt reached the agent.
func (e *ChatError) PromptWritten() bool { return e.Outcome != NotSent }

// SafeToRepeat reports whether the agent is known to have done nothing.
func (e *ChatError) SafeToRepeat() bool { return e.Outcome == NotSent || e.Outcome == Refused }
