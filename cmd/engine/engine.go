package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/control"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/settings"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/terminal"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/tracing"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/server"
)

// maxHistoryDays fits a time.Duration.
const maxHistoryDays = 100_000

// engine is a running Engine, with the store and the control socket that the
// command gives it.
type engine struct {
	*deskhand.Engine
	closers []func() error
}

// openEngine is startEngine for a command that has no server, with the control
// socket and the history that a server would bring.
func (a *app) openEngine(ctx context.Context, adjustments ...func(*deskhand.Config)) (*engine, error) {
	e, err := a.startEngine(ctx, adjustments...)
	if err != nil {
		return nil, err
	}
	admin := server.NewAdmin(e.Engine, a.history(false), a.log)
	e.closers = append(e.closers, admin.Close)
	a.listenForControl(e, admin)
	return e, nil
}

// startEngine starts an engine as the settings say. It has no Approver unless an
// adjustment, such as askTerminal, gives it one.
func (a *app) startEngine(ctx context.Context, adjustments ...func(*deskhand.Config)) (_ *engine, err error) {
	stateDir, err := a.stateDir()
	if err != nil {
		return nil, err
	}
	e := &engine{}
	defer func() {
		if err != nil {
			_ = e.Close()
		}
	}()

	config := a.engineConfig()
	provider, stopTracing := tracing.Start(ctx, currentBuild().Version, a.log)
	config.TracerProvider = provider
	e.closers = append(e.closers, func() error {
		stopTracing()
		return nil
	})
	driver, removeSim, err := a.driverConfig()
	if err != nil {
		return nil, err
	}
	config.Driver, e.closers = driver, append(e.closers, removeSim)
	if config.Agents, err = a.agentProfiles(); err != nil {
		return nil, err
	}
	store, closeStore, err := a.openStore(ctx, stateDir)
	if err != nil {
		return nil, err
	}
	config.Store, e.closers = store, append(e.closers, closeStore)
	for _, adjust := range adjustments {
		adjust(&config)
	}

	if e.Engine, err = deskhand.New(config); err != nil {
		if errors.Is(err, deskhand.ErrInvalidConfig) {
			return nil, usageErrorf("%w", err)
		}
		return nil, err
	}
	e.closers = append(e.closers, e.Engine.Close)
	return e, nil
}

// listenForControl only warns, since some file systems hold no sockets, and all else works without one.
func (a *app) listenForControl(e *engine, admin http.Handler) {
	if socket, err := control.Listen(a.settings.StateDir, admin); err != nil {
		a.log.Warn("'engine approvals' and 'engine sessions' cannot reach this engine", "error", err)
	} else {
		e.closers = append(e.closers, socket.Close)
	}
}

func (a *app) history(byDefault bool) server.History {
	s := a.settings
	return server.History{
		Keep: s.History || byDefault && !s.IsSet("history"), MaxAge: time.Duration(min(s.HistoryDays, maxHistoryDays)) * 24 * time.Hour, MaxBytes: int64(s.HistoryMiB) << 20,
	}
}

// Close stops all that was started, last first. It may be called again.
func (e *engine) Close() error {
	var errs []error
	for _, closer := range slices.Backward(e.closers) {
		errs = append(errs, closer())
	}
	e.closers = nil
	return errors.Join(errs...)
}

// closeEngine is for defer: what would not stop is worth a warning, but does
// not change how the command's work ended.
func (a *app) closeEngine(e *engine) {
	if err := e.Close(); err != nil {
		a.log.Warn("the engine did not stop cleanly", "error", err)
	}
}

// askTerminal makes the controlling terminal the approver, except in a cron run.
func (a *app) askTerminal(config *deskhand.Config) {
	if !a.settings.Cron {
		config.Approver = terminal.NewApprover()
	}
}

func (a *app) stateDir() (string, error) {
	if a.settings.StateDir == "" {
		return "", usageErrorf("there is no home folder to keep the journal in; name one with --state-dir")
	}
	return a.settings.StateDir, nil
}

func (a *app) engineConfig() deskhand.Config {
	s := a.settings
	return deskhand.Config{
		Policy:          s.Policy,
		StateDir:        s.StateDir,
		Secrets:         s.Secrets,
		Logger:          a.log,
		PrivateDesktop:  s.PrivateDesktop,
		Desktop:         s.Desktop,
		DesktopReadable: s.DesktopReadable,
		DesktopHidden:   []string{s.File, settings.UserFile()},
		WarmDesktops:    s.WarmDesktops,
		WarmStandby:     s.WarmStandby,
		Restart:         s.Restart,
		CallTimeout:     s.CallTimeout,
		QueueTimeout:    s.QueueTimeout,
		IdleTimeout:     s.IdleTimeout,
		CLIRetryDelay:   s.CLIRetryDelay,
		MaxQueue:        s.MaxQueue,
		MaxSessions:     s.MaxSessions,
		MaxElements:     new(s.MaxElements),
		CaptureBudget:   cmp.Or(s.CaptureBudgetMiB<<20, -1),
	}
}

// driverConfig completes the driver's settings. cleanup removes a simulator's desktop.
func (a *app) driverConfig() (config driverio.Config, cleanup func() error, err error) {
	config = a.settings.Driver
	if isSim(config.Command) {
		config.Command, cleanup, err = simDriverCommand()
		return config, cleanup, err
	}
	return config, func() error { return nil }, nil
}

func (a *app) agentProfiles() (profiles []acp.Profile, err error) {
	profiles = slices.Clone(a.settings.Agents)
	for i := range profiles {
		p := &profiles[i]
		p.Workspace = cmp.Or(a.settings.Workspace, p.Workspace)
		p.Mode, p.Effort = cmp.Or(a.settings.AgentMode, p.Mode), cmp.Or(a.settings.Effort, p.Effort)
		p.Options = settings.MergeOptions(p.Options, a.settings.AgentOptions)
		// An agent that could write the configuration could grant itself anything.
		for _, file := range []string{a.settings.File, settings.UserFile()} {
			if file != "" {
				p.Protected = append(slices.Clip(p.Protected), file)
			}
		}
		if isSim(p.Command) {
			if p.Command, err = simAgentCommand(); err != nil {
				return nil, err
			}
		}
	}
	return profiles, nil
}
