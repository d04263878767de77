package acpclient_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/messages"
)

// rawTurn runs one turn of an agent that play speaks for, line by line.
func rawTurn(t *testing.T, dir string, options acpclient.TurnOptions, play func(in *bufio.Scanner, send func(format string, args ...any))) {
	t.Helper()
	oneTurn(t, dir, options, acp.Profile{Name: "raw", InProcess: func(_ context.Context, _, _ []string, stdin io.ReadCloser, stdout, _ io.WriteCloser) int {
		in := bufio.NewScanner(stdin)
		send := func(format string, args ...any) {
			_, _ = fmt.Fprintf(stdout, `{"jsonrpc":"2.0",`+format+"}\n", args...)
		}
		in.Scan()
		send(`"id":1,"result":{"protocolVersion":1}`)
		in.Scan()
		send(`"id":2,"result":{"sessionId":"s"}`)
		in.Scan()
		play(in, send)
		send(`"id":3,"result":{"stopReason":"end_turn"}`)
		return 0
	}})
}

// oneTurn starts the agent, runs a turn that must succeed, and stops the agent.
func oneTurn(t *testing.T, dir string, options acpclient.TurnOptions, profile acp.Profile) {
	t.Helper()
	launcher, err := acpclient.NewLauncher(profile)
	if err != nil {
		t.Fatal(err)
	}
	defer launcher.Close()
	process, err := launcher.Start(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer process.Stop()
	req := &messages.ChatRequest{Messages: []messages.ChatMessage{{Role: "user", Content: "hi"}}}
	if _, err := process.Chat(t.Context(), new(acpclient.Conversation), req, options); err != nil {
		t.Fatal(err)
	}
}

func TestFilesAreNotPiledUpForAnAgentThatDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const asked = 200
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte("payload"), 0o600); err != nil {
			t.Fatal(err)
		}
		held := 0
		rawTurn(t, filepath.Dir(path), acpclient.TurnOptions{}, func(in *bufio.Scanner, send func(string, ...any)) {
			for id := range asked {
				send(`"id":%d,"method":"fs/read_text_file","params":{"sessionId":"s","path":%q}`, id, path)
				time.Sleep(time.Millisecond)
			}
			for range asked {
				in.Scan()
				held += strings.Count(in.Text(), "payload")
			}
		})
		if held != 64 {
			t.Errorf("%d copies of the file were held", held)
		}
	})
}

func TestPermissionForAForgottenCallIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var answer string
		allowAll := acpclient.TurnOptions{Permit: func(context.Context, messages.ApprovalRequest) error { return nil }}
		rawTurn(t, t.TempDir(), allowAll, func(in *bufio.Scanner, send func(string, ...any)) {
			for id := range 300 {
				send(`"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"tool_call","toolCallId":"%d","kind":"execute"}}`, id)
			}
			send(`"id":0,"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"0"},"options":%s}`,
				`[{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]`)
			in.Scan()
			answer = in.Text()
		})
		if !strings.Contains(answer, `"no"`) {
			t.Errorf("a call of unknown kind was answered %s", answer)
		}
	})
}
