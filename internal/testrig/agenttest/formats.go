package agenttest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"strings"
)

// content is OpenAI's message content: a string, or a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if bytes.HasPrefix(data, []byte("{")) { // A computer's screenshot has no text.
		return nil
	}
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	var texts []string
	for _, part := range parts {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	*c = content(strings.Join(texts, "\n"))
	return nil
}

// chatAPI is OpenAI's chat completions, which OpenCode and Copilot speak.
type chatAPI struct{}

func (chatAPI) parse(req *Request) error {
	var body struct {
		Model    string
		Messages []struct {
			Role    string
			Content content
		}
		Tools []struct{ Function struct{ Name string } }
	}
	err := json.Unmarshal(req.Body, &body)
	req.Model = body.Model
	for _, message := range body.Messages {
		req.add(message.Role, string(message.Content))
	}
	for _, t := range body.Tools {
		req.tools = append(req.tools, tool{name: t.Function.Name})
	}
	return err
}

func (chatAPI) chunk(r *Reply, choice, usage object) {
	choice["index"] = 0
	r.send(encode(object{
		"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": r.request.Model,
		"choices": []object{choice}, "usage": usage,
	}))
}

func (a chatAPI) text(r *Reply, text string) {
	a.chunk(r, object{"delta": object{"role": "assistant", "content": text}}, nil)
}

func (a chatAPI) thought(r *Reply, text string) {
	a.chunk(r, object{"delta": object{"role": "assistant", "reasoning_content": text}}, nil)
}

func (a chatAPI) call(r *Reply, id string, t tool, args object) {
	call := object{"index": r.calls, "id": id, "type": "function", "function": object{"name": t.name, "arguments": encode(args)}}
	a.chunk(r, object{"delta": object{"role": "assistant", "tool_calls": []object{call}}}, nil)
}

func (a chatAPI) finish(r *Reply) {
	reason := "stop"
	if r.calls > 0 {
		reason = "tool_calls"
	} else if r.refused {
		reason = "content_filter"
	}
	a.chunk(r, object{"delta": object{}, "finish_reason": reason}, object{
		"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
		"prompt_tokens_details": object{"cached_tokens": CachedTokens}, "completion_tokens_details": object{"reasoning_tokens": ReasoningTokens},
	})
	r.send("[DONE]")
}

// responsesAPI is OpenAI's responses, which Codex and the frameworks speak.
type responsesAPI struct{}

// An openItem is the message or reasoning that a response is streaming.
type openItem struct {
	kind, id string
	text     strings.Builder
}

func (item *openItem) object() object {
	if item.kind == "reasoning" {
		return object{"type": item.kind, "id": item.id, "summary": []object{{"type": "summary_text", "text": item.text.String()}}}
	}
	return object{"type": item.kind, "id": item.id, "role": "assistant", "status": "completed", "content": []object{{"type": "output_text", "text": item.text.String(), "annotations": []object{}}}}
}

type responsesTool struct {
	Type, Name string
	Tools      []struct{ Name string }
}

func (responsesAPI) parse(req *Request) error {
	var body struct {
		Model  string
		Stream bool
		Input  []struct {
			Type, Role      string
			Content, Output content
			Tools           []responsesTool // what a search found
		}
		Tools []responsesTool
	}
	err := json.Unmarshal(req.Body, &body)
	req.Model, req.unstreamed = body.Model, !body.Stream
	for _, item := range body.Input {
		body.Tools = append(body.Tools, item.Tools...)
		if strings.HasSuffix(item.Type, "_call_output") {
			req.add("tool", string(item.Output))
		} else {
			req.add(item.Role, string(item.Content))
		}
	}
	for _, t := range body.Tools {
		req.canSearch = req.canSearch || t.Type == "tool_search"
		if t.Tools == nil && t.Name != "" {
			req.tools = append(req.tools, tool{name: t.Name})
		}
		for _, member := range t.Tools {
			req.tools = append(req.tools, tool{t.Name, member.Name})
		}
	}
	return err
}

// event streams one, or else keeps its item for the whole response.
func (responsesAPI) event(r *Reply, event object) {
	switch {
	case !r.request.unstreamed:
		r.send(encode(event))
	case event["type"] == "response.output_item.done":
		r.output = append(r.output, event["item"])
	}
}

