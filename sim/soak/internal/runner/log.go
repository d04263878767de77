package runner

import (
	"bytes"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/check"
)

// logChecker is where the engine's log goes.
type logChecker struct{ *run }

func (l logChecker) Write(line []byte) (int, error) {
	l.findSecrets("the log", string(line))
	// The engine survives a panic of its own too, but it is a bug all the same.
	if bytes.Contains(line, []byte("recovered from a panic")) && !bytes.Contains(line, []byte("injectedPanic")) {
		l.violate(check.EveryCallEnds, "the engine panicked by itself: %s", line)
	}
	return len(line), nil
}
