// Openai lets an OpenAI model work a private desktop through its computer tool.
//
//	OPENAI_API_KEY=... go run ./openai -model NAME "Write a haiku, and save it as haiku.txt"
package main

import (
	"context"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/examples/vendors/internal/host"
	"github.com/deskhand-engine/deskhand/native"
)

func main() { host.Main(loop) }

func loop(ctx context.Context, session *deskhand.Session, model, task string) (string, error) {
	tool, err := native.New(session, native.OpenAI)
	if err != nil {
		return "", err
	}
	definition, err := tool.Definition(ctx)
	if err != nil {
		return "", err
	}
	client := openai.NewClient()
	request := responses.ResponseNewParams{
		Model: model,
		Tools: []responses.ToolUnionParam{param.Override[responses.ToolUnionParam](definition)},
		Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(task)},
	}
	for {
		response, err := client.Responses.New(ctx, request)
		if err != nil {
			return "", err
		}
		reply, err := tool.Do(ctx, []byte(response.RawJSON()))
		if err != nil || len(reply.Items) == 0 {
			return response.OutputText(), err
		}
		var items responses.ResponseInputParam
		for _, item := range reply.Items {
			items = append(items, param.Override[responses.ResponseInputItemUnionParam](item))
		}
		request.PreviousResponseID, request.Input = openai.String(response.ID), responses.ResponseNewParamsInputUnion{OfInputItemList: items}
	}
}
