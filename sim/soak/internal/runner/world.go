package runner

import (
	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
	"github.com/deskhand-engine/deskhand/sim/soak/internal/nemesis"
)

// world is what one session works on. Its log is the truth.
type world interface {
	// drain passes on what has been logged since the last drain.
	drain(add func(history.Entry))
	// prepare arms a plan's faults, and withdraws those of long ago.
	prepare(s *nemesis.Plan)
	// apply reports whether the act applies to this world.
	apply(act nemesis.Act) bool
	heal()
	// running counts the engine's processes there, if the world can tell.
	running() int
	close() error
}
