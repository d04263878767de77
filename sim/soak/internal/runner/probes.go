package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/report"
)

// screen looks for typed text and keys in something that the engine gave out.
func (r *run) screen(where string, texts ...string) {
	for _, text := range texts {
		holds := func(secret string) bool { return strings.Contains(text, secret) }
		if at := strings.Index(text, history.Marker); at >= 0 {
			r.violate(check.SecretsStayIn, "typed text reached %s: %.300q", where, text[max(0, at-200):])
		} else if slices.ContainsFunc(r.Secrets, holds) {
			r.violate(check.SecretsStayIn, "a secret reached %s", where)
		}
	}
}

// logScreen is where the engine's log goes.
type logScreen struct{ *run }

func (l logScreen) Write(line []byte) (int, error) {
	l.screen("the log", string(line))
	// The engine survives a panic of its own too, but it is a bug all the same.
	if bytes.Contains(line, []byte("recovered from a panic")) && !bytes.Contains(line, []byte("injectedPanic")) {
		l.violate(check.EveryCallEnds, "the engine panicked by itself: %s", line)
	}
	return len(line), nil
}

func (r *run) screenFiles(dir string) {
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range files {
		if data, err := os.ReadFile(path); err == nil {
			r.screen("the store's file "+filepath.Base(path), string(data))
		}
	}
}

// watch screens an engine's events, and times its recoveries.
func (r *run) watch(events <-chan messages.Event) {
	lost := map[string]time.Time{}
	for e := range events {
		r.screen("an event", e.Reason, e.Action, e.Key, string(e.Code), string(e.Answer))
		since, waiting := lost[e.Session]
		switch {
		case e.Kind == messages.EventMissed:
			clear(lost)
			r.tally.update(func(r *report.Report) { r.EventsMissed += e.Missed })
		case e.State == messages.StateSuspect && !waiting:
			lost[e.Session] = e.Time
		case e.State == messages.StateReady && waiting:
			r.tally.recovered(e.Time.Sub(since))
			delete(lost, e.Session)
		case e.State == messages.StateClosed, e.State == messages.StateIdle, e.State == messages.StateFailed:
			delete(lost, e.Session) // The next driver waits for a caller.
		}
	}
}

type injectedPanic struct{}

// actorProbe counts the actors of one name, and makes one panic on demand.
type actorProbe struct {
	live  atomic.Int64
	armed atomic.Bool
}

type actorProbes map[string]*actorProbe

var sessionActors = []string{"bridge", "session", "lifecycle", "backoff", "seat"}

func newActorProbes() actorProbes {
	probes := actorProbes{}
	for _, name := range append([]string{"root", "approval", "pool", "agent"}, sessionActors...) {
		probes[name] = &actorProbe{}
	}
	return probes
}

func (r *run) trace(actor, message string) {
	switch probe := r.actors[actor]; {
	case probe == nil:
	case message == "*actor.Started":
		probe.live.Add(1)
	case message == "*actor.Stopped", message == "*actor.Restarting":
		probe.live.Add(-1)
	case probe.armed.Load() && !strings.HasPrefix(message, "*actor.") && probe.armed.Swap(false):
		r.tally.fault("panic_in_" + actor)
		panic(injectedPanic{})
	}
}

// living names those of the actors that have not stopped.
func (p actorProbes) living(names []string) (left []string) {
	for _, name := range names {
		if n := p[name].live.Load(); n > 0 {
			left = append(left, fmt.Sprintf("%d %s actors", n, name))
		}
	}
	return left
}

var errInjected = errors.New("an injected failure")

// faultyStore fails the method that a call's Trouble names, and screens the journal.
type faultyStore struct {
	store.Store
	run *run
}

func (faultyStore) fails(ctx context.Context, method string) bool {
	c := callerOf(ctx)
	if c.call == nil || c.call.Trouble.Store != method {
		return false
	}
	c.lane.injected("store_error")
	return true
}

func (s faultyStore) screen(e *messages.JournalEntry) {
	s.run.screen("the journal", e.Session, e.Action, e.Key, e.App, e.IdempotencyKey, string(e.Answer), string(e.Code))
}

func (s faultyStore) Begin(ctx context.Context, intent store.Intent) (int64, *messages.JournalEntry, error) {
	if s.screen(&intent.Entry); s.fails(ctx, "begin") {
		return 0, nil, errInjected
	}
	return s.Store.Begin(ctx, intent)
}

func (s faultyStore) Finish(ctx context.Context, id int64, outcome store.Settlement) error {
	if s.run.screen("the journal", string(outcome.Code), string(outcome.Effect)); s.fails(ctx, "finish") {
		return errInjected
	}
	return s.Store.Finish(ctx, id, outcome)
}

func (s faultyStore) Lookup(ctx context.Context, key string, fingerprint []byte) (*messages.JournalEntry, error) {
	if s.fails(ctx, "lookup") {
		return nil, errInjected
	}
	return s.Store.Lookup(ctx, key, fingerprint)
}

func (s faultyStore) Record(ctx context.Context, entry messages.JournalEntry) error {
	if s.screen(&entry); s.fails(ctx, "record") {
		return errInjected
	}
	return s.Store.Record(ctx, entry)
}

func (s faultyStore) Grants(ctx context.Context) ([]messages.Grant, error) {
	if s.fails(ctx, "grants") {
		return nil, errInjected
	}
	return s.Store.Grants(ctx)
}

func (s faultyStore) Grant(ctx context.Context, grant messages.Grant) error {
	if s.fails(ctx, "grant") {
		return errInjected
	}
	return s.Store.Grant(ctx, grant)
}
