package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/server"
	"github.com/deskhand-engine/deskhand/sim"
)

const (
	chatRoute    = "POST /v1/chat/completions"
	conversation = "X-Deskhand-Conversation"
	hello        = `{"model":"sim","messages":[{"role":"user","content":"hello"}]}`
	helloStream  = `{"model":"sim","stream":true,"messages":[{"role":"user","content":"hello"}]}`
)

func (c caller) openAI(options ...option.RequestOption) *openai.Client {
	client := openai.NewClient(append(options, option.WithBaseURL(c.url+"/v1"), option.WithAPIKey(token), option.WithHTTPClient(c.http))...)
	return &client
}

func ask(model, prompt string) openai.ChatCompletionNewParams {
	return openai.ChatCompletionNewParams{Model: model, Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(prompt)}}
}

func wantAPIError(t *testing.T, err error, status int, code string) {
	t.Helper()
	if failed, ok := errors.AsType[*openai.Error](err); !ok || failed.StatusCode != status || failed.Code != code || failed.Message == "" {
		t.Errorf("got %v, want %d %s", err, status, code)
	}
}

func playing(script func(ctx context.Context, turn *sim.AgentTurn)) setup {
	return setup{agent: sim.AgentOptions{Models: []string{"small", "lab/large"}, Script: func(ctx context.Context, turn *sim.AgentTurn) error {
		script(ctx, turn)
		return nil
	}}}
}

// slowly answers after a minute, unless it is cancelled.
func slowly(ctx context.Context, turn *sim.AgentTurn) {
	select {
	case <-time.After(time.Minute):
		turn.Say("done")
	case <-ctx.Done():
		turn.Effect("cancelled")
	}
}

func events(body string) (data []string) {
	for line := range strings.Lines(body) {
		if event, ok := strings.CutPrefix(line, "data: "); ok {
			data = append(data, strings.TrimSpace(event))
		}
	}
	return data
}

func TestModelsAreNamedByAgent(t *testing.T) {
	simulated(t, playing(func(_ context.Context, turn *sim.AgentTurn) { turn.Say(turn.Model) }), func(r *rig) {
		if got := r.want(200, token, "GET /v1/models", "").get("data.#.id"); got != `["sim","sim/small","sim/lab/large"]` {
			r.Errorf("listed %s", got)
		}
		r.want(200, token, "GET /v1/models/sim/lab/large", "")
		r.want(404, token, "GET /v1/models/sim/none", "")
		res := r.want(200, token, chatRoute, "\ufeff"+strings.Replace(hello, "sim", "Sim/lab/large", 1))
		if got := res.get("[model,choices.0.message.content]"); got != `["sim/lab/large","lab/large"]` {
			r.Errorf("got %s", res.body)
		}
	})
}

func TestBadRequestsNameTheirFault(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		for _, c := range []struct {
			status     int
			body, want string
		}{
			{400, `{`, "not a chat completion request"},
			{400, `{"messages":[]}`, "one of: sim"},
			{400, `{"model":"sim"}`, "message"},
			{400, `{"model":"sim","messages":"hi"}`, "messages may not be a JSON string"},
			{400, `{"model":"sim","n":2}`, "n must be 1"},
			{404, `{"model":"opencode"}`, "one of: sim"}, // shipped, but not configured
		} {
			if res := r.want(c.status, token, chatRoute, c.body); !strings.Contains(res.get("error.message"), c.want) {
				r.Errorf("%s: got %s, want %q", c.body, res.body, c.want)
			}
		}
		r.wantPrompts(0)
	})
}

