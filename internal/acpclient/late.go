package acpclient

import (
	"context"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
)

// Some agents send text after the prompt's result, and nothing says whether more
// is coming. A long wait after every turn would cost more than a warm request
// does, so a turn waits for as long as there is reason to doubt the agent.
const (
	// graceWait follows the turns of a process that has proved punctual.
	graceWait = 10 * time.Millisecond
	// trialWait follows those of one that has not yet. It is also the least time
	// between a session's result and its next prompt, which would take late text
	// for its own answer.
	trialWait = 300 * time.Millisecond
	// lateWait follows a turn without text, and every turn of an agent that has
	// once been late.
	lateWait = 500 * time.Millisecond

	// Text that keeps coming extends a wait by lateGap, up to lateLimit in all.
	lateGap   = 100 * time.Millisecond
	lateLimit = 2 * time.Second
)

// aftermath is what a session has sent since its last result.
type aftermath struct {
	mu       sync.Mutex
	ended    time.Time     // when the result came; zero during a turn
	finished bool          // the result was an answer, rather than an error or a cancellation
	hold     time.Duration // how long after it the next prompt must wait
	heard    time.Time     // when text last came
	missed   bool          // some came too late for the answer
}

// begin starts listening, at a turn's result. A second call does nothing.
func (a *aftermath) begin(finished bool, wait time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended.IsZero() {
		a.ended, a.finished, a.hold = time.Now(), finished, max(wait, trialWait)
	}
}

// clear stops listening, at the next prompt, and reports whether text was missed.
func (a *aftermath) clear() (missed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	missed = a.missed
	a.ended, a.finished, a.heard, a.missed = time.Time{}, false, time.Time{}, false
	return missed
}

// hear notes text, which a turn has taken or not. It reports whether the text is
// late, and whether it is the first that this answer has missed.
func (a *aftermath) hear(taken bool) (late, firstMissed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended.IsZero() {
		return false, false
	}
	a.heard = time.Now()
	if !a.finished {
		return false, false
	}
	firstMissed = !taken && !a.missed
	a.missed = a.missed || !taken
	return !taken || a.heard.Sub(a.ended) > graceWait, firstMissed
}

// remaining returns what is left of a wait, and whether text is still coming.
func (a *aftermath) remaining(wait time.Duration) (left time.Duration, talking bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	gap := time.Until(a.heard.Add(lateGap))
	return min(max(time.Until(a.ended.Add(wait)), gap), time.Until(a.ended.Add(lateLimit))), gap > 0
}

func (a *aftermath) holdTime() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.hold
}

// heardText runs on the reader's goroutine for each piece of a session's text.
func (p *Process) heardText(s *session, taken bool) {
	late, firstMissed := s.after.hear(taken)
	if late {
		p.launcher.speaksLate.Store(true)
	}
	if firstMissed {
		p.launcher.Log.Warn("an agent sent text after its turn had returned, so the answer lacks it; its turns now wait longer", "agent", p.profile.Name)
	}
}

// lateTextWait returns how long to listen after a result.
func (p *Process) lateTextWait(empty bool) time.Duration {
	switch {
	case empty || p.launcher.speaksLate.Load():
		return lateWait
	case !p.tried.Load():
		return trialWait
	}
	return graceWait
}

// awaitBacklog makes a request that no agent knows, and waits for its refusal. That
// comes after whatever the agent had yet to write, and we to read, however slow either
// is. Text that the agent writes from a timer or another thread can still come later.
func (p *Process) awaitBacklog(ctx context.Context) {
	if p.quirks.punctual || p.mute.Load() { // The tested agents would log each refusal.
		return
	}
	limit := trialWait
	if p.tried.Load() {
		limit = lateLimit
	}
	x := p.send("_deskhand/ping", struct{}{})
	select {
	case <-x.done:
	case <-ctx.Done():
	case <-time.After(limit):
		p.mute.Store(true)
		go func() {
			<-x.done // At the latest, it fails with the process.
			p.mute.Store(false)
		}()
	}
}

// awaitQuiet waits until wait has passed since the session's result. It reports
// false if the session is still talking, or if ctx or the process ended first.
func (p *Process) awaitQuiet(ctx context.Context, s *session, wait time.Duration) bool {
	for {
		left, talking := s.after.remaining(wait)
		if left <= 0 {
			return !talking
		}
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return false
		case <-p.done:
			return false
		}
	}
}

// awaitLateText keeps the turn open after its result. It reports false if the
// request's time ran out before there was any answer to give.
func (t *turn) awaitLateText(stop string) bool {
	p, finished := t.process, stop != stopCancelled
	wait := p.lateTextWait(finished && !t.hasSpoken())
	t.session.after.begin(finished, wait)
	if finished {
		p.awaitBacklog(t.ctx)
	}
	if p.awaitQuiet(t.ctx, t.session, wait) {
		p.tried.Store(true)
	} else if _, talking := t.session.after.remaining(wait); talking && finished {
		t.warn(messages.WarnLateText, "this answer may be incomplete: the agent was still sending text, after the end of its turn, when the wait for it ended")
		return true
	}
	if t.ctx.Err() == nil || !finished {
		return true
	}
	if p.launcher.speaksLate.Load() {
		t.warn(messages.WarnLateText, "this answer may be incomplete: the agent has sent text late before, and the request ended during the wait for it")
	}
	return t.hasSpoken()
}
