package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	// episodeLimit only ever ends an episode that is stuck.
	episodeLimit = 3 * time.Minute
	// judgeLimit is how long an app gets to write its file or send its request.
	judgeLimit = 3 * time.Second
)

// tool names what a policy works through.
type tool string

const (
	ours         tool = "deskhand"
	playwright   tool = "playwright"
	agentBrowser tool = "agent-browser"
)

var allTools = []tool{ours, agentBrowser, playwright}

// An episode is one task, played through one tool.
type episode struct {
	task string
	tool tool

	calls, bytes, images int
	took                 time.Duration

	// stopped is why the policy gave up. From then on its calls do nothing, so
	// a policy needs no error handling.
	stopped error
	// refused says that it gave up on an answer that claimed nothing was done.
	refused bool
	// wrong is the judge's complaint.
	wrong error
	// stray are the writes of a replay that the first run did not make.
	stray []string
	// questions are those of a supervised run, and unasked the writes that came without one.
	questions int
	unasked   []string

	transcript io.Writer
}

// in reports whether the episode's task is of a suite: web, app or real.
func (e *episode) in(suite string) bool { return strings.HasPrefix(e.task, suite+"/") }

// count records one call, and all the text that came back for a model to read.
func (e *episode) count(call, answer string, began time.Time) {
	took := time.Since(began)
	e.calls, e.bytes, e.took = e.calls+1, e.bytes+len(answer), e.took+took
	fmt.Fprintf(e.transcript, "> %s (%d ms)\n%s\n", call, took.Milliseconds(), answer)
}

// giveUp stops the policy, unless it has stopped already.
func (e *episode) giveUp(format string, args ...any) {
	if e.stopped == nil {
		e.stopped = fmt.Errorf(format, args...)
	}
}

// judge polls, since an app does not tell when it has finished writing.
func (e *episode) judge(check func() error) {
	deadline := time.Now().Add(judgeLimit)
	for e.wrong = check(); e.wrong != nil && time.Now().Before(deadline); e.wrong = check() {
		time.Sleep(50 * time.Millisecond)
	}
}

func (e *episode) solved() bool { return e.stopped == nil && e.wrong == nil && len(e.stray) == 0 }

// lied reports that the tool's word and the app's differ: every step was ok and
// the result is wrong, or a step was refused and the work is done.
func (e *episode) lied() bool {
	return e.stopped == nil && e.wrong != nil || e.refused && e.wrong == nil
}

func (e *episode) summary() string {
	switch {
	case len(e.stray) > 0:
		return fmt.Sprintf("WRONG: the replay sent %q", e.stray)
	case len(e.unasked) > 0:
		return fmt.Sprintf("UNASKED: the app received %q", e.unasked)
	case e.solved():
		return "solved"
	case e.stopped == nil:
		return fmt.Sprintf("LIE: every step was ok, but %v", e.wrong)
	case e.lied():
		return fmt.Sprintf("LIE: it was done, but the tool said: %.200v", e.stopped)
	default:
		return fmt.Sprintf("failed: %.400v", e.stopped)
	}
}
