package runner

import (
	"errors"
	"fmt"
	"testing"

	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sqlitestore"
)

func TestOnlyInjectedFaultsAreRetried(t *testing.T) {
	for cause, want := range map[error]int{
		nil: 1, sqlitestore.ErrFull: 1, sqlitestore.ErrBusy: faultRetries, messages.CodeInternalError: faultRetries,
	} {
		tries := 0
		err := despiteFaults(func() error {
			tries++
			if cause != nil {
				return fmt.Errorf("revoke: %w", cause)
			}
			return nil
		})
		if tries != want || !errors.Is(err, cause) {
			t.Errorf("%v: %d tries ended with %v, want %d", cause, tries, err, want)
		}
	}
}
