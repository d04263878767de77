package computer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/chromium"
	m "github.com/deskhand-engine/deskhand/messages"
)

// targetIsPage reports whether the target is a window of a launched Chromium that shows a page.
func (t *Tool) targetIsPage(ctx context.Context) bool {
	tabs, _ := t.browserWindow(ctx, &t.View.target.window) // If the browser is silent, accessibility will have to do.
	return tabs != nil
}

// currentPage reads the target's page as it is now, and leaves the last capture good.
func (t *Tool) currentPage(ctx context.Context) (*chromium.Page, error) {
	tabs, err := t.browserWindow(ctx, &t.View.target.window)
	if tabs == nil && err == nil {
		err = chromium.ErrClosed
	}
	if err != nil {
		return nil, t.pageFailure(ctx, err)
	}
	page, err := tabs.Front.Read(ctx)
	if err != nil {
		return nil, t.pageFailure(ctx, err)
	}
	return page, nil
}

// readPage is readText for a page.
func (t *Tool) readPage(ctx context.Context, index *int) (text string, complete bool, err error) {
	page, err := t.currentPage(ctx)
	if err != nil {
		return "", false, err
	}
	if index == nil {
		return page.Text(), !page.Loading, nil
	}
	wanted := t.View.page.refs[*index].Identity()
	switch i := slices.IndexFunc(page.Elements, func(e chromium.Element) bool { return e.Ref.Identity() == wanted }); {
	case i < 0:
		return "", false, errElementGone
	case isPassword(page.Elements[i].Role):
		return "", false, errPassword
	default:
		return page.TextOf(i), true, nil
	}
}

func (t *Tool) waitOnPage(ctx context.Context, a *m.Action) (m.Result, error) {
	return t.poll(ctx, a, func() (bool, error) {
		page, err := t.currentPage(ctx)
		if errors.Is(err, chromium.ErrClosed) { // Another tab may be taking its place.
			return a.Until == "gone" && sceneOf(t.xWindows(ctx), t.View.target.WindowID) == nil, nil
		}
		return err == nil && holdsOnPage(page, a), err
	})
}

func holdsOnPage(page *chromium.Page, a *m.Action) bool {
	says := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(a.Label)) }
	found := slices.ContainsFunc(page.Elements, func(e chromium.Element) bool {
		return (a.Role == "" || strings.EqualFold(e.Role, a.Role) || strings.EqualFold(e.Role, "push "+a.Role)) &&
			(says(e.Label) || says(e.Value)) && (a.Value == nil || e.Value == *a.Value) &&
			(a.Until != "enabled" || !e.Disabled) && (a.Until != "selected" || e.Selected || e.Checked == m.CheckedOn)
	})
	if a.Role == "" && a.Value == nil && a.Until != "enabled" && a.Until != "selected" {
		found = found || says(page.Text()) // A sentence may run across a link.
	}
	if a.Until == "gone" { // A dialog, or a page that is half loaded, hides what may still be there.
		return !found && !page.IsDialog() && !page.Loading
	}
	return found
}
