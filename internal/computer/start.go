package computer

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// The driver waits for a window of the very process that it started: 20 s in vain
// for a wrapper script, and 8 s for a program that has already ended. So on its own
// X11 desktop the engine starts a program itself, and watches all that it spawns.

const (
	// A program that shows no window is waited for this long, and longer only while it works.
	quietLaunch, busyLaunch = 10 * time.Second, 25 * time.Second
	launchPoll              = 25 * time.Millisecond
)

// Toolkits offer their elements only if they are told to at their start.
var accessibleEnv = []string{"ACCESSIBILITY_ENABLED=1", "NO_AT_BRIDGE=0", "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1"}

// commandOf returns the command line that a launch amounts to, or nil for one that
// is the driver's: of an app by its menu name, of a file, or with a debugging port,
// on which the driver has rules of its own.
func commandOf(c *change, env []string) []string {
	words := []string{c.App}
	if process.Find(c.App, env) == "" && !strings.ContainsAny(c.App, `"'\`) {
		words = strings.Fields(c.App)
	}
	if len(words) == 0 || process.Find(words[0], env) == "" || c.NewInstance || !process.CanStart(env) {
		return nil
	}
	argv := slices.Concat([]string{process.Find(words[0], env)}, words[1:], c.Arguments, c.URLs)
	if slices.ContainsFunc(argv, func(arg string) bool { return strings.Contains(arg, "remote-debugging") }) {
		return nil
	}
	if name := filepath.Base(argv[0]); browserProgram.MatchString(name) || name == "electron" {
		argv = slices.Insert(argv, 1, "--force-renderer-accessibility")
	}
	return argv
}

// driverSharesDisplay is false if the driver's command leads to another machine.
func (t *Tool) driverSharesDisplay(ctx context.Context, open []window) bool {
	if t.PrivateDesktop {
		return true
	}
	reply, err := t.read(ctx, Request{Tool: "list_windows"})
	listed := decodeWindows(structure(reply))
	return err == nil && (len(listed)+len(open) == 0 || slices.ContainsFunc(listed, func(w window) bool { return indexOf(open, w.WindowID) >= 0 }))
}

func (t *Tool) sendLaunch(ctx context.Context, c *change) m.Result {
	env, prefix := t.Host.Local()
	argv, before := commandOf(c, env), t.openWindows(ctx, false)
	if env == nil || before == nil || argv == nil || !t.driverSharesDisplay(ctx, before) {
		return t.sendRequest(ctx, c)
	}
	var pid int
	err := t.Host.Direct(ctx, Unbound, func(in *x11.Input) error {
		return in.Beside(func() (err error) {
			pid, err = process.Start(ctx, slices.Concat(prefix, argv), child.Merge(env, accessibleEnv))
			return err
		})
	})
	if err != nil {
		return Failed(c.Kind, err)
	}
	res := m.Result{OK: true, Outcome: m.Delivered, Effect: m.EffectUnverifiable, Screen: m.Screen{PID: pid}}
	shown, running := t.awaitFirstWindow(ctx, pid, filepath.Base(argv[0]), before)
	switch {
	case len(shown) > 0:
		res.Effect, res.Windows, res.PID = m.EffectConfirmed, publicWindows(shown), shown[0].PID
		advise(&res)
	case running:
		res.Message = "the program is running, and has shown no window yet; wait_for can wait for one"
	default:
		res.PID, res.Message = 0, "the program has ended with no window of its own; it may have handed over to a copy that was running"
	}
	return res
}

// awaitFirstWindow waits until a program shows a window, or ends with all that it started.
func (t *Tool) awaitFirstWindow(ctx context.Context, session int, name string, before []window) (shown []window, running bool) {
	began := time.Now()
	for worked := began; ; {
		family := process.InSession(session)
		shown = slices.DeleteFunc(t.openWindows(ctx, false), func(w window) bool {
			itsOwn := slices.Contains(family, w.PID) || strings.EqualFold(w.App, name)
			return !itsOwn || !w.OnScreen || indexOf(before, w.WindowID) >= 0
		})
		if slices.ContainsFunc(family, process.IsBusy) {
			worked = time.Now()
		}
		waited := time.Since(began)
		outOfTime := waited > min(busyLaunch, t.Patience/2) || waited > quietLaunch && time.Since(worked) > time.Second
		if len(shown) > 0 || len(family) == 0 || outOfTime || t.Host.Sleep(ctx, launchPoll) != nil {
			return shown, len(family) > 0
		}
	}
}
