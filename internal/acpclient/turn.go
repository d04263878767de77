package acpclient

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/acpclient/guard"
	"github.com/deskhand-engine/deskhand/internal/acpclient/prompt"
	"github.com/deskhand-engine/deskhand/internal/acpclient/shape"
	"github.com/deskhand-engine/deskhand/internal/acpclient/toolcall"
	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/messages"
)

// TurnOptions connects a turn to its surroundings.
type TurnOptions struct {
	// OnChunk receives text and reasoning as they arrive. It must not block: it
	// runs on the reader that the process's sessions share. Default: none.
	OnChunk func(messages.ChatChunk)
	// OnWork receives the chunks that show tool calls and plans, in the same way.
	// Default: none.
	OnWork func(messages.ChatChunk)
	// OnWritten is called once the prompt is written, before the others, with a
	// chunk that adds nothing. It must not block. Default: none.
	OnWritten func(messages.ChatChunk)
	// Permit returns nil to grant a request, and must return once ctx ends. If its
	// error has a method Reason() string, the next prompt tells the agent that.
	// Default: everything is refused.
	Permit func(ctx context.Context, req messages.ApprovalRequest) error
	// Denies reports that a rule forbids an approval key. It is for the calls of
	// gated MCP tools, which skip Permit. Default: none is forbidden.
	Denies func(key string) bool

	// repair marks the second prompt of a request, whose options are already permitted.
	repair bool
	// answerID is the same for both prompts of a request whose session was lost.
	answerID string
	// stopped, if set, reports whether the text given to OnChunk has met a stop sequence.
	stopped func() bool
}

// turn is one prompt and all that the agent sends in answer.
type turn struct {
	process      *Process
	conversation *Conversation
	session      *session
	request      *messages.ChatRequest
	options      TurnOptions

	ctx      context.Context // ends with the turn, and with it the agent's requests
	abort    context.CancelCauseFunc
	handlers sync.WaitGroup
	stopped  chan struct{} // closed once the answer has met a stop sequence

	mu        sync.Mutex
	over      bool
	spoke     bool // text has arrived
	worked    bool // the agent has shown a call or a plan, or has asked us for something
	resumed   bool // its model has gone on after one of its calls
	refused   bool // the gate has refused a request
	heard     time.Time
	serving   []*agentRequest
	speech    speech
	denials   []note
	answer    answer
	calls     callLog
	workShown int            // bytes
	editable  map[string]int // writes that approved edits still cover, by path
	warnings  []messages.ChatWarning
}

// Validate reports what is wrong with a request, whichever agent it is for.
func Validate(req *messages.ChatRequest) error {
	if err := prompt.Validate(req); err != nil {
		return chaterr.New(messages.ChatInvalidRequest, "%w", err)
	}
	if _, err := shape.Of(req); err != nil {
		return chaterr.New(messages.ChatInvalidRequest, "%w", err)
	}
	for i, server := range req.MCPServers {
		address, err := url.Parse(server.URL)
		if err != nil || address.Scheme != "http" && address.Scheme != "https" || !validName.MatchString(server.Name) {
			return chaterr.New(messages.ChatInvalidRequest, "MCP server %d needs a plain name and an http or https URL", i)
		}
	}
	return nil
}

// runTurn returns the answer as the agent gave it. The prompt is written a second
// time only if the agent had lost the session, and so did nothing with the first.
func (p *Process) runTurn(ctx context.Context, c *Conversation, req *messages.ChatRequest, options TurnOptions) (*messages.ChatResponse, error) {
	options.answerID = "chatcmpl-" + rand.Text()
	opened := c.opened
	t := p.newTurn(c, req, options)
	res, err := t.run(ctx)
	lostOldSession := t.session != nil && c.sessionID == "" && c.opened == opened
	if err == nil || !lostOldSession || !chaterr.From(err).SafeToRepeat() || t.answer.reasoning.Len() > 0 || c.unanswered != nil || !p.alive() || options.repair {
		return res, err
	}
	if t.answer.begun {
		options.OnWritten = nil
	}
	res, err = p.newTurn(c, req, options).run(ctx)
	if t.answer.begun && errors.Is(err, messages.NotSent) {
		return nil, p.failure(err, messages.Refused) // The first try was written.
	}
	return res, err
}

