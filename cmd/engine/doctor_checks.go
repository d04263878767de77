package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/internal/acpclient"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// The driver's own checks of the display and of accessibility.
const (
	driverDisplayCheck       = "health_report.screen_capture_capability"
	driverAccessibilityCheck = "health_report.ax_capability"
)

// checkDesktop examines the driver on the display that a session would get.
func (a *app) checkDesktop(ctx context.Context) ([]check, error) {
	config, cleanup, err := a.driverConfig()
	if err != nil {
		return nil, err
	}
	defer func() { _ = cleanup() }()

	options := driverclient.StartOptions{Unrestricted: a.settings.Policy.Bypass}
	display := a.checkSharedDisplay()
	if a.settings.Private() {
		if private, err := desktop.Start(ctx); err != nil {
			display = failed("display", err, "install what is missing, or leave out --desktop private")
		} else {
			defer private.Close()
			options.Env, display = append(private.Withheld(os.Environ()), slices.Concat(config.Env, private.Env())...), passed("display", "a private desktop starts")
		}
	}
	launcher := driverclient.NewLauncher(config, a.log)
	defer launcher.Close()

	var checks []check
	accessibility := skipped("accessibility", "not known without the driver's health report")
	for _, found := range launcher.Diagnose(ctx, options) {
		switch c := check(found); {
		case c.Name == driverAccessibilityCheck:
			accessibility, accessibility.Name = c, "accessibility"
		case c.Name == driverDisplayCheck && display.Status != driverclient.StatusFail && c.Status != driverclient.StatusSkip:
			display = check{"display", c.Status, display.Message + ": " + c.Message, c.Remedy}
		default:
			checks = append(checks, c)
		}
	}
	return slices.Concat(checks, []check{display, accessibility}, a.checkConfinement(ctx)), nil
}

// checkSharedDisplay finds what can be known without the driver.
func (a *app) checkSharedDisplay() check {
	driver := a.settings.Driver
	switch {
	case isSim(driver.Command):
		return passed("display", "simulated")
	case len(driver.Sandbox) > 0:
		return skipped("display", "the sandbox's own")
	case runtime.GOOS != "linux":
		return skipped("display", "the system's own")
	}
	for _, entry := range slices.Concat(driver.Env, os.Environ()) {
		if name, value, _ := strings.Cut(entry, "="); value != "" && (name == "DISPLAY" || name == "WAYLAND_DISPLAY") {
			return skipped("display", entry)
		}
	}
	return failed("display", errors.New("neither DISPLAY nor WAYLAND_DISPLAY is set"),
		"run this inside a desktop session, or use --desktop private for a virtual one")
}

func (a *app) checkStore(ctx context.Context) check {
	const name, remedy = "store", "put that right, or choose another folder with --state-dir"
	var used, limit int64
	err := a.withStore(ctx, func(opened durableStore) error {
		_, err := opened.Journal(ctx, messages.JournalFilter{Limit: 50_000})
		if err == nil {
			_, err = opened.Grants(ctx)
		}
		if err == nil {
			used, limit, err = opened.Usage(ctx)
		}
		return err
	})
	if err == nil {
		err = checkWritable(a.settings.StateDir)
	}
	usage := fmt.Sprintf("%d of %d MiB", used>>20, limit>>20)
	switch {
	case err != nil:
		return failed(name, err, remedy)
	case limit == 0:
		return passed(name, "none yet; it will be made in "+a.settings.StateDir)
	case store.NearlyFull(used, limit):
		return failed(name, errors.New("idempotency keys take "+usage+", and input stops when it is full"), "raise --store-size-mib")
	case a.settings.Store != "":
		return passed(name, "PostgreSQL, "+usage)
	}
	return passed(name, filepath.Join(a.settings.StateDir, storeFile)+", "+usage)
}

// checkWritable tries dir, or the nearest folder above it that exists.
func checkWritable(dir string) error {
	probe, err := os.CreateTemp(dir, ".deskhand-doctor-")
	if parent := filepath.Dir(dir); errors.Is(err, os.ErrNotExist) && parent != dir {
		return checkWritable(parent)
	}
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func (a *app) checkAgents(ctx context.Context) ([]check, error) {
	profiles, err := a.agentProfiles()
	if err != nil {
		return nil, err
	}
	if len(profiles) == 0 {
		return []check{skipped("agents", "none is configured; check one with --agent NAME")}, nil
	}
	checks := make([]check, len(profiles))
	for i, profile := range profiles {
		checks[i] = checkAgent(ctx, profile)
	}
	return checks, nil
}

// checkAgent goes as far as the handshake, which needs no login and costs no tokens.
func checkAgent(ctx context.Context, profile acp.Profile) check {
	name := "agent." + profile.Name
	launcher, err := acpclient.NewLauncher(profile)
	if err != nil {
		return failed(name, err, "correct the agent's settings")
	}
	defer launcher.Close()
	profile = launcher.Profile()
	process, err := launcher.Start(ctx, cmp.Or(profile.Workspace, "."))
	if errors.Is(err, messages.ChatInvalidRequest) {
		return failed(name, err, "create the workspace, or name another with --cwd")
	} else if err != nil {
		return failed(name, err, cmp.Or(profile.InstallHint, fmt.Sprintf("check that `%s` runs, and speaks ACP", strings.Join(profile.Command, " "))))
	}
	process.Stop()
	return passed(name, profile.Label+" starts and speaks ACP; its login was not tried")
}
