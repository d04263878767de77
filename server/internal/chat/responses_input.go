package chat

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

const (
	// maxDialogBytes bounds a request together with all that it refers to.
	maxDialogBytes = 32 << 20
	dialogBytes    = 2 * maxDialogBytes
	itemBytes      = 32 << 20

	notKept = "is not known here. Responses are kept in memory, for their owner, so a restart or a day's disuse loses them: send the whole conversation in input, with store set to false"
)

// pastResponses holds what a later request may refer to by id. Items are kept
// apart from dialogs, which are far larger and would crowd them out.
type pastResponses struct {
	dialogs *cache[ownedID, []messages.ChatMessage] // by response, with its answer
	items   *cache[ownedID, messages.ChatMessage]
}

type ownedID struct{ owner, id string }

func newPastResponses() *pastResponses {
	return &pastResponses{newCache[ownedID, []messages.ChatMessage](dialogBytes), newCache[ownedID, messages.ChatMessage](itemBytes)}
}

func (p *pastResponses) remember(owner string, dialog []messages.ChatMessage, res *messages.ChatResponse) {
	ids, answer := idsOf(res.ID), res.Message()
	text := messages.ChatMessage{Role: answer.Role, Content: answer.Content}
	p.items.put(ownedID{owner, ids.message()}, text, sizeOf(text))
	for i, call := range answer.ToolCalls {
		item := messages.ChatMessage{Role: answer.Role, ToolCalls: []messages.ToolCall{call}}
		p.items.put(ownedID{owner, ids.call(i)}, item, sizeOf(item))
	}
	text.ToolCalls = slices.Clip(answer.ToolCalls) // A later dialog may append to them.
	dialog = slices.Concat(dialog, []messages.ChatMessage{text})
	p.dialogs.put(ownedID{owner, ids.response()}, dialog, sizeOfAll(dialog))
}

func sizeOfAll(dialog []messages.ChatMessage) (size int) {
	for _, message := range dialog {
		size += sizeOf(message)
	}
	return size
}

// dialog returns the messages up to a previous response, if one is named, and
// then those of input.
func (p *pastResponses) dialog(owner, previous string, input gjson.Result) ([]messages.ChatMessage, *reply.Failure) {
	dialog, found := p.dialogs.get(ownedID{owner, previous})
	if previous != "" && !found {
		return nil, &reply.Failure{Status: http.StatusBadRequest, Code: "previous_response_not_found", Message: fmt.Sprintf("the response %.64q %s", previous, notKept)}
	}
	if input.Type != gjson.String && !input.IsArray() {
		return nil, invalid("input is required, as a string or an array of items")
	}
	dialog, size := slices.Clone(dialog), sizeOfAll(dialog)
	for i, item := range input.Array() {
		message, err := p.readItem(owner, item)
		if err != nil {
			return nil, invalid("input[%d]: %v", i, err)
		}
		size += sizeOf(message)
		if size > maxDialogBytes {
			return nil, invalid("the conversation has grown beyond %d MiB: begin a new one", maxDialogBytes>>20)
		}
		switch last := len(dialog) - 1; {
		case message.Role == "":
		case len(message.ToolCalls) > 0 && last >= 0 && dialog[last].Role == messages.RoleAssistant:
			// An answer's text and its calls are separate items of one message.
			dialog[last].ToolCalls = append(dialog[last].ToolCalls, message.ToolCalls...)
		default:
			dialog = append(dialog, message)
		}
	}
	return dialog, nil
}

// readItem returns a message without a role for reasoning, which is never sent
// back to an agent.
func (p *pastResponses) readItem(owner string, item gjson.Result) (messages.ChatMessage, error) {
	if item.Type == gjson.String {
		return messages.ChatMessage{Role: messages.RoleUser, Content: own(item)}, nil
	}
	kind, role, id := item.Get("type").Str, own(item.Get("role")), item.Get("id").Str
	isReference := kind == "item_reference" || kind == "" && role == "" && id != ""
	switch {
	case kind == "reasoning", isReference && strings.HasPrefix(id, reasoningPrefix):
		return messages.ChatMessage{}, nil
	case isReference:
		message, found := p.items.get(ownedID{owner, id})
		if !found {
			return message, fmt.Errorf("the item %.64q %s", id, notKept)
		}
		return message, nil
	case kind == "function_call", kind == "custom_tool_call":
		return messages.ChatMessage{Role: messages.RoleAssistant, ToolCalls: []messages.ToolCall{readCall(item)}}, nil
	case kind == "function_call_output", kind == "custom_tool_call_output":
		return withContent(messages.ChatMessage{Role: messages.RoleTool, ToolCallID: own(item.Get("call_id"))}, item.Get("output"))
	case kind != "" && kind != "message":
		return messages.ChatMessage{}, fmt.Errorf("an item of type %.32q is not supported: use message, function_call, custom_tool_call or their outputs", kind)
	case role == "":
		return messages.ChatMessage{}, errors.New("a message needs a role")
	}
	return withContent(messages.ChatMessage{Role: role}, item.Get("content"))
}

func withContent(message messages.ChatMessage, content gjson.Result) (messages.ChatMessage, error) {
	if content.Type == gjson.String {
		message.Content = own(content)
		return message, nil
	}
	if !content.IsArray() {
		return message, errors.New("its content or output must be a string or an array of parts")
	}
	for _, part := range content.Array() {
		switch kind := part.Get("type").Str; kind {
		case "input_text", "output_text", "refusal":
			message.Parts = append(message.Parts, messages.ChatPart{Type: "text", Text: own(part.Get("text")) + own(part.Get("refusal"))})
		case "input_image":
			message.Parts = append(message.Parts, messages.ChatPart{Type: "image_url", ImageURL: messages.ChatImage{URL: own(part.Get("image_url"))}})
		case "input_file":
			message.Parts = append(message.Parts, messages.ChatPart{Type: "file", File: messages.ChatFile{Name: own(part.Get("filename")), Data: own(part.Get("file_data"))}})
		default:
			return message, fmt.Errorf("a part of type %.32q is not supported: use input_text, input_image or input_file", kind)
		}
	}
	return message, nil
}

// own copies a value out of its request, which a kept dialog must not hold on to.
func own(value gjson.Result) string { return strings.Clone(value.String()) }
