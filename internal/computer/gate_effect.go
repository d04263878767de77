package computer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file is the gate's part in going by effect: where an input goes, what it works
// there, and whether cua:prepare or cua:commit stands in for its own key.

func (t *Tool) denyRules() *approval.Policy { return &approval.Policy{Deny: t.Deny} }

// placeOf returns where an input that a window receives goes.
func (t *Tool) placeOf(in *input, w surface.Window) approval.Place {
	at := approval.Place{App: cmp.Or(w.App, t.programOf(in)), Site: in.Page.Site}
	if e := in.At.Element; at.Site == "" && e != nil {
		at.Site = e.Origin()
	}
	if in.Kind == m.Navigate && in.Launches {
		at.App = "chromium" // The target, if any, is some other app.
	}
	mayReachPage := in.Raw != nil && in.Raw.Unmatched || apps.IsBrowser(at.App) && (in.row.Takes("delivery_mode") || in.Kind == m.LaunchApp && !in.Page.CanHold)
	if at.Site == "" && mayReachPage {
		at.Site = approval.UnknownSite
	}
	return at
}

// keyFor returns the key to ask for in place of own, whose input has an effect. A deny rule on
// either comes first, then a grant of own. A session that has no grant by effect is asked for own.
// If it has to learn the effect, it notes the input's commits in place.
func (t *Tool) keyFor(ctx context.Context, own string, place *approval.Place, effectOf func() (key string, commits []string)) string {
	rules, at := t.denyRules(), *place
	deniesEffect := rules.DeniesAt(approval.CommitKey, at) || rules.DeniesAt(approval.PrepareKey, at)
	if rules.DeniesAt(own, at) || !deniesEffect && t.Host.Allows(ctx, own, at) {
		return own
	}
	effect, commits := effectOf()
	place.Commits, at.Commits = commits, commits
	switch {
	case effect == "":
		return own
	case rules.DeniesAt(effect, at):
		return effect
	case deniesEffect && t.Host.Allows(ctx, own, at):
		return own
	case t.Host.Allows(ctx, approval.PrepareKey, at), effect == approval.CommitKey && t.Host.Allows(ctx, effect, at):
		return effect
	default:
		return own
	}
}

// precheck is Host.Precheck for one of an input's keys, which needs no grant of its own if its effect has one.
func (t *Tool) precheck(ctx context.Context, key string) error {
	refusal := t.Host.Precheck(ctx, key)
	if key != approval.ScreenKey && errors.Is(refusal, m.CodeApprovalUnavailable) &&
		(t.Host.Precheck(ctx, approval.PrepareKey) == nil || t.Host.Precheck(ctx, approval.CommitKey) == nil) {
		return nil
	}
	return refusal
}

// effectOf returns the key of an input's effect and, if it commits by a control that a grant can name, that commit.
func (t *Tool) effectOf(ctx context.Context, in *input) (key string, commits []string) {
	var elements []surface.Element
	if c := t.View.capture; c != nil {
		elements = c.Elements
	}
	control := t.controlOf(ctx, in)
	switch { // What cannot be read commits.
	case in.Screen != nil || in.Raw != nil || in.Kind == m.Hover || in.Kind == m.Scroll:
	case in.At.Pixel != nil && t.View.touched: // The last input may have opened a menu there.
		elements, _ = t.elementsNow(ctx)
		control = controlAt(elements, *in.At.Pixel)
	case in.goesToFocus() && in.Page.Site != "" && !in.Page.CanHold:
		elements, _ = t.elementsNow(ctx)
		control = t.focusAmong(ctx, in, elements)
	}
	if key = in.effect(control); key != approval.CommitKey {
		return key, nil
	}
	if commit := in.commitName(control, elements); commit != "" && t.canBeGranted(commit) {
		commits = []string{commit}
	}
	return key, commits
}

func (in *input) goesToFocus() bool { return in.At.IsZero() && (in.Kind == m.Type || in.Kind == m.Key) }

// canBeGranted reports whether a commit's name is whole, and fit to be stored.
func (t *Tool) canBeGranted(commit string) bool {
	const longest = 400
	return len(commit) <= longest && !strings.Contains(commit, "•••") && t.mask().Text(commit) == commit
}

// controlAt returns what a pixel would work, or nil. A popup is above the rest, and a text may be inside a button that pays.
func controlAt(elements []surface.Element, pixel m.Point) *surface.Element {
	return cmp.Or(
		smallestAt(elements, pixel, func(e *surface.Element) bool { return e.Zone == surface.InPopup }),
		smallestAt(elements, pixel, saysItCommits),
		smallestAt(elements, pixel, func(e *surface.Element) bool { return !isContainer(e) }))
}

func isContainer(e *surface.Element) bool {
	return slices.Contains([]string{"page", "frame", "window", "dialog", "panel"}, m.Role(e.Role).Short())
}

// controlOf returns the element that an input works: the one that it names, the one at its
// pixel, or the one with the focus. It is nil if the last capture does not tell.
func (t *Tool) controlOf(ctx context.Context, in *input) *surface.Element {
	c := t.View.capture
	switch {
	case in.At.Element != nil || in.Screen != nil:
		return in.At.Element
	case in.At.Pixel != nil && !t.View.touched && c != nil:
		return controlAt(c.Elements, *in.At.Pixel)
	case in.At.Pixel != nil:
		return nil
	case in.Kind != m.Type && in.Kind != m.Key:
		return nil
	case in.Page.CanHold:
		return t.Pages.Focused(ctx, in.Capture, saysItCommits)
	case !t.View.touched && c != nil:
		if i := slices.IndexFunc(c.Elements, func(e surface.Element) bool { return e.Focused }); i >= 0 {
			return &c.Elements[i]
		}
	}
	if t.View.caret.window != in.Window.WindowID {
		return nil
	}
	return t.View.caret.field
}

// caret is the field in which the last input left the keyboard. field is nil if it may be anywhere.
type caret struct {
	window int64
	field  *surface.Element
}

// caretAfter returns where an input that is about to be sent will leave the keyboard.
func (t *Tool) caretAfter(ctx context.Context, in *input) caret {
	if in.Page.CanHold || in.Kind == m.SetValue || in.Kind == m.Key && movesFocus(in.Chord) || in.Clicks() > 0 && !in.Foreground() {
		return caret{} // A click in the background may press a field without moving the focus.
	}
	control := t.controlOf(ctx, in)
	entersField := in.Kind == m.Type || in.Kind == m.Key || in.Clicks() > 0 && in.Kind != m.RightClick
	if control == nil || !entersField || !isField(control) || !in.prepares(control) {
		return caret{}
	}
	return caret{in.Window.WindowID, control}
}
