package server

import (
	"errors"
	"net/http"

	"github.com/deskhand-engine/deskhand/actors"
	"github.com/deskhand-engine/deskhand/internal/access"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/server/internal/guard"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// clientToken returns the shared or named token that r bears, and a check that it still holds.
func (s *Server) clientToken(r *http.Request) (token messages.Token, holds func(*access.Rules) error, found bool) {
	if guard.HasToken(r, s.opts.Token) {
		return messages.Token{Name: messages.SharedToken}, func(rules *access.Rules) error { return rules.CheckToken(messages.SharedToken) }, true
	}
	secret := guard.Bearer(r)
	if secret == "" {
		return token, nil, false
	}
	token, found = actors.AccessOf(s.engine).Recent(r.Context()).Token(secret)
	return token, func(rules *access.Rules) error {
		if _, kept := rules.Token(secret); !kept {
			return access.ErrRevoked
		}
		return rules.CheckToken(token.Name)
	}, found
}

// forClients checks the token. The hold and the bars of owners are the engine's to
// enforce, which refuses each call and leaves the client its connection.
func (s *Server) forClients(serve func(http.ResponseWriter, *http.Request, http.Handler)) func(http.Handler) http.HandlerFunc {
	return func(next http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if guard.HasToken(r, s.opts.AdminToken) {
				serve(w, r, guard.CheckOwner(next))
				return
			}
			token, holds, found := s.clientToken(r)
			if !found {
				guard.Challenge(w, "DESKHAND_TOKEN, or a named token,")
				return
			}
			ctx, done, err := actors.AccessOf(s.engine).Admit(r.Context(), "", holds)
			if refusal, ok := errors.AsType[*messages.Error](err); ok {
				(&reply.Failure{Status: http.StatusForbidden, Code: string(refusal.Code), Message: refusal.Message, Outcome: string(refusal.Outcome), Final: true}).Send(w)
				return
			}
			defer done()
			serve(w, r.WithContext(ctx), guard.CheckOwner(guard.BindOwner(token.Owner, next)))
		}
	}
}

func (s *Server) forAdmin() func(http.Handler) http.HandlerFunc {
	lane := guard.NewLane(maxAdminRequests, maxAdminBody)
	return func(next http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if guard.HasToken(r, s.opts.AdminToken) {
				lane.Serve(w, r, next)
			} else if _, _, isClient := s.clientToken(r); isClient {
				reply.Fail(w, http.StatusForbidden, "admin_token_required", "this route needs DESKHAND_ADMIN_TOKEN, not DESKHAND_TOKEN or a named token")
			} else {
				guard.Challenge(w, "DESKHAND_ADMIN_TOKEN")
			}
		}
	}
}
