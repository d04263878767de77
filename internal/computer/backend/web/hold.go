package web

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Hold implements surface.Pages.
func (b *Backend) Hold(on bool) {
	b.holds = on
	for running := range b.browsers {
		running.Hold(on)
	}
}

// Attend implements surface.Pages.
func (b *Backend) Attend(judge surface.Judge) {
	b.judge = judge
	for _, launched := range b.host.Browsers() { // One that has ended may still have a question open.
		if own, ok := launched.(*browser); ok {
			own.Attend(judge)
		}
	}
}

// AwaitHeld implements surface.Pages.
func (b *Backend) AwaitHeld(ctx context.Context) {
	for running := range b.browsers {
		running.AwaitHeld(ctx)
	}
}

// Focused implements surface.Pages.
func (b *Backend) Focused(ctx context.Context, c *surface.Capture, among func(*surface.Element) bool) *surface.Element {
	for i := 0; c != nil && i < len(c.Elements); i++ {
		e := &c.Elements[i]
		if h, isOwn := e.Handle.(*chromium.Handle); isOwn && among(e) && h.HasFocus(ctx) {
			return e
		}
	}
	return nil
}

// Outlook implements surface.Pages.
func (*Backend) Outlook(ctx context.Context, e *surface.Element, byEnter bool) surface.Outlook {
	if h, isOwn := e.Handle.(*chromium.Handle); isOwn {
		return h.Outlook(ctx, byEnter)
	}
	return surface.Outlook{}
}

func appOf(program string) string { return strings.TrimSuffix(filepath.Base(program), ".exe") }

// aimAt says where an input to a tab goes. captured may be nil.
func aimAt(tab *chromium.Tab, in *surface.Input, captured *page) surface.PageAim {
	aim := tab.Aim()
	switch e := in.At.Element; {
	case e == nil:
	case in.Kind == m.SetValue && captured.spot(in, in.At).Ref.IsDocument():
		where, _ := action.Destination(in.Entered()) // If it is no address, nothing is sent.
		aim.Site, aim.CanHold = cmp.Or(surface.OriginOf(where), aim.Site), true
	default:
		aim.Site = cmp.Or(e.Origin(), aim.Site)
	}
	return aim
}

// aimOfLaunch is zero unless a command line does no more than open pages of one site in the browser on the path.
func aimOfLaunch(in *surface.Input) (aim surface.PageAim) {
	if name := cmp.Or(in.BundleID, in.App); strings.ContainsAny(name, `/\`) || strings.Contains(name, " -") {
		return aim
	}
	for _, arg := range slices.Concat(in.Arguments, in.URLs) {
		if slices.Contains(slices.Concat(chromium.Flags(), ownFlags, withoutSandbox), arg) || arg == "about:blank" {
			continue
		}
		site := surface.OriginOf(arg)
		if site == "" || aim.Site != "" && site != aim.Site {
			return surface.PageAim{}
		}
		aim.Site = site
	}
	aim.CanHold = true
	return aim
}

// concealPassword keeps what is entered in a password field out of the requests that an approver is shown.
// It does so even while none are held, since cua:prepare may be granted halfway through a form.
func (b *Backend) concealPassword(ctx context.Context, in *surface.Input, tab *chromium.Tab) {
	if in.Entered() == "" {
		return
	}
	isPassword := func(e *surface.Element) bool { return surface.IsPassword(e.Role) }
	switch e := in.At.Element; {
	case e != nil && !isPassword(e):
	case e == nil && in.Capture != nil && !slices.ContainsFunc(in.Capture.Elements, func(e surface.Element) bool { return isPassword(&e) }):
	case in.At.IsZero() && in.Capture != nil && !strings.Contains(in.Text, "\t") && b.Focused(ctx, in.Capture, isPassword) == nil:
	default:
		tab.Conceal(in.Entered())
	}
}
