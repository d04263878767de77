package xorg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// The driver waits for a window of the very process that it started: 20 s in vain
// for a wrapper script, and 8 s for a program that has already ended. So on its own
// display the engine starts a program itself, and watches all that it spawns.

func (b *Backend) prepareLaunch(ctx context.Context, in *surface.Input) (surface.Delivery, error) {
	argv := commandOf(in.App, in, b.Machine())
	if argv == nil && b.Private {
		argv = commandOf(b.menuEntry(ctx, cmp.Or(in.BundleID, in.App)), in, b.Machine())
	}
	if argv == nil {
		return nil, surface.NotMine("it names no plain command")
	}
	if !b.Private && !surface.ShareDisplay(ctx, b.Driver, b) {
		return nil, surface.NotMine("the driver is on another display")
	}
	return func(ctx context.Context, w surface.Writer, r *surface.Report) error { return b.launch(ctx, argv, w, r) }, nil
}

func (b *Backend) launch(ctx context.Context, argv []string, w surface.Writer, r *surface.Report) error {
	before := b.Windows(ctx)
	watch, err := b.Machine().Watch(argv)
	if err != nil {
		return err
	}
	defer watch.Close()
	err = w.Write(ctx, func() (surface.Pending, error) { return nil, watch.Start(ctx) })
	if errors.Is(err, process.ErrNotStarted) {
		return surface.Refused(m.CodeInvalidAction, "%v", err)
	}
	if err != nil {
		return err
	}
	if shown := b.awaitFirstWindow(ctx, watch, filepath.Base(argv[0]), before); len(shown) > 0 {
		r.Effect, r.Windows, r.PID = m.EffectConfirmed, shown.Public(), shown[0].PID
		return nil
	}
	if running := watch.Running(); len(running) > 0 {
		r.PID, r.Message = running[0], "the program is running, and has shown no window yet; wait_for can wait for one"
		return nil
	}
	if status, said := watch.Exit(); status != 0 {
		return &m.Error{Outcome: m.Delivered, Code: m.CodeAppFailed, Message: fmt.Sprintf("the program ended with status %d and no window; its last errors were %q", status, said)}
	}
	r.Message = "the program has ended with no window of its own; it may have handed over to a copy that was running"
	return nil
}

// menuEntry returns the command of the installed app that has exactly this name or id, or "".
func (b *Backend) menuEntry(ctx context.Context, name string) string {
	installed, _ := b.Driver.Apps(ctx) // Without them the launch is the driver's.
	for _, app := range installed {
		if app.LaunchPath != "" && !strings.Contains(app.LaunchPath, "%") && slices.Contains(app.Aliases, strings.ToLower(name)) {
			return app.LaunchPath
		}
	}
	return ""
}

// commandOf returns the command line that a launch amounts to, or nil for one that
// is the driver's: of no program, of a file, or with a debugging port,
// on which the driver has rules of its own.
func commandOf(command string, in *surface.Input, on *process.Machine) []string {
	words := []string{command}
	if on.Find(command) == "" && !strings.ContainsAny(command, `"'\`) {
		words = strings.Fields(command)
	}
	if len(words) == 0 || on.Find(words[0]) == "" || in.NewInstance {
		return nil
	}
	argv := slices.Concat([]string{on.Find(words[0])}, words[1:], in.Arguments, in.URLs)
	if slices.ContainsFunc(argv, func(arg string) bool { return strings.Contains(arg, "remote-debugging") }) {
		return nil
	}
	return argv
}

// awaitFirstWindow waits until a program shows a window, or ends with all that it started.
func (b *Backend) awaitFirstWindow(ctx context.Context, watch *process.Watch, name string, before surface.Windows) (shown surface.Windows) {
	began, machine := time.Now(), b.Machine()
	worked := began
	settle.Until(ctx, min(settle.BusyLaunch, b.Limits.Call), func() bool {
		family := watch.Running()
		shown = b.Windows(ctx).Open().Where(func(w surface.Window) bool {
			return (slices.Contains(family, w.PID) || strings.EqualFold(w.App, name)) && w.OnScreen && before.Find(w.WindowID) == nil
		})
		if slices.ContainsFunc(family, machine.IsBusy) {
			worked = time.Now()
		}
		return len(shown) > 0 || len(family) == 0 || time.Since(began) > settle.Launch && time.Since(worked) > settle.Answer
	})
	return shown
}
