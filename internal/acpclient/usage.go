package acpclient

import (
	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
)

// usage returns the turn's tokens as OpenAI counts them, with the cached ones in
// the prompt and the reasoning in the completion. It is nil if none were reported.
func (t *turn) usage(reported gjson.Result) *messages.ChatUsage {
	if reported.Get("inputTokens").Type != gjson.Number || reported.Get("outputTokens").Type != gjson.Number {
		return nil
	}
	if t.process.quirks.lastCallUsage && t.resumed {
		t.warn(messages.WarnPartialUsage, "the agent called its model more than once, and reports the usage of the last call alone")
	}
	count := func(name string) int64 { return max(reported.Get(name).Int(), 0) }
	input, output, total := count("inputTokens"), count("outputTokens"), count("totalTokens")
	cached, thoughts := count("cachedReadTokens")+count("cachedWriteTokens"), count("thoughtTokens")

	// Agents disagree on whether the input and the output include those. What the
	// total has beyond the two shows which were counted apart.
	apart := total - input - output
	if apart == cached || apart == cached+thoughts || cached > input {
		input += cached
	}
	if apart == thoughts && apart != cached || apart == cached+thoughts || thoughts > output || t.process.quirks.thoughtsApart {
		output += thoughts
	}
	usage := messages.ChatUsage{PromptTokens: input, CompletionTokens: output, TotalTokens: max(total, input+output)}
	usage.PromptDetails.CachedTokens, usage.CompletionDetails.ReasoningTokens = count("cachedReadTokens"), thoughts
	if !t.process.profile.CumulativeUsage {
		return &usage
	}
	before := t.session.billed
	t.session.billed = usage
	return new(usageSince(before, usage))
}

// usageSince returns now if it is below before, since the count has then begun anew.
func usageSince(before, now messages.ChatUsage) messages.ChatUsage {
	if now.PromptTokens < before.PromptTokens || now.CompletionTokens < before.CompletionTokens {
		return now
	}
	now.PromptTokens -= before.PromptTokens
	now.CompletionTokens -= before.CompletionTokens
	now.TotalTokens -= before.TotalTokens
	now.PromptDetails.CachedTokens -= before.PromptDetails.CachedTokens
	now.CompletionDetails.ReasoningTokens -= before.CompletionDetails.ReasoningTokens
	return now
}
