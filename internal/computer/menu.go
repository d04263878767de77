package computer

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Menu chooses an item of the menu bar. The driver needs each name exactly, and
// leaves a menu open when it fails, so it is asked only where the engine cannot
// read the menus itself.
func (t performer) Menu(ctx context.Context, p *action.Plan) (m.Result, error) {
	build := func(ctx context.Context, c *change, _ *driverio.Catalog) (Request, error) {
		target := t.View.target
		if bar := t.menuBar(ctx); !bar.IsZero() {
			c.send = t.byHand(func(ctx context.Context, h *hand, c *change) error { return h.chooseMenu(ctx, bar, c.Path) })
			return Request{}, nil
		}
		if c.Delivery != m.Foreground { // The driver raises the window, on every system.
			return Request{}, errNeedsForeground("this window's menus open")
		}
		return Request{Tool: "invoke_menu", Args: func(a *Args) {
			a.window(&target.window)
			a.List("path", c.Path)
		}}, nil
	}
	return t.change(ctx, &change{Plan: p, build: build})
}

// menuBar returns the target's, or the zero Ref.
func (t *Tool) menuBar(ctx context.Context) (bar atspi.Ref) {
	at := sceneOf(t.xWindows(ctx), t.View.target.WindowID)
	if at == nil {
		return bar
	}
	_ = t.withBus(ctx, t.busTime(), func(ctx context.Context, bus *atspi.Bus) error {
		tops, err := bus.TopLevels(ctx, t.View.target.PID)
		if top := topLevelAt(tops, at.Bounds, at.Title); top != nil {
			bar = bus.Find(ctx, top.Ref, "menu bar")
		}
		return err
	})
	return bar
}

// menuItems returns the items of a menu, open or not. Qt keeps them one level down.
func (h *hand) menuItems(ctx context.Context, menu atspi.Ref) []*atspi.Node {
	items, _ := h.bus.Children(ctx, menu)
	if len(items) == 1 && items[0].Role == "popup menu" {
		return h.menuItems(ctx, items[0].Ref)
	}
	for _, item := range items {
		item.Name, _, _ = strings.Cut(strings.TrimSpace(item.Name), "\t") // Its shortcut may follow.
	}
	return slices.DeleteFunc(items, func(n *atspi.Node) bool { return n.Name == "" })
}

func (h *hand) menuItem(ctx context.Context, menu atspi.Ref, name string) (*atspi.Node, error) {
	items := h.menuItems(ctx, menu)
	names := namesOf(items)
	i := findLabel(names, name)
	if i < 0 {
		return nil, refused(m.CodeElementNotFound, "that menu has no %.80q; it has %.60q", name, names)
	}
	return items[i], nil
}

func (h *hand) chooseMenu(ctx context.Context, bar atspi.Ref, path []string) error {
	if _, err := h.live(ctx, &ownElement{ref: bar, role: "menu bar"}); err != nil {
		return err
	}
	choose, before := h.activateItem, h.openWindows(ctx, false)
	if h.foreground {
		choose = h.clickThrough
	}
	chosen, err := choose(ctx, bar, path)
	if err == nil && opensDialog(chosen) {
		h.until(ctx, valueDelay, func() bool { return len(h.openWindows(ctx, false)) != len(before) })
	}
	return err
}

// opensDialog goes by the dots with which, by custom, such an item ends.
func opensDialog(item string) bool { return strings.TrimRight(item, ".…") != item }

// mayOpenDialog reports whether a control must be pressed by the pointer. An app that
// opens a dialog while it answers the bus stops answering, and GTK stops taking keys,
// until that is closed. Qt, whose action is "press", seldom tells which items do.
func mayOpenDialog(n *atspi.Node) bool {
	name, _, _ := strings.Cut(strings.TrimSpace(n.Name), "\t")
	isItem := strings.HasSuffix(n.Role, "menu item")
	return (isItem || n.Role == "push button") && opensDialog(name) || isItem && (n.Action == "press" || oftenAsks.MatchString(name))
}

