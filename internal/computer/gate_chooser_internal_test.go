package computer

import (
	"image"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/keyboard"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestAnInputToAFileDialogIsJudgedByWhatItCouldChoose(t *testing.T) {
	folder := t.TempDir()
	os.Mkdir(filepath.Join(folder, "inner"), 0o700)
	selected, other := filepath.Join(folder, "selected"), filepath.Join(folder, "other")
	listing := surface.Chooser{
		Readable: true, Folder: folder, InList: true, List: image.Rect(0, 0, 100, 50), Accept: image.Rect(0, 90, 100, 100),
		Rows: []surface.ChooserRow{
			{Name: "selected", Bounds: image.Rect(0, 0, 100, 10), Selected: true},
			{Name: "other", Bounds: image.Rect(0, 10, 100, 20)}, {Name: "inner", Bounds: image.Rect(0, 20, 100, 30)},
		},
	}
	recent, typed := listing, surface.Chooser{InLocation: true, Location: "/a"}
	recent.Folder = ""
	key := func(keys string) action.Plan {
		chord, _ := keyboard.Parse(keys)
		return action.Plan{Action: m.Action{Kind: m.Key}, Chord: chord}
	}
	text := func(text string) action.Plan { return action.Plan{Action: m.Action{Kind: m.Type, Text: text}} }
	click, doubleClick := action.Plan{Action: m.Action{Kind: m.Click}}, action.Plan{Action: m.Action{Kind: m.DoubleClick}}
	twice := key("return")
	twice.Repeat = 2
	for name, c := range map[string]struct {
		dialog surface.Chooser
		plan   action.Plan
		y      int // of the pointer, or 0
		want   []string
	}{
		"an arrow":               {listing, key("down"), 0, nil},
		"Enter":                  {listing, key("return"), 0, []string{selected}},
		"Enter twice":            {listing, twice, 0, []string{anyFile}},
		"the button's letter":    {listing, key("alt+o"), 0, []string{selected}},
		"the button":             {listing, click, 95, []string{selected}},
		"a file":                 {listing, click, 15, []string{other}},
		"a folder":               {listing, doubleClick, 25, nil},
		"the side bar":           {listing, click, 70, nil},
		"a row yet to arrive":    {listing, click, 45, []string{anyFile}},
		"a recent file":          {recent, click, 15, []string{anyFile}},
		"a path":                 {listing, text("/a b"), 0, nil},
		"a path and Enter":       {listing, text("/a b\n"), 0, []string{"/a b"}},
		"a space on a row":       {listing, text(" "), 0, []string{anyFile}},
		"a search and Enter":     {listing, text("key\n"), 0, []string{anyFile}},
		"two lines":              {listing, text("/a\n\n"), 0, []string{anyFile}},
		"more of a path":         {typed, text("b\n"), 0, []string{anyFile}},
		"a click after a path":   {typed, click, 15, []string{"/a"}},
		"two clicks after it":    {typed, doubleClick, 15, []string{anyFile}},
		"a click in one unread":  {surface.Chooser{InList: true}, click, 15, []string{anyFile}},
		"Escape from one unread": {surface.Chooser{}, key("escape"), 0, nil},
	} {
		var points []*image.Point
		if c.y != 0 {
			points = append(points, &image.Point{X: 5, Y: c.y})
		}
		in := input{Input: surface.Input{Plan: &c.plan}}
		if got := in.chooses(&c.dialog, points); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
