package computer

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

func meansScreen(app string) bool {
	return slices.Contains([]string{"screen", "fullscreen", "full screen", "all"}, strings.ToLower(app))
}

// selectWindow finds the window that an action names. A name that matches
// nothing is an error: the front window is never a substitute.
func (t *Tool) selectWindow(ctx context.Context, a *m.Action) (*target, error) {
	if a.PID != 0 {
		return t.View.aim(window{Window: m.Window{PID: a.PID, WindowID: a.WindowID}}, ""), nil
	}
	all, err := t.windows(ctx, 0)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, refused(m.CodeWindowNotFound, "no window is on screen; launch an app (if one is running, %s)", whyNoPicture(t.OS))
	}
	var matches []window
	switch name := strings.ToLower(a.App); name {
	case "":
		matches = t.frontWindows(ctx, all)
	case "desktop":
		matches = desktopWindows(t.OS, all)
	default:
		matches, err = t.windowsNamed(ctx, all, name)
		if err != nil {
			return nil, err
		}
	}
	if len(matches) == 0 {
		return nil, noSuchApp(a.App, all)
	}
	matches = firstTier(matches, func(w window) bool { return w.OnScreen && hasRealSize(w) }, anyWindow)
	chosen := max(0, slices.IndexFunc(matches, func(w window) bool { return w.OnScreen }))
	return t.View.aim(matches[chosen], a.App), nil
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

func noSuchApp(name string, all []window) error {
	all = all[:min(len(all), maxCandidates)]
	var names []string
	for _, w := range all {
		if quoted := fmt.Sprintf("%.64q", w.App); w.App != "" && !slices.Contains(names, quoted) {
			names = append(names, quoted)
		}
	}
	return &candidatesError{
		cause:   refused(m.CodeWindowNotFound, "no window belongs to an app named %.64q; on screen are %s", name, strings.Join(names, ", ")),
		windows: publicWindows(all),
	}
}
