package mcptool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand"
)

// StdioOptions configure ServeStdio.
type StdioOptions struct {
	// Queue says that requests can also be answered by their id. A client on
	// protocol 2026-07-28 is then not asked: between rounds it can leave
	// unnoticed, and someone else's answer would send its action.
	Queue bool
	// Results is the form of the results.
	Results Results
	// Named, if set, is given the client's name before its first call.
	Named func(ctx context.Context, client string)
}

// ServeStdio serves session to one client until in ends or ctx does. For the
// client to be asked, the session's approver must be Approver. A read of in
// that is blocked when ctx ends is left to finish by itself.
func ServeStdio(ctx context.Context, session *deskhand.Session, in io.Reader, out io.Writer, opts StdioOptions) error {
	life, leave := context.WithCancel(ctx)
	calls := &rounds{life: life, parked: map[string]*run{}}
	defer calls.runs.Wait()
	defer leave()

	var named sync.Once
	server := newServer(opts.Results, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := endWith(ctx, life)
		defer cancel()
		if opts.Named != nil {
			named.Do(func() { opts.Named(life, clientName(req)) })
		}
		switch {
		case req.Params.RequestState != "":
			return calls.resume(ctx, req.Params)
		case !canElicit(req):
		case req.ProtocolVersion() < roundTripProtocol:
			ctx = context.WithValue(ctx, formKey{}, &form{elicit: req.Session.Elicit, queue: opts.Queue})
		case !opts.Queue:
			return calls.start(ctx, func(ctx context.Context) deskhand.Result { return perform(ctx, session, req) })
		}
		return toolResult(perform(ctx, session, req)), nil
	})

	replies := newWire(out)
	valid, feed := io.Pipe()
	defer valid.Close()
	go func() {
		err := replies.screen(in, feed)
		leave()
		replies.awaitAnswers() // The SDK writes nothing once it has seen the end.
		feed.CloseWithError(err)
	}()
	err := server.Run(ctx, &mcp.IOTransport{Reader: valid, Writer: replies})
	if err == nil || ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("serve MCP: %w", err)
}
