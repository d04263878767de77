package computer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file holds how the driver differs on macOS and Windows, read in its source.

// isDriversOwn recognises the overlay on which the driver draws its cursor. It
// covers the screen, and is listed in front of every app.
func (w *window) isDriversOwn() bool {
	return slices.Contains([]string{"cua driver", "cuadriver", "cua-driver", "cua-driver.exe"}, strings.ToLower(w.App)) ||
		strings.HasPrefix(w.Title, "Cua.AgentCursorOverlay")
}

// hasRealSize is false for a badge or a strip, such as the 66x20 sharing
// indicator that macOS lists under an app's own name.
func hasRealSize(w window) bool {
	const smallest = 40
	return w.bounds.Empty() || min(w.bounds.Width, w.bounds.Height) >= smallest
}

// desktopWindows finds the shell's desktop, or else its taskbar, by whole names:
// "Docker Desktop" is neither. The driver on macOS lists no such window.
func desktopWindows(goos string, all []window) []window {
	if goos == "darwin" {
		return nil
	}
	named := func(names ...string) func(window) bool {
		return func(w window) bool {
			return slices.Contains(names, strings.ToLower(w.App)) || slices.Contains(names, strings.ToLower(w.Title))
		}
	}
	return firstTier(all,
		named("progman", "workerw", "program manager", "desktop", "xfdesktop"),
		func(w window) bool { return goos == "linux" && strings.HasPrefix(w.Title, "Desktop ") }, // As GNOME and KDE title theirs.
		named("shell_traywnd", "taskbar", "dock"),
	)
}

// mayHidePassword reports whether a role is one that macOS or Windows gives to
// password fields and to ordinary ones alike.
func mayHidePassword[T string | []byte](role T) bool {
	return string(role) == "AXTextField" || string(role) == "Edit"
}

// showsItsText reports whether a field's value can be read, which a password's never can.
func showsItsText(value string) bool { return strings.Trim(value, "•●*\uf79a") != "" }

// whyNoPicture lists a system's likely causes for seeing nothing.
func whyNoPicture(goos string) string {
	switch goos {
	case "darwin":
		return "the driver may lack the Screen Recording permission (System Settings > Privacy & Security), or the Mac may be locked or asleep; run `engine doctor`"
	case "windows":
		return "the window may be minimised, the session locked, or the engine running outside the signed-in desktop; run `engine doctor`"
	}
	return "there may be no display, as when DISPLAY is not passed to the engine or a Wayland desktop lacks the wayland setting, or the session may be locked or the panel asleep; run `engine doctor`"
}

// withScreenshotError adds the driver's own reason for a missing image, which is
// a text on Windows and an object elsewhere.
func withScreenshotError(err error, stated jsonscan.Value) error {
	reason := cmp.Or(stated.Text(), stated.Get("reason").Text(), stated.Get("code").Text())
	if err == nil || reason == "" {
		return err
	}
	return fmt.Errorf("%w (%.200q)", err, reason)
}

// degradedAdvice is the way on when a window's elements could not be read.
func degradedAdvice(reason string) string {
	switch {
	case strings.HasPrefix(reason, "ax_window_unresolved"): // Background pixels are then refused too.
		return `use coordinates with delivery_mode "foreground"`
	case strings.HasPrefix(reason, "screen_locked"):
		return "have the user wake and unlock the screen"
	}
	return "use coordinates, or check accessibility with `engine doctor`"
}

// saysTreeWasCut finds the only sign of truncation that 0.21 gives on macOS.
func saysTreeWasCut(markdown jsonscan.Value) bool {
	const tail = 400 // It ends the tree, whose other lines are the app's to word.
	return strings.Contains(string(markdown[max(0, len(markdown)-tail):]), "AX tree truncated at ")
}

// countsOnlyPixelClicks reports whether a click on an element ignores its count.
func countsOnlyPixelClicks(goos string) bool { return goos == "darwin" }

// checkClickCount refuses a double or triple click of which macOS would make
// fewer: one with another button, unless a key is held, and two in the background.
func checkClickCount(goos string, c *change) error {
	switch {
	case goos != "darwin":
	case c.Button != "left" && len(c.Modifiers) == 0:
		return notSent(m.CodeUnsupported, "on macOS the driver would click the %s button only once", c.Button)
	case c.Kind == m.TripleClick && c.Delivery != m.Foreground:
		return errNeedsForeground("macOS takes a third click")
	}
	return nil
}

// aimScroll gives a scroll without a place the window's centre on macOS, where
// the driver would press arrow keys instead.
func (t *Tool) aimScroll(c *change) error {
	if t.OS != "darwin" || c.Element != nil || c.Coordinate != nil {
		return nil
	}
	if err := t.View.Holds(ToCapture); err != nil {
		return err
	}
	shown := t.View.capture.space.shown
	middle := centre(m.Rect{Width: shown.width, Height: shown.height})
	c.spot = spot{pixel: &middle}
	return t.View.capture.checkPixel(middle)
}
