package desktop

import (
	"fmt"
	"os/exec"
	"runtime"
)

// A spawner starts processes from one thread, whose restrictions they inherit.
type spawner struct {
	commands chan *exec.Cmd
	results  chan error
	stop     chan struct{}
}

// startSpawner calls restrict on the spawner's thread.
func startSpawner(restrict func() error) (*spawner, error) {
	s := &spawner{make(chan *exec.Cmd), make(chan error), make(chan struct{})}
	go s.run(restrict)
	if err := <-s.results; err != nil {
		return nil, fmt.Errorf("restrict its programs: %w", err)
	}
	return s, nil
}

func (s *spawner) run(restrict func() error) {
	runtime.LockOSThread() // It is never unlocked, so the thread ends here and runs nothing else.
	err := restrict()
	s.results <- err
	for err == nil {
		select {
		case cmd := <-s.commands:
			s.results <- cmd.Start()
		case <-s.stop:
			return
		}
	}
}

func (s *spawner) start(cmd *exec.Cmd) error {
	select {
	case s.commands <- cmd:
		return <-s.results
	case <-s.stop:
		return errClosed
	}
}

func (s *spawner) close() { close(s.stop) }
