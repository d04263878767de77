package chat

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

const (
	answerBytes = 32 << 20
	// pollInterval paces a request that waits for an earlier copy. It asks the
	// store, since that copy may be another process's.
	pollInterval = 250 * time.Millisecond
	// updatePatience bounds the wait for the store, whose write goes on after it.
	updatePatience = 5 * time.Second
)

// turnResult has a response or a failure.
type turnResult struct {
	response *messages.ChatResponse
	failure  *reply.Failure
}

func (t turnResult) promptWritten() bool {
	return t.failure == nil || t.failure.Outcome != string(messages.NotSent)
}

func (t turnResult) callID() string {
	if t.failure != nil {
		return t.failure.CallID
	}
	return t.response.Report.CallID
}

func (t turnResult) size() int {
	if t.failure != nil {
		return len(t.failure.Message) + len(t.failure.Partial)
	}
	return sizeOf(t.response.Message())
}

// ledger keeps a repeated request from running a turn again. The store decides
// what is a repeat. Answers are held only here, so a restart loses them.
type ledger struct {
	store   store.Chats
	log     *slog.Logger
	answers *cache[string, turnResult] // by the id of the claim

	mu      sync.Mutex
	running []*runningTurn
}

type runningTurn struct {
	fingerprint string
	clientLeft  func() bool
}

func newLedger(chats store.Chats, log *slog.Logger) *ledger {
	return &ledger{store: chats, log: log, answers: newCache[string, turnResult](answerBytes)}
}

// once calls run, unless req repeats a request that may have done something. It calls
// waiting from time to time while an earlier copy is still running.
func (l *ledger) once(ctx context.Context, req *request, waiting func(), run func() turnResult) (result turnResult, replayed bool) {
	claim := store.ChatClaim{ID: rand.Text(), Owner: req.Owner, Key: req.key, Fingerprint: req.fingerprint()}
	for {
		// A turn takes a moment to stop, and its client's retry may be quicker.
		if claim.Key != "" || !l.stopping(claim.Fingerprint) {
			earlier, err := l.store.ClaimChat(ctx, claim)
			switch {
			case errors.Is(err, store.ErrKeyConflict):
				return turnResult{failure: errKeyConflict}, false
			case err != nil:
				return turnResult{failure: storeFailure(ctx, err)}, false
			case earlier == nil:
				return l.run(ctx, claim, run), false
			}
			if kept, ok := l.answers.get(earlier.ID); ok {
				return kept, true
			}
			if !earlier.Running {
				return turnResult{failure: recordedFailure(earlier)}, true
			}
		}
		waiting()
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return turnResult{failure: errLeftWaiting}, true
		}
	}
}

// stopping reports whether an identical turn has lost its client, and has yet
// to be recorded.
func (l *ledger) stopping(fingerprint []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.running, func(t *runningTurn) bool { return t.fingerprint == string(fingerprint) && t.clientLeft() })
}

// track lists a turn as running until the returned function is called.
func (l *ledger) track(ctx context.Context, fingerprint []byte) (untrack func()) {
	turn := &runningTurn{string(fingerprint), func() bool { return ctx.Err() != nil }}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = append(l.running, turn)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.running = slices.DeleteFunc(l.running, func(t *runningTurn) bool { return t == turn })
	}
}

// run records the turn's end before its client can hear of it.
func (l *ledger) run(ctx context.Context, claim store.ChatClaim, run func() turnResult) turnResult {
	defer l.track(ctx, claim.Fingerprint)()
	record := store.ChatRecord{ID: claim.ID, Unanswered: true, Outcome: messages.Unknown} // It stands if run panics.
	defer func() { l.update(ctx, record) }()
	defer l.keepClaim(ctx, claim.ID)()

	result := run()
	record.CallID = result.callID()
	if failure := result.failure; failure != nil {
		record.Outcome, record.Code = messages.Outcome(failure.Outcome), messages.ChatCode(failure.Code)
		if record.Outcome == messages.Refused { // The agent did nothing, so a repeat may run.
			record.Outcome = messages.NotSent
		}
	} else {
		record.Outcome, record.Unanswered = messages.Delivered, ctx.Err() != nil
	}
	if !record.Needless(claim.Key) {
		l.answers.put(claim.ID, result, result.size())
	}
	return result
}

// keepClaim tells the store that the turn still runs, so that the repeat window
// after a crash begins near the crash, however long the turn had taken.
func (l *ledger) keepClaim(ctx context.Context, id string) (stop func()) {
	stopped := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for ticks := time.Tick(store.RepeatWindow / 10); ; {
			select {
			case <-ticks:
				l.update(ctx, store.ChatRecord{ID: id, Running: true})
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		renewing.Wait()
	}
}

func (l *ledger) update(ctx context.Context, record store.ChatRecord) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), updatePatience)
	defer cancel()
	if err := l.store.UpdateChat(ctx, record); err != nil {
		l.log.ErrorContext(ctx, "the state of a chat request was not stored", "call", record.CallID, "err", err)
	}
}

// sizeOf counts the bytes that a message holds on to.
func sizeOf(message messages.ChatMessage) int {
	const overhead = 128
	size := overhead + len(message.Role) + len(message.Content) + len(message.Reasoning) + len(message.ToolCallID)
	for _, part := range message.Parts {
		size += overhead + len(part.Text) + len(part.Refusal) + len(part.ImageURL.URL) + len(part.File.Name) + len(part.File.Data)
	}
	for _, call := range message.ToolCalls {
		size += overhead + len(call.ID) + len(call.Function.Name) + len(call.Function.Arguments)
	}
	return size
}
