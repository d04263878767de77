package desktops

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/native"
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
	var ownKey string
	_ = json.Unmarshal(fields[keyField], &ownKey) // One that is no string is left for the engine to judge.
	// The action's own key wins, since a client may put a new header on each request.
	if key := cmp.Or(ownKey, r.Header.Get(keyHeader)); key != "" {
		fields[keyField], _ = json.Marshal(d.scoped(key))
	}
	action, _ := json.Marshal(fields) // They have just been decoded.
	res, _ := d.session.DoJSON(r.Context(), action)
	sendResult(w, &res)
}

func sendResult(w http.ResponseWriter, res *messages.Result) {
	if res.Replayed {
		w.Header().Set(replayedHeader, "true")
	}
	reply.JSON(w, struct {
		*messages.Result
		Text string `json:"text"`
	}{res, res.Text()})
}