func (p *Process) newTurn(c *Conversation, req *messages.ChatRequest, options TurnOptions) *turn {
	return &turn{
		process: p, conversation: c, request: c.complete(req), options: options, speech: speech{ids: map[string]bool{}},
		calls: callLog{byID: map[string]*agentCall{}}, editable: map[string]int{}, stopped: make(chan struct{}),
	}
}

// run writes one prompt at most once.
func (t *turn) run(ctx context.Context) (*messages.ChatResponse, error) {
	p := t.process
	t.ctx, t.abort = context.WithCancelCause(ctx)
	defer t.abort(nil)

	origin, blocks, err := t.prepare()
	if err != nil {
		t.distrustSession(err)
		return nil, p.failure(err, messages.NotSent)
	}
	t.answer = newAnswer(t.session.menu().current, toolcall.NewScanner(prompt.Allowed(t.request)), t.options)
	t.heard = time.Now()
	if t.session.after.clear() {
		t.warn(messages.WarnLateText, "the previous answer is incomplete: the agent sent more text after that turn had returned")
	}
	t.session.turn.Store(t)
	call := p.send("session/prompt", promptParams{t.session.id, blocks})
	reply, err := t.await(call)
	if err != nil {
		return nil, t.fail(call, err, messages.Unknown)
	}
	stop := reply.Get("stopReason").Str
	complete := t.awaitLateText(stop)
	t.end()
	t.trustDoubtful()
	usage := t.usage(reply.Get("usage"))
	switch failure := t.reportedFailure(stop, usage, complete); {
	case t.answer.overflowed:
		return nil, t.fail(call, errAnswerTooLong(), messages.Unknown)
	case failure != nil:
		return nil, t.fail(call, failure, messages.Delivered)
	case !complete:
		return nil, t.fail(call, chaterr.Ended(t.ctx), messages.Delivered)
	}
	return t.succeed(stop, origin, usage), nil
}

func (t *turn) prepare() (origin messages.SessionOrigin, blocks []contentBlock, err error) {
	p := t.process
	if len(t.request.MCPServers) > 0 && !p.can.httpMCP {
		return "", nil, chaterr.New(messages.ChatInvalidRequest, "%s does not take MCP servers over HTTP: use another agent", p.profile.Label)
	}
	if len(t.request.MCPServers) > 0 && p.guarded.NoMCP {
		return "", nil, chaterr.New(messages.ChatInvalidRequest, "%s has no MCP tools while it leaves out %s; %s", p.profile.Label, p.guarded.Ignored[0], guard.Remedy)
	}
	if t.session, origin, err = p.open(t.ctx, t.conversation, t.request); err != nil {
		return "", nil, err
	}
	rendered := prompt.Render(t.request, t.conversation.history, slices.Concat(t.turnLabel(), t.toolHints(), t.projectNotes(), t.conversation.noteTexts())...)
	if blocks, err = p.blocksOf(rendered); err != nil {
		return "", nil, err
	}
	if err := t.selectModel(t.ctx); err != nil {
		return "", nil, err
	}
	if err := t.selectOptions(); err != nil {
		return "", nil, err
	}
	p.wake(t.ctx)
	if t.ctx.Err() != nil {
		return "", nil, chaterr.Ended(t.ctx)
	}
	return origin, blocks, nil
}

// blocksOf refuses an attachment that the agent would not give to its model.
func (p *Process) blocksOf(rendered prompt.Prompt) ([]contentBlock, error) {
	refuse := func(what string) error {
		return chaterr.New(messages.ChatInvalidRequest, "%s does not take %s: remove them or use another agent", p.profile.Label, what)
	}
	blocks := []contentBlock{{Type: "text", Text: rendered.Text}}
	for _, image := range rendered.Images {
		if !p.can.images {
			return nil, refuse("images")
		}
		blocks = append(blocks, contentBlock{Type: "image", MIMEType: image.MIMEType, Data: image.Base64})
	}
	for _, file := range rendered.Files {
		switch {
		case !p.can.files:
			return nil, refuse("files")
		case file.Text == nil && p.quirks.dropsPDFs:
			return nil, refuse("PDFs")
		}
		blocks = append(blocks, contentBlock{Type: "resource", Resource: &resource{file.URI, file.MIMEType, file.Text, file.Base64}})
	}
	return blocks, nil
}

