package acpclient

import (
	"errors"
	"regexp"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/acpclient/prompt"
	"github.com/deskhand-engine/deskhand/messages"
)

// The stop reasons of a turn that the agent abandoned, of one that its model
// refused, and of one that met a limit.
const (
	stopCancelled   = "cancelled"
	stopRefusal     = "refusal"
	stopMaxTokens   = "max_tokens"
	stopMaxRequests = "max_turn_requests"
)

// succeed makes the response of a turn that has ended, and records it.
func (t *turn) succeed(stop string, origin messages.SessionOrigin, usage *messages.ChatUsage) *messages.ChatResponse {
	message, flagged := t.answer.finish()
	if len(message.ToolCalls) == 0 && prompt.MustCall(t.request) {
		t.warn(messages.WarnToolChoiceIgnored, "tool_choice demands a call, but the agent made none")
	}
	c, warnings := t.conversation, slices.Concat(t.warnings, flagged)
	if c.lost {
		warnings = append(warnings, messages.ChatWarning{Code: messages.WarnHistoryLost, Message: "the conversation's earlier turns are lost, " +
			"so the agent saw only this request's messages: send the whole history to carry on from them"})
	}
	c.lost = false
	t.recordAnswer(stop, &message)
	return &messages.ChatResponse{
		ID: t.answer.header.ID, Object: "chat.completion", Created: t.answer.header.Created, Model: t.session.menu().current,
		Choices: []messages.ChatChoice{{Message: message, FinishReason: t.finishReason(stop, len(message.ToolCalls) > 0)}},
		Usage:   usage,
		Report:  messages.TurnReport{Agent: t.process.profile.Name, StopReason: stop, Session: origin, Warnings: warnings, Notices: t.speech.notices},
	}
}

func (t *turn) recordAnswer(stop string, message *messages.ChatMessage) {
	c := t.conversation
	switch {
	case stop != stopRefusal:
		c.record(t.request, message)
		c.notes, c.lastAnswered = t.denials, c.turns
	case c.history.Answered():
		// By the protocol, an agent drops a prompt that its model has refused.
		c.record(t.request, nil)
	default:
		c.record(t.request, nil)
		c.history = prompt.History{} // The session has then been told nothing at all.
	}
	if t.session.unproven && t.didNothing() {
		c.sessionID = "" // Giving up is one more way to mishandle a restored session.
	}
	t.session.unproven = false
}

func (t *turn) finishReason(stop string, calls bool) messages.FinishReason {
	switch {
	case stop == stopMaxTokens, stop == stopMaxRequests:
		return messages.FinishLength
	case stop == "refusal":
		return messages.FinishContentFilter
	case stop == stopCancelled && !t.refused:
		// OpenAI has one word for an answer that broke off. After a refusal, giving
		// up is how some agents stop, and a client must not ask them to go on.
		return messages.FinishLength
	case calls:
		return messages.FinishToolCalls
	}
	return messages.FinishStop
}

// fail ends the turn with outcome, unless the agent ended it with an error or never
// got the prompt. A turn that the agent ended having done nothing counts as refused.
func (t *turn) fail(call *exchange, err error, outcome messages.Outcome) error {
	if !isDone(call.done) {
		t.conversation.unanswered = call
		t.process.cancel(call, t.session)
	} else if !call.unsent {
		t.session.after.begin(false, t.process.lateTextWait(false))
	}
	if _, refused := errors.AsType[*rpcError](err); refused {
		outcome = messages.Delivered
	} else if isDone(call.written) && call.unsent {
		outcome = messages.NotSent
	}
	t.end()
	// Silence shows nothing if the wait for late text was cut short, or may have been too short.
	mayYetSpeak := errors.Is(err, messages.ChatTimeout) || errors.Is(err, messages.ChatCancelled) || errors.Is(err, errSilence) && t.process.launcher.speaksLate.Load()
	if outcome == messages.Delivered && t.didNothing() && !mayYetSpeak {
		outcome = messages.Refused
	}
	failure := t.process.failure(err, outcome)
	if outcome != messages.NotSent {
		c := t.conversation
		c.record(t.request, nil)
		if t.spoke || len(t.denials) > 0 { // The agent has heard the earlier ones.
			c.notes = t.denials
		}
		t.distrustSession(err)
	}
	failure.Partial = t.answer.text.String()
	return failure
}

// distrustSession gives up a session that might fail every later turn as it has
// this one, so that it is rebuilt. That is one which the agent no
// longer knows, or one that was restored and has not worked since.
func (t *turn) distrustSession(err error) {
	if t.session == nil {
		return
	}
	refusal, refused := errors.AsType[*rpcError](err)
	unknown := refused && (refusal.Code == codeInvalidParams || refusal.Code == codeNotFound || unknownSession.MatchString(t.process.describe(refusal)))
	blameless := slices.Contains([]messages.ChatCode{
		messages.ChatAuthRequired, messages.ChatRateLimited, messages.ChatContextTooLong, messages.ChatCancelled, messages.ChatClosed, messages.ChatInvalidRequest,
	}, t.process.failure(err, messages.NotSent).Code)
	if unknown || t.session.unproven && !blameless {
		t.conversation.sessionID = ""
	}
}

var unknownSession = regexp.MustCompile(`(?i)\b(session|thread)\b.{0,80}\b(not found|does not exist)|\b(unknown|no such) (session|thread)\b`)
