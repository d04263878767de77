package agenttest

import (
	"crypto/rand"
	"encoding/json"
)

// messagesAPI is Anthropic's messages, which Claude Code speaks.
type messagesAPI struct{}

func (messagesAPI) parse(req *Request) error {
	var body struct {
		Model    string
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
		Tools []struct {
			Name         string
			DeferLoading bool `json:"defer_loading"`
		}
	}
	err := json.Unmarshal(req.Body, &body)
	req.Model = body.Model
	for _, message := range body.Messages {
		var blocks []struct {
			Type, Text string
			Content    content
		}
		if text := ""; json.Unmarshal(message.Content, &blocks) != nil && json.Unmarshal(message.Content, &text) == nil {
			req.add(message.Role, text)
		}
		for _, block := range blocks {
			if block.Type == "tool_result" {
				req.add("tool", string(block.Content))
			} else {
				req.add(message.Role, block.Text)
			}
		}
	}
	for _, t := range body.Tools {
		if !t.DeferLoading {
			req.tools = append(req.tools, tool{name: t.Name})
		}
	}
	return err
}

func (messagesAPI) event(r *Reply, kind string, fields object) {
	fields["type"] = kind
	r.sendEvent("event: "+kind+"\n", encode(fields))
}

// turnTo ends the open block and opens this one, unless it carries on text or
// thinking. The type "" opens none.
func (a messagesAPI) turnTo(r *Reply, kind string, block object) {
	if !r.started {
		usage := object{"input_tokens": InputTokens - CachedTokens, "cache_read_input_tokens": CachedTokens, "output_tokens": 1}
		a.event(r, "message_start", object{"message": object{
			"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": r.request.Model, "content": []object{}, "usage": usage,
		}})
	}
	if r.item.kind == kind && kind != "tool_use" {
		return
	}
	if r.item.kind != "" {
		a.event(r, "content_block_stop", object{"index": r.blocks})
		r.blocks++
	}
	r.item.kind = kind
	if kind != "" {
		block["type"] = kind
		a.event(r, "content_block_start", object{"index": r.blocks, "content_block": block})
	}
}

func (a messagesAPI) delta(r *Reply, delta object) {
	a.event(r, "content_block_delta", object{"index": r.blocks, "delta": delta})
}

func (a messagesAPI) text(r *Reply, text string) {
	a.turnTo(r, "text", object{"text": ""})
	a.delta(r, object{"type": "text_delta", "text": text})
}

func (a messagesAPI) thought(r *Reply, text string) {
	a.turnTo(r, "thinking", object{"thinking": "", "signature": ""})
	a.delta(r, object{"type": "thinking_delta", "thinking": text})
}

func (a messagesAPI) call(r *Reply, id string, t tool, args object) {
	a.turnTo(r, "tool_use", object{"id": id, "name": t.name, "input": object{}})
	a.delta(r, object{"type": "input_json_delta", "partial_json": encode(args)})
}

func (a messagesAPI) finish(r *Reply) {
	a.turnTo(r, "", nil)
	reason := "end_turn"
	if r.calls > 0 {
		reason = "tool_use"
	} else if r.refused {
		reason = "refusal"
	}
	a.event(r, "message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": OutputTokens}})
	a.event(r, "message_stop", object{})
}
