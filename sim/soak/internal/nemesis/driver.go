package nemesis

import (
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/sim"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// An oversized frame costs as much as a thousand calls, so most draws of one are put back.
const oversizedPercent = 5

const captureTool = "get_window_state"

var callSteps = []sim.Step{sim.BeforeRead, sim.BeforeEffect, sim.AfterEffect, sim.MidReply}

// driverFault draws from every kind and step that the simulator has, and
// arranges for that step to be reached.
func (n *Nemesis) driverFault(p *Plan) {
	f := n.drawFault()
	switch f.Step {
	case sim.CLICall:
		f.Times = 1 + n.random.IntN(4)
		p.Faults = append(p.Faults, sim.Fault{Kind: sim.Congestion, Tool: pick(n, "list_windows", captureTool)})
	case sim.Shutdown:
		p.Act, p.After = Close, 0
	case sim.Manifest, sim.Help: // The engine asks again only after a failed start.
		p.Faults = append(p.Faults, sim.Fault{Kind: sim.Crash, Step: sim.Launch})
		p.Act, p.After = Kill, 0
	case sim.Serve, sim.Status:
		p.Act, p.After = KillDaemon, 0
	case sim.Launch, sim.Initialize, sim.ListTools:
		p.Act, p.After = Kill, 0
	case sim.BeforeRead, sim.BeforeEffect, sim.AfterEffect, sim.MidReply:
		n.aim(&f)
	}
	if f.Kind == sim.Crash && f.Tool == "" && n.chance(15) { // a crash loop, which may outlast the restart budget
		f.Times = 2 + n.random.IntN(12)
	}
	p.Faults = append(p.Faults, f)
}

func (n *Nemesis) drawFault() sim.Fault {
	kinds := append(sim.FaultKinds(), sim.Crash, sim.Crash, sim.Killed, sim.Hang, sim.LateEffect, sim.LateEffect, sim.Congestion)
	for {
		kind := pick(n, kinds...)
		step := pick(n, kind.Steps()...)
		if other := pick(n, kind.Steps()...); slices.Contains(callSteps, other) { // Calls are where most can go wrong.
			step = other
		}
		if (step == sim.Serve || step == sim.Status) && n.Kind != Daemon || kind == sim.Oversized && !n.chance(oversizedPercent) {
			continue
		}
		// A hold ends in time, too late, or only with the process.
		return sim.Fault{Kind: kind, Step: step, Delay: pick(n, n.Timeout/4, n.Timeout, n.Timeout+n.moment(), time.Duration(0))}
	}
}

// aim chooses the calls that a fault strikes.
func (n *Nemesis) aim(f *sim.Fault) {
	switch {
	case f.Kind == sim.CannedReply || f.Kind == sim.EmptyCapture:
		// No engine could tell that a driver lies about an input.
		f.Tool = pick(n, "list_windows", captureTool)
	case f.Kind == sim.Congestion:
		f.Text = pick(n, sim.CongestionTexts()...)
	case f.Step != sim.BeforeRead && n.chance(60):
		f.Tool = sim.AnyInput
		if f.Kind == sim.Crash || f.Kind == sim.UnexplainedError || f.Kind == sim.Noise || f.Kind == sim.Garbage {
			f.Text = "could not enter " + history.Marker // Real drivers echo what they were given.
		}
	}
}
