// Package acp says how the engine runs agents that speak the Agent Client Protocol.
// A [Profile] goes in deskhand.Config.Agents; the shipped agents need none.
package acp

import (
	"context"
	"io"
	"time"
)

// Profile says how to run one agent. A profile that has the Name of a shipped
// one takes that one's value for each field that it leaves unset.
type Profile struct {
	// Name identifies the agent, in approval keys too. It is made of letters,
	// digits, '.', '_' and '-'.
	Name string
	// Label is the name that messages use. Default: Name.
	Label string

	// Command is the program and its arguments. The program is found from the
	// current directory, but runs in the workspace.
	Command []string
	// InProcess, if set, runs instead of a program and is given Command's
	// arguments. It must return promptly once ctx is cancelled.
	InProcess func(ctx context.Context, args, env []string, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int
	// CommandVar and ArgsVar name variables that, when set, replace the program
	// and the arguments (shell-style words). Default: none, except for a shipped
	// profile's own Command.
	CommandVar, ArgsVar string
	// Env holds NAME=value overrides of the agent's environment, which is the
	// host's without its secrets. An empty value removes the variable.
	Env []string
	// Credentials names the host's secret variables that the agent does inherit;
	// "*" stands for any text. Default: those of the providers that a shipped agent
	// can use, and for any other agent the API keys of well-known model providers.
	Credentials []string
	// IsolateEnv makes the agent inherit nothing, so that it gets Env alone.
	// Default: false.
	IsolateEnv bool
	// Workspace is where the agent works unless a request says otherwise.
	// Default: the current directory.
	Workspace string
	// Protected lists files and directories that the file bridge neither reads nor
	// writes. Default: credential stores and the engine's state directory alone.
	Protected []string
	// TrustProject lets a tested agent follow all of its workspace's own settings, which
	// can allow commands and start programs. Default: only instructions and deny rules.
	TrustProject bool

	// Mode, Effort and Options are for requests that leave those fields unset.
	// Default: the agent's own choices, except that a shipped agent is put in a
	// mode in which it asks before it acts.
	Mode, Effort string
	Options      map[string]string

	// InstallHint and LoginHint are the remedies that errors give for a missing
	// program and for a signed-out agent. Default: none.
	InstallHint, LoginHint string
	// AuthMethod is the method to authenticate with when the agent asks for it.
	// Default: none, since a method may open a browser.
	AuthMethod string
	// ModelDisabled hides a model, given its id and its raw entry in the agent's
	// list. Default: only entries marked "disabled" are hidden.
	ModelDisabled func(id string, entry []byte) bool
	// ExplainExit may turn the stderr of an agent that exited into advice.
	// Default: none.
	ExplainExit func(stderr string) string
	// CumulativeUsage says that the agent reports a session's total token usage
	// rather than the turn's. Default: false.
	CumulativeUsage bool

	// Timeout bounds a request: queueing, start and turn. Default: 15 minutes.
	Timeout time.Duration
	// IdleTimeout bounds the agent's silence, except while it waits for an
	// approval. Default: 10 minutes.
	IdleTimeout time.Duration
	// StartTimeout bounds each step before the prompt, such as the handshake.
	// Default: 2 minutes.
	StartTimeout time.Duration
	// ListTimeout bounds listing models. Default: 15 seconds.
	ListTimeout time.Duration
	// StopTimeout bounds each wait for the agent to comply: with a cancellation,
	// and with stopping. Default: 5 seconds.
	StopTimeout time.Duration

	// Pool bounds the agent's processes.
	Pool PoolOptions
}

// PoolOptions bounds the processes of one agent and the requests on them.
type PoolOptions struct {
	// MaxProcesses is the most that run at once. Default: 4.
	MaxProcesses int
	// MaxTurns is the most turns that one process runs at once. Default: 4.
	MaxTurns int
	// MaxQueue is the most requests that wait for room. Default: 256.
	MaxQueue int
	// MaxSessions is how many sessions a process opens before it is retired,
	// since some agents never free one. Default: 32.
	MaxSessions int
	// MaxConversations is how many named conversations are kept open. Beyond it the
	// least recently used loses its grants, and is restored when next used. Default: 1024.
	MaxConversations int
	// KeepIdle is how long an unused process stays warm. Default: 5 minutes.
	KeepIdle time.Duration
	// PerRequest gives each request a process of its own. Default: false.
	PerRequest bool
}
