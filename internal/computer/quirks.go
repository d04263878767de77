package computer

import (
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file holds what the driver's schemas do not say, found by running it.

// isOld recognises a driver from before 0.28, such as 0.21.
func isOld(catalog *driverio.Catalog) bool {
	return catalog.Has("get_window_state") && !catalog.Accepts("get_window_state", "include_accessibility_tree")
}

// walkBudget widens the bound for an old driver, which spends it on every node
// of the app, closed menus included: 200 never reaches an editor's text. Nor does
// it say when the budget ran out, so a small one would hide the truncation.
// On macOS and Windows every release counts each node, so 200 ends in a browser's toolbar.
func walkBudget(goos string, catalog *driverio.Catalog, elements int) int {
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
			return nil, notSent(m.CodeUnsupported, "the fn key exists only on macOS; name the key that it would make")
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
func driverChord(goos string, chord keyboard.Chord) ([]string, error) {
	chord, err := chord.On(goos)
	if err != nil {
		return nil, notSent(m.CodeUnsupported, "%v", err)
	}
	return driverKeys(goos, chord.Names())
}

// clickOnlyActivates reports whether a click on an element runs its default action
// whatever the button and count, so that a right click on OK would press it.
func clickOnlyActivates(goos string) bool { return goos == "linux" }

// typesOnlyAtFocus reports whether background typing ignores the pixel that it
// is given, and goes to whichever field has the focus.
func typesOnlyAtFocus(goos string) bool { return goos == "linux" }

// dropsDragModifiers reports whether a drag accepts modifiers and then ignores them.
func dropsDragModifiers(goos string, catalog *driverio.Catalog) bool {
	return goos == "linux" && isOld(catalog)
}

// askForElements makes a capture list its elements. Unless asked, 0.37 sends only
// their text, which has neither tokens nor bounds, and stops at 250 nodes.
func askForElements(a *Args) {
	if a.Accepts("full_output") {
		a.Bool("full_output", true)
	}
}

// codeOfAnyFailure is what the executable, from 0.34 on, calls every failure that
// has no code of its own. Only the text then says whether anything was done.
const codeOfAnyFailure = "tool_invocation_failed"

// lacksElement reports whether a capture sees the whole target, and no element
// with a's role and label in it. 0.21 calls every tree incomplete, so its own
// wait never finds an element gone.
func (t *Tool) lacksElement(ctx context.Context, a *m.Action) bool {
	st, err := t.fetchState(ctx, &t.View.target.window, m.ModeAX, 0)
	t.View.RetireCapture() // Any capture retires the tokens of the last one.
	if err != nil || st.truncated || st.degraded || len(st.nodes) == 0 {
		return false
	}
	return !slices.ContainsFunc(st.nodes, func(n node) bool {
		hasRole := a.Role == "" || strings.Contains(strings.ToLower(string(n.role)), strings.ToLower(a.Role))
		return hasRole && strings.Contains(strings.ToLower(string(n.label)), strings.ToLower(a.Label))
	})
}

// mixesUpBorrowedKeys reports whether the driver swaps or drops characters when
// one call has it type several that are beyond ASCII.
func mixesUpBorrowedKeys(goos string) bool { return goos == "linux" }

// hidesValues reports whether an app is known to show no field's text to the
// driver. Its tree also takes seconds to read.
func hidesValues(goos, app string) bool {
	return goos == "linux" && (isChromium(app) || correctsTyping(app) || nameHas(app, "xterm"))
}

func isChromium(app string) bool { return nameHas(app, "chrom", "brave", "microsoft-edge") }

// correctsTyping reports whether an app, as it is shipped, changes words as they are typed.
func correctsTyping(app string) bool { return nameHas(app, "soffice", "libreoffice") }

func nameHas(app string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(strings.ToLower(app), part) })
}
