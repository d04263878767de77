package chat

import (
	"cmp"
	"slices"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// responses is the dialect of the Responses API. An agent may think and write by
// turns, so its one reasoning item and its one message stay open to the end.
type responses struct {
	settings responseSettings
	tools    toolset
	remember func(*messages.ChatResponse)

	begun response // the zero value until the stream has begun
	open  []string // the ids of the items that were added, by their index
	sent  int      // events
	err   error    // of the first write that failed
}

// event has the fields of one streamed event, apart from its type and number.
type event map[string]any

func (d *responses) body(res *messages.ChatResponse) any {
	d.remember(res)
	return finishedResponse(res, d.settings, d.tools)
}

func (d *responses) send(stream *reply.Stream, kind string, fields event) {
	fields["type"], fields["sequence_number"] = kind, d.sent
	d.sent++
	if d.err == nil {
		d.err = stream.SendNamed(kind, fields)
	}
}

func (d *responses) begin(stream *reply.Stream, header messages.ChatChunk) {
	if d.begun.ID == "" {
		d.begun = newResponse(header, d.settings)
		d.send(stream, "response.created", event{"response": d.begun})
		d.send(stream, "response.in_progress", event{"response": d.begun})
	}
}

func (d *responses) chunk(stream *reply.Stream, chunk messages.ChatChunk) error {
	d.begin(stream, chunk)
	ids, delta := idsOf(chunk.ID), chunk.Delta()
	if chunk.Work != nil {
		// OpenAI's JavaScript client throws at a type that it does not know.
		d.send(stream, "keepalive", event{"deskhand_work": chunk.Work})
	}
	if delta.Reasoning != "" {
		at := d.add(stream, reasoningItem(ids, inProgress))
		d.send(stream, "response.reasoning_summary_text.delta", at.with("delta", delta.Reasoning))
	}
	if delta.Content != "" {
		at := d.add(stream, messageItem(ids, inProgress))
		d.send(stream, "response.output_text.delta", at.with("delta", delta.Content))
	}
	return d.err
}

// place is where in the output an event belongs.
type place struct {
	item  outputItem
	index int
}

func (p place) with(name string, value any) event {
	fields := event{"item_id": p.item.ID, "output_index": p.index, name: value}
	switch {
	case p.item.Summary != nil:
		fields["summary_index"] = 0
	case p.item.Content != nil:
		fields["content_index"], fields["logprobs"] = 0, []struct{}{}
	}
	return fields
}

// add announces an item as empty, unless it has been announced.
func (d *responses) add(stream *reply.Stream, item outputItem) place {
	if index := slices.Index(d.open, item.ID); index >= 0 {
		return place{item, index}
	}
	at := place{item, len(d.open)}
	d.open = append(d.open, item.ID)
	item.Status, item.Content, item.Summary = inProgress, item.Content[:0], item.Summary[:0]
	if item.Arguments != nil {
		item.Arguments = new("")
	}
	if item.Input != nil {
		item.Input = new("")
	}
	d.send(stream, "response.output_item.added", event{"output_index": at.index, "item": item})
	switch {
	case item.Summary != nil:
		d.send(stream, "response.reasoning_summary_part.added", at.with("part", summaryPart("")))
	case item.Content != nil:
		d.send(stream, "response.content_part.added", at.with("part", textPart("")))
	}
	return at
}

func (d *responses) end(stream *reply.Stream, res *messages.ChatResponse) {
	d.remember(res)
	d.begin(stream, chunkOf(res, messages.ChatDelta{}))
	whole := finishedResponse(res, d.settings, d.tools)
	for _, item := range whole.Output {
		d.finishItem(stream, d.add(stream, item))
	}
	slices.SortFunc(whole.Output, func(a, b outputItem) int { return cmp.Compare(slices.Index(d.open, a.ID), slices.Index(d.open, b.ID)) })
	d.send(stream, "response."+whole.Status, event{"response": whole})
}

func (d *responses) finishItem(stream *reply.Stream, at place) {
	switch item := at.item; {
	case item.Summary != nil:
		d.send(stream, "response.reasoning_summary_text.done", at.with("text", item.Summary[0].Text))
		d.send(stream, "response.reasoning_summary_part.done", at.with("part", item.Summary[0]))
	case item.Content != nil:
		d.send(stream, "response.output_text.done", at.with("text", item.Content[0].Text))
		d.send(stream, "response.content_part.done", at.with("part", item.Content[0]))
	case item.Input != nil:
		d.send(stream, "response.custom_tool_call_input.delta", at.with("delta", item.Input))
		d.send(stream, "response.custom_tool_call_input.done", at.with("input", item.Input))
	default:
		d.send(stream, "response.function_call_arguments.delta", at.with("delta", item.Arguments))
		done := at.with("arguments", item.Arguments)
		done["name"] = item.Name
		d.send(stream, "response.function_call_arguments.done", done)
	}
	d.send(stream, "response.output_item.done", event{"output_index": at.index, "item": at.item})
}

// fail gives the error both flat, as documented, and nested, which is what
// makes OpenAI's clients raise it.
func (d *responses) fail(stream *reply.Stream, failure *reply.Failure) {
	d.send(stream, "error", event{"code": failure.Code, "message": failure.Message, "param": nil, "error": failure.Detail()})
	if d.begun.ID != "" {
		d.begun.Status, d.begun.Error = failed, &responseError{failure.Code, failure.Message}
		d.send(stream, "response.failed", event{"response": d.begun})
	}
}
