package computer

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	// A page counts as frozen when it has been silent for a third of a call's timeout, or for this if that is more.
	leastPagePatience = 5 * time.Second
	// handOverLimit is how long a running browser gets to open what a second one has passed to it.
	handOverLimit = 2 * time.Second
)

// Browsers are the Chromiums that one session has launched. They end with its
// desktop, and so outlive its driver and all that it has observed.
type Browsers struct {
	mu       sync.Mutex // A worker that was abandoned may still be running.
	launched []launchedBrowser
}

type launchedBrowser struct {
	*chromium.Browser
	pid int
}

func (b *Browsers) add(started launchedBrowser) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.launched = append(b.launched, started)
}

func (b *Browsers) running() []launchedBrowser {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.launched = slices.DeleteFunc(b.launched, launchedBrowser.Ended)
	return slices.Clone(b.launched)
}

// browserProgram matches the programs of Chromium and of the browsers that are built on it.
var browserProgram = regexp.MustCompile(`^(chromium|ungoogled-chromium|(google-)?chrome|brave|microsoft-edge|vivaldi|opera)(-browser)?(-(stable|beta|dev|unstable|canary))?$`)

// chromiumCommand returns the command line that a launch stands for, or nil unless
// it starts a Chromium whose protocol the engine can have to itself.
func chromiumCommand(a *m.Action) []string {
	words := strings.Fields(cmp.Or(a.BundleID, a.App))
	if len(words) == 0 || words[0] != path.Base(words[0]) && !path.IsAbs(words[0]) {
		return nil
	}
	if !path.IsAbs(words[0]) {
		words[0] = strings.ToLower(words[0])
	}
	given := slices.Concat(words[1:], a.Arguments, a.URLs)
	isOurs := func(arg string) bool {
		return strings.HasPrefix(arg, "--remote-debugging") || strings.HasPrefix(arg, "--headless")
	}
	// An app's name, or a command line with quotes, is for the driver to read.
	isPlain := !slices.ContainsFunc(words[1:], func(word string) bool { return !strings.ContainsAny(word, "-./:") || strings.ContainsAny(word, `"'\`) })
	if !browserProgram.MatchString(path.Base(words[0])) || !isPlain || slices.ContainsFunc(given, isOurs) {
		return nil
	}
	return slices.Concat(words[:1], chromium.Flags(), given)
}

// withProfile gives Google Chrome a profile in the desktop's own folder of settings,
// since it does not speak its protocol while it uses its default one.
func withProfile(argv, env []string) []string {
	namesProfile := func(arg string) bool { return strings.HasPrefix(arg, "--user-data-dir") }
	name := strings.TrimSuffix(path.Base(argv[0]), "-stable")
	if !strings.Contains(name, "chrome") || slices.ContainsFunc(argv, namesProfile) {
		return argv
	}
	return slices.Insert(argv, 1, "--user-data-dir="+path.Join(child.Getenv(env, "XDG_CONFIG_HOME"), "deskhand-"+name))
}

// launchBrowser returns once the new browser, or a running one that it has passed
// its work to, shows a new tab.
func (t *Tool) launchBrowser(ctx context.Context, c *change) m.Result {
	argv, before := withProfile(chromiumCommand(&c.Action), t.Host.Desktop().Env()), t.openWindows(ctx, false)
	var oldTabs []*chromium.Tab
	for _, b := range t.Browsers.running() {
		oldTabs = append(oldTabs, b.Tabs()...)
	}
	var program *desktop.Process
	started, err := chromium.Start(max(t.Patience/6, leastPagePatience), func(files []*os.File) (err error) {
		program, err = t.Host.StartProgram(ctx, desktop.Program{Argv: argv, Env: accessibleEnv, Files: files})
		return err
	})
	if err != nil {
		return Failed(c.Kind, err)
	}
	pid, unanswered := started.PID(ctx) // One that hands over ends without an answer.
	t.Browsers.add(launchedBrowser{started, cmp.Or(pid, program.PID)})

	res := m.Result{OK: true, Outcome: m.Delivered, Effect: m.EffectUnverifiable, Route: devToolsRoute}
	res.PID = program.PID
	for deadline := time.Now().Add(t.Patience / 2); time.Now().Before(deadline); {
		if w := t.windowWithNewTab(ctx, oldTabs); w != nil {
			res.Effect, res.PID, res.Windows = m.EffectConfirmed, w.PID, []m.Window{*w}
			advise(&res)
			return res
		}
		if errors.Is(unanswered, chromium.ErrFrozen) && len(started.Tabs()) == 0 { // A policy can turn the protocol off.
			if shown := t.newWindowsOf(ctx, program.PID, before); len(shown) > 0 {
				res.Effect, res.Route, res.PID, res.Windows = m.EffectConfirmed, "", shown[0].PID, publicWindows(shown)
				res.Notes = []string{"this browser does not answer on its DevTools pipe, so its pages are worked by accessibility"}
				advise(&res)
				return res
			}
		}
		if soon := time.Now().Add(handOverLimit); started.Ended() && soon.Before(deadline) {
			deadline = soon
		}
		if t.Host.Sleep(ctx, launchPoll) != nil {
			break
		}
	}
	res.Message = "the browser has shown no window yet"
	if started.Ended() {
		res.Message = "the browser ended without a window of its own. Another one may hold its profile; as root it needs the argument --no-sandbox."
	}
	advise(&res)
	return res
}

func (t *Tool) windowWithNewTab(ctx context.Context, old []*chromium.Tab) *m.Window {
	for _, shown := range t.xWindows(ctx) {
		if !shown.Shown || shown.Kind != x11.Ordinary {
			continue
		}
		w := m.Window{App: shown.Class, Title: shown.Title, PID: shown.PID, WindowID: shown.ID, OnScreen: true}
		if tabs, _ := t.browserWindow(ctx, &window{Window: w}); tabs != nil && !slices.Contains(old, tabs.Front) {
			return &w
		}
	}
	return nil
}

// newWindowsOf returns the windows that a program, or one that it started, has opened since before.
func (t *Tool) newWindowsOf(ctx context.Context, pid int, before []window) []window {
	family := process.Family(pid)
	return slices.DeleteFunc(t.openWindows(ctx, false), func(w window) bool {
		return !w.OnScreen || !slices.Contains(family, w.PID) || indexOf(before, w.WindowID) >= 0
	})
}
