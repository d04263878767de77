package server_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}`

func mcpHeaders(session string) []string {
	return []string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream", "Mcp-Session-Id", session}
}

func toolCall(action string) string {
	return `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"computer_use","arguments":` + action + `}}`
}

// plainClient opens an MCP session without an event stream, and captures the form.
func (r *rig) plainClient() (headers []string) {
	headers = mcpHeaders(r.want(200, token, "POST /mcp", initialize, mcpHeaders("")...).Header.Get("Mcp-Session-Id"))
	synctest.Wait() // A request holds its place for a moment after its answer.
	r.want(200, token, "POST /mcp", toolCall(captureForm), headers...)
	synctest.Wait()
	return headers
}

func TestEachMCPClientHasItsOwnSession(t *testing.T) {
	simulated(t, setup{policy: approval.Policy{Unattended: []approval.Run{approval.Server}}}, func(r *rig) {
		first, second := r.mcp(token, nil), r.mcp(token, nil)
		first.want("", captureForm)
		second.want(messages.CodeNoTarget, clickName)
		first.want("", clickName)
		r.wantSessions(2)
		first.Close()
		synctest.Wait()
		r.wantSessions(1)
	})
}

func TestMCPClientCannotApproveItsOwnAction(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		client := r.mcp(token, &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			r.Error("the client was asked")
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": "once"}}, nil
		}})
		client.want("", captureForm)
		client.want(messages.CodeApprovalTimeout, clickName)
		r.wantEffects(0)
	})
}

func TestLateApprovalSendsNothingForACallerThatHasGone(t *testing.T) {
	for name, leave := range map[string]func(r *rig, headers []string, hangUp func()){
		"hangs up":         func(_ *rig, _ []string, hangUp func()) { hangUp() },
		"ends its session": func(r *rig, headers []string, _ func()) { r.want(204, token, "DELETE /mcp", "", headers...) },
		"cancels": func(r *rig, headers []string, _ func()) {
			r.want(202, token, "POST /mcp", `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`, headers...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			// The call fills the server, which must hear of its end all the same.
			simulated(t, setup{options: server.Options{MaxRequests: 1}}, func(r *rig) {
				headers := r.plainClient()
				ctx, hangUp := context.WithCancel(r.Context())
				defer hangUp()
				go r.http.Do(r.request(ctx, token, "POST /mcp", toolCall(clickName), headers...))
				id, asked := r.nextApproval().ID, time.Now()
				leave(r, headers, hangUp)
				synctest.Wait()
				r.answer(http.StatusNotFound, id, "once")
				r.wantEffects(0)
				if waited := time.Since(asked); waited > 0 {
					r.Errorf("leaving took %v", waited)
				}
			})
		})
	}
}

func TestCancelledCallGetsNoReply(t *testing.T) {
	simulated(t, setup{}, func(r *rig) {
		headers, ended := r.plainClient(), make(chan response)
		go func() { ended <- r.want(200, token, "POST /mcp", toolCall(clickName), headers...) }()
		r.nextApproval()
		r.want(202, token, "POST /mcp", `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`, headers...)
		if body := (<-ended).body; strings.Contains(body, "jsonrpc") {
			r.Errorf("the stream held %s", body)
		}
	})
}

func TestVanishedClientIsClosedAndAConnectedOneKept(t *testing.T) {
	simulated(t, setup{options: server.Options{MaxSessions: 2, IdleTimeout: time.Minute}}, func(r *rig) {
		connected := r.mcp(token, nil)
		connected.want("", captureForm)
		vanished := r.plainClient()
		time.Sleep(59 * time.Second)
		r.want(429, token, "POST /mcp", initialize, mcpHeaders("")...)
		r.wantSessions(2)
		time.Sleep(2 * time.Second)
		r.wantSessions(1)
		r.want(404, token, "POST /mcp", toolCall(captureForm), vanished...)
		connected.want("", captureForm)
		r.plainClient()
	})
}

func TestSharedComputerReachesOneSession(t *testing.T) {
	r := newRig(t, setup{tcp: true})
	session, err := r.engine.Session("shared")
	r.must(err)
	share := func(options server.ComputerOptions) (*server.Computer, caller, string) {
		computer, err := server.ShareComputer(session, options)
		r.must(err)
		t.Cleanup(func() { computer.Close() })
		entry := computer.MCPServer()
		return computer, newCaller(t, strings.TrimSuffix(entry.URL, "/mcp"), &http.Transport{}), strings.TrimPrefix(entry.Headers["Authorization"], "Bearer ")
	}
	computer, agent, agentToken := share(server.ComputerOptions{})
	agent.otherAPI = true
	agent.want(401, token, "POST /mcp", initialize)
	agent.want(404, agentToken, "GET /v1/approvals", "")
	r.want(401, agentToken, "POST /mcp", initialize)

	client := agent.mcp(agentToken, nil)
	client.want("", captureForm)
	click := client.start(t.Context(), clickName)
	asked := r.nextApproval()
	computer.CancelCalls()
	if res := <-click; asked.Session != "shared" || res.Code != messages.CodeCancelled {
		t.Errorf("%+v ended with %+v", asked, res)
	}
	client.want("", captureForm) // A caller may leave before its worker has stopped, and this waits for that.
	r.answer(404, asked.ID, "once")

	_, hasty, other := share(server.ComputerOptions{CallLimit: 10 * time.Millisecond})
	if res := hasty.mcp(other, nil).want(messages.CodeCancelled, clickName); res.Outcome != messages.NotSent || !strings.Contains(res.Message, "10ms") {
		t.Errorf("got %+v", res)
	}
	client.want("", captureForm)
	r.wantEffects(0)

	click = client.start(t.Context(), clickName)
	r.answer(204, r.nextApproval().ID, "once")
	<-click
	r.wantEffects(1)
	r.must(computer.Close())
	r.wantSessions(1)
}

func TestOwnersOverMCPShareNoGrantAndNoKey(t *testing.T) {
	const keyed = `{"action":"click","element":0,"idempotency_key":"1"}`
	simulated(t, setup{}, func(r *rig) {
		for _, owner := range []string{"ada", "bob"} {
			session := r.want(200, token, "POST /mcp", initialize, append(mcpHeaders(""), "X-Deskhand-Owner", owner)...).Header.Get("Mcp-Session-Id")
			r.want(200, token, "POST /mcp", toolCall(captureForm), mcpHeaders(session)...)
			go r.want(200, token, "POST /mcp", toolCall(keyed), mcpHeaders(session)...)
			r.answer(204, r.nextApproval().ID, "always")
			synctest.Wait()
			other := r.want(200, token, "POST /mcp", toolCall(clickName), append(mcpHeaders(session), "X-Deskhand-Owner", "eve")...)
			if !strings.Contains(other.body, "one for each owner") {
				r.Errorf("another owner got %s", other.body)
			}
		}
		r.wantEffects(2)
		r.want(404, adminToken, "DELETE /v1/grants?key=cua:click:background", "")
		r.want(204, adminToken, "DELETE /v1/grants?key=cua:click:background&owner=ada", "")
		r.want(400, token, "GET /v1/models", "", "X-Deskhand-Owner", strings.Repeat("x", 257))
	})
}
