package messages_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/deskhand-engine/deskhand/messages"
)

func TestChatRequestKeepsOpenAIsShape(t *testing.T) {
	for _, choice := range []string{`"required"`, `{"type":"function","function":{"name":"f"}}`} {
		body := `{"model":"m","tool_choice":` + choice + `,
			"tools":[{"type":"function","function":{"name":"f","parameters":{"type":"object"}}}],
			"messages":[
			{"role":"user","content":[{"type":"text","text":"hi"},{"type":"image_url","image_url":{"url":"data:,"}}]},
			{"role":"assistant","content":null,"tool_calls":[{"id":"1","type":"function","function":{"name":"f","arguments":"{}"}}]},
			{"role":"tool","content":"","tool_call_id":"1"}]}`
		var req messages.ChatRequest
		if err := json.Unmarshal([]byte(body), &req); err != nil {
			t.Fatal(err)
		}
		again, err := json.Marshal(req)
		if err != nil {
			t.Fatal(err)
		}
		var got, want any
		if err := errors.Join(json.Unmarshal(again, &got), json.Unmarshal([]byte(body), &want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("came back as %s (%v)", again, err)
		}
	}
}

func TestChatBodyCannotConferAccess(t *testing.T) {
	var req messages.ChatRequest
	body := `{"Workspace":"/","Conversation":"x","MCPServers":[{"Name":"s"}],"Run":"cron","tool_choice":null}`
	if err := json.Unmarshal([]byte(body), &req); err != nil || !reflect.DeepEqual(req, messages.ChatRequest{}) {
		t.Errorf("got %+v, %v", req, err)
	}
}

func TestChatBodyOfTheWrongShapeIsRefused(t *testing.T) {
	for _, body := range []string{`{"messages":[{"content":5}]}`, `{"messages":[{"content":["a"]}]}`, `{"tool_choice":{}}`, `{"tool_choice":3}`} {
		if json.Unmarshal([]byte(body), new(messages.ChatRequest)) == nil {
			t.Errorf("%s was accepted", body)
		}
	}
}

func TestChatErrorMatchesCodeOutcomeAndCause(t *testing.T) {
	err := &messages.ChatError{Code: messages.ChatTimeout, Outcome: messages.Unknown, Err: context.DeadlineExceeded}
	for _, target := range []error{messages.ChatTimeout, messages.Unknown, context.DeadlineExceeded} {
		if !errors.Is(err, target) {
			t.Errorf("does not match %v", target)
		}
	}
	if errors.Is(err, messages.NotSent) || !err.PromptWritten() {
		t.Error("an unknown turn looks safe to repeat")
	}
}