func TestStreamShape(t *testing.T) {
	simulated(t, playing(func(ctx context.Context, turn *sim.AgentTurn) {
		turn.Say("well, ")
		slowly(ctx, turn)
		turn.InputTokens, turn.OutputTokens = 3, 4
	}), func(r *rig) {
		res := r.want(200, token, chatRoute, strings.Replace(helloStream, "{", `{"stream_options":{"include_usage":true},`, 1))
		data := events(res.body)
		tail := gjson.Get("["+strings.Join(data[len(data)-3:len(data)-1], ",")+"]", "#.[choices.#,choices.0.finish_reason,usage.total_tokens]").Raw
		if tail != `[[1,"stop"],[0,7]]` || data[len(data)-1] != "[DONE]" || !strings.Contains(res.body, ": keep-alive") {
			r.Errorf("got %s from\n%s", tail, res.body)
		}
		if res := r.want(200, token, chatRoute, helloStream); strings.Contains(res.body, `"usage"`) {
			r.Errorf("usage came unasked:\n%s", res.body)
		}
	})
}

func TestClientDoesNotRetryAPromptThatWasWritten(t *testing.T) {
	simulated(t, playing(func(_ context.Context, turn *sim.AgentTurn) {
		turn.Say("half")
		time.Sleep(time.Second)
		turn.Fail(sim.AgentCrash)
	}), func(r *rig) {
		_, err := r.openAI().Chat.Completions.New(r.Context(), ask("sim", "hello"))
		wantAPIError(r.T, err, http.StatusBadGateway, "agent_exited")
		r.wantPrompts(1)

		stream := r.openAI().Chat.Completions.NewStreaming(r.Context(), ask("sim", "hello again"))
		defer stream.Close()
		text := ""
		for stream.Next() {
			text += stream.Current().Choices[0].Delta.Content
		}
		if err := stream.Err(); text != "half" || err == nil || !strings.Contains(err.Error(), "agent_exited") {
			r.Errorf("streamed %q, then %v", text, err)
		}
		r.wantPrompts(2)
	})
}

func TestClientThatTimesOutCancelsTheTurnAndDoesNotRunItAgain(t *testing.T) {
	simulated(t, playing(slowly), func(r *rig) {
		_, err := r.openAI(option.WithRequestTimeout(10*time.Second)).Chat.Completions.New(r.Context(), ask("sim", "hello"))
		synctest.Wait()
		if cancelled := slices.ContainsFunc(r.agent.Events(), func(e sim.AgentEvent) bool { return e.Kind == sim.AgentActed }); err == nil || !cancelled {
			r.Errorf("got %v; cancelled: %t", err, cancelled)
		}
		retried := r.want(503, token, chatRoute, hello)
		if retried.Header.Get("X-Should-Retry") != "false" {
			r.Errorf("the retry got %v", retried.Header)
		}
		r.wantPrompts(1)
		r.want(200, token, chatRoute, hello, "Idempotency-Key", "anew")
		r.wantPrompts(2)
	})
}

func TestIdempotencyKeyRunsATurnOnce(t *testing.T) {
	simulated(t, playing(slowly), func(r *rig) {
		key := []string{"Idempotency-Key", "k"}
		var copies [3]response
		var sending sync.WaitGroup
		for i := range copies {
			sending.Go(func() { copies[i] = r.want(200, token, chatRoute, hello, key...) })
		}
		sending.Wait()
		streamed := r.want(200, token, chatRoute, helloStream, key...)
		if copies[0].body != copies[1].body || copies[0].body != copies[2].body || streamed.Header.Get("Idempotent-Replayed") != "true" ||
			gjson.Get(events(streamed.body)[0], "[id,choices.0.delta.content]").Raw != copies[0].get("[id,choices.0.message.content]") {
			r.Errorf("the answers differ: %+v\n%s", copies, streamed.body)
		}
		r.want(422, token, chatRoute, strings.Replace(hello, "hello", "other", 1), key...)
		r.wantPrompts(1)
		r.want(200, token, chatRoute, hello, append(key, "X-Deskhand-Owner", "ada")...)
		r.wantPrompts(2)
		time.Sleep(25 * time.Hour)
		r.want(200, token, chatRoute, hello, key...)
		r.wantPrompts(3)
	})
}

