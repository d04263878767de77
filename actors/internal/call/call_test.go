package call

import (
	"context"
	"errors"
	"testing"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
)

func TestNothingIsWrittenOnceTheCloseHasBegun(t *testing.T) {
	closed := make(chan struct{})
	hooks := Hooks[error]{Closed: closed, ErrClosed: callerr.ErrClosed}
	running, queued := New(t.Context(), hooks), New(t.Context(), hooks)
	if !running.MayWrite(false) {
		t.Fatal("a call may not write before the close")
	}
	close(closed) // Nobody waits, so no caller passes the news on.
	for name, c := range map[string]*Call[error]{"running": running, "queued": queued} {
		if c.MayWrite(false) {
			t.Errorf("the %s call may write after the close", name)
		}
		if cause := context.Cause(c.ctx); !errors.Is(cause, callerr.ErrClosed) {
			t.Errorf("the %s call ended with %v, want the close", name, cause)
		}
		if got, want := c.Progress().Written, c == running; got != want {
			t.Errorf("the %s call: written is %v, want %v", name, got, want)
		}
	}
}
