package xorg

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// The driver waits for a window of the very process that it started: 20 s in vain
// for a wrapper script, and 8 s for a program that has already ended. So on its own
// display the engine starts a program itself, and watches all that it spawns.

func (b *Backend) prepareLaunch(ctx context.Context, in *surface.Input) (surface.Delivery, error) {
	argv := commandOf(in, b.Machine())
	if argv == nil {
		return nil, surface.NotMine("it names no plain command")
	}
	if !b.Private && !surface.ShareDisplay(ctx, b.Driver, b) {
		return nil, surface.NotMine("the driver is on another display")
	}
	return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
		before := b.Windows(ctx)
		pid, err := surface.Start(ctx, w, b.Machine(), argv, nil)
		if err != nil {
			return err
		}
		switch shown, running := b.awaitFirstWindow(ctx, pid, filepath.Base(argv[0]), before); {
		case len(shown) > 0:
			r.Effect, r.Windows, r.PID = m.EffectConfirmed, shown.Public(), shown[0].PID
		case running:
			r.PID, r.Message = pid, "the program is running, and has shown no window yet; wait_for can wait for one"
		default:
			r.Message = "the program has ended with no window of its own; it may have handed over to a copy that was running"
		}
		return nil
	}, nil
}

// commandOf returns the command line that a launch amounts to, or nil for one that
// is the driver's: of an app by its menu name, of a file, or with a debugging port,
// on which the driver has rules of its own.
func commandOf(in *surface.Input, on *process.Machine) []string {
	words := []string{in.App}
	if on.Find(in.App) == "" && !strings.ContainsAny(in.App, `"'\`) {
		words = strings.Fields(in.App)
	}
	if len(words) == 0 || on.Find(words[0]) == "" || in.NewInstance {
		return nil
	}
	argv := slices.Concat([]string{on.Find(words[0])}, apps.AccessibleFlags(words[0]), words[1:], in.Arguments, in.URLs)
	if slices.ContainsFunc(argv, func(arg string) bool { return strings.Contains(arg, "remote-debugging") }) {
		return nil
	}
	return argv
}

// awaitFirstWindow waits until a program shows a window, or ends with all that it started.
func (b *Backend) awaitFirstWindow(ctx context.Context, session int, name string, before surface.Windows) (shown surface.Windows, running bool) {
	began, machine := time.Now(), b.Machine()
	worked := began
	settle.Until(ctx, min(settle.BusyLaunch, b.Limits.Call), func() bool {
		family := machine.InSession(session)
		shown = b.Windows(ctx).Open().Where(func(w surface.Window) bool {
			return (slices.Contains(family, w.PID) || strings.EqualFold(w.App, name)) && w.OnScreen && before.Find(w.WindowID) == nil
		})
		if running = len(family) > 0; slices.ContainsFunc(family, machine.IsBusy) {
			worked = time.Now()
		}
		return len(shown) > 0 || !running || time.Since(began) > settle.Launch && time.Since(worked) > settle.Answer
	})
	return shown, running
}