// turnTo ends the open item unless it is of this kind, and opens one that is.
func (a responsesAPI) turnTo(r *Reply, kind string) {
	if !r.started {
		a.event(r, object{"type": "response.created", "response": object{"id": "response"}})
	}
	if r.item.kind == kind {
		return
	}
	if r.item.kind != "" {
		a.event(r, object{"type": "response.output_item.done", "item": r.item.object()})
	}
	if r.item = (openItem{kind: kind, id: rand.Text()}); kind != "" {
		a.event(r, object{"type": "response.output_item.added", "item": r.item.object()})
	}
}

func (a responsesAPI) text(r *Reply, text string) {
	a.turnTo(r, "message")
	r.item.text.WriteString(text)
	a.event(r, object{"type": "response.output_text.delta", "item_id": r.item.id, "delta": text})
}

func (a responsesAPI) thought(r *Reply, text string) {
	a.turnTo(r, "reasoning")
	r.item.text.WriteString(text)
	a.event(r, object{"type": "response.reasoning_summary_text.delta", "item_id": r.item.id, "summary_index": 0, "delta": text})
}

func (a responsesAPI) call(r *Reply, id string, t tool, args object) {
	a.turnTo(r, "")
	item := object{"type": "function_call", "id": "fc_" + id, "call_id": id, "name": t.name, "arguments": encode(args)}
	if t.namespace != "" {
		item["namespace"] = t.namespace
	}
	a.event(r, object{"type": "response.output_item.done", "item": item})
}

// search asks Codex for a tool that it keeps off its list.
func (a responsesAPI) search(r *Reply, name string) {
	a.turnTo(r, "")
	item := object{"type": "tool_search_call", "call_id": "call_" + rand.Text(), "execution": "client", "arguments": object{"query": name}}
	a.event(r, object{"type": "response.output_item.done", "item": item})
}

func (a responsesAPI) finish(r *Reply) {
	a.turnTo(r, "")
	usage := object{
		"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
		"input_tokens_details": object{"cached_tokens": CachedTokens}, "output_tokens_details": object{"reasoning_tokens": ReasoningTokens},
	}
	if r.request.unstreamed {
		r.w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(r.w, encode(object{
			"id": "resp_" + rand.Text(), "object": "response", "created_at": 1, "model": r.request.Model, "status": "completed", "output": r.output, "usage": usage,
		}))
		return
	}
	r.send(encode(object{"type": "response.completed", "response": object{"id": "response", "usage": usage}}))
}

// geminiAPI is streamGenerateContent, which Gemini CLI speaks.
type geminiAPI struct{}

func (geminiAPI) parse(req *Request) error {
	var body struct {
		Contents []struct {
			Role  string
			Parts []struct {
				Text             string
				FunctionResponse *struct {
					Response struct{ Output, Error string }
				}
			}
		}
		Tools []struct{ FunctionDeclarations []struct{ Name string } }
	}
	err := json.Unmarshal(req.Body, &body)
	for _, message := range body.Contents {
		for _, part := range message.Parts {
			if result := part.FunctionResponse; result != nil {
				req.add("tool", result.Response.Output+result.Response.Error)
			} else {
				req.add(message.Role, part.Text)
			}
		}
	}
	for _, group := range body.Tools {
		for _, t := range group.FunctionDeclarations {
			req.tools = append(req.tools, tool{name: t.Name})
		}
	}
	return err
}

func (geminiAPI) part(r *Reply, part object) {
	r.send(encode(object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}}}}))
}

func (a geminiAPI) text(r *Reply, text string) { a.part(r, object{"text": text}) }

func (a geminiAPI) thought(r *Reply, text string) { a.part(r, object{"text": text, "thought": true}) }

func (a geminiAPI) call(r *Reply, _ string, t tool, args object) {
	a.part(r, object{"functionCall": object{"name": t.name, "args": args}})
}

func (geminiAPI) finish(r *Reply) {
	r.send(encode(object{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{{"text": ""}}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": InputTokens, "cachedContentTokenCount": CachedTokens, "totalTokenCount": InputTokens + OutputTokens,
			"candidatesTokenCount": OutputTokens - ReasoningTokens, "thoughtsTokenCount": ReasoningTokens,
		},
	}))
}
