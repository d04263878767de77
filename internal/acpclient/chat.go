package acpclient

import (
	"context"
	"fmt"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/acpclient/shape"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/messages"
)

// Chat runs one turn of a conversation, and never repeats a prompt that the agent
// may have acted on. An
// answer that does not fit its schema is followed by one request for a repair.
//
// The request must have passed Validate. Errors are of type *messages.ChatError,
// and after one the caller must call Settle before it uses c again.
func (p *Process) Chat(ctx context.Context, c *Conversation, req *messages.ChatRequest, options TurnOptions) (*messages.ChatResponse, error) {
	wanted, err := shape.Of(req)
	if err != nil {
		return nil, chaterr.New(messages.ChatInvalidRequest, "%w", err)
	}
	stream := wanted.NewStream()
	res, err := p.runTurn(ctx, c, req, filterText(options, stream))
	if err != nil {
		failure := chaterr.From(err)
		failure.Partial, _ = wanted.Cut(failure.Partial)
		return nil, failure
	}
	res.Report.Warnings = append(res.Report.Warnings, wanted.Unchecked()...)

	// The caller knows nothing of cuts and repairs, so the history is kept as the
	// caller will send it back. That is untrue of a session that replaced this one.
	history, session := c.history, c.sessionID
	if problem := wanted.Fit(res); problem != nil {
		err = p.repair(ctx, c, req, res, wanted, problem)
	}
	if c.sessionID == session && err == nil {
		c.history = history.WithReply(res.Message())
		if stream.Stopped() && res.Report.StopReason == stopCancelled {
			p.noteInterruption(c, res.Message().Content)
		}
	} else if c.sessionID == session {
		c.history = history.WithoutReply()
	}
	if err != nil {
		return nil, err
	}
	if rest := stream.Rest(res.Message().Content); rest != "" && options.OnChunk != nil {
		options.OnChunk(messages.ChatChunk{
			ID: res.ID, Object: "chat.completion.chunk", Created: res.Created, Model: res.Model,
			Choices: []messages.ChunkChoice{{Delta: messages.ChatDelta{Content: rest}}},
		})
	}
	return res, nil
}

// noteInterruption makes up for what an agent forgets when a stop sequence ends
// its turn. Codex and Copilot drop the answer, and Gemini CLI the prompt as well.
func (p *Process) noteInterruption(c *Conversation, answer string) {
	if p.quirks.dropsUnanswered {
		c.sessionID = ""
		return
	}
	c.notes = append(c.notes, note{text: fmt.Sprintf("Your last reply ended at a stop sequence. The caller got this much of it: %q", clip(answer))})
}

func filterText(options TurnOptions, stream *shape.Stream) TurnOptions {
	pass := options.OnChunk
	options.stopped = stream.Stopped
	options.OnChunk = func(chunk messages.ChatChunk) {
		delta := &chunk.Choices[0].Delta
		delta.Content = stream.Write(delta.Content)
		if pass != nil && (delta.Content != "" || delta.Reasoning != "") {
			pass(chunk)
		}
	}
	return options
}

// repair asks the agent to write its answer again, and amends res. The agent is
// not told the task again, and is permitted nothing, so that no work is repeated.
func (p *Process) repair(ctx context.Context, c *Conversation, req *messages.ChatRequest, res *messages.ChatResponse, wanted *shape.Shape, problem error) error {
	first := res.Message()
	if res.Choices[0].FinishReason == messages.FinishContentFilter {
		return invalidAnswer(first, "%s refused to answer", p.profile.Label)
	}
	again := repairRequest(*req, first, problem)
	c.history = c.history.WithReply(first)
	second, err := p.runTurn(ctx, c, &again, TurnOptions{repair: true, Denies: func(string) bool { return true }})
	if err != nil {
		failure := chaterr.From(err)
		failure.Message = "the answer did not fit its schema, and its repair failed: " + failure.Message
		failure.Partial = first.Content
		if failure.SafeToRepeat() {
			failure.Outcome = messages.Delivered // The task's own prompt was.
		}
		return failure
	}
	if err := wanted.Fit(second); err != nil {
		return invalidAnswer(second.Message(), "%s gave an unusable answer, also when asked to repair it: %v", p.profile.Label, err)
	}
	choice := second.Choices[0]
	if len(first.ToolCalls) > 0 && len(choice.Message.ToolCalls) == 0 {
		return invalidAnswer(first, "%s made an unusable call, and none when asked to repair it: %v", p.profile.Label, problem)
	}
	choice.Message.Reasoning = first.Reasoning
	if !wanted.IsJSON() {
		choice.Message.Content = first.Content // It may have been streamed, and only the calls were wrong.
	}
	if res.Usage != nil && second.Usage == nil {
		second.Report.Warnings = append(second.Report.Warnings, messages.ChatWarning{Code: messages.WarnPartialUsage, Message: "the agent reported no usage for the repair"})
	}
	res.Choices[0], res.Usage = choice, addUsage(res.Usage, second.Usage)
	res.Report.Warnings = append(res.Report.Warnings, messages.ChatWarning{Code: messages.WarnAnswerRepaired, Message: "in the first answer, " + problem.Error()})
	for _, warning := range second.Report.Warnings {
		if !slices.Contains(res.Report.Warnings, warning) {
			res.Report.Warnings = append(res.Report.Warnings, warning)
		}
	}
	return nil
}

func repairRequest(req messages.ChatRequest, answer messages.ChatMessage, problem error) messages.ChatRequest {
	ask := "The caller could not use your reply, because " + problem.Error() + "\n\n"
	if len(answer.ToolCalls) > 0 {
		ask += "None of your function calls has been run. Write them all again, corrected."
	} else {
		ask += "Write it again, corrected."
		req.ToolChoice = messages.ToolChoice{Mode: "none"}
	}
	ask += " Your work is done: use none of your own tools, and repeat nothing that you did."
	req.Messages = []messages.ChatMessage{answer, {Role: messages.RoleUser, Content: ask}}
	return req
}

func invalidAnswer(answer messages.ChatMessage, format string, args ...any) error {
	failure := chaterr.New(messages.ChatInvalidAnswer, format, args...)
	failure.Outcome, failure.Partial = messages.Delivered, answer.Content
	return failure
}

func addUsage(a, b *messages.ChatUsage) *messages.ChatUsage {
	if a == nil || b == nil {
		return a
	}
	sum := *a
	sum.PromptTokens += b.PromptTokens
	sum.CompletionTokens += b.CompletionTokens
	sum.TotalTokens += b.TotalTokens
	sum.PromptDetails.CachedTokens += b.PromptDetails.CachedTokens
	sum.CompletionDetails.ReasoningTokens += b.CompletionDetails.ReasoningTokens
	return &sum
}
