package sim

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/deskhand-engine/deskhand/sim/internal/store"
)

// DriverMain is [Driver.Main] for the driver in dir, which gets the default
// options if it is new. With an empty dir the desktop ends with the process.
func DriverMain(dir string, args []string) int {
	if dir == "" {
		return NewDriver(DriverOptions{}).Main(args)
	}
	d, err := OpenDriver(dir, DriverOptions{})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return d.Main(args)
}

// Main is [Driver.Run] as the whole of this OS process, which is to exit with
// the code returned. It takes over the standard streams and SIGTERM, its
// daemon listens on a real socket, and a fault may kill the process.
func (d *Driver) Main(args []string) int {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	defer signal.Stop(terminated)

	p := d.newProcess(context.Background(), os.Stdin, os.Stdout, os.Stderr)
	p.real = true
	p.begin(args, os.Environ())
	defer p.releaseNumber()

	// Nothing interrupts a read of the real stdin, so neither SIGTERM nor the end of
	// a proxy's daemon can wait for run.
	done := make(chan int, 1)
	go func() { done <- p.run(args) }()
	select {
	case code := <-done:
		return code
	case <-p.orphaned:
		return p.exitCode()
	case <-terminated:
		p.shutdown()
		p.exit(exitTerminated)
		return p.exitCode()
	}
}

// A real child holds a lock on a file for as long as it lives. That tells
// whether the pid in its record is still its own, and so safe to signal.
func (d *Driver) lifeFile(number int) string {
	return filepath.Join(d.dir, fmt.Sprintf("process-%d", number))
}

func (p *process) claimNumber() {
	if p.driver.dir != "" {
		var err error
		p.unlock, err = store.Lock(p.driver.lifeFile(p.number))
		p.driver.keep(err)
	}
}

func (p *process) releaseNumber() {
	if p.unlock != nil {
		p.unlock()
		_ = os.Remove(p.driver.lifeFile(p.number))
	}
}

func (d *Driver) alive(number int, r *record) bool {
	return r.PID == 0 || d.dir == "" || store.Locked(d.lifeFile(number))
}

// forgetDead drops the records that killed children have left.
func (d *Driver) forgetDead(s *state) {
	for number, r := range s.Running {
		if !d.alive(number, r) {
			delete(s.Running, number)
			_ = os.Remove(d.lifeFile(number))
		}
	}
}

func killPID(pid int) {
	if child, err := os.FindProcess(pid); err == nil {
		_ = child.Kill() // it may have ended by itself
		_ = child.Release()
	}
}
