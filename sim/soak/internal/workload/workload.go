// Package workload draws a session's calls from a seed. It never sees a result,
// so the same seed always gives the same calls.
package workload

import (
	"fmt"
	"math/rand/v2"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// Mix says which calls a session can take.
type Mix int

// The mixes.
const (
	Desktop Mix = iota // every action that can carry an id, on two windows
	Clicks             // foreground clicks, text and drags on one window, which a real app can report
	Prompts
	Page    // clicks and text on the till as a web page, which changes meanwhile
	Program // the same on the till in GTK
)

// The rules that the calls run under. Other keys go to the approver.
var (
	Allow = []string{"cua:set_value:background", "cua:click:background", "acp:" + AnyAgent + ":read"}
	Deny  = []string{"cua:middle_click:background", "cua:middle_click:foreground", "acp:" + AnyAgent + ":delete"}
)

// AnyAgent stands for the session's own agent in a key.
const AnyAgent = "*"

// Fields is how many text entries each simulated window has.
const Fields = 2

// Step is what a caller does next.
type Step struct {
	// Calls are made all at once. Their ids are left to the caller.
	Calls []*history.Call
	// CaptureIfAsked makes the caller capture first, if its last result told it to.
	CaptureIfAsked bool
	// Revoke withdraws the session's grants first.
	Revoke bool
}

// Generator makes one session's steps.
type Generator struct {
	random  *rand.Rand
	mix     Mix
	session string
	inputs  int
	clicked int           // how many of a till's buttons, since it was last redrawn
	keyed   *history.Call // the last step, if it had an idempotency key
}

// New returns the Generator of one session.
func New(random *rand.Rand, mix Mix, session string) *Generator {
	return &Generator{random: random, mix: mix, session: session}
}

func (g *Generator) chance(percent int) bool { return g.random.IntN(100) < percent }

func pick[T any](g *Generator, from ...T) T { return from[g.random.IntN(len(from))] }

// Next returns the next step.
func (g *Generator) Next() Step {
	step := Step{CaptureIfAsked: g.chance(75), Revoke: g.chance(4)}
	keyed := g.keyed
	g.keyed = nil
	if g.onTill() {
		return g.nextOnTill(step, keyed)
	}
	var call *history.Call
	switch roll := g.random.IntN(100); {
	case g.mix == Prompts:
		call = g.prompt()
		if roll < 15 {
			step.Calls = []*history.Call{g.prompt(), g.prompt()}
		}
	case keyed != nil && g.chance(60):
		call, g.keyed = new(*keyed), keyed
	case roll < 10:
		call = g.capture()
	case roll < 13:
		call = &history.Call{Action: m.ListWindows, Raw: g.chance(50)}
	case roll < 16:
		step.Calls = []*history.Call{g.single(), g.single()}
		call = g.single()
	case roll < 21:
		call = g.maybeKeyed(&history.Call{Action: m.Batch, Inputs: []history.Input{g.input(), g.input(), g.input()}, Decision: g.decision()})
	default:
		call = g.single()
		call.CaptureAfter, call.Mode = !call.Raw && g.chance(3), m.ModeSOM
		g.maybeKeyed(call)
	}
	step.Calls = append(step.Calls, call)
	return step
}

// Recapture returns the capture that a caller makes when it is told to. It draws
// nothing, so results do not shift the steps that follow.
func (g *Generator) Recapture() *history.Call {
	if g.mix == Clicks {
		return &history.Call{Action: m.Capture, Mode: m.ModeVision}
	}
	return &history.Call{Action: m.Capture, Window: g.inputs % 2, Mode: m.ModeSOM}
}

// HealthCheck returns an input or a prompt that a healthy session must carry out.
func (g *Generator) HealthCheck() *history.Call {
	action := m.Click
	if g.mix == Prompts {
		action = history.Prompt
	}
	in := history.Input{ID: g.nextID(), Action: action, Foreground: g.mix == Clicks}
	if g.onTill() {
		action, in.Action, in.Element = m.SetValue, m.SetValue, new(TillField)
	}
	return &history.Call{Action: action, Inputs: []history.Input{in}, Conversation: g.mix == Prompts, Decision: m.Decision{Answer: m.AnswerOnce}}
}

func (g *Generator) nextID() int {
	g.inputs++
	return g.inputs % history.IDs
}

func (g *Generator) capture() *history.Call {
	if g.mix == Clicks {
		return g.Recapture()
	}
	return &history.Call{Action: m.Capture, Window: g.random.IntN(2), Mode: pick(g, m.ModeSOM, m.ModeSOM, m.ModeSOM, m.ModeSOM, m.ModeAX, m.ModeVision)}
}

func (g *Generator) single() *history.Call {
	in := g.input()
	raw := in.Element == nil && (in.Action == m.Click || in.Action == m.MiddleClick || in.Action == m.Type && g.mix != Clicks) && g.chance(25)
	return &history.Call{Action: in.Action, Inputs: []history.Input{in}, Raw: raw, Decision: g.decision()}
}

func (g *Generator) maybeKeyed(call *history.Call) *history.Call {
	if g.chance(8) {
		call.Key = fmt.Sprintf("%s/%d", g.session, g.inputs)
		g.keyed = new(*call)
	}
	return call
}

func (g *Generator) input() history.Input {
	in := history.Input{ID: g.nextID(), Action: m.Click, Foreground: true}
	if g.mix == Clicks {
		in.Action = pick(g, m.Click, m.Click, m.Type, m.Drag)
		in.WithCtrl = in.Action == m.Drag
		return in
	}
	in.Foreground = false
	if g.chance(65) {
		in.Action = pick(g, m.Click, m.SetValue)
	} else {
		in.Action = pick(g, m.Click, m.Type, m.Type, m.DoubleClick, m.RightClick, m.MiddleClick, m.Scroll, m.Drag)
		in.Foreground = g.chance(25)
	}
	if in.Action == m.SetValue || in.Action == m.Type && g.chance(50) {
		in.Element = new(g.random.IntN(Fields))
	}
	return in
}

func (g *Generator) prompt() *history.Call {
	return &history.Call{
		Action: history.Prompt, Inputs: []history.Input{{ID: g.nextID(), Action: history.Prompt}},
		Conversation: g.chance(70), Stream: g.chance(50), Tool: pick(g, "", "", "read", "edit", "execute", "delete"),
		Decision: m.Decision{Answer: pick(g, m.AnswerOnce, m.AnswerOnce, m.AnswerSession, m.AnswerDeny)},
	}
}

// A stored grant is always narrowed to an app, which only one session has. A
// wider one would let every other session's inputs pass unexamined.
func (g *Generator) decision() m.Decision {
	switch roll := g.random.IntN(100); {
	case roll < 65:
		return m.Decision{Answer: m.AnswerOnce}
	case roll < 80:
		return m.Decision{Answer: m.AnswerSession, OnlyApp: g.chance(50) && !g.onTill()} // The checker knows no till by name.
	case roll < 83 && g.mix == Desktop:
		return m.Decision{Answer: m.AnswerAlways, OnlyApp: true}
	default:
		return m.Decision{Answer: pick(g, m.AnswerDeny, m.AnswerDeny, m.AnswerTimeout)}
	}
}
