package computer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

const maxCandidates = 30

// candidatesError is a failed selection, with the windows that there are.
type candidatesError struct {
	cause   *m.Error
	windows []m.Window
}

func (e *candidatesError) Error() string { return e.cause.Error() }
func (e *candidatesError) Unwrap() error { return e.cause }

// selectWindow finds the window that an action names. A name that matches
// nothing is an error: the front window is never a substitute.
func (t *Tool) selectWindow(ctx context.Context, a *m.Action) (*target, error) {
	if a.PID != 0 {
		return t.View.aim(t.ownerOf(ctx, window{Window: m.Window{PID: a.PID, WindowID: a.WindowID}}), ""), nil
	}
	all, err := t.windows(ctx, 0)
	if err != nil {
		return nil, err
	}
	all = t.relate(ctx, all)
	matches, err := t.windowsMatching(ctx, all, a)
	if err == nil && len(matches) == 0 && a.App+a.Title != "" { // It may be minimised, or on another workspace.
		if hidden, _ := t.listWindows(ctx, 0, false); len(hidden) > len(all) {
			all = t.relate(ctx, hidden)
			matches, err = t.windowsMatching(ctx, all, a)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, refused(m.CodeWindowNotFound, "%s", t.noWindows(ctx))
	case len(matches) == 0:
		return nil, noSuchWindow(a, all)
	}
	matches = firstTier(matches, func(w window) bool { return w.OnScreen && hasRealSize(w) }, anyWindow)
	chosen := matches[max(0, slices.IndexFunc(matches, func(w window) bool { return w.OnScreen }))]
	if a.Title == "" {
		chosen = dialogOf(all, chosen)
	}
	return t.View.aim(chosen, a.App), nil
}

// ownerOf returns the window that w is a popup of, or else w.
func (t *Tool) ownerOf(ctx context.Context, w window) window {
	all := t.xWindows(ctx)
	for _, owner := range all {
		isIt := func(popup x11.Window) bool { return popup.ID == w.WindowID }
		if owner.Kind == x11.Ordinary && owner.Shown && slices.ContainsFunc(sceneOf(all, owner.ID).popups, isIt) {
			w.WindowID = owner.ID
		}
	}
	return w
}

// relate adds what only an X server knows of the driver's windows, and drops splash screens.
func (t *Tool) relate(ctx context.Context, rows []window) (related []window) {
	all := t.xWindows(ctx)
	for _, row := range rows {
		at := sceneOf(all, row.WindowID)
		if at != nil {
			row.parent, row.modal = at.Parent, at.Modal
		}
		// One with no app's name that the server no longer has was a splash screen a moment ago.
		if at == nil && (all == nil || row.App != "") || at != nil && at.Kind != x11.Splash {
			related = append(related, row)
		}
	}
	return related
}

func (t *Tool) windowsMatching(ctx context.Context, all []window, a *m.Action) (matches []window, err error) {
	switch name := strings.ToLower(a.App); {
	case len(all) == 0 || name == "" && a.Title != "":
		matches = all
	case name == "":
		matches = t.frontWindows(ctx, all)
	case name == "desktop":
		matches = desktopWindows(t.OS, all)
	default:
		var named []window
		named, err = t.windowsNamed(ctx, all, name)
		// LibreOffice's dialogs call their app by another name than its documents do.
		matches = firstTier(all, func(w window) bool {
			return indexOf(named, w.WindowID) >= 0 || w.parent != 0 && indexOf(named, w.parent) >= 0
		})
	}
	if a.Title != "" {
		matches = titled(matches, a.Title)
	}
	return matches, err
}

func titled(all []window, title string) []window {
	return firstTier(all,
		func(w window) bool { return strings.EqualFold(w.Title, title) },
		func(w window) bool { return strings.Contains(strings.ToLower(w.Title), strings.ToLower(title)) })
}

func (t *Tool) windowsNamed(ctx context.Context, all []window, name string) ([]window, error) {
	if exact := firstTier(all, func(w window) bool { return strings.ToLower(w.App) == name }); exact != nil {
		return exact, nil
	}
	// A localised window name is reached through its app's other names.
	apps, err := t.apps(ctx)
	if err != nil && !answered(err) {
		return nil, err
	}
	alias := func(match func(alias, name string) bool) func(window) bool {
		return func(w window) bool {
			return slices.ContainsFunc(apps, func(a app) bool {
				return a.PID == w.PID && slices.ContainsFunc(a.aliases, func(alias string) bool { return match(alias, name) })
			})
		}
	}
	return firstTier(all,
		alias(func(alias, name string) bool { return alias == name }),
		func(w window) bool { return strings.Contains(strings.ToLower(w.App), name) },
		alias(strings.Contains),
		func(w window) bool { return w.App == "" && strings.Contains(strings.ToLower(w.Title), name) },
		func(w window) bool { return strings.ToLower(w.Title) == name },
		func(w window) bool { return strings.Contains(strings.ToLower(w.Title), name) },
	), nil
}

// frontWindows leaves out the shell's own windows, which Linux stacks on top.
func (t *Tool) frontWindows(ctx context.Context, all []window) []window {
	if t.OS != "linux" {
		return all
	}
	front := firstTier(all, func(w window) bool {
		return !slices.ContainsFunc([]string{"@!", "Desktop", "gnome-shell", "GNOME Shell"}, func(prefix string) bool {
			return strings.HasPrefix(w.Title, prefix)
		})
	}, anyWindow)
	if len(front) > 1 && front[0].ZIndex == front[len(front)-1].ZIndex && t.Host.Display() != nil {
		active, _ := t.Host.Display().ActiveWindow(ctx) // Without an answer, any of them will do.
		return firstTier(front, func(w window) bool { return w.WindowID == active }, anyWindow)
	}
	return front
}

func anyWindow(window) bool { return true }

// firstTier returns the windows that pass the first test that any passes.
func firstTier(all []window, tiers ...func(window) bool) (matches []window) {
	for _, passes := range tiers {
		for _, w := range all {
			if passes(w) {
				matches = append(matches, w)
			}
		}
		if matches != nil {
			break
		}
	}
	return matches
}

func noSuchWindow(a *m.Action, all []window) error {
	all = all[:min(len(all), maxCandidates)]
	var names []string
	for _, w := range all {
		if quoted := fmt.Sprintf("%.64q", w.App); w.App != "" && !slices.Contains(names, quoted) {
			names = append(names, quoted)
		}
	}
	cause := refused(m.CodeWindowNotFound, "no window has the app name or title %.64q; open are %s", a.App, strings.Join(names, ", "))
	if a.Title != "" {
		cause = refused(m.CodeWindowNotFound, "no such window has %.64q in its title", a.Title)
	}
	return &candidatesError{cause: cause, windows: publicWindows(all)}
}
