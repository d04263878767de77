package acpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// writeTimeout is how long an agent may leave its input unread.
	writeTimeout = 30 * time.Second
	// cancelWait is how long Stop stays for session/cancel to be written.
	cancelWait = 100 * time.Millisecond
	// wakeWait is how long wake holds a message back.
	wakeWait = 5 * time.Second
)

type rpcError = jsonrpc.Error

// exchange is one request to the agent. It runs apart from its caller, because a
// write cut short by one caller would break the connection for all.
type exchange struct {
	written chan struct{} // closed once the write has ended, well or not
	unsent  bool          // set before written is closed

	done   chan struct{}
	result gjson.Result
	err    error
}

func (p *Process) send(method string, params any) *exchange {
	x := &exchange{written: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(x.done)
		var pending *jsonrpc.Pending
		x.err = p.write(params, func(ctx context.Context, body []byte) (err error) {
			pending, err = p.conn.Send(ctx, method, body)
			return err
		})
		x.unsent = errors.Is(x.err, jsonrpc.ErrNotSent)
		close(x.written)
		if x.err == nil {
			var result []byte
			result, x.err = pending.Result()
			x.result = gjson.ParseBytes(result)
		}
		switch {
		case errors.Is(x.err, jsonrpc.ErrClosed):
			<-p.done
			x.err = p.err
		case x.unsent:
			x.err = chaterr.New(messages.ChatInvalidRequest, "%s: %w", method, x.err)
		}
	}()
	return x
}

// write encodes a message and gives up on an agent that will not take it.
func (p *Process) write(message any, write func(context.Context, []byte) error) error {
	body, err := json.Marshal(message)
	if err != nil {
		return errors.Join(jsonrpc.ErrNotSent, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	err = write(ctx, body)
	if errors.Is(err, context.DeadlineExceeded) {
		p.conn.Fail(fmt.Errorf("%w: it left its input unread for %v", jsonrpc.ErrBroken, writeTimeout))
		return errors.Join(jsonrpc.ErrClosed, err)
	}
	return err
}

func isDone(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// call makes any request but a prompt.
func (p *Process) call(ctx context.Context, c *Conversation, method string, params any) (gjson.Result, error) {
	if ctx.Err() != nil {
		return gjson.Result{}, chaterr.Ended(ctx)
	}
	x := p.send(method, params)
	timer := time.NewTimer(p.profile.StartTimeout)
	defer timer.Stop()
	var err *messages.ChatError
	select {
	case <-x.done:
		return x.result, x.err
	case <-ctx.Done():
		err = chaterr.Ended(ctx)
	case <-timer.C:
		err = chaterr.New(messages.ChatTimeout, "%s took longer than %v", p.profile.Label, p.profile.StartTimeout)
	}
	c.unanswered = x
	err.Message += fmt.Sprintf(" (no answer to %s)%s", method, p.stderr())
	return gjson.Result{}, err
}

// wake makes a harmless request just before a message that must not be lost.
// OpenCode passes each message to its own HTTP server, which closes a connection
// after six idle seconds. If the two cross, a prompt fails, and the answer to a
// permission request vanishes, which hangs the turn. This request takes that
// risk instead, so its result does not matter.
func (p *Process) wake(ctx context.Context) {
	if !p.quirks.needsWaking {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, wakeWait)
	defer cancel()
	_, _ = p.call(ctx, new(Conversation), "session/list", listParams{p.files.Dir()})
}

// cancel sends session/cancel after the prompt. It does not wait, since the
// caller's deadline may have passed and the agent may not be reading.
func (p *Process) cancel(prompt *exchange, s *session) {
	told := make(chan struct{})
	p.mu.Lock()
	s.told = told
	p.mu.Unlock()
	go func() {
		defer close(told)
		<-prompt.written
		_ = p.write(sessionParams{s.id}, func(ctx context.Context, body []byte) error {
			return p.conn.Notify(ctx, "session/cancel", body)
		})
	}()
}

// flushCancels gives the cancellations under way a moment to be written.
func (p *Process) flushCancels() {
	var pending []<-chan struct{}
	p.mu.Lock()
	for _, s := range p.byConversation {
		if s.told != nil {
			pending = append(pending, s.told)
		}
	}
	p.mu.Unlock()
	awaitAll(pending, cancelWait)
}

func awaitAll(pending []<-chan struct{}, wait time.Duration) {
	limit := time.After(wait)
	for _, done := range pending {
		select {
		case <-done:
		case <-limit:
			return
		}
	}
}

// Settle waits for the agent to end a call that c gave up on, for at most the
// profile's StopTimeout. It reports whether the process is still fit for use. If
// not, the call may run on until the process is killed.
func (p *Process) Settle(c *Conversation) bool {
	if x := c.unanswered; x != nil {
		c.unanswered = nil
		select {
		case <-x.done:
			if s := p.sessionOf(c); s != nil {
				s.after.begin(false, p.lateTextWait(false))
			}
		case <-time.After(p.profile.StopTimeout):
			c.sessionID = "" // no other process may take up a session that still runs here
			return false
		}
	}
	return p.alive()
}
