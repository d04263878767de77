package computer

import (
	"cmp"
	"context"
	"image"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file is the gate's part in a browser's own file dialog. An input is judged by
// what the dialog would hand to the page if the input closed it.

// anyFile stands for a file whose path cannot be known.
const anyFile = "?"

// chooserState is what the session has done in one file dialog.
type chooserState struct {
	// typed is all that the dialog has been sent, unless it has had something else too.
	typed    string
	hasOther bool
	approved bool // for any file
}

// chooserOf returns the browser's file dialog that an input could reach, or nil.
func (t *Tool) chooserOf(ctx context.Context, in *input, all surface.Windows) (*surface.Window, *surface.Chooser) {
	for _, dialog := range all.Open() {
		parent := all.Find(dialog.Parent)
		if parent == nil || !apps.IsBrowser(parent.App) || dialog.PID != parent.PID && !apps.IsPortal(dialog.App) {
			continue
		}
		// GTK passes a window's keys on to its dialog.
		if id := in.Window.WindowID; id == dialog.WindowID || id == parent.WindowID && dialog.Modal || in.Raw != nil && in.Raw.Unmatched {
			if c := t.Tree.Chooser(ctx, dialog); c != nil {
				return &dialog, c
			}
		}
	}
	return nil, nil
}

// approveChosen asks for what an input to a file dialog could choose, and notes in the input what it leaves there.
func (t *Tool) approveChosen(ctx context.Context, in *input) error {
	if in.isPassive() || in.Kind == m.Hover || in.Kind == m.Scroll || in.Binding == surface.Unbound && in.Raw == nil {
		return nil
	}
	open := t.Display.Windows(ctx)
	dialog, c := t.chooserOf(ctx, in, open)
	if c == nil {
		return nil
	}
	state := t.View.choosers[dialog.WindowID]
	if !c.Readable && !state.hasOther {
		c.Location, c.InLocation, c.InList = state.typed, state.typed != "", state.typed == ""
	}
	for _, file := range in.chooses(c, in.pointsOnScreen(cmp.Or(open.Find(in.Window.WindowID), &in.Window).Bounds)) {
		var err error
		switch file = chosenFile(file, in.Files.Home); {
		case state.approved:
		case file == anyFile:
			state.approved, err = true, t.askForFile(ctx, in, file)
		default:
			err = t.askOnce(ctx, in, file)
		}
		if err != nil {
			return err
		}
	}
	switch text := state.typed + in.Text; {
	case in.Kind == m.Type && in.At.IsZero() && startsPath(text) && !strings.ContainsFunc(text, unicode.IsControl):
		state.typed = text
	case in.Kind != m.Key || !in.At.IsZero() || in.Chord.String() != "ctrl+l" || text != "":
		state.hasOther = true
	}
	in.choosers = map[int64]chooserState{}
	maps.Copy(in.choosers, t.View.choosers)
	maps.DeleteFunc(in.choosers, func(id int64, _ chooserState) bool { return open.Find(id) == nil })
	in.choosers[dialog.WindowID] = state
	return nil
}

func startsPath(text string) bool {
	return strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~/")
}

// chosenFile returns the file that a dialog takes a text for, or anyFile. It completes a name
// that is not whole, and a folder that holds one thing.
func chosenFile(text, home string) string {
	if rest, fromHome := strings.CutPrefix(text, "~/"); fromHome && home != "" {
		text = home + "/" + rest
	}
	if strings.HasSuffix(text, "/") {
		if inside, _ := os.ReadDir(text); len(inside) == 1 {
			text += inside[0].Name()
		}
	}
	if _, err := os.Stat(filepath.Clean(text)); err != nil || !filepath.IsAbs(text) {
		return anyFile
	}
	return surface.RealPath(filepath.Clean(text))
}

// pointsOnScreen returns where an input presses the pointer. One is nil if that is not known.
func (in *input) pointsOnScreen(frame image.Rectangle) (points []*image.Point) {
	if in.Screen != nil {
		for _, pixel := range in.Screen.Path {
			points = append(points, new(surface.Convert(pixel, in.screen.pixels, in.screen.units)))
		}
		return points
	}
	for _, spot := range []surface.Spot{in.At, in.To} {
		switch {
		case spot.IsZero():
		case in.Capture == nil || in.Capture.Space.Shown.X == 0 || spot.Element != nil && spot.Element.Bounds.Empty():
			points = append(points, nil)
		case spot.Element != nil:
			points = append(points, new(in.Capture.Space.MovedTo(frame).ToScreen(m.Point(surface.Centre(surface.FromRect(spot.Element.Bounds))))))
		default:
			points = append(points, new(in.Capture.Space.MovedTo(frame).ToScreen(*spot.Pixel)))
		}
	}
	return points
}

// chooses returns the files with which an input could close a dialog.
func (in *input) chooses(c *surface.Chooser, points []*image.Point) (files []string) {
	for _, at := range points {
		files = append(files, in.choosesAt(c, at)...)
	}
	text, enters := strings.CutSuffix(in.Lines(), "\n")
	switch in.Kind {
	case m.Key, m.KeyDown:
		enters = slices.Contains([]string{"return", "space", " "}, in.Chord.Key) || slices.Contains(in.Chord.Modifiers, "alt") || in.holds()
	case m.SetValue:
		enters = enters || in.At.Element != nil && in.At.Element.PressesEnter
	case m.Type:
	default:
		if points == nil || in.Raw != nil && in.Raw.Unmatched {
			return []string{anyFile}
		}
		return files
	}
	isPath := c.InLocation || c.InList && startsPath(text)
	switch {
	case strings.ContainsFunc(text, unicode.IsControl), text != "" && in.holds(), !isPath && strings.Contains(text, " "):
		return []string{anyFile}
	case !enters:
		return files
	case points != nil || in.Kind == m.KeyDown || in.Repeat > 1 || text != "" && (!isPath || c.Location != ""):
		return []string{anyFile}
	case text != "":
		return []string{text}
	default:
		return accepted(c)
	}
}

// choosesAt counts any click on a file, since two clicks act as a double click.
func (in *input) choosesAt(c *surface.Chooser, at *image.Point) []string {
	switch {
	case at == nil, !c.Readable && (in.Kind != m.Click || !c.InLocation):
		return []string{anyFile}
	case !c.Readable || at.In(c.Accept):
		return accepted(c)
	case !at.In(c.List):
		return nil
	}
	extends := len(in.Modifiers) > 0 || in.holds()
	i := slices.IndexFunc(c.Rows, func(row surface.ChooserRow) bool { return at.In(row.Bounds) })
	if c.Folder == "" || i < 0 || extends && in.Clicks() > 1 || in.Clicks() > 2 { // A row may be about to arrive.
		return []string{anyFile}
	}
	file := filepath.Join(c.Folder, c.Rows[i].Name)
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return nil
	}
	if extends {
		return append(accepted(c), file)
	}
	return []string{file}
}

// accepted returns what the dialog's button would hand over now.
func accepted(c *surface.Chooser) (files []string) {
	if c.InLocation || c.Folder == "" {
		return []string{cmp.Or(c.Location, anyFile)}
	}
	for _, row := range c.Rows {
		if row.Selected {
			files = append(files, filepath.Join(c.Folder, row.Name))
		}
	}
	if files == nil { // It selects the first row when that arrives.
		return []string{anyFile}
	}
	return files
}
