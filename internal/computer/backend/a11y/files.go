package a11y

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// This file tells the gate which of the machine's files a browser shows, or is about to be given.

// ShownFiles implements surface.Tree.
func (b *Backend) ShownFiles(ctx context.Context, w surface.Window, withHidden bool) (files []surface.ShownFile, err error) {
	add := func(isPart bool, addresses ...string) {
		for _, address := range addresses {
			if file := surface.FileAt(address); file != "" {
				files = append(files, surface.ShownFile{Path: file, IsPart: isPart})
			}
		}
	}
	err = b.withBus(ctx, b.Limits.Read(), func(ctx context.Context, bus *atspi.Bus) error {
		tops, err := b.topLevels(ctx, bus, w.PID)
		if top := b.topLevelOf(ctx, bus, tops, w); top != nil {
			tops = []*atspi.Node{top.Node}
		} else if w.Parent != 0 {
			return err
		}
		for _, top := range tops { // Any of them may be the window.
			pages := bus.Pages(ctx, top.Ref, withHidden)
			if pages == nil && !withHidden { // A window that is minimised shows none, and still takes keys.
				pages = bus.Pages(ctx, top.Ref, true)
			}
			for _, page := range pages {
				if address := bus.Address(ctx, page); surface.FileAt(address) != "" { // No other page can embed a file.
					frames, images := bus.Embedded(ctx, page)
					add(false, append([]string{address}, frames...)...)
					add(true, images...)
				}
			}
		}
		return errors.Join(err, ctx.Err())
	})
	if errors.Is(err, errSilent) || errors.Is(err, context.DeadlineExceeded) {
		return nil, errNoAnswer
	}
	return files, ctx.Err()
}

// TypedAddress implements surface.Tree.
func (b *Backend) TypedAddress(ctx context.Context, w surface.Window) (before, selected, after string) {
	var parts [3]string
	_ = b.withBus(ctx, b.Limits.Read(), func(ctx context.Context, bus *atspi.Bus) error {
		tops, err := b.topLevels(ctx, bus, w.PID)
		if top := b.topLevelOf(ctx, bus, tops, w); top != nil {
			parts = bus.OwnField(ctx, top.Ref)
		}
		return err
	})
	return parts[0], parts[1], parts[2]
}

// takesNoFile matches the titles of Chromium's other dialogs that have no tree.
var takesNoFile = regexp.MustCompile(`^(Save|Print)\b`)

// Chooser implements surface.Tree.
func (b *Backend) Chooser(ctx context.Context, dialog surface.Window) (c *surface.Chooser) {
	if !takesNoFile.MatchString(dialog.Title) {
		c = &surface.Chooser{}
	}
	_ = b.withBus(ctx, b.Limits.Read(), func(ctx context.Context, bus *atspi.Bus) error {
		tops, err := b.topLevels(ctx, bus, dialog.PID)
		switch top := b.topLevelOf(ctx, bus, tops, dialog); {
		case top == nil:
		case top.Role == "file chooser":
			if root, complete := bus.Mapped(top.mapping).Tree(ctx, top.Ref); complete {
				c = readChooser(ctx, bus, root)
			}
		case !apps.IsPortal(dialog.App):
			c = nil
		}
		return err
	})
	return c
}

// readChooser knows GTK 3's by its shape, in any language. It returns nil for one that saves.
func readChooser(ctx context.Context, bus *atspi.Bus, root *atspi.Node) *surface.Chooser {
	c := &surface.Chooser{Readable: true}
	var list, entry *atspi.Node
	for n := range root.All {
		switch {
		case n.Role == "table" && list == nil:
			list = n
		case n.Role == "text" && n.Is(atspi.Editable) && list == nil:
			entry = n
		case n.Role == "panel" && list == nil && slices.ContainsFunc(n.Children, isCurrentFolder):
			buttons, _ := bus.Children(ctx, n.Ref) // Those near the root are hidden.
			c.Folder = folderOf(buttons)
		case n.Role == "push button" && n.Is(atspi.IsDefault):
			c.Accept = n.Bounds
		}
	}
	switch {
	case entry != nil && c.Folder != "": // It is for the new file's name.
		return nil
	case list == nil || c.Accept.Empty():
		return &surface.Chooser{}
	case entry != nil && entry.Is(atspi.Focused) && entry.Name == "": // The one for a search has a name.
		c.InLocation, c.Location = true, entry.Text
	}
	c.List, c.InList = list.Bounds, list.Is(atspi.Focused)
	for _, cell := range list.Children {
		if parts := cell.Children; len(parts) == 2 && parts[0].Name == "" { // A row starts with an icon and a name.
			bounds := cell.Bounds
			bounds.Min.X, bounds.Max.X = list.Bounds.Min.X, list.Bounds.Max.X
			c.Rows = append(c.Rows, surface.ChooserRow{Name: parts[1].Name, Bounds: bounds, Selected: cell.Is(atspi.Selected)})
		}
	}
	return c
}

func isCurrentFolder(n *atspi.Node) bool { return n.Role == "toggle button" && n.Is(atspi.Checked) }

// folderOf reads a path bar, whose buttons go from the deepest folder to the root.
func folderOf(buttons []*atspi.Node) string {
	buttons = slices.DeleteFunc(buttons, func(n *atspi.Node) bool { return n.Role != "toggle button" })
	current := slices.IndexFunc(buttons, isCurrentFolder)
	if current < 0 {
		return ""
	}
	folder := "/"
	for _, button := range slices.Backward(buttons[current : len(buttons)-1]) {
		folder = filepath.Join(folder, button.Name)
	}
	return folder
}
