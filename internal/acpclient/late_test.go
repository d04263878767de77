package acpclient_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/messages"
)

// slowAgent does one thing at a time. The end of its third answer comes a second after the result.
func slowAgent(refusesUnknown bool) acp.Profile {
	return acp.Profile{Name: "slow", InProcess: func(_ context.Context, _, _ []string, stdin io.ReadCloser, stdout, _ io.WriteCloser) int {
		for in, turns := bufio.NewScanner(stdin), 0; in.Scan(); {
			message := gjson.Parse(in.Text())
			reply := func(body string) {
				fmt.Fprintf(stdout, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", message.Get("id").Raw, body)
			}
			say := func(text string) {
				fmt.Fprintf(stdout, `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%s,"update":`+
					`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}}}`+"\n", message.Get("params.sessionId").Raw, text)
			}
			switch method := message.Get("method").Str; {
			case method == "initialize":
				reply(`"result":{"protocolVersion":1}`)
			case method == "session/new":
				reply(fmt.Sprintf(`"result":{"sessionId":"s%d"}`, turns))
			case method == "session/prompt":
				say("head")
				reply(`"result":{"stopReason":"end_turn"}`)
				if turns++; turns == 3 {
					time.Sleep(time.Second)
					say(" tail")
				}
			case refusesUnknown && message.Get("id").Exists():
				reply(`"error":{"code":-32601,"message":"Method not found"}`)
			}
		}
		return 0
	}}
}

func TestTextThatAnAgentHadYetToWriteIsAwaited(t *testing.T) {
	for refusesUnknown, answers := range map[bool][]string{true: {"head", "head", "head tail"}, false: {"head", "head"}} {
		synctest.Test(t, func(t *testing.T) {
			launcher, _ := acpclient.NewLauncher(slowAgent(refusesUnknown))
			defer launcher.Close()
			process, err := launcher.Start(t.Context(), t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			defer process.Stop()
			for i, want := range answers {
				began, req := time.Now(), &messages.ChatRequest{Messages: []messages.ChatMessage{{Role: "user", Content: "hi"}}}
				response, err := process.Chat(t.Context(), new(acpclient.Conversation), req, acpclient.TurnOptions{})
				if err != nil || response.Message().Content != want || i == 1 && time.Since(began) > 10*time.Millisecond {
					t.Fatalf("turn %d took %v, and gave %+v, %v", i, time.Since(began), response, err)
				}
			}
		})
	}
}
