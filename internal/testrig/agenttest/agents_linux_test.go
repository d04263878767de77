package agenttest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	acp "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// client is an ACP client that shares no code with the engine's, and allows all.
type client struct {
	acp.Client
	mu             sync.Mutex
	text, thoughts string
	spoke          chan struct{}
}

func (c *client) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if chunk := n.Update.AgentMessageChunk; chunk != nil && chunk.Content.Text != nil {
		c.text += chunk.Content.Text.Text
		select {
		case c.spoke <- struct{}{}:
		default:
		}
	}
	if chunk := n.Update.AgentThoughtChunk; chunk != nil && chunk.Content.Text != nil {
		c.thoughts += chunk.Content.Text.Text
	}
	return nil
}

func (*client) RequestPermission(_ context.Context, req acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	once := slices.IndexFunc(req.Options, func(o acp.PermissionOption) bool { return o.Kind == acp.PermissionOptionKindAllowOnce })
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(req.Options[once].OptionId)}, nil
}

func (*client) WriteTextFile(context.Context, acp.WriteTextFileRequest) (acp.WriteTextFileResponse, error) {
	return acp.WriteTextFileResponse{}, nil // OpenCode asks unbidden, and writes the file itself
}

func connect(t *testing.T, recipe Recipe, dir string, c *client) *acp.ClientSideConnection {
	cmd := exec.CommandContext(t.Context(), recipe.Argv[0], recipe.Argv[1:]...)
	cmd.Env, cmd.Dir, cmd.Stderr = recipe.Env, dir, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	conn := acp.NewClientSideConnection(c, stdin, stdout)
	t.Cleanup(func() {
		<-conn.Done()
		_ = cmd.Wait()
	})
	if _, err := conn.Initialize(t.Context(), acp.InitializeRequest{ProtocolVersion: 1}); err != nil {
		t.Fatal(err)
	}
	return conn
}

// shouter is an MCP server with one tool.
func shouter(t *testing.T) acp.McpServer {
	type args struct {
		Text string `json:"text"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "s", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "shout", Description: "Shouts"}, func(_ context.Context, _ *mcp.CallToolRequest, in args) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strings.ToUpper(in.Text)}}}, nil, nil
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(web.Close)
	return acp.McpServer{Http: &acp.McpServerHttpInline{Type: "http", Name: "s", Url: web.URL, Headers: []acp.HttpHeader{}}}
}

func TestRealAgentsFollowTheScript(t *testing.T) {
	for _, name := range []string{ArchivedCodex, Gemini, OpenCode} {
		t.Run(name, func(t *testing.T) {
			if Isolated(t) {
				followScript(t, name)
			}
		})
	}
}

func followScript(t *testing.T, name string) {
	dir, stall := t.TempDir(), NewStall()
	model, recipe := Start(t, name, func(ctx context.Context, req *Request, reply *Reply) {
		switch step := len(req.Results); {
		case strings.Contains(req.Prompt, "PING"):
			reply.Think("hmm")
			reply.Say("Hello, ")
			stall.Wait(ctx)
			reply.Say("world. ")
		case step == 0:
			reply.Shell("echo ran | tee ran.txt | tr a-z A-Z")
		case step == 1:
			reply.WriteFile(filepath.Join(dir, "written.txt"), "it's here\n")
		case step == 2:
			reply.Call("shout", map[string]any{"text": "quiet"})
		default:
			reply.Say("Done.")
		}
	})
	c := &client{spoke: make(chan struct{}, 1)}
	server := shouter(t)
	conn := connect(t, recipe, dir, c)
	session, err := conn.NewSession(t.Context(), acp.NewSessionRequest{Cwd: dir, McpServers: []acp.McpServer{server}})
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		select {
		case <-c.spoke: // so the first chunk came while the model was stalled
			<-stall.Reached()
		case <-t.Context().Done():
		}
		stall.Release()
	}()
	for _, text := range []string{"Answer this PING", "Now work"} {
		result, err := conn.Prompt(t.Context(), acp.PromptRequest{SessionId: session.SessionId, Prompt: []acp.ContentBlock{acp.TextBlock(text)}})
		if err != nil || result.StopReason != acp.StopReasonEndTurn {
			t.Fatalf("%s: %+v, %v", text, result, err)
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.text != "Hello, world. Done." || !strings.Contains(c.thoughts, "hmm") {
		t.Errorf("said %q, thought %q", c.text, c.thoughts)
	}
	for file, want := range map[string]string{"ran.txt": "ran\n", "written.txt": "it's here\n"} {
		if got, err := os.ReadFile(filepath.Join(dir, file)); string(got) != want {
			t.Errorf("%s holds %q, %v", file, got, err)
		}
	}
	requests := model.Requests()
	last := requests[len(requests)-1]
	if len(requests) != 5 || last.Model != strings.TrimPrefix(recipe.Model, "mock/") || len(last.Results) != 3 ||
		!strings.Contains(last.Results[0], "RAN") || !strings.Contains(last.Results[2], "QUIET") {
		t.Errorf("%d requests, the last to %s with results %q", len(requests), last.Model, last.Results)
	}
}
