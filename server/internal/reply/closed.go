package reply

import (
	"errors"
	"net/http"

	"github.com/deskhand-engine/deskhand/messages"
)

// Closed answers a request that has closed a session, with the error of that.
// It is 204, unless a fleet can end the session's desktop only later.
func Closed(w http.ResponseWriter, err error) {
	if left, ok := errors.AsType[*messages.Error](err); ok && (left.Code == messages.CodeNodeUnreachable || left.Code == messages.CodeStoreError) {
		write(w, http.StatusAccepted, map[string]string{"code": string(left.Code), "message": left.Message})
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
