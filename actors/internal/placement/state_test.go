package placement

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/messages"
)

// Each step is "event -> effects". "ask NAME WORKSPACE [CONVERSATION]" admits a
// ticket, and processes are numbered as they start.
func TestPoolDecisions(t *testing.T) {
	for name, steps := range map[string][]string{
		"requests join a starting process": {
			"ask a /x -> start 0", "ask b /x ->", "ask c /x ->", "ready 0 -> place a, place b", "done a -> place c",
		},
		"a start that nobody waits for is stopped": {"ask a /x -> start 0", "done a -> stop 0"},
		"a failed start fails its requests":        {"ask a /x -> start 0", "gone 0 -> refuse a", "done a ->", "ask b /x -> start 1"},
		"a conversation runs in order": {
			"ask a /x c -> start 0", "ready 0 -> place a", "ask b /x c ->", "ask d /x -> place d", "done a -> place b",
		},
		"another workspace is not starved": {
			"ask a /x -> start 0", "ready 0 -> place a", "ask b /y ->", "ask c /x ->", "done a -> stop 0", "gone 0 -> start 1",
		},
		"a suspect process finishes its turns first": {
			"ask a /x -> start 0", "ready 0 -> place a", "ask b /x -> place b", "hung a ->", "ask c /x ->", "done b -> kill 0", "gone 0 -> start 1",
		},
		"endless rebuilding retires a process": {
			"ask a /x c -> start 0", "ready 0 -> place a", "done a ->", "ask a /x c -> place a", "rebuilt a ->", "ask a /x c -> place a", "rebuilt a ->",
			"ask a /x c -> place a", "rebuilt a ->", "ask a /x c -> stop 0", "gone 0 -> start 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			limits := acp.PoolOptions{MaxProcesses: 1, MaxTurns: 2, MaxQueue: 4, MaxSessions: 3, MaxConversations: 4, KeepIdle: time.Hour}
			script := poolScript{state: New(limits), tickets: map[string]*Ticket{}, names: map[*Ticket]string{}}
			for _, step := range steps {
				event, want, _ := strings.Cut(step, "->")
				if got := script.play(strings.Fields(event)); got != strings.TrimSpace(want) {
					t.Fatalf("%q gave %q", step, got)
				}
			}
		})
	}
}

type poolScript struct {
	state   *State
	tickets map[string]*Ticket
	names   map[*Ticket]string
	slots   []*Slot
}

func (s *poolScript) play(words []string) string {
	now := time.Unix(1, 0)
	number, _ := strconv.Atoi(words[1])
	switch words[0] {
	case "ask":
		ticket := &Ticket{Needs: Needs{Workspace: words[2]}, Conversation: strings.Join(words[3:], "")}
		s.tickets[words[1]], s.names[ticket] = ticket, words[1]
		s.state.Admit(now, ticket)
	case "ready":
		s.state.Ready(now, s.slots[number], new(acpclient.Process))
	case "gone":
		s.state.Gone(s.slots[number], messages.ChatAgentExited)
	default:
		s.state.Release(now, s.tickets[words[1]], Receipt{Suspect: words[0] == "hung", Opened: words[0] == "rebuilt"})
	}
	s.state.Advance(now)
	var done []string
	for _, e := range s.state.TakeEffects() {
		if e.Kind == Start {
			s.slots = append(s.slots, e.Slot)
		}
		switch verb := map[EffectKind]string{Start: "start", Stop: "stop", Distrust: "kill"}[e.Kind]; {
		case verb != "":
			done = append(done, fmt.Sprint(verb, " ", slices.Index(s.slots, e.Slot)))
		case e.Place.Err != nil:
			done = append(done, "refuse "+s.names[e.Ticket])
		case e.Kind == Answer:
			done = append(done, "place "+s.names[e.Ticket])
		}
	}
	return strings.Join(done, ", ")
}
