package sim

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	acp "github.com/coder/acp-go-sdk"
)

// An agentSDKClient is a client from another hand, which allows the first option.
type agentSDKClient struct {
	acp.Client
	said chan string
}

func (c agentSDKClient) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	if chunk := n.Update.AgentMessageChunk; chunk != nil {
		c.said <- chunk.Content.Text.Text
	}
	return nil
}

func (agentSDKClient) RequestPermission(_ context.Context, req acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(req.Options[0].OptionId)}, nil
}

func TestAgentAsARealChild(t *testing.T) {
	const variable = "SIM_TEST_AGENT"
	if os.Getenv(variable) != "" {
		agent := NewAgent(AgentOptions{Models: []string{"a"}, Script: func(_ context.Context, turn *AgentTurn) error {
			if turn.Number == 2 {
				turn.Fail(AgentCrash) // while a read of the real stdin is under way
			}
			if turn.Ask("edit", "Edit") {
				turn.Say(turn.Text)
			}
			return nil
		}})
		os.Exit(agent.Run(t.Context(), nil, os.Environ(), os.Stdin, os.Stdout, os.Stderr))
	}

	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stderr = append(os.Environ(), variable+"=1"), &stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	client := agentSDKClient{said: make(chan string, 2)}
	conn := acp.NewClientSideConnection(client, stdin, stdout)
	if _, err := conn.Initialize(t.Context(), acp.InitializeRequest{ProtocolVersion: 1}); err != nil {
		t.Fatal(err)
	}
	session, err := conn.NewSession(t.Context(), acp.NewSessionRequest{Cwd: t.TempDir(), McpServers: []acp.McpServer{}})
	if err != nil || len(session.ConfigOptions) != 1 {
		t.Fatalf("%+v, %v", session, err)
	}
	prompt := acp.PromptRequest{SessionId: session.SessionId, Prompt: []acp.ContentBlock{acp.TextBlock("hi")}}
	if result, err := conn.Prompt(t.Context(), prompt); err != nil || result.StopReason != acp.StopReasonEndTurn || <-client.said != "hi" {
		t.Fatalf("%+v, %v", result, err)
	}
	_, err = conn.Prompt(t.Context(), prompt)
	_ = cmd.Wait()
	if err == nil || cmd.ProcessState.ExitCode() != 3 || !strings.Contains(stderr.String(), "crashed") {
		t.Errorf("the crash gave %v, %v, %q", err, cmd.ProcessState, &stderr)
	}
}
