package turn_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

const weatherCall = `<tool_call>{"id":"1","type":"function","function":{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}}</tool_call>`

var weatherTool = []messages.ChatTool{{Type: "function", Function: messages.ChatFunction{Name: "weather"}}}

func agentScript(script func(*sim.AgentTurn)) agentSetup {
	return agentSetup{Sim: sim.AgentOptions{Script: func(_ context.Context, turn *sim.AgentTurn) error {
		script(turn)
		return nil
	}}}
}

func TestAgentStreamsAsItArrivesAndHoldsMarkupBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		taken := make(chan struct{}, 8)
		f := agentScript(func(turn *sim.AgentTurn) {
			turn.Think("hm")
			<-taken
			turn.Say("Let me see. " + weatherCall[:5])
			<-taken
			turn.Say(weatherCall[5:])
			turn.InputTokens, turn.OutputTokens = 10, 2
		}).start(t)
		req := chatOf("", "hi")
		req.Tools = weatherTool
		var got []string
		var last deskhand.ChatChunk
		response, err := f.Stream(t.Context(), req, func(chunk deskhand.ChatChunk) error {
			d := chunk.Delta()
			got, last = append(got, fmt.Sprintf("%s|%s|%s|%d", d.Role, d.Reasoning, d.Content, len(d.ToolCalls))), chunk
			taken <- struct{}{}
			return nil
		})
		if want := []string{"assistant|hm||0", "||Let me see.|0", "|||1", "|||0"}; err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v", got, err)
		}
		if *last.Choices[0].FinishReason != messages.FinishToolCalls || last.Usage.TotalTokens != 12 || last.ID != response.ID {
			t.Errorf("the last chunk is %+v", last)
		}
		if m := response.Message(); m.Content != "Let me see." || m.Reasoning != "hm" || m.ToolCalls[0].Function.Arguments != `{"city":"Oslo"}` {
			t.Errorf("the answer is %+v", m)
		}
	})
}

func TestAgentBurstToASlowReaderLosesNothingAndStallsNobody(t *testing.T) {
	const chunks = 100_000
	agentScript(func(turn *sim.AgentTurn) {
		for i := 0; i < chunks && strings.Contains(turn.Text, "BURST"); i++ {
			turn.Say(fmt.Sprint(i % 10))
		}
		turn.Say(".")
	}).run(t, func(t *testing.T, f *agentFixture) {
		var text strings.Builder
		calls := 0
		_, err := f.Stream(t.Context(), chatOf("", "BURST"), func(chunk deskhand.ChatChunk) error {
			if calls++; calls == 1 {
				f.chat(chatOf("", "hi"))
				synctest.Wait() // the whole burst arrives meanwhile
			}
			text.WriteString(chunk.Delta().Content)
			return nil
		})
		if err != nil || text.String() != strings.Repeat("0123456789", chunks/10)+"." || calls > 3 {
			t.Errorf("%d bytes in %d chunks, %v", text.Len(), calls, err)
		}
		f.expect(sim.AgentStarted, "", 1)
	})
}

func TestAgentAnswerBeyondTheBoundEndsThatTurnAlone(t *testing.T) {
	agentScript(func(turn *sim.AgentTurn) {
		for i := 0; i < 65 && strings.Contains(turn.Text, "FLOOD"); i++ {
			turn.Think(strings.Repeat("x", 1<<20))
		}
		turn.Say("ok")
	}).run(t, func(t *testing.T, f *agentFixture) {
		_, err := f.Chat(t.Context(), chatOf("", "FLOOD"))
		wantChatError(t, err, messages.ChatOverloaded, messages.Unknown, "64 MiB")
		f.chat(chatOf("", "hi"))
		f.expect(sim.AgentStarted, "", 1)
	})
}

func TestAgentReaderThatGivesUpCancelsTheTurn(t *testing.T) {
	agentSetup{Sim: sim.AgentOptions{Script: obey(nil)}}.run(t, func(t *testing.T, f *agentFixture) {
		gone := errors.New("the client left")
		_, err := f.Stream(t.Context(), chatOf("", "STALL"), func(deskhand.ChatChunk) error { return gone })
		if wantChatError(t, err, messages.ChatCancelled, messages.Unknown); !errors.Is(err, gone) {
			t.Errorf("the cause is lost: %v", err)
		}
		f.expect(sim.AgentRequested, "session/cancel", 1)
	})
}

func TestAgentFinishReasonFollowsStopReason(t *testing.T) {
	for stop, want := range map[string]messages.FinishReason{
		"end_turn": "stop", "max_tokens": "length", "max_turn_requests": "length", "refusal": "content_filter", "cancelled": "length",
	} {
		agentScript(func(turn *sim.AgentTurn) { turn.Say("ok"); turn.StopReason = stop }).run(t, func(t *testing.T, f *agentFixture) {
			if r := f.chat(chatOf("", "hi")); r.Choices[0].FinishReason != want || r.Report.StopReason != stop || r.Usage != nil {
				t.Errorf("%s gave %+v", stop, r)
			}
		})
	}
}

