package runner

import (
	"context"
	"runtime"
	"sync"
	"time"
)

const (
	latenessInterval = 2 * time.Millisecond
	garbageSize      = 4 << 10
	// A caller waits up to 50 ms for a worker that the machine has not run. The
	// other half is for a stall of its own thread, which the meter may not share.
	baseAllowance = 100 * time.Millisecond
	// A caller's answer passes through about this many goroutines, and the
	// scheduler may be late with each.
	wakeUps = 4
)

// latenessMeter measures how late the scheduler wakes a goroutine, so that a
// busy machine is not taken for an engine that overran a deadline.
type latenessMeter struct {
	garbage []byte // a field, so that it is allocated on the heap

	mu    sync.Mutex
	due   time.Time // of the next wake-up; zero while there is none
	worst time.Duration
}

func (m *latenessMeter) run(ctx context.Context) {
	for ctx.Err() == nil {
		m.expect(time.Now().Add(latenessInterval))
		time.Sleep(latenessInterval)
		// A timer's goroutine jumps the queue, and one that allocates nothing never
		// waits for the collector. A call has neither advantage, so nor may the meter.
		runtime.Gosched()
		m.garbage = make([]byte, garbageSize)
	}
	m.expect(time.Time{})
}

func (m *latenessMeter) expect(next time.Time) {
	worst := m.worstSoFar()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.worst, m.due = worst, next
}

// worstSoFar includes a stall from which the meter has not yet woken.
func (m *latenessMeter) worstSoFar() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.due.IsZero() {
		return m.worst
	}
	return max(m.worst, time.Since(m.due))
}

// allowance is how long after its deadline a call may end.
func (r *run) allowance() time.Duration {
	return min(r.Slack, baseAllowance+wakeUps*r.lateness.worstSoFar())
}
