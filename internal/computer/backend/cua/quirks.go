package cua

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file holds what the driver's schemas do not say. What it says of Linux was
// found by running the driver, and the rest by reading its source.

// isOld recognises a driver from before 0.28, such as 0.21.
func isOld(catalog *driverclient.Catalog) bool {
	return catalog.Has("get_window_state") && !catalog.Accepts("get_window_state", "include_accessibility_tree")
}

// walkBudget widens the bound for an old driver, which spends it on every node
// of the app, closed menus included: 200 never reaches an editor's text. Nor does
// it say when the budget ran out, so a small one would hide the truncation.
// On macOS and Windows every release counts each node, so 200 ends in a browser's toolbar.
func walkBudget(goos string, catalog *driverclient.Catalog, elements int) int {
	if isOld(catalog) || goos != "linux" {
		return 10 * min(max(elements, 200), 1<<20)
	}
	return elements
}

// driverKeys spells keys for the driver's system. A driver drops a modifier that
// it does not know, and presses the bare key.
func driverKeys(goos string, names []string) ([]string, error) {
	var spelt []string
	for _, name := range names {
		switch mac := goos == "darwin"; {
		case name == "fn" && !mac:
			return nil, surface.NotSent(m.CodeUnsupported, "the fn key exists only on macOS; name the key that it would make")
		case name == "alt" && mac:
			name = "option"
		case name == "cmd" || name == "win":
			name = map[string]string{"darwin": "cmd", "windows": "win"}[goos]
			if name == "" {
				name = "super"
			}
		}
		spelt = append(spelt, name)
	}
	return spelt, nil
}

// driverChord is driverKeys for a chord, whose key a system may lack or spell otherwise.
func driverChord(goos, version string, chord keyboard.Chord) ([]string, error) {
	if len(chord.Modifiers) == 0 && utf8.RuneCountInString(chord.Key) == 1 && findsCharacters(goos, version) {
		return chord.Names(), nil
	}
	chord, err := chord.On(goos)
	if err != nil {
		return nil, surface.NotSent(m.CodeUnsupported, "%v", err)
	}
	return driverKeys(goos, chord.Names())
}

// release returns a version's three numbers, or nil if it has none.
func release(version string) []int {
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err != nil {
		return nil
	}
	return []int{major, minor, patch}
}

// cutsText reports whether inserted text beyond ASCII loses its end. Padding would
// be typed by a driver that has been mended, so an unknown one is given none.
func cutsText(version string) bool {
	numbers := release(version)
	return numbers != nil && slices.Compare(numbers, []int{0, 41, 5}) < 0
}

// findsCharacters reports whether the driver finds a lone character in the window's
// keyboard layout. A shift that is added for a US keyboard would turn that off.
func findsCharacters(goos, version string) bool {
	return goos == "windows" && slices.Compare(release(version), []int{0, 39}) >= 0
}

// hotkeyNeedsAccelerator reports whether hotkey would look for a control that has
// the chord, as in Notepad, where press_key presses the real keys.
func hotkeyNeedsAccelerator(goos string, in *surface.Input) bool {
	return goos == "windows" && in.Foreground()
}

// clickOnlyActivates reports whether a click on an element runs its default action
// whatever the button and count, so that a right click on OK would press it.
func clickOnlyActivates(goos string) bool { return goos == "linux" }

// dropsDragModifiers reports whether a drag accepts modifiers and then ignores them.
func dropsDragModifiers(goos string, catalog *driverclient.Catalog) bool {
	return goos == "linux" && isOld(catalog)
}

// askForElements makes a capture list its elements. Unless asked, 0.37 sends only
// their text, which has neither tokens nor bounds, and stops at 250 nodes.
func askForElements(a *driver.Args) {
	if a.Accepts("full_output") {
		a.Set("full_output", true)
	}
}

// checkKeyIsHeard refuses a background key that its window would ignore, as the
// driver does for the toolkits that it knows. For the others it reports success.
func (b *Backend) checkKeyIsHeard(ctx context.Context, in *surface.Input, catalog *driverclient.Catalog) error {
	if b.OS != "linux" || in.Kind != m.Key || in.Foreground() {
		return nil
	}
	// The driver writes Enter to a terminal's device, where it does arrive. An old one does so only by that name.
	toTerminal := in.Chord.String() == "return" && in.At.Element == nil &&
		(!isOld(catalog) || in.Raw != nil && strings.EqualFold(in.Raw.Args["key"].Text(), "enter"))
	traits := b.Machine().Traits(in.Window.Window)
	if traits.Has(apps.DropsSentKeys) && !toTerminal || traits.Has(apps.DropsUnfocusedKeys) && b.display.Active(ctx) != in.Window.WindowID {
		return surface.Refused(surface.CodeBackground, "%s ignores keys that are sent in the background", in.Window.App)
	}
	return nil
}

// checkClickCount refuses a double or triple click of which macOS would make
// fewer: one with another button, unless a key is held, and two in the background.
func checkClickCount(goos string, in *surface.Input) error {
	switch {
	case goos != "darwin" || in.Clicks() == 1:
	case in.Button != "left" && len(in.Modifiers) == 0:
		return surface.NotSent(m.CodeUnsupported, "on macOS the driver would click the %s button only once", in.Button)
	case in.Kind == m.TripleClick && !in.Foreground():
		return surface.NeedsForeground("macOS takes a third click")
	}
	return nil
}

// isDriversOwn recognises the overlay on which the driver draws its cursor. It
// covers the screen, and is listed in front of every app.
func isDriversOwn(w surface.Window) bool {
	return slices.Contains([]string{"cua driver", "cuadriver", "cua-driver", "cua-driver.exe"}, strings.ToLower(w.App)) ||
		strings.HasPrefix(w.Title, "Cua.AgentCursorOverlay")
}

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
