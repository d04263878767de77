package a11y

import (
	"image"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestAGTK4WindowIsNotTakenForAnother(t *testing.T) {
	top := func(title string, size int) *atspi.Node {
		return &atspi.Node{Name: title, Bounds: image.Rect(0, 0, size, size), Traits: apps.PlacesInWindow}
	}
	for name, c := range map[string]struct {
		own, other *atspi.Node
		size, want int
	}{
		"twins":                           {top("Doc", 300), top("Doc", 300), 300, 2},
		"a longer title":                  {top("Doc", 300), top("Doc 2", 300), 300, 1},
		"a smaller one":                   {top("Doc", 300), top("Doc", 270), 300, 1},
		"a larger one within its shadow":  {top("Doc", 300), top("Doc", 330), 350, 2},
		"another title while it is sized": {top("Doc", 600), top("Mail", 300), 300, 0},
	} {
		found := matchesOf([]*atspi.Node{c.own, c.other}, surface.Window{Window: m.Window{Title: "Doc"}, Bounds: image.Rect(0, 0, c.size, c.size)})
		if len(found) != c.want || c.want > 0 && found[0].Node != c.own {
			t.Errorf("%s: got %+v", name, found)
		}
	}
}
