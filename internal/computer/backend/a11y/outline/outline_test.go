package outline

import (
	"fmt"
	"image"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// shown makes a node. Its place is also its identity.
func shown(role, name string, x, y, width, height int, children ...*atspi.Node) *atspi.Node {
	return &atspi.Node{
		Ref:  atspi.Ref{App: role + name, Path: dbus.ObjectPath(fmt.Sprint(x, y, width, height))},
		Role: role, Name: name, States: atspi.Showing, Bounds: image.Rect(x, y, x+width, y+height), Children: children,
	}
}

func TestLibreOfficesOwnPartsAreMovedUnderItsMenuBar(t *testing.T) {
	field := shown("panel", "", 4, 99, 162, 34, shown("panel", "", 4, 124, 162, 34, shown("text", "Name", 4, 124, 126, 34)))
	unseenMenus := shown("menu bar", "", 0, 0, 0, 0, shown("menu", "File", 0, 19, 35, 19))
	pane := shown("root pane", "", 0, 19, 1280, 756, unseenMenus, shown("push button", "Print", 177, 21, 33, 35), field)
	items := Of(shown("frame", "", 0, 0, 1280, 800, shown("panel", "", 0, 44, 1280, 756, pane)))
	if len(items) != 2 || items[0].Bounds.Min != image.Pt(177, 46) || items[1].Bounds.Min != image.Pt(4, 124) {
		t.Errorf("%+v", items)
	}
}

func TestAPageComesFirstAndWhatIsScrolledAwayHasNoBounds(t *testing.T) {
	away := shown("push button", "Away", 0, 160, 30, 20)
	away.States = 0
	row := shown("table row", "", 0, 200, 60, 20,
		shown("table cell", "", 0, 200, 30, 20, shown("static", "Ada", 0, 200, 30, 20)),
		shown("table cell", "", 30, 200, 30, 20, shown("static", "36", 30, 200, 30, 20)))
	page := shown(webPage, "", 0, 50, 300, 250, shown("section", "", 0, 100, 300, 50, shown("push button", "Half", 0, 140, 30, 20), away), row)
	items := Of(shown("frame", "", 0, 0, 300, 300, shown("push button", "Reload", 0, 0, 30, 30), page))
	if got := Text(items); got != "Half\nAway\nAda | 36\nReload" || items[3].Zone != surface.InBrowser {
		t.Fatal(got)
	}
	if items[0].Bounds.Dy() != 10 || !items[1].Bounds.Empty() {
		t.Errorf("%v, %v", items[0].Bounds, items[1].Bounds)
	}
}

func TestAFieldIsNamedAfterTheTextOnItsLeft(t *testing.T) {
	items := Of(shown("dialog", "", 0, 0, 300, 100,
		shown("text", "", 50, 40, 200, 30), shown("label", "City", 0, 40, 40, 30),
		shown("text", "", 50, 0, 200, 30), shown("label", "Name", 0, 0, 40, 30)))
	if got := Text(items); got != "City\nName" || items[0].Static {
		t.Error(got)
	}
}

func TestDatesAreTypedInTheOrderShown(t *testing.T) {
	for _, c := range []struct {
		highest     []float64
		value, keys string
	}{
		{[]float64{12, 31, 275760}, "2024-03-09", "[03 09 2024]"},
		{[]float64{31, 12, 275760}, "2024-03-09", "[09 03 2024]"},
		{[]float64{12, 59, 2}, "00:05", "[12 05 A]"},
		{[]float64{23, 59}, "14:30", "[14 30]"},
		{[]float64{12, 31, 275760, 12, 59, 2}, "2024-03-09T14:30", "[03 09 2024 02 30 P]"},
		{[]float64{53, 275760}, "2024-W07", "[07 2024]"},
		{[]float64{12, 31, 275760}, "2024-02-30", "[]"},
	} {
		field := &atspi.Node{Role: "date editor"}
		for _, highest := range c.highest {
			field.Children = append(field.Children, &atspi.Node{Role: "spin button", Range: &atspi.Range{Max: highest}})
		}
		keys, iso, err := DateKeys(Parts(field), c.value)
		if fmt.Sprint(keys) != c.keys || err == nil && iso != c.value {
			t.Errorf("%s: %v, %q, %v", c.value, keys, iso, err)
		}
	}
}

func TestWhatQtHasScrolledAwayHasNoBounds(t *testing.T) {
	content := shown("filler", "", 0, 0, 90, 200, shown("check box", "Top", 0, 0, 90, 20), shown("check box", "Under", 0, 110, 90, 20))
	area := shown("filler", "", 0, 0, 100, 100, content, shown("filler", "", 90, 0, 10, 100, shown("scroll bar", "", 90, 0, 10, 100)))
	items := Of(shown("dialog", "", 0, 0, 100, 140, area, shown("push button", "Help", 0, 110, 90, 20)))
	if len(items) != 3 || items[0].Bounds.Empty() || !items[1].Bounds.Empty() || items[1].Scroller.Source != area {
		t.Errorf("%+v", items)
	}
}

func TestAListWithOneHandlerIsNotCalledByAllItsItems(t *testing.T) {
	item := func(text string, y int) *atspi.Node {
		return shown("list item", "", 10, y, 90, 20, shown("static", "• ", 0, y, 10, 20), shown("static", text, 10, y, 40, 20))
	}
	list := shown("list", "", 0, 0, 100, 40, item("Pears", 0), item("Plums", 20))
	list.Action, list.Text = "click", objectMark+objectMark
	items := Of(shown("frame", "", 0, 0, 100, 100, shown(webPage, "", 0, 0, 100, 100, list)))
	if got := Text(items); got != "• Pears\n• Plums" || items[len(items)-1].Source.Name != "Plums" {
		t.Errorf("%q, %+v", got, items)
	}
}
