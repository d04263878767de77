package acpclient_test

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// peer is an agent built on an independent SDK, whose types and checks follow
// the protocol's schema.
type peer struct {
	sdk.Agent
	ready  chan struct{}
	client *sdk.AgentSideConnection
	opened sdk.NewSessionRequest
}

func (a *peer) run(_ context.Context, _, _ []string, stdin io.ReadCloser, stdout, _ io.WriteCloser) int {
	a.client = sdk.NewAgentSideConnection(a, stdout, stdin)
	a.client.SetLogger(slog.New(slog.DiscardHandler))
	close(a.ready)
	<-a.client.Done()
	return 0
}

func (a *peer) Initialize(_ context.Context, req sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	<-a.ready
	return sdk.InitializeResponse{ProtocolVersion: req.ProtocolVersion, AgentCapabilities: sdk.AgentCapabilities{
		PromptCapabilities: sdk.PromptCapabilities{Image: true}, McpCapabilities: sdk.McpCapabilities{Http: true},
	}}, nil
}

func (a *peer) NewSession(_ context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	a.opened = req
	return sdk.NewSessionResponse{SessionId: "s"}, nil
}

// Prompt writes the image's type and the server's URL to a file, and says what it reads back.
func (a *peer) Prompt(ctx context.Context, req sdk.PromptRequest) (done sdk.PromptResponse, err error) {
	path := filepath.Join(a.opened.Cwd, "note.txt")
	permission, err := a.client.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: req.SessionId,
		ToolCall:  sdk.ToolCallUpdate{ToolCallId: "1", Kind: sdk.PatchSet(sdk.ToolKindEdit), Locations: sdk.PatchSet([]sdk.ToolCallLocation{{Path: path}})},
		Options:   []sdk.PermissionOption{{OptionId: "yes", Name: "Yes", Kind: sdk.PermissionOptionKindAllowOnce}},
	})
	if err != nil || permission.Outcome.Selected == nil {
		return sdk.PromptResponse{StopReason: sdk.StopReasonRefusal}, err
	}
	content := req.Prompt[1].Image.MimeType + " " + a.opened.McpServers[0].Http.Url
	if _, err := a.client.WriteTextFile(ctx, sdk.WriteTextFileRequest{SessionId: req.SessionId, Path: path, Content: content}); err != nil {
		return done, err
	}
	read, err := a.client.ReadTextFile(ctx, sdk.ReadTextFileRequest{SessionId: req.SessionId, Path: path})
	if err != nil {
		return done, err
	}
	err = a.client.SessionUpdate(ctx, sdk.SessionNotification{SessionId: req.SessionId, Update: sdk.UpdateAgentMessageText(read.Content)})
	return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, err
}

func TestTurnWithAnIndependentPeer(t *testing.T) {
	launcher, err := acpclient.NewLauncher(acp.Profile{Name: "peer", InProcess: (&peer{ready: make(chan struct{})}).run})
	if err != nil {
		t.Fatal(err)
	}
	defer launcher.Close()
	dir := t.TempDir()
	process, err := launcher.Start(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer process.Stop()
	req := &messages.ChatRequest{
		Messages:   []messages.ChatMessage{{Role: "user", Parts: []messages.ChatPart{{Type: "image_url", ImageURL: messages.ChatImage{URL: "data:image/png;base64,AAAA"}}}}},
		MCPServers: []messages.MCPServer{{Name: "s", URL: "http://127.0.0.1:1/"}},
	}
	var conversation acpclient.Conversation

	response, err := process.Chat(t.Context(), &conversation, req, acpclient.TurnOptions{})
	if files, _ := os.ReadDir(dir); err != nil || response.Choices[0].FinishReason != messages.FinishContentFilter || len(files) > 0 {
		t.Fatalf("with nobody to permit it: %+v, %v", response, err)
	}
	response, err = process.Chat(t.Context(), &conversation, req, acpclient.TurnOptions{Permit: func(context.Context, messages.ApprovalRequest) error { return nil }})
	if err != nil || response.Message().Content != "image/png http://127.0.0.1:1/" {
		t.Fatalf("got %+v, %v", response, err)
	}
}
