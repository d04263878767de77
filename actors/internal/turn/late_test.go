package turn_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// lateAgent says "head". Asked for a TAIL, it says " tail" too, delay after the result.
func lateAgent(delay time.Duration) agentSetup {
	setup := agentScript(func(turn *sim.AgentTurn) {
		if !strings.Contains(turn.Text, "ONLY") {
			turn.Say("head")
		}
		if strings.Contains(turn.Text, "TAIL") {
			turn.Fail(sim.AgentLateText)
			turn.Say(" tail")
		}
	})
	setup.Sim.Delay = delay
	return setup
}

func (f *agentFixture) wantAnswer(conversation, prompt, answer, warnings string) {
	f.t.Helper()
	if r := f.chat(chatOf(conversation, prompt)); r.Message().Content != answer || warningCodes(r) != warnings {
		f.t.Errorf("%s gave %q and %v, want %q and [%s]", prompt, r.Message().Content, r.Report.Warnings, answer, warnings)
	}
}

func TestAgentThatAlwaysSpeaksLateLosesNothing(t *testing.T) {
	lateAgent(250*time.Millisecond).run(t, func(_ *testing.T, f *agentFixture) {
		for _, conversation := range []string{"", "", "c", "c"} {
			f.wantAnswer(conversation, "TAIL", "head tail", "")
		}
	})
}

func TestAgentThatIsPunctualIsHardlyWaitedFor(t *testing.T) {
	lateAgent(time.Millisecond).run(t, func(t *testing.T, f *agentFixture) {
		f.wantAnswer("", "hi", "head", "")
		f.wantAnswer("", "TAIL", "head tail", "")
		began := time.Now()
		f.wantAnswer("", "hi", "head", "")
		if took := time.Since(began); took > 10*time.Millisecond {
			t.Errorf("a warm request waited %v", took)
		}
	})
}

func TestAgentTextThatMissedItsTurnIsReportedOnceAndNeverLeaks(t *testing.T) {
	for conversation, warning := range map[string]string{"c": "late_text", "": ""} {
		var log bytes.Buffer
		setup := lateAgent(250 * time.Millisecond)
		setup.Config.Logger = slog.New(slog.NewTextHandler(&log, nil))
		setup.run(t, func(t *testing.T, f *agentFixture) {
			f.wantAnswer(conversation, "hi", "head", "")
			f.wantAnswer(conversation, "TAIL", "head", "")
			f.wantAnswer(conversation, "hi", "head", warning)
			time.Sleep(time.Second)
			synctest.Wait()
			f.wantAnswer(conversation, "TAIL", "head tail", "")
		})
		if text := log.String(); strings.Count(text, "after its turn") != 1 || strings.Contains(text, "tail") {
			t.Errorf("the log has %q", text)
		}
	}
}

func TestAgentCallerWhoLeavesBeforeLateTextGetsNoEmptyAnswer(t *testing.T) {
	lateAgent(400*time.Millisecond).run(t, func(t *testing.T, f *agentFixture) {
		f.wantAnswer("c", "hi", "head", "")
		time.Sleep(time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := f.Chat(ctx, chatOf("c", "ONLY TAIL"))
		wantChatError(t, err, messages.ChatTimeout, messages.Delivered)
		f.wantAnswer("c", "hi", "head", "late_text")
	})
}

func TestSilenceOfAnAgentThatHasBeenLateIsNotSafeToRepeat(t *testing.T) {
	lateAgent(250*time.Millisecond).run(t, func(t *testing.T, f *agentFixture) {
		f.wantAnswer("", "TAIL", "head tail", "")
		_, err := f.Chat(t.Context(), chatOf("", "ONLY"))
		wantChatError(t, err, messages.ChatAgentError, messages.Delivered, "no text and no work")
	})
}

func TestAgentDeadlineInTheWaitForLateTextCostsNoAnswer(t *testing.T) {
	setup := lateAgent(250 * time.Millisecond)
	setup.Profile.Timeout = 400 * time.Millisecond
	setup.run(t, func(_ *testing.T, f *agentFixture) {
		f.wantAnswer("", "TAIL", "head tail", "")
		f.wantAnswer("", "hi", "head", "late_text")
	})
}

func TestAgentSessionThatNeverFallsQuietIsReplaced(t *testing.T) {
	agentScript(func(turn *sim.AgentTurn) {
		turn.Say("head")
		if strings.Contains(turn.Text, "RAMBLE") {
			go func() {
				for range 100 {
					time.Sleep(50 * time.Millisecond)
					turn.Say(".")
				}
			}()
		}
	}).run(t, func(t *testing.T, f *agentFixture) {
		if r := f.chat(chatOf("c", "RAMBLE")); warningCodes(r) != messages.WarnLateText {
			t.Errorf("an answer that was cut has the warnings %v", r.Report.Warnings)
		}
		if r := f.chat(chatOf("c", "hi")); r.Message().Content != "head" || r.Report.Session != messages.OriginRebuilt {
			t.Errorf("got %+v", r)
		}
		time.Sleep(5 * time.Second)
	})
}
