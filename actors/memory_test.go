package actors_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/store"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

const keyedClick = `{"action":"click","element":0,"idempotency_key":"k"}`

func TestRepeatedKeyReturnsTheFirstOutcome(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.fails(d.do(keyedClick), m.NotSent, m.CodeNoTarget)
		d.ok(d.do(captureForm))
		d.driver.EndSessions()
		d.fails(d.do(keyedClick), m.Refused, m.CodeFreshStateRequired)

		d.ok(d.do(captureForm))
		first := d.ok(d.do(keyedClick))
		d.session = d.open("other")
		again := d.ok(d.do(`{"Action":"CLICK","element":"0","idempotency_key":"k","button":"left"}`))
		if first.Replayed || !again.Replayed || again.Effect != first.Effect {
			d.Errorf("first %+v, again %+v", first, again)
		}
		d.is(m.StateIdle, 0)
		d.fails(d.do(`{"action":"click","element":1,"idempotency_key":"k"}`), m.NotSent, m.CodeIdempotencyConflict)
		d.landed(1)
	})
}

func TestUnknownOutcomeUsesTheKeyUp(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		d.driver.Inject(sim.Fault{Kind: sim.Crash, Step: sim.AfterEffect, Tool: "click"})
		d.do(keyedClick)
		d.ok(d.do(captureForm))
		if res := d.fails(d.do(keyedClick), m.Unknown, m.CodeTransportOutcomeUnknown); !res.Replayed {
			d.Error("not marked as replayed")
		}
		d.landed(1)
	})
}

func TestConcurrentRepeatsSendOnce(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		held := d.driver.Inject(sim.Fault{Kind: sim.LateReply, Tool: "click"})
		var calls []<-chan m.Result
		for i := range 8 {
			d.session = d.open(fmt.Sprint(i))
			d.ok(d.do(captureForm))
			calls = append(calls, d.start(d.Context(), d.session, keyedClick))
		}
		held.Release()
		for i, done := range calls {
			if res := d.ok(<-done); res.Replayed != (i > 0) {
				d.Errorf("call %d: replayed is %t", i, res.Replayed)
			}
		}
		d.landed(1)
	})
}

func TestIntentIsJournaledBeforeTheWrite(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		entry := func() m.JournalEntry {
			entries, err := d.Journal(d.Context(), m.JournalFilter{Kind: m.EntryInput})
			if err != nil || len(entries) != 1 {
				d.Fatalf("journal: %+v, %v", entries, err)
			}
			return entries[0]
		}
		d.ok(d.do(captureForm))
		held := d.driver.Inject(sim.Fault{Kind: sim.LateEffect, Tool: "click"})
		done := d.start(d.Context(), d.session, clickName)
		if e := entry(); e.Outcome != m.Unknown || !e.Pending || e.Key != "cua:click:background" || e.App != "Zenity" {
			d.Errorf("in flight: %+v", e)
		}
		held.Release()
		d.ok(<-done)
		if e := entry(); e.Outcome != m.Delivered || e.Pending || !e.OK {
			d.Errorf("afterwards: %+v", e)
		}
	})
}

var errDisk = errors.New("disk on fire")

// failingStore fails one of its methods.
type failingStore struct {
	store.Store
	method string
}

func (s failingStore) Begin(ctx context.Context, intent store.Intent) (int64, *m.JournalEntry, error) {
	if s.method == "Begin" {
		return 0, nil, errDisk
	}
	return s.Store.Begin(ctx, intent)
}

func (s failingStore) Grants(ctx context.Context) ([]m.Grant, error) {
	if s.method == "Grants" {
		return nil, errDisk
	}
	return s.Store.Grants(ctx)
}

func (s failingStore) Grant(ctx context.Context, grant m.Grant) error {
	if s.method == "Grant" {
		return errDisk
	}
	return s.Store.Grant(ctx, grant)
}

func TestFailingStoreStopsInputButNotReads(t *testing.T) {
	for _, method := range []string{"Begin", "Grants", "Grant"} {
		onDesk(t, func(s *deskSetup) {
			s.Store, s.Approver = failingStore{store.NewMemory(), method}, answering(m.Decision{Answer: m.AnswerAlways}, new(atomic.Int32))
		}, func(d *desk) {
			d.ok(d.do(captureForm))
			if res := d.fails(d.do(clickName), m.NotSent, m.CodeStoreError); !errors.Is(res.Err(), errDisk) {
				d.Errorf("%s: the cause is lost: %v", method, res.Err())
			}
			d.asked("click", 0)
			d.ok(d.do(captureForm))
		})
	}
}

func TestSecretsStayIn(t *testing.T) {
	const typed, key = "hunter2", "sk-planted-key"
	for _, name := range []string{"OPENAI_API_KEY", "SLACK_BOT_TOKEN", "DESKHAND_ADMIN_TOKEN"} {
		t.Setenv(name, key)
	}
	onDesk(t, func(s *deskSetup) {
		s.Approver = answering(m.Decision{Answer: m.AnswerOnce, Reason: typed}, new(atomic.Int32))
	}, func(d *desk) {
		for i, fault := range []sim.Fault{
			{Kind: sim.Noise, Text: typed}, {Kind: sim.UnexplainedError, Text: typed}, {Kind: sim.Congestion, Text: "daemon transport error: " + typed},
			{Kind: sim.Crash, Step: sim.AfterEffect, Text: typed}, {Kind: sim.HalfFrame}, {Kind: sim.Hang},
		} {
			d.ok(d.do(captureForm))
			fault.Tool = sim.AnyInput
			d.driver.Inject(fault)
			d.do(fmt.Sprintf(`{"action":"set_value","element":0,"value":%q,"idempotency_key":"%d"}`, typed, i))
		}
		d.do(`{"action":"` + typed + `"}`)
		d.ok(d.do(captureForm))
		d.do(`{"action":"launch_app","app":"zenity ` + typed + `"}`)

		journal, err := d.Journal(d.Context(), m.JournalFilter{})
		d.must(err)
		info := d.info()
		d.mu.Lock()
		defer d.mu.Unlock()
		told, _ := json.Marshal([]any{journal, d.events, info, d.log.String()})
		if len(journal) < 12 || strings.Contains(string(told), typed) {
			d.Errorf("typed text got out, or nothing was recorded: %s", told)
		}
		for _, e := range d.driver.Log() {
			if slices.ContainsFunc(e.Env, func(v string) bool { return strings.Contains(v, key) }) {
				d.Errorf("%v inherited a key", e.Argv)
			}
		}
	})
}

func TestPauseDoesNotHideAnEarlierCallsInput(t *testing.T) {
	onDesk(t, ungated, func(d *desk) {
		d.ok(d.do(captureForm))
		held := d.driver.Inject(sim.Fault{Kind: sim.LateReply, Tool: "click"})
		other := d.open("other")
		first, repeat := d.start(d.Context(), d.session, keyedClick), d.start(d.Context(), other, keyedClick)
		d.must(other.Pause(d.Context()))
		if res := <-repeat; res.Outcome != m.Unknown || !res.Replayed {
			d.Error(res.Text())
		}
		held.Release()
		d.ok(<-first)
	})
}