func TestIdempotencyKeyIsFreeAgainIfNothingWasSent(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		r.want(400, token, chatRoute, `{"model":"sim"}`, "Idempotency-Key", "k")
		r.want(200, token, chatRoute, hello, "Idempotency-Key", "k")
	})
}

func TestConversationKeepsItsSessionAndItsComputer(t *testing.T) {
	s := playing(func(_ context.Context, turn *sim.AgentTurn) { turn.Say(string(turn.MCPServers[0])) })
	s.tcp, s.options = true, server.Options{Computer: true, MaxSessions: 2}
	r := newRig(t, s)
	turn := func(status int, name string) (computer, origin string) {
		res := r.want(status, token, chatRoute, hello, conversation, name)
		return res.get("choices.0.message.content"), res.get("deskhand.session")
	}
	first, _ := turn(200, "a")
	again, origin := turn(200, "a")
	other, _ := turn(200, "b")
	if first != again || first == other || origin != "kept" || strings.Contains(first, "secret") {
		t.Errorf("a got %s, then %s (%s); b got %s", first, again, origin, other)
	}
	turn(429, "c")
	r.want(204, token, "DELETE /v1/conversations/a", "")
	if _, origin := turn(200, "a"); origin != "new" {
		t.Errorf("after its end the conversation was %s", origin)
	}
	r.stop()
	r.wantSessions(0)
}

func TestDrainLetsWorkFinishThenCancelsIt(t *testing.T) {
	for status, drain := range map[int]time.Duration{http.StatusOK: 2 * time.Minute, http.StatusServiceUnavailable: 5 * time.Second} {
		s := playing(slowly)
		s.options.DrainTimeout = drain
		simulated(t, s, func(r *rig) {
			client := r.mcp(token, nil)
			client.want("", captureForm)
			click := client.start(r.Context(), clickName)
			var busy sync.WaitGroup
			busy.Go(func() { r.want(status, token, chatRoute, hello) })
			time.Sleep(time.Second)
			busy.Go(r.stop)
			if res := <-click; !strings.Contains(res.Message, "shutting down") {
				r.Errorf("the pending click got %+v", res)
			}
			r.want(503, "", "GET /healthz", "")
			busy.Wait()
			r.wantSessions(0)
			r.wantEffects(0)
		})
	}
}

func TestOwnersShareNoConversationAndNoGrant(t *testing.T) {
	simulated(t, playing(func(_ context.Context, turn *sim.AgentTurn) {
		turn.Say(fmt.Sprint(turn.Number, turn.Ask("execute", "deploy")))
	}), func(r *rig) {
		// say makes a turn, and answers its request for approval unless answer is empty.
		say := func(owner, conversation, answer, want string) {
			r.Helper()
			got := make(chan response)
			go func() {
				got <- r.want(200, token, chatRoute, hello, "X-Deskhand-Owner", owner, "X-Deskhand-Conversation", conversation)
			}()
			if answer != "" {
				asked := r.nextApproval()
				if r.answer(204, asked.ID, answer); asked.Owner != owner {
					r.Errorf("%q was asked as %q", owner, asked.Owner)
				}
			}
			if res := <-got; res.get(firstContent) != want {
				r.Errorf("%q in %q: want %s, got %s", owner, conversation, want, res.body)
			}
		}
		say("ada", "work", "session", "1 true")
		say("bob", "work", "deny", "1 false")
		say("", "work", "deny", "1 false")
		r.want(204, token, "DELETE /v1/conversations/work", "", "X-Deskhand-Owner", "bob")
		r.want(204, token, "DELETE /v1/conversations/ada%0Awork", "")
		say("ada", "work", "", "2 true")
		say("bob", "work", "always", "1 true")
		say("bob", "", "", "1 true")
		say("ada", "", "deny", "1 false")
		say("", "", "deny", "1 false")
	})
}
