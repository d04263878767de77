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
func (t *Tool) keyFor(ctx context.Context, own string, at approval.Place, effectOf func() string) string {
	rules := t.denyRules()
	deniesEffect := rules.DeniesAt(approval.CommitKey, at) || rules.DeniesAt(approval.PrepareKey, at)
	if rules.DeniesAt(own, at) || !deniesEffect && t.Host.Allows(ctx, own, at) {
		return own
	}
	switch effect := effectOf(); {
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

// controlOf returns the element that an input works: the one that it names, the one at its
// pixel, or the one with the focus. It is nil if that is not known.
func (t *Tool) controlOf(ctx context.Context, in *input) *surface.Element {
	c := t.View.capture
	switch {
	case in.At.Element != nil || in.Screen != nil:
		return in.At.Element
	case in.At.Pixel != nil && in.Page.CanHold && c != nil:
		return cmp.Or(smallestAt(c.Elements, *in.At.Pixel, saysItCommits), in.under) // Its name may be a text inside it.
	case in.At.Pixel != nil && !t.View.touched && c != nil:
		return smallestAt(c.Elements, *in.At.Pixel, func(*surface.Element) bool { return true })
	case in.At.Pixel != nil:
		return in.under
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

// explain adds to a request what its action's name leaves out.
func explain(shown m.ApprovalRequest, in *input, control *surface.Element) m.ApprovalRequest {
	if shown.Element == nil && control != nil && !control.Static {
		shown.Element = public(control)
	}
	var more string
	switch {
	case shown.Action != string(in.Kind): // It is for the raising of the window.
	case in.Kind == m.Type && strings.HasSuffix(in.Lines(), "\n"), in.Kind == m.SetValue && control != nil && control.PressesEnter:
		more = "and press Enter"
	case in.Kind == m.Type && strings.Contains(in.Lines(), "\n"):
		more = "and press Enter at each line's end"
	case in.Kind != m.Click || control == nil:
	case m.Role(control.Role).Short() == "checkbox" && control.Checked == m.CheckedOn:
		more = "unticks it"
	case m.Role(control.Role).Short() == "checkbox" && control.Checked == m.CheckedOff:
		more = "ticks it"
	}
	shown.Detail = strings.TrimSpace(more + " " + shown.Detail)
	return shown
}
