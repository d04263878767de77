package computer

import (
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// View is what a session has observed, and so what it may send input to. It is
// a value: what it points to never changes, so a call can work on a copy.
type View struct {
	generation uint64
	target     *target
	capture    *capture // nil if the target was only selected, or its capture is retired
	screen     *screen  // the target, if there is no window
	held       held
	restarted  bool // the target was lost with its driver
	stale      bool // an input's outcome is unknown, and nothing was captured since
	touched    bool // input was sent since the last picture
	// browserHasKeys says that the last input went to a browser's own controls.
	browserHasKeys bool
	caret          caret

	// stirred says that input was sent since the app was last seen to be still.
	stirred bool

	maxPixels int // as the last capture of a window asked, for those that follow an action
	lastImage imageMemo
	lastText  *longText // nil if input has followed it
	told      shown
	entered   []parameter
	ledgers   []*ledger       // the latest first
	sites     []string        // those in which a name may be looked for
	open      surface.Windows // the windows when the session last looked; nil if it has not

	// These outlive a generation.
	firstAnswer uint64 // the generation that first answered the current observation, or 0
	landing     []landing
	files       []string               // that a browser has been allowed, oldest first
	choosers    map[int64]chooserState // by window
}

// shown is the last capture that the caller was told of.
type shown struct {
	window   int64
	document uint64
	space    surface.Space
	open     surface.Windows // the windows at the time; nil if they are not known
}

// target is the window that input goes to.
type target struct {
	surface.Window
	// document is the Key of the page that it was seen to show, or 0.
	document uint64
	// selectors are the names that have chosen the window, in lower case.
	// Input may repeat any of them.
	selectors []string
}

const maxSelectors = 8

// imageMemo recognises a screenshot that the caller already has.
type imageMemo struct {
	digest  uint64
	omitted int // times in a row
}

// Enter moves the view to a driver generation, or to none for 0. Tokens and
// window ids repeat across drivers, so nothing observed is carried over.
func (v *View) Enter(generation uint64) {
	if generation != v.generation {
		*v = View{
			generation: generation, stale: v.stale, restarted: v.restarted || v.target != nil || v.screen != nil,
			firstAnswer: v.firstAnswer, entered: v.entered, landing: v.landing, files: v.files, choosers: v.choosers,
		}
	}
}

func (v *View) approveFile(file string) {
	const mostFiles = 256
	v.files = slices.Concat(v.files[max(len(v.files)-mostFiles+1, 0):], []string{file})
}

// RetireCapture makes the last capture's elements and pixels unusable, and keeps the target.
func (v *View) RetireCapture() { v.capture, v.screen = nil, nil }

// RequireCapture makes input wait for a fresh capture, which lists everything.
func (v *View) RequireCapture() { v.stale, v.lastImage = true, imageMemo{} }

// Target names the window that input goes to, if there is one.
func (v *View) Target() (app, title string) {
	if v.onScreen() {
		return "screen", ""
	}
	if v.target == nil {
		return "", ""
	}
	return v.target.App, v.target.Title
}

// Holds returns nil if the view still has what a binding needs.
func (v *View) Holds(b surface.Binding) error {
	switch {
	case b == surface.Unbound, b == surface.ToScreen && v.onScreen():
		return nil
	case b == surface.ToScreen && v.restarted:
		return surface.NotSent(m.CodeNoTarget, `the driver was restarted, which cleared the target; capture app "screen" again`)
	case b == surface.ToScreen:
		return surface.NotSent(m.CodeNoTarget, `this needs the whole screen as the target; capture app "screen" first`)
	case v.onScreen():
		return surface.NotSent(m.CodeNoTarget, "this needs a window, and the target is the whole screen; capture a window first")
	case v.target == nil && v.restarted:
		return surface.NotSent(m.CodeNoTarget, "the driver was restarted, which cleared the target; capture the window again")
	case v.target == nil:
		return surface.NotSent(m.CodeNoTarget, "no window is selected; capture one first")
	case b == surface.ToCapture && v.capture == nil:
		return surface.ErrNoCapture
	}
	return nil
}

// watched returns the target, for an action that is about it.
func (v *View) watched(a *m.Action, needs surface.Binding) (*target, error) {
	if err := v.Holds(needs); err != nil {
		return nil, err
	}
	t := v.target
	if a.App != "" && !t.answersTo(a.App) || a.PID != 0 && a.PID != t.PID || a.WindowID != 0 && a.WindowID != t.WindowID {
		return nil, surface.NotSent(m.CodeInputTargetMismatch,
			"the action names another window than the target, which is %q (pid %d, window_id %d); capture the window that you mean first",
			t.App, t.PID, t.WindowID)
	}
	return t, nil
}

func (v *View) onScreen() bool { return v.screen != nil && v.target == nil }

// aim returns w as a target, which remembers the name, if any, that chose it.
func (v *View) aim(w surface.Window, name string) *target {
	chosen := &target{Window: w}
	if v.target != nil && v.target.Is(w) {
		chosen.selectors, chosen.document = v.target.selectors, v.target.document
	}
	chosen.name(name)
	return chosen
}

func (t *target) name(name string) {
	name = strings.ToLower(name)
	if name != "" && !slices.Contains(t.selectors, name) {
		kept := t.selectors[:min(len(t.selectors), maxSelectors-1)]
		t.selectors = append([]string{name}, kept...)
	}
}

// follow returns w as the target that takes over from this one. Within one app it
// keeps the names, since a dialog may call its app by another.
func (v *View) follow(w surface.Window) *target {
	next := &target{Window: w}
	if v.target != nil && v.target.PID == w.PID {
		next.selectors = v.target.selectors
		if !v.target.Is(w) {
			next.name(v.target.App)
		}
	}
	return next
}

// answersTo reports whether app could mean this window.
func (t *target) answersTo(app string) bool {
	app, own := strings.ToLower(app), strings.ToLower(t.App)
	return own != "" && (strings.Contains(own, app) || strings.Contains(app, own)) ||
		slices.ContainsFunc(t.selectors, func(selector string) bool { return strings.Contains(selector, app) })
}
