package calls

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// AgentVerb is the argument with which this program must call PlayAgent.
const AgentVerb = "agent"

const (
	agentName = "counter"
	countMark = "Count to"
	lastWord  = "Done."
	// readingTime outlasts the wait for an agent's late text, which holds up a next turn that comes at once.
	readingTime = 350 * time.Millisecond
)

// PlayAgent is an agent on stdio that counts as far as it is asked to, a chunk for each number.
func PlayAgent(ctx context.Context, args []string) int {
	agent := sim.NewAgent(sim.AgentOptions{OnEvent: func(sim.AgentEvent) {}, Script: func(_ context.Context, turn *sim.AgentTurn) error {
		var count int
		_, err := fmt.Sscanf(turn.Text[max(0, strings.LastIndex(turn.Text, countMark)):], countMark+" %d", &count)
		for n := range count {
			turn.Say(fmt.Sprintln(n))
		}
		turn.Say(lastWord)
		return err
	}})
	return agent.Run(ctx, args, os.Environ(), os.Stdin, os.Stdout, os.Stderr)
}

// asking adds a question that was never asked before. With a tool on offer, every chunk is scanned for a call of it.
func asking(before []deskhand.ChatMessage, count int) deskhand.ChatRequest {
	question := deskhand.ChatMessage{Role: "user", Content: fmt.Sprintln(countMark, count, rand.Text())}
	return deskhand.ChatRequest{Messages: append(before, question), Tools: []messages.ChatTool{{Type: "function", Function: messages.ChatFunction{Name: "unused"}}}}
}

func (r *Rig) postChat(ctx context.Context, request deskhand.ChatRequest, stream bool) ([]byte, error) {
	request.Model = agentName
	body, err := json.Marshal(struct {
		deskhand.ChatRequest
		Stream bool `json:"stream"`
	}{request, stream})
	if err != nil {
		return nil, err
	}
	return r.request(ctx, http.MethodPost, "/v1/chat/completions", body)
}

func inChat(_ context.Context, r *Rig, length int) ([]Call, error) {
	agent, err := r.engine.Agent(agentName)
	overHTTP := func(ctx context.Context, request deskhand.ChatRequest) (response *deskhand.ChatResponse, _ error) {
		answer, err := r.postChat(ctx, request, false)
		err = cmp.Or(err, json.Unmarshal(answer, &response))
		return response, err
	}
	first, next := Ways{}, Ways{}
	for via, chat := range map[Interface]func(context.Context, deskhand.ChatRequest) (*deskhand.ChatResponse, error){Go: agent.Chat, HTTP: overHTTP} {
		var said []deskhand.ChatMessage
		var name string // The server needs none: it knows a conversation by what was said.
		next[via] = func(ctx context.Context) error {
			request := asking(said, 100)
			request.Conversation = name
			response, err := chat(ctx, request)
			if err != nil {
				return err
			}
			said = append(said, request.Messages[len(said)], response.Message())
			return holds([]byte(response.Message().Content), nil, lastWord)
		}
		first[via] = func(ctx context.Context) error {
			said, name = nil, rand.Text()
			for range length / 2 {
				text := strings.Repeat(rand.Text()+" ", 40)
				said = append(said, deskhand.ChatMessage{Role: "user", Content: text}, deskhand.ChatMessage{Role: "assistant", Content: text})
			}
			return next[via](ctx)
		}
	}
	return []Call{{Name: "a turn, new to the agent", Ways: first}, {Name: "the next turn", Ways: next, Before: pause(readingTime)}}, err
}

func withLongAnswer(_ context.Context, r *Rig, chunks int) ([]Call, error) {
	agent, err := r.engine.Agent(agentName)
	return []Call{{Name: "stream it", Ways: Ways{
		Go: func(ctx context.Context) error {
			var answer []byte
			_, err := agent.Stream(ctx, asking(nil, chunks), func(chunk deskhand.ChatChunk) error {
				answer = append(answer, chunk.Delta().Content...)
				return nil
			})
			return holds(answer, err, lastWord)
		},
		HTTP: func(ctx context.Context) error {
			answer, err := r.postChat(ctx, asking(nil, chunks), true)
			return holds(answer, err, lastWord)
		},
	}}}, err
}
