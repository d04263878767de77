// Package nemesis draws a session's faults from a seed. Like the workload, it
// never sees a result.
package nemesis

import (
	"math/rand/v2"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// Victim says what a session runs, and so which faults can reach it.
type Victim int

// The victims.
const (
	Driver  Victim = iota // a simulated driver that runs its own tools
	Daemon                // a simulated driver in front of a daemon
	Runtime               // the real driver, which only signals can reach
	Agent
)

// Act is something done to a session from outside.
type Act string

// The acts.
const (
	Kill        Act = "sigkill"
	KillDaemon  Act = "sigkill_daemon"
	Freeze      Act = "sigstop"
	EndSessions Act = "idle_session_ends"
	Close       Act = "close"
	Pause       Act = "pause"
	Reconfigure Act = "reconfigure"
	Idle        Act = "idle" // the caller returns just as its driver is retired
)

// The ways in which an approver fails.
const (
	Stalls     = "stalls" // and then says yes, too late
	Errs       = "errs"   // and says yes beside its error
	Panics     = "panics"
	Babbles    = "babbles"
	NobodyHome = "unavailable"
)

// Strike is all that is arranged around one step. The zero Strike is peace.
type Strike struct {
	Faults  []sim.Fault
	Trouble history.Trouble
	// Act is done After the step's calls have begun, or before them if that is 0.
	Act   Act
	After time.Duration
	// Panic names an actor that is to panic at its next message.
	Panic string
	// AgentFault strikes the agent's next request of AgentMethod; "" is its start.
	AgentFault  sim.AgentFault
	AgentMethod string
}

// Options describe the session.
type Options struct {
	Victim  Victim
	Rate    float64       // the share of steps that are struck
	Timeout time.Duration // the engine's call timeout, which delays are drawn around
	Signals bool          // its children are real processes
}

// Nemesis makes one session's strikes.
type Nemesis struct {
	Options
	random *rand.Rand
}

// New returns the Nemesis of one session.
func New(random *rand.Rand, options Options) *Nemesis { return &Nemesis{options, random} }

func pick[T any](n *Nemesis, from ...T) T { return from[n.random.IntN(len(from))] }

func (n *Nemesis) chance(percent int) bool { return n.random.IntN(100) < percent }

// moment returns a time within the first part of a call, most often very early.
func (n *Nemesis) moment() time.Duration {
	if n.Victim == Runtime {
		return 1 + time.Duration(n.random.Int64N(int64(n.Timeout/8)>>n.random.IntN(5)))
	}
	return 1 + time.Duration(n.random.Int64N(int64(n.Timeout/4)>>n.random.IntN(10)+1))
}

// Next returns the strike for the next step. One in four has faults that overlap.
func (n *Nemesis) Next() (s Strike) {
	for more := n.random.Float64() < n.Rate; more; more = n.chance(25) {
		switch roll := n.random.IntN(100); {
		case roll < 12:
			s.Trouble.Deadline = n.moment()
			n.slowDown(&s)
		case roll < 18:
			s.Act, s.After = pick(n, Close, Close, Pause, Pause, Reconfigure), n.moment()
			n.slowDown(&s)
		case n.Victim == Runtime:
			n.signal(&s)
		case roll == 18 && n.chance(25):
			s.Act, s.After = Idle, 0
		case roll < 25:
			s.Panic = n.actor()
		case roll < 31:
			s.Trouble.Store = pick(n, "begin", "begin", "finish", "finish", "lookup", "record", "grants", "grant")
		case roll < 43:
			s.Trouble.Approver = pick(n, Stalls, Errs, Panics, Babbles, NobodyHome)
		case n.Victim == Agent:
			n.agentFault(&s)
		case roll < 50:
			n.signal(&s)
		default:
			n.driverFault(&s)
		}
	}
	return s
}

// Linger returns a strike that does no more than keep a call in flight.
func (n *Nemesis) Linger() (s Strike) {
	n.slowDown(&s)
	return s
}

func (n *Nemesis) actor() string {
	if n.Victim == Agent {
		return pick(n, "pool", "agent")
	}
	return pick(n, "root", "approval", "seat", "bridge", "session", "session", "lifecycle", "backoff")
}

// slowDown makes it likely that the call is in flight when something hits it.
func (n *Nemesis) slowDown(s *Strike) {
	switch {
	case n.Victim == Runtime || n.chance(25):
	case n.Victim == Agent:
		s.Trouble.Agent = pick(n, sim.AgentLateReply, sim.AgentTrickle, sim.AgentIgnoreCancel)
	default:
		s.Faults = append(s.Faults, sim.Fault{Kind: pick(n, sim.LateEffect, sim.LateReply), Delay: n.Timeout / 2})
	}
}

func (n *Nemesis) signal(s *Strike) {
	acts := []Act{Kill, Kill}
	if n.Signals {
		acts = append(acts, Freeze)
	}
	if n.Victim != Runtime {
		acts = append(acts, EndSessions)
	}
	if n.Victim == Daemon {
		acts = append(acts, KillDaemon, KillDaemon)
	}
	if s.Act, s.After = pick(n, acts...), 0; n.chance(75) {
		s.After = n.moment()
		n.slowDown(s)
	}
}

func (n *Nemesis) agentFault(s *Strike) {
	fault := pick(n, sim.AgentFaults()...)
	if fault == sim.AgentOversized && !n.chance(oversizedPercent) {
		fault = sim.AgentNoise
	}
	if n.chance(75) {
		s.Trouble.Agent, s.Trouble.MidTurn = fault, n.chance(30)
		return
	}
	s.AgentFault, s.AgentMethod = fault, pick(n, "", "initialize", "session/new", "session/resume", "session/cancel", "session/close")
	if s.AgentMethod == "" || s.AgentMethod == "initialize" || s.AgentMethod == "session/resume" {
		s.Trouble.Agent = sim.AgentReplyThenExit // so that there is a start
	}
}
