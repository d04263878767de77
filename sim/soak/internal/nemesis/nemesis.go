// Package nemesis draws a session's faults from a seed. Like the workload, it
// never sees a result.
package nemesis

import (
	"math/rand/v2"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// Kind says what a session runs, and so which faults can reach it.
type Kind int

// The kinds of session.
const (
	Driver  Kind = iota // a simulated driver that runs its own tools
	Daemon              // a simulated driver in front of a daemon
	Runtime             // the real driver, which only signals can reach
	Agent
)

// Act is something done to a session from outside.
type Act string

// The acts.
const (
	Kill             Act = "sigkill"
	KillDaemon       Act = "sigkill_daemon"
	Freeze           Act = "sigstop"
	FreezeDaemon     Act = "sigstop_daemon"
	FreezeApp        Act = "app_freezes"
	FreezeAppAtPress Act = "app_freezes_at_press"
	EndSessions      Act = "idle_session_ends"
	Close            Act = "close"
	Pause            Act = "pause"
	Reconfigure      Act = "reconfigure"
	Idle             Act = "idle" // the caller returns just as its driver is retired
)

// The ways in which an approver fails.
const (
	Stalls      = "stalls" // and then says yes, too late
	Errs        = "errs"   // and says yes beside its error
	Panics      = "panics"
	Nonsense    = "babbles"
	Unavailable = "unavailable"
)

// Plan is all that is arranged around one step. The zero Plan has no faults.
type Plan struct {
	Faults  []sim.Fault
	Trouble history.Trouble
	// Act is done After the step's calls have begun, or before them if that is 0.
	Act   Act
	After time.Duration
	Panic Panic
	// FreezeApp is how long an app stays frozen, if Act freezes it.
	FreezeApp time.Duration
	// ThenPause has a person take over and hand back, once the step's calls have ended.
	ThenPause bool
	// LockStore and BlockLog are how long the store and the log handler, which
	// all sessions share, answer nobody.
	LockStore, BlockLog time.Duration
	// AgentFault strikes the agent's next request of AgentMethod; "" is its start.
	AgentFault  sim.AgentFault
	AgentMethod string
}

// Options describe the session.
type Options struct {
	Kind       Kind
	Rate       float64       // the share of steps that have faults
	Timeout    time.Duration // the engine's call timeout, which delays are drawn around
	Signals    bool          // its children are real processes
	RealDaemon bool          // its Runtime is the proxy of a daemon
	Till       bool          // its Runtime works an app that can be frozen
}

// Nemesis makes one session's plans.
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
	if n.Kind == Runtime {
		return 1 + time.Duration(n.random.Int64N(int64(n.Timeout/8)>>n.random.IntN(5)))
	}
	return 1 + time.Duration(n.random.Int64N(int64(n.Timeout/4)>>n.random.IntN(10)+1))
}

// Next returns the plan for the next step. One in four has faults that overlap.
func (n *Nemesis) Next() (p Plan) {
	for more := n.random.Float64() < n.Rate; more; more = n.chance(25) {
		switch roll := n.random.IntN(100); {
		case roll < 12:
			p.Trouble.Deadline = n.moment()
			n.slowDown(&p)
		case roll < 18:
			p.Act, p.After = pick(n, Close, Close, Pause, Pause, Reconfigure), n.moment()
			if p.Act == Pause && n.Kind == Daemon && n.chance(50) { // A shared daemon lands this after the engine has given up on it.
				p.Faults = append(p.Faults, sim.Fault{Kind: sim.LateEffect, Tool: sim.AnyInput, Delay: 2 * n.Timeout})
			}
			n.slowDown(&p)
		case roll < 25:
			n.stall(&p)
		case n.Till && roll < 75:
			n.freezeApp(&p)
		case n.Kind == Runtime:
			n.signal(&p)
		case roll == 25 && n.chance(25):
			p.Act, p.After = Idle, 0
		case roll < 36:
			p.Panic = n.drawPanic()
		case roll < 41:
			p.Trouble.Store = pick(n, storeMethods...)
		case roll < 51:
			p.Trouble.Approver = pick(n, Stalls, Errs, Panics, Nonsense, Unavailable)
		case n.Kind == Agent:
			n.agentFault(&p)
		case roll < 57:
			n.signal(&p)
		default:
			n.driverFault(&p)
		}
	}
	return p
}

