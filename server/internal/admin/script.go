package admin

import (
	"context"
	"net/http"

	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/script"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// Script returns the handler of GET /v1/sessions/{id}/script. To a request that
// may not have it, a session looks like one that never was.
func (a *API) Script(may func(r *http.Request, session, owner string) bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("id")
		if failed(w, a.catchUp(r.Context())) {
			return
		}
		owner, found, err := a.ownerOf(r.Context(), id)
		if failed(w, err) {
			return
		}
		if !found || !may(r, id, owner) {
			reply.Fail(w, http.StatusNotFound, "not_found", "the history has no session %.64q for this token, which needs to be the admin's for any but its owner's desktops", id)
			return
		}
		_ = a.timelines.writer.Flush(r.Context()) // An entry that is then nowhere shows as a gap.
		entries, err := a.entries(r.Context(), id, script.MaxLines)
		if failed(w, err) {
			return
		}
		var lines script.Script
		steps, err := history.Steps(entries)
		if err == nil {
			lines, err = script.FromSteps(steps)
		}
		if err != nil {
			reply.Fail(w, http.StatusConflict, "not_repeatable", "%v", err)
			return
		}
		reply.JSON(w, map[string]any{"script": lines.String(), "parameters": append([]string{}, lines.Parameters()...)})
	}
}

// ownerOf finds a session in memory, or else in the store.
func (a *API) ownerOf(ctx context.Context, id string) (owner string, found bool, _ error) {
	if owner, found := a.timelines.ownerOf(id); found {
		return owner, true, nil
	}
	past, err := history.Find(ctx, a.engine.Store(), history.Filter{Session: id})
	if len(past) == 0 {
		return "", false, err
	}
	return past[0].Owner, true, nil
}

func (t *timelines) ownerOf(id string) (owner string, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if line := t.byID[id]; line != nil {
		return line.Owner, true
	}
	return "", false
}
