package site

import (
	"context"
	"errors"
	"time"

	"github.com/deskhand-engine/deskhand/internal/driverclient"
)

const warmUpLimit = 30 * time.Second

// Spare is a driver that was started before any session had its desktop.
type Spare struct {
	Driver       *driverclient.Driver
	unrestricted bool
	alive        context.Context
}

// OnExit calls f when the driver's connection ends, as driverclient.StartOptions.OnExit does.
func (s *Spare) OnExit(f func(error)) {
	context.AfterFunc(s.alive, func() { f(context.Cause(s.alive)) })
}

// StartSpare starts a driver on a desktop that is up.
func (s *Site) StartSpare(ctx context.Context, unrestricted bool) (*Spare, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closing:
		return nil, errClosed
	case s.spare != nil:
		return s.spare, nil
	}
	alive, exited := context.WithCancelCause(context.Background())
	options := s.builder.StartOptions(s.desktop, nil, unrestricted)
	options.OnExit = exited
	driver, err := s.builder.launcher.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := warmUp(ctx, driver); err != nil {
		driver.Kill()
		return nil, err
	}
	s.spare = &Spare{driver, unrestricted, alive}
	return s.spare, nil
}

// warmUp has the driver list the windows, since its first call is the slowest. A
// refusal does no harm.
func warmUp(ctx context.Context, driver *driverclient.Driver) error {
	ctx, cancel := context.WithTimeout(ctx, warmUpLimit)
	defer cancel()
	_, err := driver.Call(ctx, "list_windows", []byte("{}"))
	if _, refused := errors.AsType[*driverclient.RPCError](err); refused {
		return nil
	}
	return err
}

// TakeSpare hands the spare driver over, once. One that has died, or does not
// suit a session with these variables and this mode, is ended, and nil returned.
func (s *Site) TakeSpare(env []string, unrestricted bool) *Spare {
	s.mu.Lock()
	spare := s.spare
	s.spare = nil
	s.mu.Unlock()
	if spare != nil && (len(env) > 0 || spare.unrestricted != unrestricted || spare.Driver.Err() != nil) {
		spare.Driver.Kill()
		return nil
	}
	return spare
}