func TestAgentThatGivesUpAfterARefusalHasStopped(t *testing.T) {
	agentScript(func(turn *sim.AgentTurn) {
		turn.Ask("execute", "make clean")
		turn.StopReason = "cancelled"
	}).run(t, func(t *testing.T, f *agentFixture) {
		if r := f.chat(chatOf("", "hi")); r.Choices[0].FinishReason != messages.FinishStop || r.Report.StopReason != "cancelled" {
			t.Errorf("got %+v", r)
		}
	})
}

func TestAgentCumulativeUsageIsReportedByTurn(t *testing.T) {
	setup := agentScript(func(turn *sim.AgentTurn) {
		turn.Say("ok")
		turn.InputTokens, turn.OutputTokens = 100*turn.Number, 7*turn.Number
	})
	setup.Profile.Name = "copilot"
	setup.run(t, func(t *testing.T, f *agentFixture) {
		f.chat(chatOf("c", "one"))
		if got := *f.chat(chatOf("c", "two")).Usage; got != (messages.ChatUsage{PromptTokens: 100, CompletionTokens: 7, TotalTokens: 107}) {
			t.Errorf("%+v", got)
		}
	})
}

func TestAgentToolChoiceIsHeldTo(t *testing.T) {
	for choice, want := range map[messages.ToolChoice]string{
		{Mode: "none"}:     "foreign_tool_call",
		{Function: "time"}: "tool_choice_ignored foreign_tool_call",
	} {
		agentScript(func(turn *sim.AgentTurn) { turn.Say(weatherCall) }).run(t, func(t *testing.T, f *agentFixture) {
			req := chatOf("", "hi")
			req.Tools, req.ToolChoice = append(slices.Clone(weatherTool), messages.ChatTool{Function: messages.ChatFunction{Name: "time"}}), choice
			if r := f.chat(req); warningCodes(r) != want || r.Message().Content != weatherCall || len(r.Message().ToolCalls) > 0 {
				t.Errorf("%+v gave %+v", choice, r)
			}
		})
	}
}

func TestAgentImagesGoOnlyWhereTheyAreTaken(t *testing.T) {
	req := chatOf("", "what is this?")
	req.Messages[0].Parts = []messages.ChatPart{{Type: "image_url", ImageURL: messages.ChatImage{URL: "data:image/png;base64,AAAA"}}}
	setup := agentScript(func(turn *sim.AgentTurn) {
		turn.Say(turn.Images[0])
		turn.Update([]byte(`{"sessionUpdate":"agent_message_chunk","content":{"type":"image","mimeType":"image/gif","data":"BBBB"}}`))
	})
	setup.run(t, func(t *testing.T, f *agentFixture) {
		_, err := f.Chat(t.Context(), req)
		wantChatError(t, err, messages.ChatInvalidRequest, messages.NotSent, "images")
	})
	setup.Sim.Images = true
	setup.run(t, func(t *testing.T, f *agentFixture) {
		if got := f.chat(req).Message().Content; got != "image/png![image](data:image/gif;base64,BBBB)" {
			t.Error(got)
		}
	})
}

func TestAgentBadRequestStartsNothing(t *testing.T) {
	agentSetup{}.run(t, func(t *testing.T, f *agentFixture) {
		nowhere, server := chatOf("", "hi"), chatOf("", "hi")
		nowhere.Workspace, server.MCPServers = f.dir+"/absent", []messages.MCPServer{{Name: "s", URL: "nonsense"}}
		for _, req := range []deskhand.ChatRequest{{}, nowhere, server, chatOf(strings.Repeat("n", 300), "hi")} {
			_, err := f.Chat(t.Context(), req)
			wantChatError(t, err, messages.ChatInvalidRequest, messages.NotSent)
		}
		f.expect(sim.AgentStarted, "", 0)
	})
}

func TestAgentModelsAreListedAndSelected(t *testing.T) {
	for _, style := range []sim.AgentModelStyle{"", sim.AgentModelsGrouped, sim.AgentModelsLegacy} {
		setup := agentScript(func(turn *sim.AgentTurn) { turn.Say(turn.Model) })
		setup.Profile.Name = "copilot"
		setup.Sim.Models, setup.Sim.DisabledModels, setup.Sim.ModelStyle = []string{"m1", "m2"}, []string{"off"}, style
		method := "session/set_config_option"
		if style == sim.AgentModelsLegacy {
			method = "session/set_model"
		}
		setup.Sim.Fault = agentFaultOnce(method, sim.AgentError)
		setup.run(t, func(t *testing.T, f *agentFixture) {
			models, err := f.Models(t.Context())
			if err != nil || len(models) != 2 || !models[0].Default || models[1].ID != "m2" || models[1].Default {
				t.Fatalf("%q: got %+v, %v", style, models, err)
			}
			for _, step := range [][3]string{
				{"m2", "m1", "model_fallback"}, {"M2", "m2"}, {"off", "m1", "model_fallback"}, {"m2", "m2"}, {"", "m1"},
			} {
				req := chatOf("c", "hi")
				req.Model = step[0]
				if r := f.chat(req); r.Model != step[1] || r.Message().Content != step[1] || warningCodes(r) != step[2] {
					t.Errorf("%q, %q: got %+v", style, step, r)
				}
			}
		})
	}
}

