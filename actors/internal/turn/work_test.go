package turn_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// updates returns a script that sends each line as an update, or as text if it is not JSON.
func updates(lines ...string) func(context.Context, *sim.AgentTurn) error {
	return func(_ context.Context, turn *sim.AgentTurn) error {
		for _, line := range lines {
			if json.Valid([]byte(line)) {
				turn.Update(json.RawMessage(line))
			} else {
				turn.Say(line)
			}
		}
		return nil
	}
}

func describeWork(work *messages.AgentWork) string {
	if work.Tool != nil {
		return fmt.Sprint(*work.Tool)
	}
	return fmt.Sprint(work.Plan)
}

func TestWorkReachesTheStreamAndTheEventsInOrder(t *testing.T) {
	agentSetup{Sim: sim.AgentOptions{Script: updates(
		"Looking.",
		`{"sessionUpdate":"plan","entries":[{"content":"Read it","status":"in_progress"},{"content":"Fix it"}]}`,
		`{"sessionUpdate":"tool_call","toolCallId":"1","title":"cat\n a.go","kind":"read","locations":[{"path":"/a.go"}]}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"1","rawOutput":"no news"}`,
		`{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed"}`,
	)}}.run(t, func(t *testing.T, f *agentFixture) {
		events := f.engine.Subscribe(t.Context())
		var streamed, ids []string
		response, err := f.Stream(t.Context(), chatOf("", "go"), func(chunk deskhand.ChatChunk) error {
			ids = append(ids, chunk.CallID)
			if chunk.Work != nil {
				streamed, ids = append(streamed, describeWork(chunk.Work)), append(ids, chunk.Work.CallID)
			} else if text := chunk.Delta().Content; text != "" {
				streamed = append(streamed, text)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		want := []string{"Looking.", "[{Read it in_progress} {Fix it pending}]", "{1 cat a.go read pending [/a.go]}", "{1 cat a.go read completed [/a.go]}"}
		if !slices.Equal(streamed, want) {
			t.Errorf("streamed %q, want %q", streamed, want)
		}
		for _, work := range want[1:] {
			event := <-events
			ids = append(ids, event.CallID)
			if event.Kind != messages.EventWork || describeWork(event.Work) != work {
				t.Errorf("got the event %+v, want %s", event, work)
			}
		}
		if ids = slices.Compact(ids); !slices.Equal(ids, []string{response.Report.CallID}) {
			t.Errorf("the ids are %q, want only the turn's", ids)
		}
	})
}

func TestStreamAnnouncesTheWrittenPromptOnlyOnRequest(t *testing.T) {
	for _, announce := range []bool{false, true} {
		var release chan struct{}
		silent := func(_ context.Context, turn *sim.AgentTurn) error { <-release; turn.Say("ok"); return nil }
		agentSetup{Sim: sim.AgentOptions{Script: silent}}.run(t, func(t *testing.T, f *agentFixture) {
			release = make(chan struct{})
			req, chunks := chatOf("", "go"), make(chan deskhand.ChatChunk, 4)
			req.AnnounceStart = announce
			go func() {
				defer close(chunks)
				_, _ = f.Stream(t.Context(), req, func(chunk deskhand.ChatChunk) error { chunks <- chunk; return nil })
			}()
			synctest.Wait()
			f.expect(sim.AgentPrompted, "", 1)
			if got := len(chunks) == 1; got != announce {
				t.Errorf("with AnnounceStart %v, %d chunks came from a silent agent", announce, len(chunks))
			}
			close(release)
			if first := <-chunks; first.Delta().Role != "assistant" || first.CallID == "" || first.ID == "" {
				t.Errorf("the first chunk is %+v", first)
			}
			for range chunks {
			}
		})
	}
}
