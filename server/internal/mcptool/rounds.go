package mcptool

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand"
)

const (
	// From this protocol on a server cannot ask. It returns its question, and
	// the client sends the call again with the answer.
	roundTripProtocol = "2026-07-28"
	inputName         = "approval"
	// keepResult is how long a call that ended between rounds, as on an
	// approval's timeout, waits for its client to come back.
	keepResult = 10 * time.Minute
)

var errUnknownState = &jsonrpc.Error{
	Code:    jsonrpc.CodeInvalidParams,
	Message: "the requestState is unknown, used or expired, so this request sent nothing; capture the screen before trying again",
}

// rounds runs each call once, however many rounds its questions take. Between
// rounds the call is parked, still waiting at the gate.
type rounds struct {
	life context.Context // ends when the client goes
	runs sync.WaitGroup

	mu     sync.Mutex
	parked map[string]*run // by request state, which is good for one round
}

// A run is one call of the engine.
type run struct {
	cancel    context.CancelFunc
	questions chan openQuestion
	done      chan struct{}
	result    deskhand.Result // set when done closes

	// asked and state belong to the latest round.
	asked openQuestion
	state string
}

type openQuestion struct {
	form   *mcp.ElicitParams
	answer chan *mcp.ElicitResult
}

func (r *rounds) start(ctx context.Context, do func(context.Context) deskhand.Result) (*mcp.CallToolResult, error) {
	call := &run{questions: make(chan openQuestion), done: make(chan struct{})}
	callCtx, cancel := context.WithCancel(context.WithValue(r.life, formKey{}, &form{elicit: call.elicit}))
	call.cancel = cancel
	if ctx.Err() != nil {
		cancel()
	}
	r.runs.Go(func() {
		defer cancel()
		call.result = do(callCtx)
		close(call.done)
		r.expire(callCtx, call)
	})
	return r.await(ctx, call), nil
}

func (r *rounds) resume(ctx context.Context, params *mcp.CallToolParamsRaw) (*mcp.CallToolResult, error) {
	r.mu.Lock()
	call := r.parked[params.RequestState]
	delete(r.parked, params.RequestState)
	r.mu.Unlock()
	if call == nil {
		return nil, errUnknownState
	}
	if ctx.Err() == nil {
		reply, _ := params.InputResponses[inputName].(*mcp.ElicitResult) // None is a denial.
		call.asked.answer <- reply
	}
	return r.await(ctx, call), nil
}

// await ends a round, with the call's result or its next question.
func (r *rounds) await(ctx context.Context, call *run) *mcp.CallToolResult {
	select {
	case question := <-call.questions:
		if state, ok := r.park(ctx, call, question); ok {
			return &mcp.CallToolResult{RequestState: state, InputRequests: mcp.InputRequestMap{inputName: question.form}}
		}
	case <-call.done:
	case <-ctx.Done():
	}
	call.cancel()
	<-call.done
	return toolResult(call.result)
}

func (r *rounds) park(ctx context.Context, call *run, question openQuestion) (state string, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		return "", false
	}
	select {
	case <-call.done: // It may be past expire, which would leave it parked for good.
		return "", false
	default:
	}
	call.asked, call.state = question, rand.Text()
	r.parked[call.state] = call
	return call.state, true
}

// expire forgets a finished call once its result is collected or stale.
func (r *rounds) expire(ctx context.Context, call *run) {
	select {
	case <-ctx.Done():
	case <-time.After(keepResult):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.parked, call.state)
}

func (c *run) elicit(ctx context.Context, form *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	question := openQuestion{form, make(chan *mcp.ElicitResult, 1)}
	select {
	case c.questions <- question:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case reply := <-question.answer:
		return reply, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
