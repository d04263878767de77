package e2e

import (
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/till"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestTextAfterAltTabArrives(t *testing.T) {
	r := withTills(t)
	back, _ := r.open(r.LaunchProgram())
	front, window := r.open(r.LaunchProgram())
	both := []*till.App{back, front}

	r.look(window, front)
	r.says(r.fails(r.try(`{"action":"key","keys":"alt+tab"}`), m.NotSent, m.CodeUnsupported), "capture the screen")
	r.do(`{"action":"type","text":"window"}`)
	r.got(both, till.Event{App: front.Number, Typed: "window"})

	for _, next := range both {
		r.do(`{"action":"capture","app":"screen"}`)
		r.do(`{"action":"key","keys":"alt+tab","capture_after":true}`)
		r.do(`{"action":"type","text":"screen"}`)
		r.got(both, till.Event{App: next.Number, Typed: "screen"})
	}
}
