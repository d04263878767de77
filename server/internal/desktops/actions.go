package desktops

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/native"
	"github.com/deskhand-engine/deskhand/server/internal/mcptool"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

const keyField = "idempotency_key"

// Act answers POST /v1/desktops/{id}/actions. An action that fails is still
// answered with 200, since its result is what a model needs to see.
func (a *API) Act(w http.ResponseWriter, r *http.Request) { a.with(w, r, act) }

func act(w http.ResponseWriter, r *http.Request, d *desktop) {
	if dialect := r.URL.Query().Get("dialect"); dialect != "" {
		actInDialect(w, r, d, native.Dialect(dialect))
		return
	}
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil || fields == nil {
		reply.Fail(w, http.StatusBadRequest, "invalid_request", `the body must be one action as a JSON object, such as {"action":"capture"}`)
		return
	}
	res, _ := d.do(r.Context(), fields, r.Header.Get(keyHeader))
	sendResult(w, &res)
}

// do performs an action under a key that is tied to the desktop. The action's own
// key wins, since a client may put a new header on each request.
func (d *desktop) do(ctx context.Context, fields map[string]json.RawMessage, headerKey string) (messages.Result, error) {
	var ownKey string
	_ = json.Unmarshal(fields[keyField], &ownKey) // One that is no string is left for the engine to judge.
	if key := cmp.Or(ownKey, headerKey); key != "" {
		fields[keyField], _ = json.Marshal(d.scoped(key))
	}
	action, _ := json.Marshal(fields) // They have just been decoded.
	return d.session.DoJSON(ctx, action)
}

// DoJSON implements mcptool.Performer.
func (d *desktop) DoJSON(ctx context.Context, arguments []byte) (messages.Result, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(arguments, &fields) != nil {
		return d.session.DoJSON(ctx, arguments) // It says what is wrong.
	}
	return d.do(ctx, fields, "")
}

// MCP returns the handler of /v1/desktops/{id}/mcp. A client that leaves does not end the desktop.
func (a *API) MCP(tool *mcptool.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		a.with(w, r, func(w http.ResponseWriter, r *http.Request, d *desktop) { tool.ServeOn(d, w, r) })
	}
}

func sendResult(w http.ResponseWriter, res *messages.Result) {
	if res.Replayed {
		w.Header().Set(replayedHeader, "true")
	}
	reply.Result(w, res)
}
