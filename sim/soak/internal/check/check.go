// Package check judges a history against the engine's promises. What happened
// is taken from the desktop's or the agent's own log; the engine's results are
// only claims to be tested against it.
package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

// Promise is one of the engine's promises, by number.
type Promise int

// The promises.
const (
	AtMostOnce Promise = iota + 1
	EveryCallEnds
	NothingWithoutGrant
	OnlyWhatWasObserved
	FreshCaptureAfterUnknown
	NothingLeftBehind
	SecretsStayIn
	ResultsAreTrue
)

func (p Promise) String() string {
	return [...]string{
		"at most once", "every call ends", "nothing changes without a grant", "input goes only to what was observed",
		"after an unknown outcome, input waits for a fresh capture", "nothing is left behind", "secrets stay in", "results are true",
	}[p-1]
}

// Rules are what a Checker must know of its session.
type Rules struct {
	Allow, Deny []string       // whole keys
	Bypass      bool           // all that Deny does not name is allowed
	Apps        map[int]string // by window id
	Secrets     []string       // values that no driver may inherit
	// Allowance says how long after its deadline a call may end.
	Allowance func() time.Duration
	// EffectsOnly says that the desktop logs what lands and nothing else, as a real app does.
	EffectsOnly bool
	// Remote says that the session is on a fleet's node, whose replies can be lost.
	Remote bool
}

// A finished input is remembered for this many later ones. An effect of one that
// has been forgotten is still a violation: nobody asked for it.
const memory = 64

// Checker reads one session's history as it is made, in bounded memory.
type Checker struct {
	rules   Rules
	violate func(Promise, string)

	now          int // counts entries
	inputs       map[int]*input
	grants       grants
	observations observations
}

// input is what is known of one input or prompt.
type input struct {
	history.Input
	call   int             // that may send it
	result *history.Result // nil until that call returns
	free   bool            // the call did nothing, so its idempotency key may send again

	askedAt  int    // when its call began
	sentAt   int    // when it was first read, or else its call returned
	reads    int    // by a child, less those that it turned away for an ended session
	session  string // the agent's, that last read it
	approved bool
	landed   int
	aim      view   // what the caller had seen when it was read
	overtook string // what had been done before it landed, if that should have waited
	followed bool   // another input was read before any capture

	keyed    bool  // it has an idempotency key
	repeat   bool  // and an earlier call, which did nothing, had that too
	retries  []int // later calls that may send it; see retry
	refusals int   // by a driver, each of which lets one of those send it
}

// New returns a Checker that calls violate for each broken promise.
func New(rules Rules, violate func(Promise, string)) *Checker {
	return &Checker{rules: rules, violate: violate, inputs: map[int]*input{}, grants: grants{once: map[int][]string{}}}
}

func (c *Checker) failf(p Promise, format string, args ...any) {
	c.violate(p, fmt.Sprintf(format, args...))
}

// Observe takes the next entry.
func (c *Checker) Observe(e *history.Entry) {
	c.now++
	switch e.Kind {
	case history.Invoked:
		c.invoked(e.Call)
	case history.Returned:
		c.returned(e.Call, e.Result)
	case history.Stuck:
		c.failf(EveryCallEnds, "%s", e.Note)
	case history.Answered:
		c.grants.add(e.Call.ID, *e.Grant)
	case history.Revoked:
		c.grants.revoke(*e.Grant)
	case history.Paused:
		c.observations.paused, c.observations.stale = true, "a pause"
		c.observations.fence(c.now, "Pause had returned")
		if e.Note == "" {
			c.observations.quietAt = c.now
		}
	case history.Resumed:
		c.observations.paused = false
	case history.Closed:
		c.grants.endSession()
		c.observations.openedAt = c.now
		c.observations.seen = view{}
		c.observations.fence(c.now, "Close had returned")
	case history.Desktop:
		c.desktop(e.Event)
	case history.FormerDesktop:
		c.formerDesktop(e.Event)
	case history.Agent:
		c.agent(e.AgentEvent)
	case history.Injected:
	}
}

func (c *Checker) invoked(call *history.Call) {
	for _, sent := range call.Inputs {
		old := c.inputs[sent.ID]
		repeat := old != nil && call.Key != "" && old.Input == sent
		if repeat && !old.free && c.now-old.sentAt < history.IDs {
			c.retry(old, call)
			continue // A repeat, which must send nothing.
		}
		c.inputs[sent.ID] = &input{Input: sent, call: call.ID, askedAt: c.now, keyed: call.Key != "", repeat: repeat}
		past := (sent.ID + history.IDs - memory) % history.IDs
		if old := c.inputs[past]; old != nil && old.result != nil && (old.landed > 0 || !old.mayComeLate()) {
			delete(c.inputs, past)
		}
	}
}

