package acpclient_test

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/messages"
)

// askingAgent asks for one permission in its turn, and notes what it reads.
type askingAgent struct {
	listReply string // to session/list; empty for none
	read      []string
}

func (a *askingAgent) run(_ context.Context, _, _ []string, stdin io.ReadCloser, stdout, _ io.WriteCloser) int {
	send := func(id, body string) { _, _ = fmt.Fprintf(stdout, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", id, body) }
	var promptID string
	for in := bufio.NewScanner(stdin); in.Scan(); {
		message := gjson.Parse(in.Text())
		id, what := message.Get("id").Raw, cmp.Or(message.Get("method").Str, message.Get("result.outcome.optionId").Str)
		a.read = append(a.read, what)
		switch what {
		case "initialize":
			send(id, `"result":{"protocolVersion":1}`)
		case "session/new":
			send(id, `"result":{"sessionId":"s"}`)
		case "session/list":
			if a.listReply != "" {
				send(id, a.listReply)
			}
		case "session/prompt":
			promptID = id
			send("0", `"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"0"},"options":[{"optionId":"yes","kind":"allow_once"}]}`)
		case "yes":
			send(promptID, `"result":{"stopReason":"end_turn"}`)
		}
	}
	return 0
}

func TestOpenCodeAloneIsWokenBeforeAPromptOrAnAnswer(t *testing.T) {
	woken := []string{"initialize", "session/new", "session/list", "session/prompt", "session/list", "yes"}
	for _, c := range []struct {
		name, profile, listReply string
		want                     []string
	}{
		{"it lists its sessions", "opencode", `"result":{"sessions":[]}`, woken},
		{"the request is lost", "opencode", `"error":{"code":-32603,"message":"service failure"}`, woken},
		{"it says nothing", "opencode", "", woken},
		{"another agent", "other", "", []string{"initialize", "session/new", "session/prompt", "yes", "_deskhand/ping"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				agent := &askingAgent{listReply: c.listReply}
				allowAll := acpclient.TurnOptions{Permit: func(context.Context, messages.ApprovalRequest) error { return nil }}
				oneTurn(t, t.TempDir(), allowAll, acp.Profile{Name: c.profile, InProcess: agent.run})
				if !slices.Equal(agent.read, c.want) {
					t.Errorf("the agent read %q, want %q", agent.read, c.want)
				}
			})
		})
	}
}
