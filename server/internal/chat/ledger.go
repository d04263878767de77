package chat

import (
	"container/list"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

const (
	// OpenAI's clients number their attempts in this header, from 0.
	attemptHeader = "X-Stainless-Retry-Count"

	keepTurns   = 24 * time.Hour
	maxTurns    = 10_000
	answerBytes = 32 << 20
)

var errAnswerDropped = &reply.Failure{
	Status: http.StatusConflict, Code: "answer_not_kept", Outcome: string(messages.Unknown), Final: true,
	Message: "this request has already run, and its answer is no longer kept; use a new " + keyHeader + " to run it again",
}

// A fingerprint tells requests apart by all that the agent would see.
type fingerprint [sha256.Size]byte

func fingerprintOf(req *request) (sum fingerprint) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q ", req.Owner, req.agent.Name(), req.Conversation)
	_ = json.NewEncoder(hash).Encode(req.ChatRequest) // It was decoded from JSON.
	return fingerprint(hash.Sum(nil))
}

// turnID has a key, or else the fingerprint of a request whose client left.
type turnID struct {
	owner, key string
	abandoned  fingerprint
}

type turnRecord struct {
	id      turnID
	request fingerprint
	done    chan struct{}

	// The rest is set when done closes, and read under ledger.mu.
	result turnResult
	ended  time.Time
	size   int
}

// ledger remembers the turns that a repeated request must not run again.
type ledger struct {
	mu    sync.Mutex
	turns map[turnID]*turnRecord
	ended list.List // of *turnRecord, oldest first
	bytes int
}

func newLedger() *ledger { return &ledger{turns: map[turnID]*turnRecord{}} }

// once calls run, unless r repeats a request whose prompt was written.
func (l *ledger) once(r *http.Request, request fingerprint, run func() turnResult) (result turnResult, replayed bool) {
	ctx, key := r.Context(), r.Header.Get(keyHeader)
	if key == "" {
		attempt := r.Header.Get(attemptHeader)
		return l.unkeyed(ctx, request, attempt != "" && attempt != "0", run)
	}
	for {
		record, mine := l.claim(turnID{owner: guard.Owner(r), key: key}, request)
		switch {
		case mine:
			result.failure = errAnswerDropped // in case run panics
			defer func() { l.settle(record, result) }()
			return run(), false
		case record.request != request:
			return turnResult{failure: &reply.Failure{
				Status: http.StatusUnprocessableEntity, Code: string(messages.CodeIdempotencyConflict), Final: true,
				Message: "this " + keyHeader + " was used for a different request; give each request its own",
			}}, false
		}
		if result, ok := l.await(ctx, record); ok {
			return result, true
		}
	}
}

// unkeyed covers the one retry that no header of ours can stop: that of a
// client which timed out, and so never saw the answer.
func (l *ledger) unkeyed(ctx context.Context, request fingerprint, retry bool, run func() turnResult) (result turnResult, replayed bool) {
	id := turnID{abandoned: request}
	l.mu.Lock()
	earlier := l.turns[id]
	if earlier != nil && !retry && !earlier.ended.IsZero() {
		delete(l.turns, id) // The caller chose to ask again; its retries are of this request.
	}
	l.mu.Unlock()
	if earlier != nil && retry {
		if result, ok := l.await(ctx, earlier); ok {
			return result, true
		}
	}
	// The record is made as the client leaves, since a turn takes time to stop.
	claimed := make(chan *turnRecord, 1)
	stop := context.AfterFunc(ctx, func() {
		defer close(claimed)
		if record, mine := l.claim(id, request); mine {
			claimed <- record
		}
	})
	defer func() {
		if stop() {
			return
		}
		record := <-claimed
		if record != nil {
			l.settle(record, result)
		}
	}()
	result.failure = errAnswerDropped // in case run panics
	return run(), false
}

func (l *ledger) claim(id turnID, request fingerprint) (record *turnRecord, mine bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trim()
	if record := l.turns[id]; record != nil {
		return record, false
	}
	record = &turnRecord{id: id, request: request, done: make(chan struct{})}
	l.turns[id] = record
	return record, true
}

// await reports false if the turn wrote no prompt, and so may be run again.
func (l *ledger) await(ctx context.Context, record *turnRecord) (turnResult, bool) {
	select {
	case <-record.done:
	case <-ctx.Done():
		return turnResult{failure: &reply.Failure{
			Status: http.StatusServiceUnavailable, Code: string(messages.ChatCancelled), Outcome: string(messages.Unknown), Final: true,
			Message: "cancelled while an earlier copy of this request was still running",
		}}, true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return record.result, record.result.promptWritten()
}

func (l *ledger) settle(record *turnRecord, result turnResult) {
	size := sizeOf(result)
	l.mu.Lock()
	defer l.mu.Unlock()
	defer close(record.done)
	record.result, record.ended = result, time.Now()
	if !result.promptWritten() {
		delete(l.turns, record.id)
		return
	}
	record.size = size
	l.bytes += size
	l.ended.PushBack(record)
	l.trim()
}

// trim drops answers before keys: a key alone still prevents a second run.
func (l *ledger) trim() {
	for oldest := l.ended.Front(); oldest != nil; oldest = l.ended.Front() {
		record := oldest.Value.(*turnRecord)
		if l.ended.Len() <= maxTurns && time.Since(record.ended) < keepTurns {
			break
		}
		l.ended.Remove(oldest)
		l.bytes -= record.size
		if l.turns[record.id] == record {
			delete(l.turns, record.id)
		}
	}
	for e := l.ended.Front(); l.bytes > answerBytes; e = e.Next() {
		record := e.Value.(*turnRecord)
		l.bytes -= record.size
		record.result, record.size = turnResult{failure: errAnswerDropped}, 0
	}
}

func sizeOf(result turnResult) int {
	if result.failure != nil {
		return len(result.failure.Message) + len(result.failure.Partial)
	}
	message := result.response.Message()
	size := len(message.Content) + len(message.Reasoning)
	for _, call := range message.ToolCalls {
		size += len(call.Function.Arguments)
	}
	return size
}
