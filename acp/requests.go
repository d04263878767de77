package acp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/acp/internal/workspace"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// maxServing bounds the requests that one turn works on at once.
	maxServing = 64
	// maxReplies bounds the replies owed to an agent that asks without reading.
	maxReplies = 4096
)

// handler answers one of the agent's requests with a JSON result.
type handler func(t *turn, params gjson.Result) (any, error)

// receive runs on the reader's goroutine, so it never waits.
func (p *Process) receive(message jsonrpc.Message) {
	params := gjson.ParseBytes(message.Params)
	p.mu.Lock()
	s := p.sessions[params.Get("sessionId").Str]
	p.mu.Unlock()
	if message.ID == nil {
		if message.Method == "session/update" && s != nil {
			p.update(s, params.Get("update"))
		}
		return
	}
	owed := p.replies.Add(1)
	if owed > maxReplies {
		p.conn.Fail(fmt.Errorf("%w: it sent %d requests without reading the answers", jsonrpc.ErrBroken, maxReplies))
		return
	}
	answer, release := route(s, message.Method, params)
	go func() {
		defer p.replies.Add(-1)
		defer release()
		result, err := answer()
		p.reply(message.ID, result, err)
	}()
}

func (p *Process) update(s *session, update gjson.Result) {
	kind := update.Get("sessionUpdate").Str
	if kind == "config_option_update" {
		if menu, found := readMenu(update, p.hides); found {
			s.setMenu(menu)
		}
	}
	t := s.turn.Load()
	taken := t != nil && t.update(kind, update)
	if kind == "agent_message_chunk" && (taken || contentText(update.Get("content")) != "") {
		p.heardText(s, taken)
	}
}

// route returns the work that answers a request, and what to call once the answer
// has been written and takes no more memory. Outside a turn there is nobody to
// act for, so nothing is granted and no file is touched.
func route(s *session, method string, params gjson.Result) (answer func() (any, error), release func()) {
	var handle handler
	var fallback any
	refusal := errors.New("the session has no turn in progress, or too many requests at once")
	switch method {
	case "session/request_permission":
		handle, fallback, refusal = (*turn).permission, cancelledPermission, nil
	case "fs/read_text_file":
		handle = (*turn).readFile
	case "fs/write_text_file":
		handle = (*turn).writeFile
	default:
		s, refusal = nil, &rpcError{Code: codeMethodNotFound, Message: "Method not found"}
	}
	if s != nil {
		if t := s.turn.Load(); t != nil && t.beginServing() {
			return func() (any, error) {
				defer t.handlers.Done()
				return handle(t, params)
			}, t.endServing
		}
	}
	return func() (any, error) { return fallback, refusal }, func() {}
}

func (p *Process) reply(id []byte, result any, err error) {
	// A failed write ends the connection, which is how the turn learns of it.
	_ = p.write(result, func(ctx context.Context, body []byte) error {
		if err == nil {
			return p.conn.Reply(ctx, id, body)
		}
		return p.conn.ReplyError(ctx, id, wireError(err))
	})
}

func wireError(err error) *rpcError {
	if known, ok := errors.AsType[*rpcError](err); ok {
		return known
	}
	code := codeInvalidParams
	if errors.Is(err, fs.ErrNotExist) {
		code = codeNotFound
	} else if _, ok := errors.AsType[*fs.PathError](err); ok && !isRefusal(err) {
		code = codeInternal
	}
	return &rpcError{Code: code, Message: err.Error()}
}

func isRefusal(err error) bool {
	for _, refusal := range []error{workspace.ErrOutside, workspace.ErrProtected, workspace.ErrNotText, workspace.ErrTooLarge, workspace.ErrMasked} {
		if errors.Is(err, refusal) {
			return true
		}
	}
	return false
}

func (t *turn) beginServing() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over || t.serving >= maxServing {
		return false
	}
	t.serving++
	t.handlers.Add(1)
	return true
}

func (t *turn) endServing() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.serving--
	t.heard = time.Now()
}

func (t *turn) readFile(params gjson.Result) (any, error) {
	line, limit := params.Get("line").Int(), int64(workspace.NoLimit)
	if given := params.Get("limit"); given.Type != gjson.Null {
		limit = given.Int()
		if given.Type != gjson.Number || limit < 0 {
			return nil, errors.New("limit must be a number of lines, not below 0")
		}
	}
	content, err := t.process.files.Read(params.Get("path").Str, int(line), int(limit))
	if errors.Is(err, fs.ErrNotExist) && t.process.can.missingIsEmpty {
		err = nil
	}
	return readResult{content}, t.noteRefusal(err)
}

func (t *turn) writeFile(params gjson.Result) (any, error) {
	files, content := t.process.files, params.Get("content")
	if content.Type != gjson.String {
		return nil, errors.New("content must be a string")
	}
	path := params.Get("path").Str
	if err := files.CheckWrite(path, content.Str); err != nil {
		return nil, t.noteRefusal(err)
	}
	target, err := files.Resolve(path)
	if err != nil {
		return nil, t.noteRefusal(err)
	}
	if !t.spendEdit(target) {
		if err := t.ask(kindEdit, "write "+target, content.Str); err != nil {
			return nil, err
		}
	}
	return struct{}{}, t.noteRefusal(files.Write(target, content.Str))
}

func (t *turn) noteRefusal(err error) error {
	if isRefusal(err) {
		t.warn(messages.WarnFileRefused, "%s", t.process.printable(err.Error()))
	}
	return err
}
