package web

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (b *Backend) prepareLaunch(in *surface.Input) (surface.Delivery, error) {
	argv := chromiumCommand(&in.Action)
	if on := b.Machine(); argv == nil || on == nil || on.Desktop == nil {
		return nil, surface.NotMine("it starts no Chromium on a private desktop")
	}
	return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
		return b.launch(ctx, withProfile(argv, b.Machine().Desktop.Env()), in.Files, w, r)
	}, nil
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
	if !apps.IsChromium(words[0]) || !isPlain || slices.ContainsFunc(given, isOurs) {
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

// launch returns once the new browser, or a running one that it has passed its work to, shows a new tab.
func (b *Backend) launch(ctx context.Context, argv []string, files surface.FileAccess, w surface.Writer, r *surface.Report) error {
	var oldTabs []*chromium.Tab
	for running := range b.browsers {
		oldTabs = append(oldTabs, running.Tabs()...)
	}
	before, program := b.display.Windows(ctx), 0
	conn, err := chromium.Start(b.Limits.Page(), func(pipes []*os.File) (err error) {
		program, err = surface.Start(ctx, w, b.Machine(), argv, pipes)
		return err
	})
	if err != nil {
		return err
	}
	conn.Permit(files)
	started := &browser{Browser: conn}
	b.host.Adopt(started)
	pid, unanswered := started.PID(ctx) // One that hands over ends without an answer.
	started.pid.Store(int64(cmp.Or(pid, program)))

	var shown surface.Windows
	r.Route, r.PID = surface.RouteDevTools, program
	ran := time.Now()
	settle.Until(ctx, b.Limits.Call, func() bool {
		open := b.display.Windows(ctx).Open().Where(func(w surface.Window) bool { return w.OnScreen })
		shown = open.Where(func(w surface.Window) bool {
			tabs, _ := b.tabsOf(ctx, w)
			return tabs != nil && !slices.Contains(oldTabs, tabs.Front)
		})
		if errors.Is(unanswered, chromium.ErrFrozen) && len(started.Tabs()) == 0 && shown == nil { // A policy can turn the protocol off.
			family := b.Machine().Family(program)
			if shown = open.Where(func(w surface.Window) bool { return slices.Contains(family, w.PID) && before.Find(w.WindowID) == nil }); shown != nil {
				r.Route, r.Notes = "", []string{"this browser does not answer on its DevTools pipe, so its pages are worked by accessibility"}
			}
		}
		if !started.Ended() {
			ran = time.Now()
		}
		return shown != nil || time.Since(ran) > settle.Effect // A running browser gets that long to open what it was passed.
	})
	switch {
	case shown != nil:
		r.Effect, r.PID, r.Windows = m.EffectConfirmed, shown[0].PID, shown[:1].Public()
	case started.Ended():
		r.Message = "the browser ended without a window of its own. Another one may hold its profile; as root it needs the argument --no-sandbox."
	default:
		r.Message = "the browser has shown no window yet"
	}
	return nil
}
