package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// responseFields are those that a request for a response is read for. A summary
// of the reasoning is given whenever the agent has one.
var responseFields = strings.Fields(`model input instructions previous_response_id tools tool_choice parallel_tool_calls
	text.format reasoning.effort reasoning.summary stream`)

// responseRequest is the body of POST /v1/responses.
type responseRequest struct {
	Model             string          `json:"model"`
	Input             json.RawMessage `json:"input"`
	Instructions      string          `json:"instructions"`
	Previous          string          `json:"previous_response_id"`
	Tools             []responseTool  `json:"tools"`
	ToolChoice        json.RawMessage `json:"tool_choice"`
	ParallelToolCalls *bool           `json:"parallel_tool_calls"`
	Text              struct {
		Format responseFormat `json:"format"`
	} `json:"text"`
	Reasoning struct {
		Effort string `json:"effort"`
	} `json:"reasoning"`
	Metadata json.RawMessage `json:"metadata"`
	Store    *bool           `json:"store"`
	Stream   bool            `json:"stream"`
}

type responseFormat struct {
	Type string `json:"type"`
	messages.ResponseSchema
}

// Respond answers POST /v1/responses.
func (a *API) Respond(w http.ResponseWriter, r *http.Request) {
	req, d, failure := a.readResponseRequest(r)
	if failure != nil {
		failure.Send(w)
		return
	}
	a.serve(w, r, req, d)
}

func (a *API) readResponseRequest(r *http.Request) (*request, dialect, *reply.Failure) {
	var wire responseRequest
	body, failure := decode(r, "Responses API", &wire)
	if failure != nil {
		return nil, nil, failure
	}
	// Without what these stand for, the agent would be given another task.
	for _, name := range []string{"background", "conversation", "prompt"} {
		if value := body.Get(name); value.Exists() && !isNeutral(name, value) {
			return nil, nil, invalid("%s is not supported: give the whole input or previous_response_id, and wait for the answer", name)
		}
	}
	choice, err := readToolChoice(gjson.ParseBytes(wire.ToolChoice))
	if err != nil {
		return nil, nil, invalid("%v", err)
	}
	tools, failure := readTools(wire.Tools)
	if failure != nil {
		return nil, nil, failure
	}
	dialog, failure := a.past.dialog(guard.Owner(r), wire.Previous, gjson.ParseBytes(wire.Input))
	if failure != nil {
		return nil, nil, failure
	}
	req := &request{stream: wire.Stream, warnings: ignoredFields(body, responseFields), ChatRequest: messages.ChatRequest{
		Model: wire.Model, Messages: dialog, Tools: tools.functions, ToolChoice: choice, ParallelToolCalls: wire.ParallelToolCalls, Effort: wire.Reasoning.Effort,
		ResponseFormat: messages.ResponseFormat{Type: wire.Text.Format.Type, JSONSchema: wire.Text.Format.ResponseSchema},
	}}
	if wire.Instructions != "" {
		req.Messages = slices.Concat([]messages.ChatMessage{{Role: messages.RoleSystem, Content: wire.Instructions}}, dialog)
	}
	d := &responses{settings: wire.settings(), tools: tools, remember: func(*messages.ChatResponse) {}}
	if d.settings.Store {
		d.remember = func(res *messages.ChatResponse) { a.past.remember(req.Owner, dialog, res) }
	}
	return req, d, nil
}

func readToolChoice(wire gjson.Result) (choice messages.ToolChoice, err error) {
	switch kind := wire.Get("type").Str; {
	case wire.Type == gjson.Null, wire.Type == gjson.String:
		choice.Mode = wire.Str
	case (kind == "function" || kind == "custom") && wire.Get("name").Str != "":
		choice.Function = functionName(wire)
	case kind == "allowed_tools":
		choice.Allowed = &messages.AllowedTools{Mode: wire.Get("mode").Str}
		for _, tool := range wire.Get("tools").Array() {
			choice.Allowed.Functions = append(choice.Allowed.Functions, functionName(tool))
		}
	default:
		err = errors.New(`tool_choice must be "auto", "none", "required", {"type":"function","name":...} or {"type":"allowed_tools","mode":...,"tools":[...]}`)
	}
	return choice, err
}

// responseSettings are the parts of a request that its response repeats.
type responseSettings struct {
	Instructions      string          `json:"instructions,omitempty"`
	Previous          string          `json:"previous_response_id,omitempty"`
	Tools             []responseTool  `json:"tools"`
	ToolChoice        json.RawMessage `json:"tool_choice"`
	ParallelToolCalls bool            `json:"parallel_tool_calls"`
	Text              struct {
		Format responseFormat `json:"format"`
	} `json:"text"`
	Metadata json.RawMessage `json:"metadata"`
	Store    bool            `json:"store"`
}

func (wire *responseRequest) settings() responseSettings {
	s := responseSettings{
		Instructions: wire.Instructions, Previous: wire.Previous, Tools: append([]responseTool{}, wire.Tools...), Text: wire.Text,
		ToolChoice: orDefault(wire.ToolChoice, `"auto"`), Metadata: orDefault(wire.Metadata, "{}"),
		ParallelToolCalls: *cmp.Or(wire.ParallelToolCalls, new(true)), Store: *cmp.Or(wire.Store, new(true)),
	}
	s.Text.Format.Type = cmp.Or(s.Text.Format.Type, messages.FormatText)
	return s
}

func orDefault(value json.RawMessage, usual string) json.RawMessage {
	if value == nil || string(value) == "null" {
		return json.RawMessage(usual)
	}
	return value
}
