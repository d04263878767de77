package admin

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/actors"
	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

const (
	maxEntries = 10_000
	maxFound   = 200

	markKind     messages.EventKind = "mark"
	catchUpLimit                    = 10 * time.Second
)

// Timeline answers GET /v1/sessions/{id}/timeline?limit=.
func (a *API) Timeline(w http.ResponseWriter, r *http.Request) {
	id, limit := r.PathValue("id"), timelineLength
	if given := r.URL.Query().Get("limit"); given != "" {
		if limit, _ = strconv.Atoi(given); limit < 1 || limit > maxEntries {
			reply.Fail(w, http.StatusBadRequest, "invalid_request", "limit must be from 1 to %d", maxEntries)
			return
		}
	}
	if entries, err := a.entries(r.Context(), id, limit); !failed(w, err) {
		reply.JSON(w, map[string][]history.Entry{"timeline": entries})
	}
}

// entries returns the last of a timeline, from memory and from the store.
func (a *API) entries(ctx context.Context, id string, limit int) ([]history.Entry, error) {
	entries, found := a.timelines.of(id)
	if len(entries) < limit {
		stored, err := history.Entries(ctx, a.engine.Store(), id, limit)
		if !found && err != nil { // What is in memory can be shown while the store fails.
			return nil, err
		}
		inMemory := map[string]bool{}
		for _, entry := range entries {
			inMemory[entry.ID] = true
		}
		entries = append(slices.DeleteFunc(stored, func(e history.Entry) bool { return inMemory[e.ID] }), entries...)
	}
	if !found && len(entries) == 0 {
		if _, err := a.engine.FindSession(id); err != nil {
			return nil, err
		}
	}
	return entries[max(0, len(entries)-limit):], nil
}

// catchUp returns once the timelines have all that happened before it. They follow
// the engine's events, and so lag behind a call's own answer.
func (a *API) catchUp(ctx context.Context) error {
	if a.marks == nil {
		return nil
	}
	id, reached := rand.Text(), make(chan struct{})
	a.marks.Store(id, reached)
	defer a.marks.Delete(id)
	actors.Mark(a.engine, messages.Event{Kind: markKind, CallID: id})
	select {
	case <-reached:
		return nil
	case <-ctx.Done():
		return messages.CodeCancelled
	case <-time.After(catchUpLimit): // In a flood of events the mark may have been dropped.
		return &messages.Error{Outcome: messages.NotSent, Code: messages.CodeOverloaded, Message: "the history lags behind the sessions; try again shortly"}
	}
}

func (a *API) reach(mark string) {
	if reached, ok := a.marks.Load(mark); ok {
		close(reached.(chan struct{}))
	}
}

// History answers GET /v1/history?session=&client=&owner=&place=&since=&until=.
func (a *API) History(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	filter := history.Filter{Session: query.Get("session"), Client: query.Get("client"), Owner: query.Get("owner"), Place: query.Get("place")}
	for name, moment := range map[string]*time.Time{"since": &filter.Since, "until": &filter.Until} {
		if given := query.Get(name); given != "" && moment.UnmarshalText([]byte(given)) != nil {
			reply.Fail(w, http.StatusBadRequest, "invalid_request", "%s must be a time like 2026-03-01T18:00:00Z", name)
			return
		}
	}
	writer := a.timelines.writer
	_ = a.catchUp(r.Context())    // What is there can be found meanwhile.
	_ = writer.Flush(r.Context()) // A store that is full can still be read.
	found, err := history.Find(r.Context(), a.engine.Store(), filter)
	if failed(w, err) {
		return
	}
	listing := struct {
		Sessions []history.Summary `json:"sessions"`
		More     int               `json:"more,omitempty"`
		MaxAge   float64           `json:"max_age_seconds,omitempty"`
		MaxBytes int64             `json:"max_bytes,omitempty"`
	}{Sessions: found[:min(len(found), maxFound)], More: max(0, len(found)-maxFound)}
	if writer != nil {
		listing.MaxAge, listing.MaxBytes = writer.Limits().MaxAge.Seconds(), writer.Limits().MaxBytes
	}
	reply.JSON(w, listing)
}

// DeleteHistory answers DELETE /v1/sessions/{id}/timeline, and DELETE /v1/history for all sessions.
func (a *API) DeleteHistory(w http.ResponseWriter, r *http.Request) {
	if r.URL.RawQuery != "" { // It may be a filter, and all would go in place of what it matches.
		reply.Fail(w, http.StatusBadRequest, "invalid_request", "this takes no query; delete one session's history at /v1/sessions/ID/timeline")
		return
	}
	id := r.PathValue("id")
	inMemory := a.timelines.erase(id)
	if failed(w, a.timelines.writer.Discard(r.Context(), id)) {
		return
	}
	stored, err := a.engine.Store().DeleteHistory(r.Context(), id)
	if err == nil && id != "" && !stored && !inMemory {
		err = fmt.Errorf("the history of session %q: %w", id, deskhand.ErrNotFound)
	}
	done(w, err)
}
