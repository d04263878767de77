package work

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"os/exec"
	"slices"
	"sync"

	mcpgoclient "github.com/mark3labs/mcp-go/client"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const protocolVersion = "2025-06-18"

var errToolFailed = errors.New("the tool failed, or its answer is incomplete")

// peer is a client with no supervision, gate or journal.
type peer struct {
	driver  []string
	connect func(ctx context.Context, argv []string) (peerSession, error)

	mu     sync.Mutex
	opened []peerSession
}

type peerSession interface {
	session
	io.Closer
}

func (p *peer) open(ctx context.Context) (session, error) {
	s, err := p.connect(ctx, slices.Concat(p.driver, []string{"mcp"}))
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.opened = append(p.opened, s)
	return s, nil
}

func (p *peer) close() {
	for _, s := range p.opened {
		_ = s.Close()
	}
}

func countElements(structured any) int {
	object, _ := structured.(map[string]any)
	elements, _ := object["elements"].([]any)
	return len(elements)
}

type goSDK struct{ *mcp.ClientSession }

func connectGoSDK(ctx context.Context, argv []string) (peerSession, error) {
	transport := &mcp.CommandTransport{Command: exec.Command(argv[0], argv[1:]...)}
	s, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocolVersion})
	return goSDK{s}, err
}

func (s goSDK) click(ctx context.Context) error {
	res, err := s.CallTool(ctx, &mcp.CallToolParams{Name: "click", Arguments: clickArguments})
	if err == nil && res.IsError {
		return errToolFailed
	}
	return err
}

// capture always decodes: the SDK leaves no choice.
func (s goSDK) capture(ctx context.Context, _ bool) error {
	res, err := s.CallTool(ctx, &mcp.CallToolParams{Name: "get_window_state", Arguments: captureArguments})
	if err != nil {
		return err
	}
	for _, part := range res.Content {
		if image, ok := part.(*mcp.ImageContent); ok {
			return checkCapture(image.Data, true, countElements(res.StructuredContent))
		}
	}
	return errToolFailed
}

type mcpGo struct{ *mcpgoclient.Client }

func connectMCPGo(ctx context.Context, argv []string) (peerSession, error) {
	c, err := mcpgoclient.NewStdioMCPClient(argv[0], nil, argv[1:]...)
	if err != nil {
		return nil, err
	}
	hello := mcpgo.InitializeParams{ProtocolVersion: protocolVersion, ClientInfo: mcpgo.Implementation{Name: "bench"}}
	if _, err := c.Initialize(ctx, mcpgo.InitializeRequest{Params: hello}); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return mcpGo{c}, nil
}

func (s mcpGo) click(ctx context.Context) error {
	res, err := s.CallTool(ctx, mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: "click", Arguments: clickArguments}})
	if err == nil && res.IsError {
		return errToolFailed
	}
	return err
}

// capture is measured only with decoding.
func (s mcpGo) capture(ctx context.Context, _ bool) error {
	res, err := s.CallTool(ctx, mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: "get_window_state", Arguments: captureArguments}})
	if err != nil {
		return err
	}
	for _, part := range res.Content {
		if image, ok := mcpgo.AsImageContent(part); ok {
			file, err := base64.StdEncoding.DecodeString(image.Data)
			return errors.Join(err, checkCapture(file, true, countElements(res.StructuredContent)))
		}
	}
	return errToolFailed
}
