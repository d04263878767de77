// Gemini lets a Gemini model work a private desktop through its desktop functions.
//
//	GEMINI_API_KEY=... go run ./gemini -model NAME "Write a haiku, and save it as haiku.txt"
package main

import (
	"context"
	"encoding/json"

	"google.golang.org/genai"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/examples/vendors/internal/host"
	"github.com/deskhand-engine/deskhand/native"
)

func main() { host.Main(loop) }

func loop(ctx context.Context, session *deskhand.Session, model, task string) (string, error) {
	tool, err := native.New(session, native.Gemini)
	if err != nil {
		return "", err
	}
	definition, err := tool.Definition(ctx)
	if err != nil {
		return "", err
	}
	config := &genai.GenerateContentConfig{Tools: []*genai.Tool{{}}}
	if err := json.Unmarshal(definition, config.Tools[0]); err != nil {
		return "", err
	}
	client, err := genai.NewClient(ctx, nil)
	if err != nil {
		return "", err
	}
	for history := genai.Text(task); ; {
		response, err := client.Models.GenerateContent(ctx, model, history, config)
		if err != nil {
			return "", err
		}
		turn, err := json.Marshal(response)
		if err != nil {
			return "", err
		}
		reply, err := tool.Do(ctx, turn)
		if err != nil || len(reply.Items) == 0 {
			return response.Text(), err
		}
		parts := make([]*genai.Part, len(reply.Items))
		for i, item := range reply.Items {
			if err := json.Unmarshal(item, &parts[i]); err != nil {
				return "", err
			}
		}
		history = append(history, response.Candidates[0].Content, genai.NewContentFromParts(parts, genai.RoleUser))
	}
}
