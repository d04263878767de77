// Anthropic lets Claude work a private desktop through its computer toolset.
//
//	ANTHROPIC_API_KEY=... go run ./anthropic -model NAME "Write a haiku, and save it as haiku.txt"
package main

import (
	"context"
	"encoding/json"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/packages/param"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/examples/vendors/internal/host"
	"github.com/deskhand-engine/deskhand/native"
)

func main() { host.Main(loop) }

func loop(ctx context.Context, session *deskhand.Session, model, task string) (string, error) {
	tool, err := native.New(session, native.Anthropic)
	if err != nil {
		return "", err
	}
	definition, err := tool.Definition(ctx)
	if err != nil {
		return "", err
	}
	client := anthropic.NewClient()
	request := anthropic.MessageNewParams{
		Model: model, MaxTokens: 4096,
		Tools:    []anthropic.ToolUnionParam{param.Override[anthropic.ToolUnionParam](definition)},
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(task))},
	}
	for {
		message, err := client.Messages.New(ctx, request)
		if err != nil {
			return "", err
		}
		reply, err := tool.Do(ctx, []byte(message.RawJSON()))
		if err != nil || len(reply.Items) == 0 {
			return textOf(message), err
		}
		results, err := json.Marshal(map[string]any{"role": "user", "content": reply.Items})
		if err != nil {
			return "", err
		}
		request.Messages = append(request.Messages, message.ToParam(), param.Override[anthropic.MessageParam](json.RawMessage(results)))
	}
}

func textOf(message *anthropic.Message) (text string) {
	for _, block := range message.Content {
		text += block.Text
	}
	return text
}
