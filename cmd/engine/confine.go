package main

import (
	"context"
	"runtime"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/messages"
)

// confineByDefault is for serve and node, whose desktops belong to several owners.
func confineByDefault(config *deskhand.Config, certs string) {
	config.ConfineDesktops, config.DesktopHidden = true, append(config.DesktopHidden, certs)
}

// servedDesktop describes the private desktops of serve and node.
func (a *app) servedDesktop() messages.DesktopOptions {
	options := a.settings.Desktop
	if options.Confine == "" {
		options.Confine = messages.ConfineFiles
	}
	return options
}

// requireConfinement refuses to start a server whose sessions would all fail.
// One that only may be asked for a desktop starts, and refuses that request.
func (a *app) requireConfinement(ctx context.Context) error {
	if !a.settings.Private() && a.settings.WarmDesktops == 0 {
		return nil
	}
	if err := desktop.Validate(a.settings.Desktop); err != nil {
		return usageErrorf("%w", err)
	}
	_, err := desktop.Try(ctx, a.servedDesktop())
	return err
}

// checkConfinement fails only if the settings ask for private desktops. Other
// users are told what they would need, and are not troubled with it.
func (a *app) checkConfinement(ctx context.Context) []check {
	const name = "confinement"
	if runtime.GOOS != "linux" {
		return nil
	}
	trial, err := desktop.Try(ctx, a.servedDesktop())
	switch {
	case err == nil && a.settings.Desktop.Confine == "" && a.settings.Desktop.Hosts == nil:
		return []check{passed(name, "under serve and node, "+trial.Confinement), passed("limits", trial.Limits)}
	case err == nil:
		return []check{passed(name, trial.Confinement), passed("limits", trial.Limits)}
	case a.settings.Private():
		return []check{failed(name, err, "do as it says; until then serve and node refuse private desktops")}
	}
	return []check{skipped(name, "serve and node would refuse private desktops: "+err.Error())}
}
