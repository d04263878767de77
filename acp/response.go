package acp

import (
	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/acp/internal/prompt"
	"github.com/deskhand-engine/deskhand/messages"
)

func (t *turn) response(reply gjson.Result, origin messages.SessionOrigin) *messages.ChatResponse {
	message, flagged := t.answer.finish()
	if len(message.ToolCalls) == 0 && prompt.MustCall(t.request) {
		t.warn(messages.WarnToolChoiceIgnored, "tool_choice demands a call, but the agent made none")
	}
	stop := reply.Get("stopReason").Str
	return &messages.ChatResponse{
		ID: t.answer.header.ID, Object: "chat.completion", Created: t.answer.header.Created, Model: t.session.menu().current,
		Choices: []messages.ChatChoice{{Message: message, FinishReason: t.finishReason(stop, len(message.ToolCalls) > 0)}},
		Usage:   t.usage(reply.Get("usage")),
		Report:  messages.TurnReport{Agent: t.process.profile.Name, StopReason: stop, Session: origin, Warnings: append(t.warnings, flagged...)},
	}
}

func (t *turn) finishReason(stop string, calls bool) messages.FinishReason {
	switch {
	case stop == "max_tokens", stop == "max_turn_requests":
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

func (t *turn) usage(reported gjson.Result) *messages.ChatUsage {
	input, output, total := reported.Get("inputTokens"), reported.Get("outputTokens"), reported.Get("totalTokens")
	if input.Type != gjson.Number || output.Type != gjson.Number {
		return nil
	}
	usage := messages.ChatUsage{PromptTokens: input.Int(), CompletionTokens: output.Int(), TotalTokens: max(total.Int(), input.Int()+output.Int())}
	if t.process.profile.CumulativeUsage {
		before := t.session.billed
		t.session.billed = usage
		if usage.PromptTokens >= before.PromptTokens && usage.CompletionTokens >= before.CompletionTokens {
			usage.PromptTokens -= before.PromptTokens
			usage.CompletionTokens -= before.CompletionTokens
			usage.TotalTokens -= before.TotalTokens
		}
	}
	return &usage
}
