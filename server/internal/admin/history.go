package admin

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

const (
	maxEntries = 10_000
	maxFound   = 200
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
	entries, found := a.timelines.of(id)
	if len(entries) < limit {
		stored, err := history.Entries(r.Context(), a.engine.Store(), id, limit)
		if !found && failed(w, err) { // What is in memory can be shown while the store fails.
			return
		}
		inMemory := map[string]bool{}
		for _, entry := range entries {
			inMemory[entry.ID] = true
		}
		entries = append(slices.DeleteFunc(stored, func(e history.Entry) bool { return inMemory[e.ID] }), entries...)
	}
	if !found && len(entries) == 0 {
		if _, err := a.engine.FindSession(id); failed(w, err) {
			return
		}
	}
	reply.JSON(w, map[string][]history.Entry{"timeline": entries[max(0, len(entries)-limit):]})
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
