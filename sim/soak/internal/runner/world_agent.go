package runner

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/workload"
)

// A prompt tells the agent what to do and how to fail, which works alike in
// this process and in a child.
const promptFormat = "%s tool=%q before=%q during=%q"

func promptFor(call *history.Call) string {
	before, during := call.Trouble.Agent, sim.AgentFault("")
	if call.Trouble.MidTurn {
		before, during = during, before
	}
	return fmt.Sprintf(promptFormat, call.Inputs[0].Text(), call.Tool, before, during)
}

type instructions struct {
	text, tool     string
	before, during sim.AgentFault
}

func readInstructions(prompt string) (o instructions) {
	if at := strings.LastIndex(prompt, history.Marker); at >= 0 {
		_, _ = fmt.Sscanf(prompt[at:], promptFormat, &o.text, &o.tool, &o.before, &o.during)
	}
	return o
}

// newAgent returns an agent that follows its instructions. due gives the fault, if
// any, for a request that is not a prompt.
func newAgent(delay time.Duration, log func(sim.AgentEvent), due func(method string) sim.AgentFault) *sim.Agent {
	return sim.NewAgent(sim.AgentOptions{
		Resume: true, Close: true, Delay: delay, OnEvent: log, OversizedBytes: 65 << 20, CrashText: "could not answer " + history.Marker,
		Fault: func(e sim.AgentEvent) sim.AgentFault {
			if e.Kind == sim.AgentPrompted {
				return readInstructions(e.Text).before
			}
			return due(e.Method)
		},
		Script: func(_ context.Context, turn *sim.AgentTurn) error {
			o := readInstructions(turn.Text)
			turn.Update([]byte(`{"sessionUpdate":"tool_call","toolCallId":"work","status":"completed"}`)) // The protocol has an agent show its work.
			turn.Effect(o.text)
			turn.Say(o.text)
			turn.Fail(o.during)
			if o.tool != "" && turn.Ask(o.tool, o.text) {
				turn.Effect(o.text + " acp:" + workload.AnyAgent + ":" + o.tool)
			}
			return nil
		},
	})
}

// localAgent is an agent in this process.
type localAgent struct {
	agent *sim.Agent
	live  atomic.Int64

	mu     sync.Mutex
	events []sim.AgentEvent
	armed  map[string]sim.AgentFault // by method
}

func newLocalAgent(delay time.Duration) *localAgent {
	w := &localAgent{armed: map[string]sim.AgentFault{}}
	w.agent = newAgent(delay, func(e sim.AgentEvent) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.events = append(w.events, e)
	}, func(method string) sim.AgentFault {
		w.mu.Lock()
		defer w.mu.Unlock()
		defer delete(w.armed, method)
		return w.armed[method]
	})
	return w
}

func (w *localAgent) run(ctx context.Context, args, env []string, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int {
	w.live.Add(1)
	defer w.live.Add(-1)
	return w.agent.Run(ctx, args, env, stdin, stdout, stderr)
}

func (w *localAgent) drain(add func(history.Entry)) {
	w.mu.Lock()
	events := w.events
	w.events = nil
	w.mu.Unlock()
	for i := range events {
		add(history.Entry{Kind: history.Agent, AgentEvent: &events[i]})
	}
}

func (w *localAgent) prepare(s *nemesis.Plan) {
	if s.AgentFault != "" {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.armed[s.AgentMethod] = s.AgentFault
	}
}

func (w *localAgent) heal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.armed)
}

func (*localAgent) apply(nemesis.Act) bool { return false }
func (w *localAgent) running() int         { return int(w.live.Load()) }
func (*localAgent) close() error           { return nil }

// childAgent is an agent whose processes are real. They append to a log in its
// folder, and each armed fault is a file there, which whoever removes it suffers.
type childAgent struct {
	dir     string
	log     *os.File
	lines   *bufio.Reader
	partial []byte
	err     error // of arming a fault
}

const agentLog = "log.jsonl"

func armedFile(dir, method string) string {
	return filepath.Join(dir, "armed-"+strings.ReplaceAll(method, "/", "-"))
}

func newChildAgent(dir string) (*childAgent, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(filepath.Join(dir, agentLog), os.O_RDONLY|os.O_CREATE, 0o600)
	return &childAgent{dir: dir, log: log, lines: bufio.NewReader(log)}, err
}

func (w *childAgent) drain(add func(history.Entry)) {
	for {
		line, err := w.lines.ReadBytes('\n')
		w.partial = append(w.partial, line...)
		if err != nil {
			return
		}
		var e sim.AgentEvent
		if json.Unmarshal(w.partial, &e) == nil { // A kill can cut a line short.
			add(history.Entry{Kind: history.Agent, AgentEvent: &e})
		}
		w.partial = nil
	}
}

func (w *childAgent) prepare(s *nemesis.Plan) {
	if s.AgentFault != "" && w.err == nil {
		w.err = os.WriteFile(armedFile(w.dir, s.AgentMethod), []byte(s.AgentFault), 0o600)
	}
}

func (w *childAgent) heal() {
	armed, _ := filepath.Glob(armedFile(w.dir, "*"))
	for _, path := range armed {
		_ = os.Remove(path) // A child may have been first.
	}
}

func (*childAgent) apply(nemesis.Act) bool { return false }
func (*childAgent) running() int           { return 0 }
func (w *childAgent) close() error         { return errors.Join(w.err, w.log.Close()) }

func agentMain(dir string, delay time.Duration) int {
	log, err := os.OpenFile(filepath.Join(dir, agentLog), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return newAgent(delay, func(e sim.AgentEvent) {
		line, _ := json.Marshal(e)
		_, _ = fmt.Fprintf(log, "\n%s\n", line)
	}, func(method string) sim.AgentFault {
		fault, err := os.ReadFile(armedFile(dir, method))
		if err != nil || os.Remove(armedFile(dir, method)) != nil {
			return ""
		}
		return sim.AgentFault(fault)
	}).Run(context.Background(), nil, os.Environ(), os.Stdin, os.Stdout, os.Stderr)
}
