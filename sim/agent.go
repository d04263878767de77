package sim

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"
)

// AgentOptions configures a simulated ACP agent. The zero value is a healthy
// agent that repeats each prompt. Its functions are called concurrently.
type AgentOptions struct {
	// Script plays one turn; ctx ends when the turn is cancelled or the process
	// dies. An error becomes the prompt's JSON-RPC error. Default: say the
	// prompt's text back.
	Script func(ctx context.Context, turn *AgentTurn) error
	// Fault chooses what goes wrong with an AgentStarted, AgentProbed,
	// AgentRequested or AgentPrompted event; "" is nothing. Default: no faults.
	Fault func(AgentEvent) AgentFault
	// OnEvent receives the agent's log, and must not block. Default: the log
	// is kept for Events.
	OnEvent func(AgentEvent)

	// Models are offered to each session, which starts on the first. Default: none.
	Models []string
	// DisabledModels are listed too, marked as Copilot marks them, and cannot
	// be selected. Default: none.
	DisabledModels []string
	// ModelStyle is how models are listed and selected. Default: a flat config option.
	ModelStyle AgentModelStyle
	// Options are config options: the values of each id, of which a session starts
	// on the first. "mode" and "effort" get their categories. Default: none.
	Options map[string][]string
	// Auth is what a session needs first. Default: nothing.
	Auth AgentAuth
	// Load, Resume, Close, Delete and Images turn on those capabilities. Any process can
	// load or resume the session of any other; a load replays the one exchange
	// "earlier question", "earlier answer". Default: off.
	Load, Resume, Close, Delete, Images bool
	// ProtocolVersion is the answer to initialize. Default: 1.
	ProtocolVersion int
	// Help is printed for --help. Default: a usage text that names --acp.
	Help string

	// CrashText goes to stderr when a fault ends the process with status 3.
	// Default: "simulated agent crashed".
	CrashText string
	// Delay is the time that the slow faults take. Default: 250 ms.
	Delay time.Duration
	// OversizedBytes is the length of an AgentOversized frame. Default: 256 MiB.
	OversizedBytes int
}

// AgentModelStyle is a way to offer models.
type AgentModelStyle string

// The styles besides a flat config option.
const (
	AgentModelsGrouped AgentModelStyle = "grouped" // a config option with groups
	AgentModelsLegacy  AgentModelStyle = "legacy"  // the models field and session/set_model
)

// AgentAuth is what a simulated agent requires before it opens a session.
type AgentAuth string

// Until the requirement is met, opening a session fails with code -32000.
const (
	AgentAuthMethod AgentAuth = "method" // authenticate with the method "sim-login"
	AgentAuthLogin  AgentAuth = "login"  // a login elsewhere, so authenticate fails too
)

// An AgentEvent is an entry in the agent's own account of what happened.
type AgentEvent struct {
	Kind    AgentEventKind
	Process int    // counts the agent's calls of Run, from 1
	Session string // if the event has one
	Method  string // of the request or notification
	Text    string // see the kinds
}

// AgentEventKind says what an AgentEvent records.
type AgentEventKind string

// The kinds of event, each with the meaning of its Text.
const (
	AgentStarted   AgentEventKind = "started"   // the arguments
	AgentProbed    AgentEventKind = "probed"    // the arguments, --help among them
	AgentRequested AgentEventKind = "requested" // the params of any message but a prompt
	AgentPrompted  AgentEventKind = "prompted"  // the prompt's text
	AgentAnswered  AgentEventKind = "answered"  // the kind of permission option chosen, or "cancelled"
	AgentActed     AgentEventKind = "acted"     // the name given to AgentTurn.Effect
	AgentFaulted   AgentEventKind = "faulted"   // the fault
	AgentConfused  AgentEventKind = "confused"  // a line that a correct client never sends
	AgentExited    AgentEventKind = "exited"    // the exit status
)

// An Agent is a simulated agent CLI that speaks version 1 of ACP. Any number
// of its processes may run at once.
type Agent struct {
	opts AgentOptions

	mu        sync.Mutex
	processes int
	events    []AgentEvent
}

// NewAgent returns an agent with no process running.
func NewAgent(opts AgentOptions) *Agent {
	if opts.Script == nil {
		opts.Script = func(_ context.Context, turn *AgentTurn) error {
			turn.Say(turn.Text)
			return nil
		}
	}
	if opts.Fault == nil {
		opts.Fault = func(AgentEvent) AgentFault { return "" }
	}
	opts.ProtocolVersion = cmp.Or(opts.ProtocolVersion, 1)
	opts.Help = cmp.Or(opts.Help, "Usage: agent [--acp]\n\n  --acp  speak the Agent Client Protocol on stdio\n")
	opts.CrashText = cmp.Or(opts.CrashText, "simulated agent crashed")
	opts.Delay = cmp.Or(opts.Delay, 250*time.Millisecond)
	opts.OversizedBytes = cmp.Or(opts.OversizedBytes, 256<<20)
	return &Agent{opts: opts}
}

// Run is one process of the agent, and returns its exit status. Ending ctx
// kills it. A program becomes the agent by calling Run with its own arguments
// and standard streams.
func (a *Agent) Run(ctx context.Context, args, env []string, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int {
	a.mu.Lock()
	a.processes++
	number := a.processes
	a.mu.Unlock()
	p := &agentProcess{Agent: a, number: number, env: env, stdin: stdin, stdout: stdout, stderr: stderr}
	return p.run(ctx, args)
}

// Events returns the log so far. It is empty if AgentOptions.OnEvent is set.
func (a *Agent) Events() []AgentEvent {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.events)
}

func (a *Agent) record(event AgentEvent) {
	if a.opts.OnEvent != nil {
		a.opts.OnEvent(event)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.events = append(a.events, event)
}
