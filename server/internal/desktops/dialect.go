package desktops

import (
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/native"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// actInDialect answers a vendor's calls. One item is sent by itself, unless the
// calls came as an array, and several are sent as an array.
func actInDialect(w http.ResponseWriter, r *http.Request, d *desktop, dialect native.Dialect) {
	tool, err := d.tool(dialect)
	if err != nil {
		reply.Fail(w, http.StatusBadRequest, "invalid_request", "%v", err)
		return
	}
	turn, err := io.ReadAll(r.Body)
	var answer native.Reply
	if err == nil {
		answer, err = tool.DoOnce(r.Context(), turn, r.Header.Get(keyHeader))
	}
	if err == nil && len(answer.Items) == 0 {
		err = errors.New("it holds none")
	}
	if err != nil {
		reply.Fail(w, http.StatusBadRequest, "invalid_request", "the body must hold a computer call in the dialect %s: %v", dialect, err)
		return
	}
	if slices.ContainsFunc(answer.Results, func(res messages.Result) bool { return res.Replayed }) {
		w.Header().Set(replayedHeader, "true")
	}
	if last := answer.Results[len(answer.Results)-1]; !last.OK { // OpenAI's items have no field for it.
		w.Header().Set("X-Deskhand-Code", string(last.Code))
		w.Header().Set("X-Deskhand-Outcome", string(last.Outcome))
	}
	if len(answer.Items) == 1 && gjson.ParseBytes(turn).IsObject() {
		reply.JSON(w, answer.Items[0])
		return
	}
	reply.JSON(w, answer.Items)
}

// tool is kept between requests, since it knows the size of the model's last screenshot.
func (d *desktop) tool(dialect native.Dialect) (*native.Tool, error) {
	fresh, err := native.New(d.session, dialect)
	if err != nil {
		return nil, err
	}
	fresh.Key = d.scoped
	kept, _ := d.tools.LoadOrStore(dialect, fresh)
	return kept.(*native.Tool), nil
}
