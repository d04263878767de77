// Agent streams one answer from an ACP agent. It runs on the simulated agent;
// ask the engine for "opencode", "gemini", "codex" or "copilot" to use a real one.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/sim"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	simulated := acp.Profile{Name: "sim", InProcess: sim.NewAgent(sim.AgentOptions{}).Run}
	eng, err := deskhand.New(deskhand.Config{Agents: []acp.Profile{simulated}})
	if err != nil {
		return err
	}
	defer eng.Close()
	agent, err := eng.Agent("sim")
	if err != nil {
		return err
	}
	request := deskhand.ChatRequest{Conversation: "chat-42", Messages: []deskhand.ChatMessage{{Role: "user", Content: "Say hello."}}}
	response, err := agent.Stream(ctx, request, func(chunk deskhand.ChatChunk) error {
		_, err := fmt.Print(chunk.Delta().Content)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Println("\nfinished:", response.Choices[0].FinishReason)
	return nil
}
