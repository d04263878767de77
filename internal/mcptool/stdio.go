package mcptool

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand"
)

const maxLine = 4 << 20

// StdioOptions configure ServeStdio.
type StdioOptions struct {
	// Queue says that requests can also be answered by their id. A client on
	// protocol 2026-07-28 is then not asked: between rounds it can leave
	// unnoticed, and someone else's answer would send its action.
	Queue bool
}

// ServeStdio serves session to one client until in ends or ctx does. For the
// client to be asked, the session's approver must be Approver. A read of in
// that is blocked when ctx ends is left to finish by itself.
func ServeStdio(ctx context.Context, session *deskhand.Session, in io.Reader, out io.Writer, opts StdioOptions) error {
	life, leave := context.WithCancel(ctx)
	calls := &rounds{life: life, parked: map[string]*run{}}
	defer calls.runs.Wait()
	defer leave()

	server := newServer(func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := endWith(ctx, life)
		defer cancel()
		switch {
		case req.Params.RequestState != "":
			return calls.resume(ctx, req.Params)
		case !canElicit(req):
		case req.ProtocolVersion() < roundTripProtocol:
			ctx = context.WithValue(ctx, elicitorKey{}, elicitor(req.Session.Elicit))
		case !opts.Queue:
			return calls.start(ctx, func(ctx context.Context) deskhand.Result { return perform(ctx, session, req) })
		}
		return toolResult(perform(ctx, session, req)), nil
	})

	replies := &sharedWriter{w: out}
	valid, feed := io.Pipe()
	defer valid.Close()
	go func() { feed.CloseWithError(screen(in, feed, replies)) }()
	err := server.Run(ctx, &mcp.IOTransport{Reader: valid, Writer: replies})
	if err == nil || ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("serve MCP: %w", err)
}

// screen passes on the lines that are JSON-RPC messages and answers the rest
// with an error, where the SDK would end the session.
func screen(in io.Reader, valid, replies io.Writer) error {
	lines := bufio.NewReader(in)
	for {
		line, tooLong, readErr := readLine(lines)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		var err error
		switch {
		case tooLong:
			err = refuse(replies, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the line is longer than %d bytes", maxLine))
		case len(line) == 0:
		case !json.Valid(line):
			err = refuse(replies, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message a line")
		case !isMessage(line):
			err = refuse(replies, jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message")
		default:
			_, err = valid.Write(append(line, '\n'))
		}
		if err != nil {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}

func readLine(r *bufio.Reader) (line []byte, tooLong bool, err error) {
	for {
		part, err := r.ReadSlice('\n')
		if tooLong = tooLong || len(line)+len(part) > maxLine; !tooLong {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tooLong, err
		}
	}
}

func isMessage(line []byte) bool {
	_, err := jsonrpc.DecodeMessage(line)
	return err == nil
}

func refuse(replies io.Writer, code int, message string) error {
	_, err := fmt.Fprintf(replies, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, message)
	return err
}

// sharedWriter keeps the SDK's lines and screen's apart.
type sharedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (s *sharedWriter) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.w.Write(line)
}

// Close leaves the stream to its owner.
func (*sharedWriter) Close() error { return nil }
