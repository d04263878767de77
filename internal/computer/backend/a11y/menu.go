package a11y

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// menuAct returns nil if the window has no tree that can be read. The driver is
// then left, which needs each name exactly and leaves a menu open when it fails.
func (b *Backend) menuAct(ctx context.Context, in *surface.Input) (act, error) {
	w := b.display.Windows(ctx).Find(in.Window.WindowID)
	if w == nil {
		return nil, nil
	}
	var bar atspi.Ref
	var placed frame
	lacksBar := false
	_ = b.withBus(ctx, b.Limits.Read(), func(ctx context.Context, bus *atspi.Bus) error {
		tops, err := bus.TopLevels(ctx, in.Window.PID)
		top := b.topLevelOf(ctx, bus, tops, *w)
		if top != nil {
			bar, placed = bus.Find(ctx, top.Ref, "menu bar"), frameOf(top, *w)
		}
		lacksBar = err == nil && ctx.Err() == nil && bar.IsZero() && (top != nil || len(tops) == 0 && in.Window.PID == w.PID)
		return err
	})
	switch {
	case lacksBar:
		return nil, surface.Refused(m.CodeUnsupported, "this window has no menu bar that can be read; click its menu's button, or use keys")
	case bar.IsZero():
		return nil, nil
	}
	return func(d *delivery, ctx context.Context) error {
		d.use(ctx, placed)
		return d.chooseMenu(ctx, bar, in.Path)
	}, nil
}

// menuItems returns the items of a menu, open or not. Qt keeps them one level down.
func (d *delivery) menuItems(ctx context.Context, menu atspi.Ref) []*atspi.Node {
	items, _ := d.bus.Children(ctx, menu)
	if len(items) == 1 && items[0].Role == "popup menu" {
		return d.menuItems(ctx, items[0].Ref)
	}
	for _, item := range items {
		item.Name, _, _ = strings.Cut(strings.TrimSpace(item.Name), "\t") // Its shortcut may follow.
	}
	return slices.DeleteFunc(items, func(n *atspi.Node) bool { return n.Name == "" })
}

func (d *delivery) menuItem(ctx context.Context, menu atspi.Ref, name string) (*atspi.Node, error) {
	items := d.menuItems(ctx, menu)
	names := namesOf(items)
	i := findLabel(names, name)
	if i < 0 {
		return nil, surface.Refused(m.CodeElementNotFound, "that menu has no %.80q; it has %.60q", name, names)
	}
	return items[i], nil
}

func (d *delivery) chooseMenu(ctx context.Context, bar atspi.Ref, path []string) error {
	if _, err := d.live(ctx, &handle{ref: bar, role: "menu bar"}); err != nil {
		return err
	}
	choose, before := d.activateItem, d.display.Windows(ctx).Open()
	if d.in.Foreground() && !d.bus.Traits(ctx, bar).Has(apps.QueuesActions) {
		choose = d.clickThrough
	}
	chosen, err := choose(ctx, bar, path)
	if err == nil && opensDialog(chosen) {
		settle.Until(ctx, settle.Effect, func() bool { return len(d.display.Windows(ctx).Open()) != len(before) })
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
	if n.Traits.Has(apps.QueuesActions) {
		return false
	}
	return (isItem || n.Role == "push button") && opensDialog(name) || isItem && (n.Action == "press" || oftenAsks.MatchString(name))
}

// oftenAsks matches the items that open a dialog, or may, though their names have no dots.
var oftenAsks = regexp.MustCompile(`(?i)^(close|quit|exit|about|preferences|properties|delete|revert|reload)\b`)

// activateItem chooses an item without opening its menu, and returns its name.
func (d *delivery) activateItem(ctx context.Context, bar atspi.Ref, path []string) (string, error) {
	item := &atspi.Node{Ref: bar}
	for _, name := range path {
		var err error
		item, err = d.menuItem(ctx, item.Ref, name)
		if err != nil {
			return "", err
		}
	}
	if !item.Is(atspi.Enabled | atspi.Sensitive) {
		return "", surface.Refused(m.CodeElementDisabled, "%.80q is disabled", item.Name)
	}
	if mayOpenDialog(item) {
		return "", surface.NeedsForeground("that item can be chosen")
	}
	return item.Name, d.bus.Do(ctx, item.Ref)
}

// clickThrough opens each menu as a person does, since an app may fill or enable
// its items only then. If it fails it closes them, and so has done nothing.
func (d *delivery) clickThrough(ctx context.Context, bar atspi.Ref, path []string) (chosen string, err error) {
	if err := d.devices.Focus(ctx); err != nil {
		return "", err
	}
	landed := d.report.Landed
	d.closeMenus(ctx)
	defer func() {
		if err != nil && d.closeMenus(ctx) {
			d.report.Landed = landed
		}
	}()
	menu := bar
	for _, name := range path {
		var item *atspi.Node
		// Every failure but the last may be that of a menu that is still opening.
		settle.Until(ctx, settle.Effect, func() bool {
			item, err = d.menuItem(ctx, menu, name)
			return err == nil && item.Is(atspi.Showing) && !item.Bounds.Empty() && (menu == bar || d.isInPopup(ctx, item))
		})
		switch {
		case err != nil:
			return "", err
		case !item.Is(atspi.Enabled | atspi.Sensitive):
			return "", surface.Refused(m.CodeElementDisabled, "%.80q is disabled", item.Name)
		case menu != bar && !d.isInPopup(ctx, item) && item.Action != "": // The menu is taller than the screen.
			err = d.sent(d.bus.Do(ctx, item.Ref))
		default:
			err = d.clickItem(ctx, item, menu != bar)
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
func (d *delivery) clickItem(ctx context.Context, item *atspi.Node, inPopup bool) error {
	const rest = 50 * time.Millisecond
	at := surface.Centre(item.Bounds)
	if inPopup {
		if err := d.devices.Hover(ctx, at); err != nil {
			return err
		}
		if err := settle.Sleep(ctx, rest); err != nil {
			return err
		}
	}
	return d.devices.Tap(ctx, at)
}

func (d *delivery) popups(ctx context.Context) surface.Windows {
	if at := d.placement(ctx); at != nil {
		return at.Popups
	}
	return nil
}

func (d *delivery) isInPopup(ctx context.Context, item *atspi.Node) bool {
	return slices.ContainsFunc(d.popups(ctx), func(popup surface.Window) bool { return !item.Bounds.Empty() && item.Bounds.In(popup.Bounds) })
}

// closeMenus presses Escape for each open menu, and reports whether none is left.
func (d *delivery) closeMenus(ctx context.Context) bool {
	for open := len(d.popups(ctx)); open > 0; open = len(d.popups(ctx)) {
		if d.press(ctx, "escape") != nil || !settle.Until(ctx, settle.Answer, func() bool { return len(d.popups(ctx)) < open }) {
			return false
		}
	}
	return true
}
