package guard

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

// OwnerHeader names whose conversations, desktops, idempotency keys and lasting grants a request uses.
const OwnerHeader = "X-Deskhand-Owner"

// Owner returns the owner of a request that has passed CheckOwner, or "".
func Owner(r *http.Request) string { return r.Header.Get(OwnerHeader) }

// CheckOwner refuses a request whose owner is malformed or in doubt. A proxy
// that adds its header to a client's own must not leave the client's in force.
func CheckOwner(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch err := store.CheckOwner(Owner(r)); {
		case err != nil:
			reply.Fail(w, http.StatusBadRequest, "invalid_request", "%s: %v", OwnerHeader, err)
		case len(r.Header.Values(OwnerHeader)) > 1:
			reply.Fail(w, http.StatusBadRequest, "invalid_request", "give %s only once", OwnerHeader)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// BindOwner makes each request owner's, and refuses one that names another. The empty owner binds nothing.
func BindOwner(owner string, next http.Handler) http.Handler {
	if owner == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if named := Owner(r); named != "" && named != owner {
			reply.Fail(w, http.StatusForbidden, "wrong_owner", "this token is bound to the owner %q; leave out %s", owner, OwnerHeader)
			return
		}
		r = r.Clone(r.Context())
		r.Header.Set(OwnerHeader, owner)
		next.ServeHTTP(w, r)
	})
}

// ClientName is what a request's sender calls itself. It proves nothing.
func ClientName(r *http.Request) string {
	name := r.Header.Get("X-Deskhand-Client")
	if decoded, err := url.PathUnescape(name); err == nil { // Many clients can send only ASCII in a header.
		name = decoded
	}
	return cmp.Or(name, r.UserAgent())
}
