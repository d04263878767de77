package sim

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/deskhand-engine/deskhand/sim/internal/agentwire"
)

const (
	agentCrashStatus  = 3
	agentKilledStatus = 137
	agentMaxFrame     = 256 << 20
)

// An agentProcess is one call of Agent.Run.
type agentProcess struct {
	*Agent
	number         int
	env            []string
	stdin          io.ReadCloser
	stdout, stderr io.WriteCloser
	conn           *agentwire.Conn

	running context.Context // ends at an exit, a kill or a freeze
	halt    context.CancelFunc
	status  chan int
	logging sync.RWMutex // lets the exit wait for entries being logged
	deaf    atomic.Bool
	lingers atomic.Bool

	// The rest belongs to the goroutine that reads stdin.
	connected     context.Context // also ends with stdin
	replies       sync.WaitGroup
	sessions      map[string]*agentSession
	opened        int
	authenticated bool
}

// run waits for none of its goroutines: a read of a real stdin cannot be
// interrupted. Each ends with the streams or with p.running.
func (p *agentProcess) run(ctx context.Context, args []string) int {
	p.running, p.halt = context.WithCancel(ctx)
	p.conn = agentwire.NewConn(p.stdout)
	p.status = make(chan int, 1)
	p.sessions = map[string]*agentSession{}
	closeStreams := func() { _, _, _ = p.stdin.Close(), p.stdout.Close(), p.stderr.Close() }
	defer closeStreams()
	defer context.AfterFunc(ctx, closeStreams)()

	go p.main(args)
	status := agentKilledStatus
	select {
	case status = <-p.status:
	case <-ctx.Done():
	}
	p.halt()
	if status == agentCrashStatus {
		_, _ = io.WriteString(p.stderr, p.opts.CrashText+"\n")
	}
	p.logging.Lock()
	defer p.logging.Unlock()
	p.record(AgentEvent{Kind: AgentExited, Process: p.number, Text: strconv.Itoa(status)})
	return status
}

func (p *agentProcess) main(args []string) {
	if slices.Contains(args, "--help") {
		if p.observe(AgentEvent{Kind: AgentProbed, Text: strings.Join(args, " ")}) != AgentHang {
			p.conn.Write(p.running, []byte(p.opts.Help))
			p.exit(0)
		}
		return
	}
	if p.observe(AgentEvent{Kind: AgentStarted, Text: strings.Join(args, " ")}) == AgentHang {
		return
	}
	var disconnect context.CancelFunc
	p.connected, disconnect = context.WithCancel(p.running)
	lines := bufio.NewScanner(p.stdin)
	lines.Buffer(nil, agentMaxFrame)
	for !p.deaf.Load() && lines.Scan() && !p.deaf.Load() {
		p.receive(lines.Bytes())
	}
	if p.deaf.Load() || p.lingers.Load() {
		<-p.running.Done()
	}
	disconnect()
	p.replies.Wait()
	p.exit(0)
}

// exit ends the process, unless it is frozen or has ended.
func (p *agentProcess) exit(status int) {
	if p.running.Err() != nil {
		return
	}
	p.halt()
	select {
	case p.status <- status:
	default:
	}
}

// log records an event, and reports whether the process lived to see it.
func (p *agentProcess) log(event AgentEvent) bool {
	p.logging.RLock()
	defer p.logging.RUnlock()
	if p.running.Err() != nil {
		return false
	}
	event.Process = p.number
	p.record(event)
	return true
}

func (p *agentProcess) receive(line []byte) {
	var message agentwire.Message
	var params agentParams
	err := json.Unmarshal(line, &message)
	if err == nil && message.Params != nil {
		err = json.Unmarshal(message.Params, &params)
	}
	switch {
	case err != nil, message.Version != "2.0", message.Method == "" && !p.conn.Deliver(message):
		p.log(AgentEvent{Kind: AgentConfused, Text: string(line)})
	case message.Method != "":
		p.serve(message, params)
	}
}

// serve acts on a message before the next is read, but for a turn's script.
// Replies never hold up reading.
func (p *agentProcess) serve(request agentwire.Message, params agentParams) {
	if strings.HasPrefix(request.Method, "_") && request.ID != nil { // It has no extensions, and they take no faults.
		_, refusal := p.handle(request.Method, params)
		p.replies.Go(func() { p.answer(agentwire.Message{ID: request.ID, Error: refusal}, "") })
		return
	}
	event := AgentEvent{Kind: AgentRequested, Session: params.SessionID, Method: request.Method, Text: string(request.Params)}
	if request.Method == "session/prompt" {
		event.Kind, event.Text = AgentPrompted, params.text()
	}
	fault := p.observe(event)
	if fault == AgentHang || p.running.Err() != nil {
		return
	}
	reply := agentwire.Message{ID: request.ID, Error: p.refusal(fault, params.SessionID)}
	if reply.Error == nil && event.Kind == AgentPrompted {
		var turn *AgentTurn
		if turn, reply.Error = p.newTurn(params, event.Text, fault); turn != nil {
			p.replies.Go(func() { turn.play(request.ID) })
			return
		}
	}
	if reply.Error == nil {
		var result agentwire.Object
		if result, reply.Error = p.handle(request.Method, params); reply.Error == nil {
			reply.Result = agentwire.Encode(result)
		}
	}
	if request.ID == nil {
		return
	}
	p.replies.Go(func() {
		if request.Method == "session/load" && reply.Error == nil {
			p.chunk(params.SessionID, "user_message_chunk", "earlier question")
			p.chunk(params.SessionID, "agent_message_chunk", "earlier answer")
		}
		p.answer(reply, fault)
	})
}

func (p *agentProcess) update(session string, update any) {
	p.conn.Notify(p.running, "session/update", struct {
		SessionID string `json:"sessionId"`
		Update    any    `json:"update"`
	}{session, update})
}

func (p *agentProcess) chunk(session, kind, text string) {
	p.update(session, struct {
		Kind    string     `json:"sessionUpdate"`
		Content agentBlock `json:"content"`
	}{kind, agentBlock{Type: "text", Text: text}})
}
