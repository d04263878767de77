package desktop

import (
	"fmt"
	"os/exec"
	"runtime"
)

// A spawner starts processes from one thread, whose restrictions they inherit.
// It must be the same thread for all, or they could not reach each other's sockets.
type spawner struct {
	commands chan *exec.Cmd
	results  chan error
	stop     chan struct{}
}

// startSpawner returns a spawner for a sandbox. If it is scoped, its processes can connect
// to no abstract socket but each other's.
func startSpawner(scoped bool) (*spawner, error) {
	s := &spawner{make(chan *exec.Cmd), make(chan error), make(chan struct{})}
	go s.run(scoped)
	if err := <-s.results; err != nil {
		return nil, fmt.Errorf("hide this machine's abstract sockets: %w", err)
	}
	return s, nil
}

func (s *spawner) run(scoped bool) {
	runtime.LockOSThread() // It is never unlocked, so the thread ends here and runs nothing else.
	ignoreSetgroups()
	var err error
	if scoped {
		err = scopeAbstractSockets()
	}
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
