package turn_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/sim"
)

func benchAgent(b *testing.B, script func(*sim.AgentTurn)) *deskhand.Agent {
	b.Helper()
	simulated := sim.NewAgent(sim.AgentOptions{OnEvent: func(sim.AgentEvent) {}, Script: func(_ context.Context, turn *sim.AgentTurn) error {
		script(turn)
		return nil
	}})
	_, agent := openAgent(b, deskhand.Config{Agents: []acp.Profile{{Name: "sim", InProcess: simulated.Run, Workspace: b.TempDir()}}})
	return agent
}

// BenchmarkAgentChunk times one chunk from the agent's script to the caller.
func BenchmarkAgentChunk(b *testing.B) {
	taken := make(chan struct{}, 1)
	agent := benchAgent(b, func(turn *sim.AgentTurn) {
		for range b.N {
			turn.Say("word")
			<-taken
		}
	})
	req := chatOf("", "hi")
	req.Tools = weatherTool
	if _, err := agent.Stream(b.Context(), req, func(deskhand.ChatChunk) error { taken <- struct{}{}; return nil }); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkAgentAnswer shows how time and memory grow with the answer.
func BenchmarkAgentAnswer(b *testing.B) {
	for _, chunks := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(chunks), func(b *testing.B) {
			agent := benchAgent(b, func(turn *sim.AgentTurn) {
				for range chunks {
					turn.Say("some {words} <here> ")
				}
			})
			req := chatOf("", "hi")
			req.Tools = weatherTool
			b.ReportAllocs()
			for b.Loop() {
				if _, err := agent.Stream(b.Context(), req, func(deskhand.ChatChunk) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
