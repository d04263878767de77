package workload

import (
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// TillAllow stands in for Allow on a till, where clicks go to the approver.
var TillAllow = []string{"cua:launch_app:background", "cua:launch_app:foreground", "cua:set_value:background"}

// TillField is the Element of a till's field. Its buttons have the numbers below.
const TillField = 3

func (g *Generator) onTill() bool { return g.mix == Page || g.mix == Program }

// nextOnTill makes one call at a time. A click is known by its button's label, so no
// button is clicked twice without a redraw between, which gives each a new label.
func (g *Generator) nextOnTill(step Step, keyed *history.Call) Step {
	var call *history.Call
	switch roll := g.random.IntN(100); {
	case keyed != nil && g.chance(60):
		call = new(*keyed)
	case g.clicked == TillField:
		call = g.Recapture()
		call.Before, g.clicked = history.Redraw, 0
	case roll < 10:
		call = g.Recapture()
	default:
		var change history.Change
		if roll < 35 {
			change = g.change()
		}
		if change == history.Redraw {
			g.clicked = 0
		}
		in := g.tillInput()
		call = &history.Call{Action: in.Action, Inputs: []history.Input{in}, Decision: g.decision()}
		g.maybeKeyed(call).Before = change
		if g.chance(15) {
			call.WhileAsked = g.change()
		}
	}
	step.Calls = []*history.Call{call}
	return step
}

func (g *Generator) change() history.Change {
	if g.mix == Page {
		return pick(g, history.Redraw, history.Redraw, history.Navigate, history.OpenTab)
	}
	return pick(g, history.Redraw, history.Redraw, history.Redraw, history.Redraw, history.Quit)
}

func (g *Generator) tillInput() history.Input {
	in := history.Input{ID: g.nextID(), Action: pick(g, m.Click, m.Click, m.Click, m.Type, m.SetValue), Element: new(TillField)}
	switch {
	case in.Action == m.Click:
		in.Element, in.ByPixel, in.Foreground = new(g.clicked), g.chance(30), g.mix == Program && g.chance(30)
		g.clicked++
	case in.Action == m.Type && g.mix == Page && g.chance(70):
		in.Element = nil
	}
	return in
}
