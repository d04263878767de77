package computer

import (
	"cmp"
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/chromium"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	// A page counts as frozen when it has been silent for a third of a call's timeout, or for this if that is more.
	leastPagePatience = 5 * time.Second
	// handOverLimit is how long a running browser gets to open what a second one has passed to it.
	handOverLimit = 2 * time.Second
)

// launchedBrowser outlives the driver, and ends with its desktop.
type launchedBrowser struct {
	*chromium.Browser
	pid int
}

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
	if name := path.Base(words[0]); name != "chromium" && name != "chromium-browser" || !isPlain || slices.ContainsFunc(given, isOurs) {
		return nil
	}
	return slices.Concat(words[:1], chromium.Flags(), given)
}

// launchBrowser returns once the new browser, or a running one that it has passed
// its work to, shows a new tab.
func (t *Tool) launchBrowser(ctx context.Context, c *change) m.Result {
	running := slices.DeleteFunc(slices.Clone(t.View.browsers), launchedBrowser.Ended)
	var oldTabs []*chromium.Tab
	for _, b := range running {
		oldTabs = append(oldTabs, b.Tabs()...)
	}
	var process *desktop.Process
	started, err := chromium.Start(max(t.Patience/6, leastPagePatience), func(files []*os.File) (err error) {
		process, err = t.Host.StartProgram(ctx, desktop.Program{Argv: chromiumCommand(&c.Action), Env: accessibleEnv, Files: files})
		return err
	})
	if err != nil {
		return Failed(c.Kind, err)
	}
	pid, _ := started.PID(ctx) // One that hands over ends without an answer.
	running = append(running, launchedBrowser{started, cmp.Or(pid, process.PID)})
	t.View.browsers = running

	res := m.Result{OK: true, Outcome: m.Delivered, Effect: m.EffectUnverifiable, Route: devToolsRoute}
	res.PID = process.PID
	for deadline := time.Now().Add(t.Patience / 2); time.Now().Before(deadline); {
		if w := t.windowWithNewTab(ctx, oldTabs); w != nil {
			res.Effect, res.PID, res.Windows = m.EffectConfirmed, w.PID, []m.Window{*w}
			advise(&res)
			return res
		}
		if soon := time.Now().Add(handOverLimit); started.Ended() && soon.Before(deadline) {
			deadline = soon
		}
		if t.Host.Sleep(ctx, launchPoll) != nil {
			break
		}
	}
	res.Message = "Chromium has shown no window yet"
	if started.Ended() {
		res.Message = "Chromium ended without a window of its own. Another one may hold its profile; as root it needs the argument --no-sandbox."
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
