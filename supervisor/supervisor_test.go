package supervisor

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

const ms = time.Millisecond

func TestDelaysDoubleUpToTheCapAndThenGiveUp(t *testing.T) {
	var b budget
	var got []Decision
	for range 12 {
		var decision Decision
		b, decision = b.fail(time.Unix(0, 0), nil)
		got = append(got, decision)
	}
	var want []Decision
	for _, delay := range []int{0, 50, 100, 200, 400, 800, 1000, 1000, 1000, 1000} {
		want = append(want, Decision{Restart: true, Delay: time.Duration(delay) * ms})
	}
	want = append(want, Decision{Delay: 5 * time.Second}, Decision{Restart: true})
	if !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestBudgetIsWindowed(t *testing.T) {
	for _, c := range []struct {
		gap      time.Duration
		succeeds bool
		givesUp  bool
	}{{time.Second, true, true}, {4 * time.Second, true, false}, {time.Hour, false, true}} {
		b, now, gaveUp := newBudget(Policy{MaxRestarts: 3, Window: 10 * time.Second}), time.Unix(0, 0), false
		for range 20 {
			var decision Decision
			b, decision = b.fail(now, nil)
			if gaveUp, now = gaveUp || !decision.Restart, now.Add(c.gap); c.succeeds {
				b = b.succeed()
			}
		}
		if gaveUp != c.givesUp {
			t.Errorf("%+v: gave up is %t", c, gaveUp)
		}
	}
}

func TestPermanentCauseGivesUpAtOnce(t *testing.T) {
	if _, decision := (budget{}).fail(time.Now(), fmt.Errorf("no binary: %w", ErrPermanent)); decision.Restart {
		t.Error("it restarts")
	}
}

// parent records what a Strategy tells it to do, and when.
type parent struct {
	actor.Supervisor
	began time.Time
	mu    sync.Mutex
	did   []string
}

func (p *parent) note(what string, child *actor.PID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.did = append(p.did, fmt.Sprint(what, " ", child.Id, " ", time.Since(p.began)))
}

func (p *parent) RestartChildren(pids ...*actor.PID) { p.note("restart", pids[0]) }
func (p *parent) ResumeChildren(pids ...*actor.PID)  { p.note("resume", pids[0]) }
func (p *parent) StopChildren(pids ...*actor.PID)    { p.note("stop", pids[0]) }

func TestStrategy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &parent{began: time.Now()}
		policy := Policy{MaxRestarts: 2, InitialDelay: 100 * ms, CoolDown: 500 * ms}
		restart := Restart(policy)
		fail := func(s *Strategy, child string, thenWait time.Duration) {
			s.HandleFailure(nil, p, actor.NewPID("", child), nil, "panic", nil)
			time.Sleep(thenWait)
			synctest.Wait()
		}
		fail(restart, "a", 0)
		fail(restart, "b", 0)
		fail(restart, "a", 100*ms)
		fail(restart, "a", 500*ms)
		fail(Resume(policy), "c", 0)
		fail(Stop(), "d", 0)
		fail(restart, "b", 0)
		restart.Close()
		fail(restart, "a", time.Hour)

		want := []string{"restart a 0s", "restart b 0s", "restart a 100ms", "restart a 600ms", "resume c 600ms", "stop d 600ms", "stop a 600ms"}
		if !slices.Equal(p.did, want) {
			t.Errorf("got  %q\nwant %q", p.did, want)
		}
	})
}
