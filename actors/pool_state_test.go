package actors

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/supervisor"
)

// Each step is "event -> effects". "ask NAME WORKSPACE [CONVERSATION]" admits a
// ticket, and processes are numbered as they start.
func TestPoolDecisions(t *testing.T) {
	for name, steps := range map[string][]string{
		"requests join a starting process": {
			"ask a /x -> start 0", "ask b /x ->", "ask c /x ->", "ready 0 -> grant a, grant b", "done a -> grant c",
		},
		"a start that nobody waits for is killed": {"ask a /x -> start 0", "done a -> kill 0"},
		"a failed start fails its requests":       {"ask a /x -> start 0", "gone 0 -> refuse a", "done a ->", "ask b /x -> start 1"},
		"a conversation runs in order": {
			"ask a /x c -> start 0", "ready 0 -> grant a", "ask b /x c ->", "ask d /x -> grant d", "done a -> grant b",
		},
		"another workspace is not starved": {
			"ask a /x -> start 0", "ready 0 -> grant a", "ask b /y ->", "ask c /x ->", "done a -> stop 0", "gone 0 -> start 1",
		},
		"a suspect process finishes its turns first": {
			"ask a /x -> start 0", "ready 0 -> grant a", "ask b /x -> grant b", "hung a ->", "ask c /x ->", "done b -> kill 0", "gone 0 -> start 1",
		},
		"endless rebuilding retires a process": {
			"ask a /x c -> start 0", "ready 0 -> grant a", "done a ->", "ask a /x c -> grant a", "rebuilt a ->", "ask a /x c -> grant a", "rebuilt a ->",
			"ask a /x c -> grant a", "rebuilt a ->", "ask a /x c -> stop 0", "gone 0 -> start 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			limits := acp.PoolOptions{MaxProcesses: 1, MaxTurns: 2, MaxQueue: 4, MaxSessions: 3, MaxConversations: 4, KeepIdle: time.Hour}
			script := poolScript{state: newPoolState(limits, supervisor.Policy{}), tickets: map[string]*poolTicket{}, names: map[*poolTicket]string{}}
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
	state   *poolState
	tickets map[string]*poolTicket
	names   map[*poolTicket]string
	slots   []*poolSlot
}

func (s *poolScript) play(words []string) string {
	now := time.Unix(1, 0)
	number, _ := strconv.Atoi(words[1])
	switch words[0] {
	case "ask":
		ticket := &poolTicket{needs: poolNeeds{workspace: words[2]}, conversation: strings.Join(words[3:], "")}
		s.tickets[words[1]], s.names[ticket] = ticket, words[1]
		s.state.admit(now, ticket)
	case "ready":
		s.state.ready(now, s.slots[number], new(acp.Process))
	case "gone":
		s.state.gone(now, s.slots[number], messages.ChatAgentExited)
	default:
		s.state.release(now, s.tickets[words[1]], poolReceipt{suspect: words[0] == "hung", opened: words[0] == "rebuilt"})
	}
	s.state.advance(now)
	var done []string
	for _, e := range s.state.effects {
		if e.kind == poolStart {
			s.slots = append(s.slots, e.slot)
		}
		switch verb := map[poolEffectKind]string{poolStart: "start", poolStop: "stop", poolKill: "kill"}[e.kind]; {
		case verb != "":
			done = append(done, fmt.Sprint(verb, " ", slices.Index(s.slots, e.slot)))
		case e.grant.err != nil:
			done = append(done, "refuse "+s.names[e.ticket])
		case e.kind == poolAnswer:
			done = append(done, "grant "+s.names[e.ticket])
		}
	}
	s.state.effects = nil
	return strings.Join(done, ", ")
}