// oftenAsks matches the items that open a dialog, or may, though their names have no dots.
var oftenAsks = regexp.MustCompile(`(?i)^(close|quit|exit|about|preferences|properties|delete|revert|reload)\b`)

// activateItem chooses an item without opening its menu, and returns its name.
func (h *hand) activateItem(ctx context.Context, bar atspi.Ref, path []string) (string, error) {
	item := &atspi.Node{Ref: bar}
	for _, name := range path {
		var err error
		item, err = h.menuItem(ctx, item.Ref, name)
		if err != nil {
			return "", err
		}
	}
	if !item.Is(atspi.Enabled | atspi.Sensitive) {
		return "", refused(m.CodeElementDisabled, "%.80q is disabled", item.Name)
	}
	if mayOpenDialog(item) {
		return "", errNeedsForeground("that item can be chosen")
	}
	return item.Name, h.bus.Do(ctx, item.Ref)
}

// clickThrough opens each menu as a person does, since an app may fill or enable
// its items only then. If it fails it closes them, and so has done nothing.
func (h *hand) clickThrough(ctx context.Context, bar atspi.Ref, path []string) (chosen string, err error) {
	h.usedX = true
	if err := h.x.Focus(ctx, h.window); err != nil {
		return "", err
	}
	h.closeMenus(ctx)
	defer func() {
		if err != nil && h.closeMenus(ctx) {
			h.changed = false
		}
	}()
	menu := bar
	for _, name := range path {
		var item *atspi.Node
		// Every failure but the last may be that of a menu that is still opening.
		h.until(ctx, valueDelay, func() bool {
			item, err = h.menuItem(ctx, menu, name)
			return err == nil && item.Is(atspi.Showing) && !item.Bounds.Empty() && (menu == bar || h.isInPopup(ctx, item))
		})
		switch {
		case err != nil:
			return "", err
		case !item.Is(atspi.Enabled | atspi.Sensitive):
			return "", refused(m.CodeElementDisabled, "%.80q is disabled", item.Name)
		case menu != bar && !h.isInPopup(ctx, item) && item.Action != "": // The menu is taller than the screen.
			err = h.sent(h.bus.Do(ctx, item.Ref))
		default:
			err = h.clickItem(ctx, item, menu != bar)
		}
		if err != nil {
			return "", err
		}
		menu, chosen = item.Ref, item.Name
	}
	return chosen, nil
}

// clickItem rests on an item of a popup first: a toolkit takes a release that comes
// too soon for the end of the click that opened the menu.
func (h *hand) clickItem(ctx context.Context, item *atspi.Node, inPopup bool) error {
	const rest = 50 * time.Millisecond
	at := item.Bounds.Min.Add(item.Bounds.Size().Div(2))
	if inPopup {
		if err := h.x.Hover(ctx, h.window, at); err != nil {
			return err
		}
		if err := h.Host.Sleep(ctx, rest); err != nil {
			return err
		}
	}
	return h.click(ctx, x11.Click{At: at, Button: x11.Left, Count: 1})
}

func (h *hand) popups(ctx context.Context) []x11.Window {
	if at := sceneOf(h.xWindows(ctx), h.window); at != nil {
		return at.popups
	}
	return nil
}

func (h *hand) isInPopup(ctx context.Context, item *atspi.Node) bool {
	return slices.ContainsFunc(h.popups(ctx), func(popup x11.Window) bool { return !item.Bounds.Empty() && item.Bounds.In(popup.Bounds) })
}

// closeMenus presses Escape for each open menu, and reports whether none is left.
func (h *hand) closeMenus(ctx context.Context) bool {
	for open := len(h.popups(ctx)); open > 0; open = len(h.popups(ctx)) {
		if h.x.Key(ctx, h.window, []string{"escape"}) != nil || !h.until(ctx, time.Second, func() bool { return len(h.popups(ctx)) < open }) {
			return false
		}
	}
	return true
}
