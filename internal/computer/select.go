package computer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

const maxCandidates = 30

// selectWindow finds the window that an action names. A name that matches
// nothing is an error: the front window is never a substitute.
func (t *Tool) selectWindow(ctx context.Context, a *m.Action) (*target, error) {
	if a.PID != 0 {
		return t.View.aim(surface.Window{Window: m.Window{PID: a.PID, WindowID: t.ownerOf(ctx, a.WindowID)}}, ""), nil
	}
	all, err := t.Driver.Windows(ctx, 0, true)
	if err != nil {
		return nil, err
	}
	all = t.relate(ctx, all)
	matches, err := t.windowsMatching(ctx, all, a)
	if err == nil && len(matches) == 0 && a.App+a.Title != "" { // It may be minimised, or on another workspace.
		if hidden, _ := t.Driver.Windows(ctx, 0, false); len(hidden) > len(all) {
			all = t.relate(ctx, hidden)
			matches, err = t.windowsMatching(ctx, all, a)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, surface.Refused(m.CodeWindowNotFound, "%s", t.noWindows(ctx))
	case len(matches) == 0:
		return nil, noSuchWindow(a, all)
	}
	chosen := firstTier(matches, func(w surface.Window) bool { return w.OnScreen && hasRealSize(w) }, func(w surface.Window) bool { return w.OnScreen }, anyWindow)[0]
	if a.Title == "" {
		chosen = dialogOf(all, chosen)
	}
	return t.View.aim(chosen, a.App), nil
}

// selectOpenWindow is selectWindow, but also checks that a window given by its ids exists.
func (t *Tool) selectOpenWindow(ctx context.Context, a *m.Action) (*target, error) {
	chosen, err := t.selectWindow(ctx, a)
	if err != nil || a.PID == 0 {
		return chosen, err
	}
	live, err := t.Driver.Locate(ctx, chosen.Window)
	if live == nil {
		return nil, cmp.Or(err, error(surface.Refused(m.CodeWindowNotFound, "process %d has no window %d; list_windows shows what there is", a.PID, a.WindowID)))
	}
	chosen.Window = *live
	return chosen, nil
}

// ownerOf returns the window that id is a popup of, or else id.
func (t *Tool) ownerOf(ctx context.Context, id int64) int64 {
	all := t.Display.Windows(ctx)
	for _, owner := range all {
		if owner.Kind == surface.Ordinary && owner.OnScreen && all.Place(owner.WindowID).Popups.Find(id) != nil {
			return owner.WindowID
		}
	}
	return id
}

// relate adds what only the display knows of the driver's windows, and drops splash screens.
func (t *Tool) relate(ctx context.Context, rows surface.Windows) (related surface.Windows) {
	all := t.Display.Windows(ctx)
	for _, row := range rows {
		own := all.Find(row.WindowID)
		if own != nil {
			row.Parent, row.Modal = own.Parent, own.Modal
		}
		// One with no app's name that the server no longer has was a splash screen a moment ago.
		if own == nil && (all == nil || row.App != "") || own != nil && own.Kind != surface.Splash {
			related = append(related, row)
		}
	}
	return related
}

func (t *Tool) windowsMatching(ctx context.Context, all surface.Windows, a *m.Action) (matches surface.Windows, err error) {
	switch name := strings.ToLower(a.App); {
	case len(all) == 0 || name == "" && a.Title != "":
		matches = all
	case name == "":
		matches = t.frontWindows(ctx, all)
	case name == "desktop":
		matches = desktopWindows(t.OS, all)
	default:
		var named surface.Windows
		named, err = t.windowsNamed(ctx, all, name)
		// LibreOffice's dialogs call their app by another name than its documents do.
		matches = firstTier(all, func(w surface.Window) bool {
			return named.Find(w.WindowID) != nil || w.Parent != 0 && named.Find(w.Parent) != nil
		})
	}
	if a.Title != "" {
		matches = titled(matches, a.Title)
	}
	return matches, err
}

func titled(all surface.Windows, title string) surface.Windows {
	return firstTier(all,
		func(w surface.Window) bool { return strings.EqualFold(w.Title, title) },
		func(w surface.Window) bool { return strings.Contains(strings.ToLower(w.Title), strings.ToLower(title)) })
}

func (t *Tool) windowsNamed(ctx context.Context, all surface.Windows, name string) (surface.Windows, error) {
	if exact := firstTier(all, func(w surface.Window) bool { return strings.ToLower(w.App) == name }); exact != nil {
		return exact, nil
	}
	// A localised window name is reached through its app's other names.
	running, err := t.Driver.Apps(ctx)
	if err != nil && !surface.Answered(err) {
		return nil, err
	}
	alias := func(match func(alias, name string) bool) func(surface.Window) bool {
		return func(w surface.Window) bool {
			return slices.ContainsFunc(running, func(a surface.App) bool {
				return a.PID == w.PID && slices.ContainsFunc(a.Aliases, func(alias string) bool { return match(alias, name) })
			})
		}
	}
	return firstTier(all,
		alias(func(alias, name string) bool { return alias == name }),
		func(w surface.Window) bool { return strings.Contains(strings.ToLower(w.App), name) },
		alias(strings.Contains),
		func(w surface.Window) bool { return w.App == "" && strings.Contains(strings.ToLower(w.Title), name) },
		func(w surface.Window) bool { return strings.ToLower(w.Title) == name },
		func(w surface.Window) bool { return strings.Contains(strings.ToLower(w.Title), name) },
	), nil
}

// frontWindows leaves out the shell's own windows, which Linux stacks on top.
func (t *Tool) frontWindows(ctx context.Context, all surface.Windows) surface.Windows {
	if t.OS != "linux" {
		return all
	}
	front := firstTier(all, func(w surface.Window) bool {
		return !slices.ContainsFunc([]string{"@!", "Desktop", "gnome-shell", "GNOME Shell"}, func(prefix string) bool {
			return strings.HasPrefix(w.Title, prefix)
		})
	}, anyWindow)
	if len(front) > 1 && front[0].ZIndex == front[len(front)-1].ZIndex {
		active := t.Display.Active(ctx) // Without an answer, any of them will do.
		return firstTier(front, func(w surface.Window) bool { return w.WindowID == active }, anyWindow)
	}
	return front
}

// desktopWindows finds the shell's desktop, or else its taskbar, by whole names:
// "Docker Desktop" is neither. The driver on macOS lists no such window.
func desktopWindows(goos string, all surface.Windows) surface.Windows {
	if goos == "darwin" {
		return nil
	}
	named := func(names ...string) func(surface.Window) bool {
		return func(w surface.Window) bool {
			return slices.Contains(names, strings.ToLower(w.App)) || slices.Contains(names, strings.ToLower(w.Title))
		}
	}
	return firstTier(all,
		named("progman", "workerw", "program manager", "desktop", "xfdesktop"),
		func(w surface.Window) bool { return goos == "linux" && strings.HasPrefix(w.Title, "Desktop ") }, // As GNOME and KDE title theirs.
		named("shell_traywnd", "taskbar", "dock"),
	)
}

// hasRealSize is false for a badge or a strip, such as the 66x20 sharing
// indicator that macOS lists under an app's own name.
func hasRealSize(w surface.Window) bool {
	const smallest = 40
	return w.Bounds.Empty() || min(w.Bounds.Dx(), w.Bounds.Dy()) >= smallest
}
func anyWindow(surface.Window) bool { return true }

// firstTier returns the windows that pass the first test that any passes.
func firstTier(all surface.Windows, tiers ...func(surface.Window) bool) surface.Windows {
	for _, passes := range tiers {
		if matches := all.Where(passes); matches != nil {
			return matches
		}
	}
	return nil
}

// dialogOf returns the modal dialog that takes w's input, or else w.
func dialogOf(all surface.Windows, w surface.Window) surface.Window {
	for range all { // Bounded, in case two claim each other.
		i := slices.IndexFunc(all, func(d surface.Window) bool { return d.Modal && d.Parent == w.WindowID && d.OnScreen })
		if i < 0 {
			break
		}
		w = all[i]
	}
	return w
}
func noSuchWindow(a *m.Action, all surface.Windows) error {
	all = all[:min(len(all), maxCandidates)]
	var names []string
	for _, w := range all {
		if quoted := fmt.Sprintf("%.64q", w.App); w.App != "" && !slices.Contains(names, quoted) {
			names = append(names, quoted)
		}
	}
	cause := surface.Refused(m.CodeWindowNotFound, "no window has the app name or title %.64q; open are %s", a.App, strings.Join(names, ", "))
	if a.Title != "" {
		cause = surface.Refused(m.CodeWindowNotFound, "no such window has %.64q in its title", a.Title)
	}
	return &choiceError{cause: cause, windows: all.Public()}
}
