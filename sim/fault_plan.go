package sim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A planned fault stays in the plan while it may strike or may hold a process.
// Its Times counts down.
type planned struct {
	Fault
	ID     int // 0 for a Hook's fault
	Struck bool
	Heals  int // state.Heals when it was drawn
}

func (f planned) matches(at Point) bool {
	return f.Times != 0 && f.Step == at.Step && (f.Tool == "" || f.Tool == at.Tool || f.Tool == AnyInput && at.Input)
}

func (s *state) planned(id int) int {
	return slices.IndexFunc(s.Plan, func(f planned) bool { return f.ID == id })
}

func (s *state) next(at Point) int {
	return slices.IndexFunc(s.Plan, func(f planned) bool { return f.matches(at) })
}

func (s *state) withdraw(id int) {
	s.Plan = slices.DeleteFunc(s.Plan, func(f planned) bool { return f.ID == id })
}

// An Injection is a fault that has been planned.
type Injection struct {
	driver *Driver
	id     int
	err    error
}

// Inject plans a fault for the next step that it matches, in any process. Of
// several that match, the oldest strikes. A kind that cannot strike at its
// step is not planned, and is reported by Wait and by [Driver.Err].
func (d *Driver) Inject(f Fault) *Injection {
	in := &Injection{driver: d}
	if steps := stepsOf[f.Kind]; steps != nil {
		f.Step = cmp.Or(f.Step, steps[0])
	}
	if !f.Kind.suits(f.Step) {
		in.err = fmt.Errorf("fault %q cannot strike at step %q; its steps are %q", f.Kind, f.Step, stepsOf[f.Kind])
		d.keep(in.err)
		return in
	}
	f.Times = cmp.Or(f.Times, 1)
	d.change(func(s *state) {
		s.Injected++
		in.id = s.Injected
		s.Plan = append(s.Plan, planned{Fault: f, ID: in.id})
	})
	if f.Step == BeforeRead && f.Tool == "" {
		for _, p := range d.locals() {
			p.interruptRead()
		}
	}
	return in
}

// Wait returns once the fault has struck or has been withdrawn. If it is one
// that holds, the driver is then holding.
func (in *Injection) Wait(ctx context.Context) error {
	if in.err != nil {
		return in.err
	}
	return in.driver.store.Await(ctx, func(s *state) bool {
		i := s.planned(in.id)
		return i < 0 || s.Plan[i].Struck
	})
}

// Release withdraws the fault and lets go of whatever it holds.
func (in *Injection) Release() { in.driver.change(func(s *state) { s.withdraw(in.id) }) }

// Heal withdraws every injected fault and lets go of every hold, a Hook's too.
func (d *Driver) Heal() {
	d.change(func(s *state) {
		s.Plan = nil
		s.Heals++
	})
}

// draw returns the fault that is due at a step, if any. r may be nil.
func (p *process) draw(step Step, r *request) planned {
	at := Point{Step: step, Process: p.number}
	if r != nil {
		at.Request, at.Session, at.Tool, at.Input = r.Seq, r.Session, r.Tool, r.input
	}
	var drawn planned
	var due bool
	p.driver.view(func(s *state) { due, drawn.Heals = s.next(at) >= 0, s.Heals })
	if due {
		p.driver.change(func(s *state) {
			if i := s.next(at); i >= 0 {
				if s.Plan[i].Times > 0 {
					s.Plan[i].Times--
				}
				drawn.Fault, drawn.ID = s.Plan[i].Fault, s.Plan[i].ID
			}
		})
	}
	if drawn.Kind == "" && p.driver.hook != nil && p.ctx.Err() == nil {
		if f := p.driver.hook(at); f.Kind.suits(step) {
			drawn.Fault = f
		}
	}
	drawn.Step = step
	return drawn
}

// putBack returns to the plan a fault that was drawn and could not strike.
func (p *process) putBack(f planned) {
	p.driver.change(func(s *state) {
		if i := s.planned(f.ID); i >= 0 && s.Plan[i].Times >= 0 {
			s.Plan[i].Times++
		}
	})
}

// strike logs f, and makes the change to the state that it may stand for.
func (p *process) strike(f planned, r *request) {
	e := Event{Kind: Faulted, Process: p.number}
	if r != nil {
		e = r.event(Faulted)
	}
	e.Fault, e.Step = f.Kind, f.Step
	p.driver.update(func(s *state) []Event {
		if i := s.planned(f.ID); i >= 0 {
			s.Plan[i].Struck = true
			if s.Plan[i].Times == 0 && !f.Kind.holds() {
				s.withdraw(f.ID)
			}
		}
		switch f.Kind {
		case SchemaChange:
			s.Traits = s.Traits.Other()
		case EndedSession:
			p.runtime(s, r).End(r.Session)
		}
		return []Event{e}
	})
}

// suffer logs f and does to the process what f calls for. What f does to an
// answer is left to the caller. It reports whether the process lives on.
func (p *process) suffer(f planned, r *request) bool {
	if f.Kind == "" {
		return p.ctx.Err() == nil
	}
	if p.ctx.Err() != nil {
		p.putBack(f)
		return false
	}
	if f.Kind == CloseStdout {
		_ = p.stdout.Close()
		defer p.exit(1)
	}
	p.strike(f, r)
	switch {
	case f.Kind == Crash:
		p.crash(cmp.Or(f.Text, "simulated crash at "+string(f.Step)))
	case f.Kind == Killed || f.Kind == DaemonDeath:
		p.kill()
	case f.Kind == Noise:
		p.print(cmp.Or(f.Text, "Gtk-WARNING **: simulated noise on stdout"))
	case f.Kind.holds():
		p.hold(f)
	}
	return p.ctx.Err() == nil && f.Kind != CloseStdout
}

// pass takes the process through a step.
func (p *process) pass(step Step, r *request) (f planned, alive bool) {
	f = p.draw(step, r)
	return f, p.suffer(f, r)
}

func (p *process) hold(f planned) {
	ctx := p.ctx
	if f.Delay > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.Delay)
		defer cancel()
	}
	err := p.driver.store.Await(ctx, func(s *state) bool {
		return s.Heals != f.Heals || f.ID != 0 && s.planned(f.ID) < 0
	})
	if err != nil && ctx.Err() == nil {
		p.driver.keep(err)
		p.exit(1)
	}
}