// await waits for the prompt's result while the agent shows signs of life.
func (t *turn) await(call *exchange) (gjson.Result, error) {
	limit := t.process.profile.IdleTimeout
	timer := time.NewTimer(limit)
	defer timer.Stop()
	written, stopped := call.written, t.stopped
	for {
		select {
		case <-stopped:
			stopped = nil
			t.process.cancel(call, t.session)
		case <-written:
			written = nil
			t.noteWritten(call)
		case <-call.done:
			t.noteWritten(call)
			if call.err == nil && !call.result.IsObject() {
				return call.result, chaterr.New(messages.ChatAgentError, "%s ended the turn with a result that is not an object", t.process.profile.Label)
			}
			return call.result, call.err
		case <-t.ctx.Done():
			return gjson.Result{}, chaterr.Ended(t.ctx)
		case <-timer.C:
			silence := t.silence()
			if silence >= limit {
				return gjson.Result{}, chaterr.New(messages.ChatIdleTimeout, "%s sent nothing for %v: raise its idle timeout if its work takes longer%s",
					t.process.profile.Label, limit, t.process.stderr())
			}
			timer.Reset(limit - silence)
		}
	}
}

// noteWritten follows the end of the prompt's write, and may be repeated.
func (t *turn) noteWritten(call *exchange) {
	if !call.unsent {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.answer.begin()
	}
}

func (t *turn) silence() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.serving) > 0 {
		return 0 // it is we who keep the agent waiting
	}
	return time.Since(t.heard)
}

func (t *turn) hasSpoken() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.spoke
}

// didNothing follows the end of the turn. Text counts as a sign of work, since
// nothing obliges an agent to show its calls.
func (t *turn) didNothing() bool { return !t.worked && !t.answer.hasText }

// end stops listening and waits for the agent's requests, so that nothing is
// granted or written once Chat has returned.
func (t *turn) end() {
	t.session.turn.Store(nil)
	t.mu.Lock()
	first := !t.over
	t.over = true
	t.mu.Unlock()
	t.abort(nil)
	t.handlers.Wait()
	if first {
		t.settleSpeech()
	}
}

func (t *turn) warn(code, format string, args ...any) {
	const maxWarnings = 32
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.warnings) < maxWarnings {
		t.warnings = append(t.warnings, messages.ChatWarning{Code: code, Message: fmt.Sprintf(format, args...)})
	}
}

// update takes one session/update, on the reader's goroutine, unless the turn is over.
func (t *turn) update(kind string, update gjson.Result) (taken bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over {
		return false
	}
	t.heard = time.Now()
	t.resumed = t.resumed || t.calls.anyFinished && slices.Contains([]string{"agent_message_chunk", "agent_thought_chunk", "tool_call"}, kind)
	switch kind {
	case "agent_message_chunk":
		t.hearText(update)
	case "notice":
		t.hearNotice(update)
	case "session_info_update":
		t.hearStatus(update)
	case "agent_thought_chunk":
		t.hearThought(update)
	case "tool_call", "tool_call_update":
		t.hearCall(kind, update)
	case "plan":
		t.worked = true
		t.showPlan(update.Get("entries").Array())
	}
	if t.answer.overflowed {
		t.abort(errAnswerTooLong())
	}
	if t.options.stopped != nil && t.options.stopped() && !isDone(t.stopped) {
		close(t.stopped) // The caller will see nothing more, so the agent may do nothing more.
		t.withdrawWhere(func(*agentRequest) bool { return true })
	}
	return true
}

func (t *turn) hearCall(kind string, update gjson.Result) {
	t.worked = true
	t.trustDoubtful()
	if kind == "tool_call" && !fromSubagent(update) {
		t.answer.endMessage()
		t.speech.failed, t.speech.cause = false, ""
	}
	id := update.Get("toolCallId").Str
	call := t.calls.track(id, update)
	if call == nil {
		return
	}
	t.showCall(id, call)
	if call.finished() {
		t.withdrawWhere(func(r *agentRequest) bool { return r.toolCallID == id })
	}
}