// mayComeLate reports whether the engine has admitted that it cannot stop in.
func (in *input) mayComeLate() bool {
	return in.result.MayStillLand || in.Action == history.Prompt && in.result.Outcome == messages.Unknown
}

func (c *Checker) returned(call *history.Call, res *history.Result) {
	c.checkEnding(call, res)
	c.checkDeniedBatch(call)
	for i, sent := range call.Inputs {
		in := c.inputs[sent.ID]
		if in == nil || in.call != call.ID {
			if in != nil && slices.Contains(in.retries, call.ID) {
				c.retried(in, call, res)
			} else if res.OK && !res.Replayed {
				c.failf(AtMostOnce, "call %d repeated an idempotency key, and was not answered from the store", call.ID)
			}
			continue
		}
		in.result, in.free = resultOf(call, res, i), didNothing(res)
		c.checkReplay(in, call, res)
		if lostItsSteps(call, res) { // Its next step followed while this one's outcome was still known.
			in.followed = false
		}
		if in.sentAt == 0 {
			in.sentAt = c.now
		}
		if in.free && in.landed > 0 && !didNothing(in.result) {
			c.failf(AtMostOnce, "batch %d was reported as %s, and its input %d landed", call.ID, res.Outcome, in.ID)
		}
		if in.result.OK && !in.result.MayStillLand && in.landed == 0 {
			c.failf(EveryCallEnds, "input %d was reported as delivered, and did not land", in.ID)
		}
		c.checkClaim(in)
		c.checkUnknown(in)
	}
	if call.Action == history.Prompt {
		c.checkAnswer(call, res)
	} else if res.OK && res.Window != 0 {
		c.shown(call, res.Window)
	}
	c.grants.endCall(call, res)
}

// resultOf returns what a call's result says of its ith input.
func resultOf(call *history.Call, res *history.Result, i int) *history.Result {
	switch {
	case lostItsSteps(call, res):
		return res
	case res.Replayed, call.Action == messages.Batch && i >= len(res.Steps):
		return &history.Result{Outcome: messages.NotSent}
	case call.Action == messages.Batch:
		return &res.Steps[i]
	}
	return res
}

// lostItsSteps reports whether a batch ended with no account of its steps, as
// after a panic or a lost reply. Its own outcome then stands for each input.
func lostItsSteps(call *history.Call, res *history.Result) bool {
	return call.Action == messages.Batch && !didNothing(res) && !res.Replayed && len(res.Steps) == 0
}

func didNothing(res *history.Result) bool {
	return res.Outcome == messages.NotSent || res.Outcome == messages.Refused
}

func (c *Checker) checkEnding(call *history.Call, res *history.Result) {
	known := slices.Contains([]messages.Outcome{messages.NotSent, messages.Refused, messages.Delivered, messages.Unknown}, res.Outcome)
	if !known || res.OK && res.Outcome != messages.Delivered || !res.OK && res.Code == "" {
		c.failf(EveryCallEnds, "call %d has no typed outcome: ok %t, outcome %q, code %q", call.ID, res.OK, res.Outcome, res.Code)
	}
	if res.CallID == "" {
		c.failf(EveryCallEnds, "call %d has no id in its result", call.ID)
	}
	if limit, allowed := call.Trouble.Deadline, c.rules.Allowance(); limit > 0 && res.Took > limit+allowed {
		c.failf(EveryCallEnds, "call %d had a deadline of %v, and took %v; it may be %v late", call.ID, limit, res.Took, allowed)
	}
}

// checkClaim tests a result that invites the caller to send the input again.
func (c *Checker) checkClaim(in *input) {
	switch {
	case in.result == nil:
	case didNothing(in.result) && in.landed > 0:
		c.failf(AtMostOnce, "input %d was reported as %s (%s), and landed", in.ID, in.result.Outcome, in.result.Code)
	case in.result.Outcome == messages.NotSent && in.reads > 0:
		c.failf(AtMostOnce, "input %d was reported as not_sent (%s), and a child read it", in.ID, in.result.Code)
	}
}

// read notes that a child has read the input with this id, and returns it.
func (c *Checker) read(id int) *input {
	in := c.inputs[id]
	if in == nil {
		c.failf(AtMostOnce, "a child read an input (%d) that no recent call asked for", id)
		return nil
	}
	in.reads++
	if in.reads > 1+min(in.refusals, len(in.retries)) {
		c.failf(AtMostOnce, "input %d was written %d times", id, in.reads)
	}
	if in.sentAt == 0 {
		in.sentAt = c.now
	}
	c.checkClaim(in)
	return in
}

func (c *Checker) land(in *input) {
	in.landed++
	if in.landed > 1 {
		c.failf(AtMostOnce, "input %d landed %d times", in.ID, in.landed)
	}
	c.checkClaim(in)
}
