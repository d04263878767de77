package demo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/sim"
)

// Form is the app that the demo fills in. It is the witness too: what it
// received comes from the app itself, never through the engine.
type Form interface {
	// Name starts a sentence about the form.
	Name() string
	PID() int
	// Env puts a driver on the form's desktop.
	Env() []string
	// Submitted waits until the form has been submitted, and returns its values.
	Submitted(ctx context.Context) ([]string, error)
	Close() error
}

// CheckZenity reports what this machine lacks for OpenZenity.
func CheckZenity() error {
	if err := desktop.Check(); err != nil {
		return err
	}
	if _, err := exec.LookPath("zenity"); err != nil {
		return errors.New("zenity is not on PATH; on Debian: sudo apt-get install zenity")
	}
	return nil
}

type zenity struct {
	desktop *desktop.Desktop
	host    *child.Host
	process *child.Process

	// printed is closed once output holds zenity's line, or it has ended without one.
	printed chan struct{}
	output  string
}

// OpenZenity shows a real form on a private desktop.
func OpenZenity(ctx context.Context) (Form, error) {
	private, err := desktop.Start(ctx)
	if err != nil {
		return nil, err
	}
	z := &zenity{desktop: private, host: child.NewHost(), printed: make(chan struct{})}
	z.process, err = z.host.Start(child.Spec{
		Argv: []string{"zenity", "--forms", "--title=" + title, "--text=Deskhand demo", "--ok-label=OK", "--add-entry=" + nameLabel, "--add-entry=" + emailLabel},
		Env:  private.Environ(child.DriverEnv(os.Environ())),
		Tree: true,
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start zenity: %w", err), z.Close())
	}
	go func() {
		defer close(z.printed)
		z.output, _ = bufio.NewReader(z.process.Stdout).ReadString('\n')
	}()
	return z, nil
}

func (z *zenity) Name() string  { return "zenity" }
func (z *zenity) PID() int      { return z.process.PID() }
func (z *zenity) Env() []string { return z.desktop.Env() }

func (z *zenity) Submitted(ctx context.Context) ([]string, error) {
	select {
	case <-z.printed:
	case <-ctx.Done():
		return nil, fmt.Errorf("zenity printed nothing: %w", ctx.Err())
	}
	if z.output == "" {
		return nil, errors.New("zenity closed without being submitted")
	}
	return strings.Split(strings.TrimSuffix(z.output, "\n"), "|"), nil
}

func (z *zenity) Close() error {
	z.host.Close()
	return z.desktop.Close()
}

type simulated struct {
	driver *sim.Driver
	pid    int
	// clicked holds back the answer to the click, as a real driver's checks do.
	clicked *sim.Injection
}

// OpenSimulated puts the form on the simulated desktop that is kept in dir.
func OpenSimulated(dir string) (Form, error) {
	driver, err := sim.OpenDriver(dir, sim.DriverOptions{Windows: []sim.Window{}})
	if err != nil {
		return nil, err
	}
	window := driver.AddWindow(sim.Window{
		App: "Zenity", Title: title, Fields: []sim.Field{{Label: nameLabel}, {Label: emailLabel}}, Buttons: []string{"Cancel", "OK"},
	})
	return &simulated{driver, window.PID, driver.Inject(sim.Fault{Kind: sim.Hang, Step: sim.AfterEffect, Tool: "click"})}, driver.Err()
}

func (s *simulated) Name() string  { return "The simulated form" }
func (s *simulated) PID() int      { return s.pid }
func (s *simulated) Env() []string { return nil }
func (s *simulated) Close() error  { return s.driver.Err() }

func (s *simulated) Submitted(ctx context.Context) ([]string, error) {
	if err := s.clicked.Wait(ctx); err != nil {
		return nil, err
	}
	submissions := s.driver.Submitted()
	if len(submissions) != 1 {
		return nil, fmt.Errorf("the form was submitted %d times", len(submissions))
	}
	return submissions[0], nil
}
