package computer

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/store"
	m "github.com/deskhand-engine/deskhand/messages"
)

// An aim is where a keyed call is going. A fingerprint leaves the target out, so
// that a repeat is known after a restart, when there is none. The journal has
// the app, and that tells a repeat from the same action meant for another app.
type aim struct {
	app string // empty if there is no target, or if the call says where it goes
	// Within one session a true repeat can find another app, as when the first
	// call closed its window. So only another session's call is told apart.
	session string
}

func (a aim) differsFrom(prior *m.JournalEntry) bool {
	return a.app != "" && prior.App != "" && !strings.EqualFold(a.app, prior.App) && a.session != prior.Session
}

func (t *Tool) aimedAt(in *input) aim {
	if in.row.Target != action.UsesTarget || in.App != "" || in.PID != 0 || t.View.target == nil {
		return aim{}
	}
	return aim{app: t.View.target.App, session: t.Session}
}

// journaled records an intent, runs send, and records the outcome. If the
// entry's idempotency key is already used, it returns that outcome instead.
func (t *Tool) journaled(ctx context.Context, entry m.JournalEntry, fingerprint []byte, aim aim, send func() m.Result) (res m.Result, err error) {
	entry.Kind, entry.Session, entry.CallID, entry.Time = m.EntryInput, t.Session, t.CallID, time.Now()
	entry.Owner = t.Owner
	id, prior, err := t.Store.Begin(ctx, store.Intent{Entry: entry, Fingerprint: fingerprint})
	for prior != nil && err == nil {
		if res, err := t.earlier(ctx, entry.IdempotencyKey, fingerprint, aim); err != nil || res.Replayed {
			return res, err
		}
		id, prior, err = t.Store.Begin(ctx, store.Intent{Entry: entry, Fingerprint: fingerprint})
	}
	if err != nil {
		return res, t.storeFailure(ctx, entry.IdempotencyKey, err)
	}

	res = m.Result{Outcome: m.Unknown, Code: m.CodeInternalError} // It stands if send panics.
	didNothing := t.Host.Checkpoint()
	defer func() {
		outcome := store.Settlement{Outcome: res.Outcome, OK: res.OK, Code: res.Code, Effect: res.Effect, MayStillLand: res.MayStillLand}
		if outcome.FreesKey() && !didNothing(outcome.Outcome) { // A repeat must hear what the first caller heard.
			outcome.Outcome = m.Unknown
		}
		// The entry stays pending while the input can land, so that a repeat waits for it.
		var unrecorded error
		t.Host.WhenOver(func() {
			if unrecorded = t.Store.Finish(ctx, id, outcome); unrecorded != nil {
				t.Log.Error("could not record an outcome", "session", t.Session, "call", t.CallID, "entry", id, "err", unrecorded)
			}
		})
		if unrecorded != nil {
			res.Notes = append(res.Notes, "the store could not record this outcome, so the journal calls it unknown")
		}
	}()
	t.View.touched, t.View.stirred = true, true
	t.View.lastText = nil
	return send(), nil
}

// earlier returns the outcome of an earlier use of a key, marked Replayed, or a
// zero Result if the key is free. The holder may be another process, so a use
// still in progress is polled.
func (t *Tool) earlier(ctx context.Context, key string, fingerprint []byte, aim aim) (m.Result, error) {
	const firstPoll, slowestPoll = time.Millisecond, 100 * time.Millisecond
	deadline := time.Now().Add(t.Limits.Repeat())
	for pause := firstPoll; ; pause = min(2*pause, slowestPoll) {
		prior, err := t.Store.Lookup(ctx, t.Owner, key, fingerprint)
		switch {
		case err != nil:
			return m.Result{}, t.storeFailure(ctx, key, err)
		case prior == nil:
			return m.Result{}, nil
		case aim.differsFrom(prior):
			return m.Result{}, surface.NotSent(m.CodeIdempotencyConflict,
				"idempotency_key %q was used for this action in %q, and the target is now %q. Unless this is a repeat of that call, use a new, unique key", key, prior.App, aim.app)
		case !prior.Pending || time.Now().After(deadline) || settle.Sleep(ctx, pause) != nil:
			res := Replayed(prior)
			if res.Outcome == m.Unknown {
				t.View.RequireCapture()
			}
			return res, nil
		}
	}
}

// Replayed answers a repeat of the call that prior records.
func Replayed(prior *m.JournalEntry) m.Result {
	res := Recorded(prior)
	res.Replayed = true
	res.Message = "this idempotency key was used at " + prior.Time.UTC().Format(time.RFC3339) + "; this is that call's outcome, and nothing was sent now"
	return res
}

// Recorded is as much of a result as its journal entry holds.
func Recorded(e *m.JournalEntry) m.Result {
	res := m.Result{OK: e.OK, Outcome: e.Outcome, Code: e.Code, Effect: e.Effect, MayStillLand: e.Pending || e.MayStillLand}
	if res.Outcome == m.Unknown && res.Code == "" { // Its engine died before the answer, or is still waiting.
		res.Code = m.CodeTransportOutcomeUnknown
	}
	advise(&res)
	return res
}

func (t *Tool) storeFailure(ctx context.Context, key string, cause error) error {
	if errors.Is(cause, store.ErrKeyInDoubt) {
		return surface.NotSent(m.CodeIdempotencyConflict,
			"idempotency_key %q is already used, perhaps for this very action: the store lost state.key, and cannot compare them. "+
				"It may have landed then. Capture, and do not repeat it unless you see that it did not.", key)
	}
	if errors.Is(cause, store.ErrKeyConflict) {
		return surface.NotSent(m.CodeIdempotencyConflict, "idempotency_key %q was used for another action; use a new, unique key", key)
	}
	if ctx.Err() != nil {
		return t.Host.Ended(ctx)
	}
	err := surface.NotSent(m.CodeStoreError, "nothing was sent, because the store failed: %v", cause)
	err.Cause = cause
	return err
}
