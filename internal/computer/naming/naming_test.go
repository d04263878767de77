package naming

import (
	"slices"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestHowWellANameFits(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       fit
	}{
		{"Name", "Name: *", exactly}, {"save as", "Save\u00a0As…", butForCase}, {"Don't save", "Don’t Save", butForCase},
		{"Edit", "\uf044 Edit", butForCase}, {"...", "…", butForCase}, {"+", "Add +", inPart}, {"保存", "名前を付けて保存", inPart},
		{"Invoice 1", "Invoice 12", notAtAll}, {"Invoice 1", "Invoice 12, invoice 1", inPart}, {"able", "Disable", notAtAll}, {"x", "", notAtAll},
	} {
		if got := newWords(c.name).fit(c.text); got != c.want {
			t.Errorf("%q in %q: got %d, want %d", c.name, c.text, got, c.want)
		}
	}
}

func FuzzATextFitsItself(f *testing.F) {
	f.Add("Save", " \u200b…\xff")
	f.Fuzz(func(t *testing.T, text, other string) {
		if newWords(text).fit(other); newWords(text).fit(text) > butForCase {
			t.Errorf("%q does not fit itself", text)
		}
	})
}

// A toolkit's grid lists its widgets in any order, and the driver's list has no boxes.
func TestAGridIsReadByItsLines(t *testing.T) {
	at := func(role, label string, column, line int) surface.Element {
		return surface.Element{Element: m.Element{Role: role, Label: label, Bounds: m.Rect{X: 100 * column, Y: 30 * line, Width: 90, Height: 24}}, Static: role == surface.RoleStatic}
	}
	grid := []surface.Element{
		at("push button", "Clear", 2, 1), at("text", "", 1, 1), at("static", "Port:", 0, 1), at("static", "Proxy:", 0, 2),
		at("push button", "Clear", 2, 0), at("text", "", 1, 0), at("static", "Host:", 0, 0),
	}
	for name, want := range map[Name][]int{
		{Label: "host", Use: ToFill}: {5}, {Label: "Port", Use: ToFill}: {1}, {Label: "Proxy", Use: ToFill}: nil,
		{Label: "Clear"}: {0, 4}, {Label: "Clear", Within: "Host"}: {4}, {Label: "Clear", Within: "Proxy"}: nil, {Label: "Clear", Within: "Network"}: {0, 4},
	} {
		if got := Find(grid, "Network", name, func(*surface.Element) bool { return true }).At; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	if got := ContextOf(grid).Of(0); got != "Port:" {
		t.Errorf("the first button is in %q", got)
	}
}

func TestARoleThatAPageMayHaveGivenCountsLast(t *testing.T) {
	page := []surface.Element{
		{Element: m.Element{Role: "entry", Label: "City"}, InPage: true}, {Element: m.Element{Role: "entry", Label: "Size"}, InPage: true},
		{Element: m.Element{Role: "combo box", Label: "Size"}, InPage: true},
	}
	for name, want := range map[Name][]int{
		{Label: "City", Role: "combobox"}: {0}, {Label: "Size", Role: "combobox"}: {2}, {Role: "combobox"}: {2}, {Label: "City", Role: "button"}: nil,
	} {
		if got := Find(page, "", name, func(*surface.Element) bool { return true }).At; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestAWholeNameFitsNoLongerOne(t *testing.T) {
	row := []surface.Element{{Element: m.Element{Role: "static", Label: "Ann Lee", Row: 1}, Static: true}, {Element: m.Element{Role: "push button", Label: "Delete all", Row: 1}}}
	for name, want := range map[Name][]int{
		{Label: "Delete", Within: "Ann"}: {1}, {Label: "delete all", Within: "Ann Lee", Whole: true}: {1},
		{Label: "Delete", Whole: true}: nil, {Label: "Delete all", Within: "Ann", Whole: true}: nil,
	} {
		if got := Find(row, "", name, func(*surface.Element) bool { return true }).At; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