func TestAgentWithoutModelsIsNotAskedToSwitch(t *testing.T) {
	agentSetup{}.run(t, func(t *testing.T, f *agentFixture) {
		req := chatOf("", "hi")
		req.Model = "m2"
		if r := f.chat(req); r.Model != "" || warningCodes(r) != messages.WarnModelFallback {
			t.Errorf("got %+v", r)
		}
		f.expect(sim.AgentRequested, "session/set_model", 0)
	})
}

func TestAgentListingModelsHasItsOwnBudget(t *testing.T) {
	agentSetup{Sim: sim.AgentOptions{Fault: agentFaultOnce("initialize", sim.AgentHang)}}.run(t, func(t *testing.T, f *agentFixture) {
		_, err := f.Models(t.Context())
		wantChatError(t, err, messages.ChatTimeout, messages.NotSent, "15s")
		f.expect(sim.AgentExited, "", 1)
	})
}

func TestAgentInheritsOnlyTheCredentialsThatItCanUse(t *testing.T) {
	for _, name := range strings.Fields(`OPENAI_API_KEY ANTHROPIC_API_KEY GEMINI_API_KEY COPILOT_GITHUB_TOKEN AWS_SECRET_ACCESS_KEY AZURE_CLIENT_SECRET
		AZURE_STORAGE_CONNECTION_STRING GOOGLE_CLIENT_SECRET GOOGLE_MAPS_API_KEY SHOP_API_KEY OPENAI_ADMIN_KEY GITHUB_TOKEN DESKHAND_TOKEN`) {
		t.Setenv(name, "planted")
	}
	t.Setenv("SIM_ARGS", `serve "two words"`)
	for _, c := range []struct {
		profile acp.Profile
		want    string
	}{
		{acp.Profile{Name: "claude"}, "ANTHROPIC_API_KEY"},
		{acp.Profile{Name: "claude", Env: []string{"CLAUDE_CODE_USE_BEDROCK=1"}}, "ANTHROPIC_API_KEY AWS_SECRET_ACCESS_KEY"},
		{acp.Profile{Name: "codex"}, "OPENAI_API_KEY"},
		{acp.Profile{Name: "gemini"}, "GEMINI_API_KEY"},
		{acp.Profile{Name: "copilot"}, "COPILOT_GITHUB_TOKEN"},
		{acp.Profile{Name: "opencode"}, "ANTHROPIC_API_KEY GEMINI_API_KEY OPENAI_API_KEY"},
		{acp.Profile{}, "ANTHROPIC_API_KEY GEMINI_API_KEY OPENAI_API_KEY"},
		{acp.Profile{Credentials: []string{"shop_*", "DESKHAND_*"}}, "SHOP_API_KEY"},
		{acp.Profile{Env: []string{"EXTRA=planted"}, IsolateEnv: true}, "EXTRA"},
	} {
		setup := agentScript(func(turn *sim.AgentTurn) {
			for _, variable := range slices.Sorted(slices.Values(turn.Env)) {
				if name, planted := strings.CutSuffix(variable, "=planted"); planted {
					turn.Say(name + " ")
				}
			}
		})
		setup.Profile, setup.Sim.Options = c.profile, map[string][]string{"mode": {"default", "read-only"}}
		setup.Profile.ArgsVar = "SIM_ARGS"
		setup.run(t, func(t *testing.T, f *agentFixture) {
			if got, args := f.chat(chatOf("", "hi")).Message().Content, f.seen(sim.AgentStarted, "")[0].Text; got != c.want+" " || args != "serve two words" {
				t.Errorf("%q has %s and the arguments %q", c.profile.Name, got, args)
			}
		})
	}
}

func TestAgentTurnsAreJournaledAndAnnounced(t *testing.T) {
	agentSetup{Sim: sim.AgentOptions{Script: obey(nil)}}.run(t, func(t *testing.T, f *agentFixture) {
		events := f.engine.Subscribe(t.Context())
		f.chat(chatOf("c", "private words"))
		_, _ = f.Chat(t.Context(), chatOf("c", "CRASH"))
		entries, err := f.engine.Journal(t.Context(), messages.JournalFilter{Kind: messages.EntryTurn})
		if err != nil || len(entries) != 2 {
			t.Fatalf("got %+v, %v", entries, err)
		}
		for i, want := range []messages.Outcome{messages.Delivered, messages.Unknown} {
			entry, event := entries[i], <-events
			if entry.Outcome != want || event.Outcome != want || entry.Session != "c" || event.Agent != "sim" || strings.Contains(fmt.Sprint(entry, event), "private") {
				t.Errorf("got %+v and %+v", entry, event)
			}
		}
	})
}