// Slow returns a plan that does no more than keep a call in flight.
func (n *Nemesis) Slow() (p Plan) {
	n.slowDown(&p)
	if n.chance(30) {
		p.Trouble.Store, p.Trouble.StoreDelay = pick(n, "begin", "finish"), n.Timeout
	}
	return p
}

var storeMethods = []string{"begin", "begin", "finish", "finish", "lookup", "record", "grants", "grant"}

// stall holds up the store or the log handler, most often past the caller's deadline.
func (n *Nemesis) stall(p *Plan) {
	length := pick(n, n.Timeout/2, n.Timeout, 3*n.Timeout)
	switch roll := n.random.IntN(100); {
	case roll < 50:
		p.Trouble.Store, p.Trouble.StoreDelay = pick(n, storeMethods...), length
	case roll < 75:
		p.LockStore = length
	default:
		p.BlockLog = length
		if n.Kind != Agent && n.chance(50) { // The loss of a driver is sure to be logged.
			p.Act, p.After = Kill, 0
		}
	}
	if n.chance(75) {
		p.Trouble.Deadline = n.moment()
	}
}

// slowDown makes it likely that the call is in flight when something hits it.
func (n *Nemesis) slowDown(p *Plan) {
	switch {
	case n.Kind == Runtime || n.chance(25):
	case n.Kind == Agent:
		p.Trouble.Agent = pick(n, sim.AgentLateReply, sim.AgentTrickle, sim.AgentIgnoreCancel)
	default:
		p.Faults = append(p.Faults, sim.Fault{Kind: pick(n, sim.LateEffect, sim.LateReply), Delay: n.Timeout / 2})
	}
}

// freezeApp lasts into later steps, and half the time has the caller give up meanwhile.
func (n *Nemesis) freezeApp(p *Plan) {
	p.Act, p.After, p.FreezeApp = FreezeAppAtPress, 0, pick(n, n.Timeout/4, n.Timeout, 3*n.Timeout)
	p.ThenPause = p.FreezeApp >= n.Timeout && n.chance(75)
	if n.chance(40) {
		p.Act, p.After = FreezeApp, n.moment()
	}
	if n.chance(50) {
		p.Trouble.Deadline = n.Timeout / 8
	}
}

func (n *Nemesis) signal(p *Plan) {
	acts := []Act{Kill, Kill}
	if n.Signals {
		acts = append(acts, Freeze)
	}
	if n.Kind != Runtime {
		acts = append(acts, EndSessions)
	}
	if n.Kind == Daemon {
		acts = append(acts, KillDaemon, KillDaemon)
	}
	if n.RealDaemon {
		acts = append(acts, KillDaemon, KillDaemon, FreezeDaemon, FreezeDaemon)
	}
	p.Act, p.After = pick(n, acts...), 0
	if n.chance(75) {
		p.After = n.moment()
		n.slowDown(p)
	}
}

func (n *Nemesis) agentFault(p *Plan) {
	fault := pick(n, sim.AgentFaults()...)
	if fault == sim.AgentOversized && !n.chance(oversizedPercent) {
		fault = sim.AgentNoise
	}
	if n.chance(75) {
		p.Trouble.Agent, p.Trouble.MidTurn = fault, n.chance(30)
		return
	}
	p.AgentFault, p.AgentMethod = fault, pick(n, "", "initialize", "session/new", "session/resume", "session/cancel", "session/close")
	if p.AgentMethod == "" || p.AgentMethod == "initialize" || p.AgentMethod == "session/resume" {
		p.Trouble.Agent = sim.AgentReplyThenExit // so that there is a start
	}
}
