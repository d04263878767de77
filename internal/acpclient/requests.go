package acpclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/acpclient/workspace"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
	"github.com/deskhand-engine/deskhand/messages"
)

// maxReplies bounds the replies owed to an agent that asks without reading.
const maxReplies = 4096

// handler answers one of the agent's requests with a JSON result.
type handler func(t *turn, ctx context.Context, params gjson.Result) (any, error)

// receive runs on the reader's goroutine, so it never waits.
func (p *Process) receive(message jsonrpc.Message) {
	params := gjson.ParseBytes(message.Params)
	p.mu.Lock()
	id := params.Get("sessionId").Str
	s, loading := p.sessions[id], p.replays[id]
	p.mu.Unlock()
	if loading != nil && params.Get("update.sessionUpdate").Str == "user_message_chunk" {
		loading.hear(contentText(params.Get("update.content")))
	}
	if message.ID == nil {
		p.notified(s, message.Method, params)
		return
	}
	owed := p.replies.Add(1)
	if owed > maxReplies {
		p.conn.Fail(fmt.Errorf("%w: it sent %d requests without reading the answers", jsonrpc.ErrBroken, maxReplies))
		return
	}
	answer, release := route(s, message, params)
	go func() {
		defer p.replies.Add(-1)
		defer release()
		result, err := answer()
		p.reply(message.ID, result, err)
	}()
}

// notified takes a notification. s is nil if it names no session of ours.
func (p *Process) notified(s *session, method string, params gjson.Result) {
	switch {
	case method == "$/cancel_request":
		p.withdraw(params.Get("requestId").Raw)
	case s == nil:
	case method == "session/update":
		p.update(s, params.Get("update"))
	case method == copilotEventMethod:
		if t := s.turn.Load(); t != nil {
			t.hearCopilotEvent(params)
		}
	}
}

func (p *Process) update(s *session, update gjson.Result) {
	kind := update.Get("sessionUpdate").Str
	if kind == "config_option_update" {
		if menu, found := readMenu(update, p.hides); found {
			s.setMenu(menu)
		}
	}
	if kind == "config_option_update" || kind == "current_mode_update" {
		s.changeOptions(func(m optionMenu) optionMenu { return m.updatedBy(update) })
	}
	if size := update.Get("size"); kind == "usage_update" && size.Int() > 0 {
		p.launcher.contexts.Store(s.menu().current, size.Int())
	}
	t := s.turn.Load()
	taken := t != nil && t.update(kind, update)
	if kind == "agent_message_chunk" && (taken || contentText(update.Get("content")) != "") && !p.isNotice(update) {
		p.heardText(s, taken)
	}
}

// route returns the work that answers a request, and what to call once the answer
// has been written and takes no more memory. Outside a turn there is nobody to
// act for, so nothing is granted and no file is touched.
func route(s *session, message jsonrpc.Message, params gjson.Result) (answer func() (any, error), release func()) {
	var handle handler
	var fallback any
	refusal := errors.New("the session has no turn in progress, or too many requests at once")
	switch message.Method {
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
		t := s.turn.Load()
		if r := t.beginServing(string(message.ID), params); r != nil {
			return func() (any, error) {
				defer t.handlers.Done()
				return handle(t, r.ctx, params)
			}, func() { t.endServing(r) }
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

func (t *turn) readFile(_ context.Context, params gjson.Result) (any, error) {
	line, limit := params.Get("line").Int(), int64(workspace.NoLimit)
	if given := params.Get("limit"); given.Type != gjson.Null {
		limit = given.Int()
		if given.Type != gjson.Number || limit < 0 {
			return nil, errors.New("limit must be a number of lines, not below 0")
		}
	}
	content, err := t.process.files.Read(params.Get("path").Str, int(line), int(limit))
	if errors.Is(err, fs.ErrNotExist) && t.process.quirks.missingIsEmpty {
		err = nil
	}
	return readResult{content}, t.noteRefusal(err)
}

func (t *turn) writeFile(ctx context.Context, params gjson.Result) (any, error) {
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
		if err := t.ask(ctx, kindEdit, "write "+target, content.Str); err != nil {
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
