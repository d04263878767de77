package desktops

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/deskhand-engine/deskhand/script"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// Run answers POST /v1/desktops/{id}/runs with an event for each step of a script.
func (a *API) Run(w http.ResponseWriter, r *http.Request) { a.with(w, r, run) }

func run(w http.ResponseWriter, r *http.Request, d *desktop) {
	lines, err := d.readRun(r)
	if err != nil {
		reply.Fail(w, http.StatusBadRequest, "invalid_request", "%v", err)
		return
	}
	stream := reply.NewStream(w)
	defer stream.Close()
	for res := range lines.Run(r.Context(), d.session.DoJSON) {
		if stream.SendResult(res) != nil {
			return
		}
	}
	_ = stream.Done() // It fails only when the client has gone.
}

// readRun returns the script with its values and keys. A run's id is not tied to the
// desktop, as a request's key is, since a program that starts again has a new one.
func (d *desktop) readRun(r *http.Request) (script.Script, error) {
	var order struct {
		Script string            `json:"script"`
		Values map[string]string `json:"values"`
		RunID  string            `json:"run_id"`
	}
	body := json.NewDecoder(r.Body)
	body.DisallowUnknownFields() // With a misspelt run_id, a second run would submit again.
	if err := body.Decode(&order); err != nil {
		return nil, fmt.Errorf("the body must have the text of a script, with optional values, which are texts, and run_id: %w", err)
	}
	lines, err := script.Read(strings.NewReader(order.Script))
	if err != nil {
		return nil, err
	}
	if len(lines) == 0 {
		return nil, errors.New("the script is empty")
	}
	return lines.With(order.Values, cmp.Or(order.RunID, d.scoped(r.Header.Get(keyHeader))))
}
