package driverclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
)

// StartOptions holds what differs between the drivers of one Launcher.
type StartOptions struct {
	// Env is applied after Config.Env, and selects the display. Default: none.
	Env []string
	// Prefix runs the driver's commands on this machine through a wrapper, which
	// must pass on its arguments and variables. It may give the driver a /tmp of its
	// own. It is ignored with Config.Sandbox and Config.InProcess. Default: none.
	Prefix []string
	// Spawn starts each command that has Prefix. If it passes the command to
	// another thread, that thread must outlive it. Default: the command's Start.
	Spawn func(*exec.Cmd) error
	// Unrestricted turns the driver's own approvals off. Default: off.
	Unrestricted bool
	// OnExit is called once, if Start succeeded, when the connection ends for
	// any reason, perhaps before Start has returned. The driver must still be
	// reaped with Stop or Kill, which OnExit may call. Default: none.
	OnExit func(error)
}

// Start starts one generation of the driver and reads its catalog. The context
// governs the start only. Every error is a *StartError.
func (l *Launcher) Start(ctx context.Context, options StartOptions) (*Driver, error) {
	ctx, end, err := l.begin(ctx, l.config.StartTimeout)
	if err != nil {
		return nil, &StartError{Phase: PhaseBinary, Err: err}
	}
	defer end()

	d := &Driver{launcher: l, options: options, started: make(chan struct{})}
	defer close(d.started)
	s := &startup{Driver: d}
	if err := s.run(ctx); err != nil {
		d.options.OnExit = nil
		if ctx.Err() == nil { // the program may have changed behind a wrapper
			l.probes.last.Store(nil)
		}
		return nil, s.rollBack(explained(ctx, err))
	}
	l.mu.Lock()
	l.drivers[d] = struct{}{}
	l.mu.Unlock()
	return d, nil
}

// startup is what a Driver needs only until it is ready.
type startup struct {
	*Driver
	command     command
	permissions permissions
	probe       *probe
	timings     []Timing
}

func (s *startup) run(ctx context.Context) error {
	if err := s.timed(ctx, PhaseBinary, s.checkSetup); err != nil {
		return err
	}
	if err := s.timed(ctx, PhaseManifest, s.readManifest); err != nil {
		return err
	}
	if s.permissions.needDaemon() {
		if err := s.timed(ctx, PhaseDaemon, s.startDaemon); err != nil {
			return err
		}
	}
	if err := s.timed(ctx, PhaseInitialize, s.connect); err != nil {
		return err
	}
	return s.timed(ctx, PhaseDiscovery, s.discover)
}

func (s *startup) timed(ctx context.Context, phase string, step func(context.Context) error) error {
	began := time.Now()
	err := step(ctx)
	s.timings = append(s.timings, Timing{Phase: phase, Took: time.Since(began)})
	return err
}

func (s *startup) checkSetup(context.Context) (err error) {
	if s.command, err = s.launcher.command(s.options); err != nil {
		return err
	}
	s.permissions, err = s.launcher.permissions(s.command, s.options.Unrestricted)
	s.limited = s.permissions.manifest != ""
	s.overlay = s.launcher.wantsOverlay(s.command)
	return err
}

func (s *startup) readManifest(ctx context.Context) (err error) {
	s.probe, err = s.launcher.probe(ctx, s.command)
	return err
}

func (s *startup) overlayArgs() []string {
	if s.overlay || !s.probe.hasNoOverlayFlag {
		return nil
	}
	return []string{noOverlayFlag}
}

func (s *startup) startDaemon(ctx context.Context) (err error) {
	s.command.settings = append(s.command.settings, s.permissions.env()...)
	if s.daemon, err = s.launcher.newDaemon(s.command); err != nil {
		return err
	}
	s.command.socket = s.daemon.command.socket
	return s.daemon.start(ctx, slices.Concat(s.permissions.args(), s.overlayArgs()))
}

func (s *startup) connect(ctx context.Context) (err error) {
	l, c := s.launcher, s.command
	args, isProxy := s.route(slices.Concat(s.probe.mcpArgs, c.mcpArgs))
	s.standsAlone = !isProxy && s.probe.hasDirectFlag && c.native()
	if s.daemon != nil {
		args = append(args, "--embedded")
	}
	if !slices.Contains(args, noOverlayFlag) {
		args = append(args, s.overlayArgs()...)
	}
	if program := s.probe.mcpProgram(onWSL(c.env)); program != "" && c.native() && len(c.argv) == 1 {
		c.argv = []string{program}
	}
	if s.process, err = l.host.Start(c.spec(c.onSocket(args...)...)); err != nil {
		return spawnError(err)
	}
	s.conn = jsonrpc.New(s.process, jsonrpc.Options{Strict: true, OnClose: s.connectionEnded})
	if s.daemon != nil {
		s.ownsInput = s.daemon.process != nil && !c.sandboxed()
		go s.daemon.watch(s.conn)
	} else {
		s.ownsInput = !isProxy && !c.sandboxed()
	}
	server, err := handshake(ctx, s.conn)
	s.version, s.simulated = cmp.Or(server.Version, s.probe.version), server.Title == simulatorTitle
	// Nothing has been launched yet, so any descendant is part of the driver.
	s.process.Adopt()
	return err
}

// discover fails only when the driver has stopped answering. One that answers
// badly can still be used, with every capability false.
func (s *startup) discover(ctx context.Context) error {
	pages, err := listTools(ctx, s.conn)
	switch {
	case err == nil:
		s.catalog = s.launcher.catalogs.intern(pages)
	case ctx.Err() != nil || errors.Is(err, ErrClosed):
		return err
	default:
		s.launcher.log.Warn("the driver did not list its tools; every capability is taken as absent", "error", err)
	}
	return nil
}

// rollBack ends whatever was started, and reports the failure.
func (s *startup) rollBack(err error) *StartError {
	if s.process != nil && errors.Is(err, ErrClosed) {
		// A write can fail a moment before the exit that explains it is seen.
		if s.process.Wait(time.Second) {
			err = fmt.Errorf("%w: `%s` ended with %s", ErrClosed, s.command.words(), s.process.Exit())
		}
	}
	s.Kill()
	if s.process != nil {
		err = withStderr(err, s.Stderr())
	}
	failure := &StartError{Phase: s.timings[len(s.timings)-1].Phase, Timings: s.timings, Err: err}
	if carrier, ok := errors.AsType[*stderrError](err); ok {
		failure.Stderr, failure.Err = carrier.stderr, carrier.err
	}
	return failure
}
