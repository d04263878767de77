package guard

import (
	"net/http"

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
