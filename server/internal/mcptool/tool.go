// Package mcptool serves computer_use over the Model Context Protocol, on a
// pair of streams or on streamable HTTP.
//
// One rule shapes it: a call lives no longer than its caller, so that a late
// approval cannot send an action that nobody is waiting for.
package mcptool

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"runtime/debug"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

const progressInterval = 2 * time.Second

// newServer returns an MCP server whose one tool is answered by handle.
func newServer(usual Results, handle mcp.ToolHandler) *mcp.Server {
	tool := deskhand.ComputerTool()
	server := mcp.NewServer(
		&mcp.Implementation{Name: "deskhand", Title: "Deskhand", Version: version()},
		&mcp.ServerOptions{Instructions: tool.Guidance, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}},
	)
	alwaysLoad := mcp.Meta{"anthropic/alwaysLoad": true} // Claude Code otherwise hides the tool behind a search.
	server.AddTool(&mcp.Tool{Name: tool.Name, Title: "Use the desktop", Description: tool.Description, InputSchema: tool.Schema, Meta: alwaysLoad},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			results := usual
			if req.Extra != nil {
				results = cmp.Or(Results(req.Extra.Header.Get(resultsHeader)), usual)
			}
			if err := results.Check(); err != nil {
				return nil, fmt.Errorf("%s: %w", resultsHeader, err)
			}
			defer reportProgress(ctx, req)()
			out, err := handle(ctx, req)
			if err == nil {
				traitsOf(clientName(req), results).fit(out)
			}
			return out, err
		})
	return server
}

func clientName(req *mcp.CallToolRequest) string {
	if client := req.ClientInfo(); client != nil {
		return client.Name
	}
	return ""
}

// version is this module's, also in an embedder's program.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == reflect.TypeFor[deskhand.Tool]().PkgPath() && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

// reportProgress tells a client that asked for it that its call is still alive.
// No notice follows the return of stop.
func reportProgress(ctx context.Context, req *mcp.CallToolRequest) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for waited := progressInterval; ; waited += progressInterval {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			notice := &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: waited.Seconds(),
				Message: "Waiting for the desktop or for approval (" + waited.String() + ")",
			}
			if req.Session.NotifyProgress(ctx, notice) != nil {
				return
			}
		}
	}()
	return func() { cancel(); <-stopped }
}

// A Performer runs the arguments of a call, as a session does.
type Performer interface {
	DoJSON(ctx context.Context, arguments []byte) (deskhand.Result, error)
}

func perform(ctx context.Context, session Performer, req *mcp.CallToolRequest) deskhand.Result {
	arguments := req.Params.Arguments
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	res, _ := session.DoJSON(ctx, arguments) // The result holds all that the error does.
	if form, ok := ctx.Value(formKey{}).(*form); ok && form.failed.Load() && res.Code == messages.CodeApprovalDenied {
		res.Message += " " + formFailed
	}
	return res
}

// toolResult gives res as text for a model and as structured content for a program.
func toolResult(res deskhand.Result) *mcp.CallToolResult {
	out := &mcp.CallToolResult{IsError: !res.OK, Content: []mcp.Content{&mcp.TextContent{Text: res.Text()}}}
	moveImages(&res, out)
	out.StructuredContent = res
	return out
}

// moveImages keeps base64 out of the structured content, which some hosts give
// to the model as text.
func moveImages(res *deskhand.Result, out *mcp.CallToolResult) {
	for i := range res.Steps {
		if res.Steps[i].Image == res.Image { // A batch repeats its last image as its own.
			res.Image = nil
		}
		moveImages(&res.Steps[i], out)
	}
	if res.Image == nil {
		return
	}
	if file, err := res.Image.Bytes(); err != nil {
		out.Content = append(out.Content, &mcp.TextContent{Text: "The screenshot is left out: " + err.Error()})
	} else {
		out.Content = append(out.Content, &mcp.ImageContent{MIMEType: res.Image.MIMEType, Data: file})
	}
	res.Image = nil
}

// endWith returns a context that also ends when any of others does.
func endWith(ctx context.Context, others ...context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	for _, other := range others {
		if other.Err() != nil { // AfterFunc alone would leave a moment in which to act.
			cancel()
		}
		stop := context.AfterFunc(other, cancel)
		context.AfterFunc(ctx, func() { stop() })
	}
	return ctx, cancel
}
