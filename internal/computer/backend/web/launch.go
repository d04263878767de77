package web

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// withoutSandbox also hides the bar that would warn of it.
var withoutSandbox = []string{"--no-sandbox", "--test-type"}

func (b *Backend) prepareLaunch(in *surface.Input) (surface.Delivery, error) {
	on := b.host.Local()
	if on == nil {
		return nil, surface.NotMine("only the driver may start programs")
	}
	argv := chromiumCommand(&in.Action, on)
	if argv != nil && on.Desktop == nil && runtime.GOOS == "linux" {
		argv[0] = on.Find(argv[0])
	}
	if argv == nil || argv[0] == "" || on.Desktop == nil && isSnap(argv[0]) {
		return nil, surface.NotMine("it starts no Chromium that can have the pipe")
	}
	in.Page = aimOfLaunch(in)
	return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
		return b.launch(ctx, on, argv, in.Files, w, r)
	}, nil
}

// start runs a browser with the flags and the profile that it needs, and gives it to an actor.
func (b *Backend) start(ctx context.Context, on *process.Machine, argv []string, w surface.Writer) (started *browser, program int, err error) {
	started = &browser{program: argv[0]}
	flags := chromium.Flags()
	if os.Geteuid() == 0 { // Chromium will not run as root with its sandbox.
		flags = append(flags, withoutSandbox...)
	}
	var profile string
	switch {
	case on.Desktop != nil:
		if argv, profile = privateProfile(argv, on.Desktop.Home()); profile != "" && quieten(on.Desktop, profile) != nil {
			profile = ""
		}
	case flagOf(argv, profileFlag) == "":
		for running := range b.browsers { // The new process will hand its work over.
			if running.program == argv[0] && running.folder != nil && running.extension == "" {
				profile = cmp.Or(profile, running.folder.Path)
			}
		}
		if profile == "" {
			if started.folder, err = newProfile(); err != nil {
				return nil, 0, surface.NotSent(m.CodeFileError, "the browser's profile could not be made: %v", err)
			}
			profile = started.folder.Path
		}
		flags = append(flags, profileFlag+profile, "--password-store=basic", "--use-mock-keychain")
	}
	if profile == "" { // Its preferences are the user's.
		flags = append(flags, chromium.NoPromptsFlags()...)
		if err := started.placeExtension(on.Desktop); err != nil {
			started.removeFolder()
			return nil, 0, surface.NotSent(m.CodeFileError, "the browser's extension could not be written: %v", err)
		}
	}
	argv = slices.Concat(argv[:1], flags, argv[1:])
	options := chromium.Options{Patience: b.Limits.Page(), Shared: on.Desktop == nil, Save: saver(on), App: appOf(argv[0]), Hold: b.holds}
	started.Browser, err = chromium.Start(options, func(pipes []*os.File) (err error) {
		if on.Desktop != nil {
			program, err = surface.Start(ctx, w, on, argv, pipes)
			return err
		}
		return w.Write(ctx, func() (_ surface.Pending, err error) {
			program, err = started.run(on.Env, argv, pipes)
			return nil, err
		})
	})
	if err != nil {
		started.removeFolder()
		return nil, 0, err
	}
	started.Attend(b.judge)
	b.host.Adopt(started)
	return started, program, nil
}

// launch returns once the new browser, or a running one that it has passed its work to, shows a new tab.
func (b *Backend) launch(ctx context.Context, on *process.Machine, argv []string, files surface.FileAccess, w surface.Writer, r *surface.Report) error {
	var oldTabs []*chromium.Tab
	for running := range b.browsers {
		oldTabs = append(oldTabs, running.Tabs()...)
	}
	before := b.windows(ctx)
	started, program, err := b.start(ctx, on, argv, w)
	if err != nil {
		return err
	}
	started.Permit(files)
	pid, unanswered := started.PID(ctx) // One that hands over ends without an answer.
	started.pid.Store(int64(cmp.Or(pid, program)))

	if started.extension != "" && unanswered == nil {
		if err := started.Quieten(ctx, started.extension); err != nil {
			r.Notes = append(r.Notes, "this browser may offer to fill in or save what is typed, since it took no extension: "+err.Error())
		}
	}

	var shown surface.Windows
	r.Route, r.PID = surface.RouteDevTools, program
	ran := time.Now()
	settle.Until(ctx, b.Limits.Call, func() bool {
		open := b.windows(ctx).Open().Where(func(w surface.Window) bool { return w.OnScreen })
		shown = open.Where(func(w surface.Window) bool {
			tabs, _ := b.tabsOf(ctx, w)
			return tabs != nil && !slices.Contains(oldTabs, tabs.Front)
		})
		if errors.Is(unanswered, chromium.ErrFrozen) && len(started.Tabs()) == 0 && shown == nil { // A policy can turn the protocol off.
			family := on.Family(program)
			if shown = open.Where(func(w surface.Window) bool { return slices.Contains(family, w.PID) && before.Find(w.WindowID) == nil }); shown != nil {
				r.Route, r.Notes = "", []string{"this browser does not answer on its DevTools pipe, so its pages are worked by accessibility"}
			}
		}
		if !started.Ended() {
			ran = time.Now()
		}
		return shown != nil || time.Since(ran) > settle.Effect // A running browser gets that long to open what it was passed.
	})
	isConfined := on.Desktop != nil && on.Desktop.Info().Confine != m.ConfineNone
	switch {
	case shown != nil:
		r.Effect, r.PID, r.Windows = m.EffectConfirmed, shown[0].PID, shown[:1].Public()
	case !started.Ended():
		r.Message = "the browser has shown no window yet"
	case isSnap(on.Find(argv[0])):
		r.Message = snapRemedy
	case isConfined && oldTabs == nil && os.Geteuid() != 0 && !slices.Contains(argv, withoutSandbox[0]):
		// Some systems allow no sandbox inside another. The desktop's own still holds.
		r.Notes = []string{"the browser could not start its own sandbox inside the desktop's, and runs without it"}
		return b.launch(ctx, on, slices.Concat(argv[:1], withoutSandbox, argv[1:]), files, w, r)
	default:
		r.Message = "the browser ended without a window of its own. Another one may hold its profile; in a container it may need the argument --no-sandbox."
	}
	return nil
}
