package runner

import (
	"errors"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

// Any session may set off the fault that hits a request, so it can happen several times in a row.
const faultRetries = 10

// despiteFaults repeats a request that a panic or a locked store failed, as a
// user would. With a long call timeout, a lock outlasts the store's wait for it.
func despiteFaults(request func() error) (err error) {
	for range faultRetries {
		err = request()
		if !errors.Is(err, messages.CodeInternalError) && !errors.Is(err, sqlitestore.ErrBusy) {
			break
		}
	}
	return err
}
