package admin

import (
	"net/http"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// Bars answers GET /v1/bars. It also puts in force what another process has stored.
func (a *API) Bars(w http.ResponseWriter, r *http.Request) {
	if bars, err := a.engine.Bars(r.Context()); !failed(w, err) {
		reply.JSON(w, map[string][]messages.Bar{"bars": bars})
	}
}

// Bar answers POST /v1/bars.
func (a *API) Bar(w http.ResponseWriter, r *http.Request) {
	var bar messages.Bar
	if readBody(w, r, &bar, `{"kind":"owner","name":"ada"} or {"kind":"all"}, with an optional reason`) {
		done(w, a.engine.Bar(r.Context(), bar))
	}
}

// Lift answers DELETE /v1/bars?kind=&name=.
func (a *API) Lift(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	done(w, a.engine.Lift(r.Context(), messages.Bar{Kind: messages.BarKind(query.Get("kind")), Name: query.Get("name")}))
}

// Tokens answers GET /v1/tokens.
func (a *API) Tokens(w http.ResponseWriter, r *http.Request) {
	if rules, err := a.access.Read(r.Context()); !failed(w, err) {
		reply.JSON(w, map[string][]messages.Token{"tokens": rules.Tokens})
	}
}

// CreateToken answers POST /v1/tokens.
func (a *API) CreateToken(w http.ResponseWriter, r *http.Request) {
	var wanted struct {
		Name  string `json:"name"`
		Owner string `json:"owner"`
	}
	if !readBody(w, r, &wanted, `{"name":"ci"}, with an optional owner`) {
		return
	}
	if token, err := a.access.CreateToken(r.Context(), wanted.Name, wanted.Owner); !failed(w, err) {
		reply.JSON(w, token)
	}
}

// RevokeToken answers DELETE /v1/tokens/{name}.
func (a *API) RevokeToken(w http.ResponseWriter, r *http.Request) {
	done(w, a.access.RevokeToken(r.Context(), r.PathValue("name")))
}
