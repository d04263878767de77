package naming

import (
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestAPageWithNoHeadingIsKnownByItsTitleAndNotItsData(t *testing.T) {
	const title = "Documents - Shop - Chromium"
	text := func(role, label string) surface.Element {
		return surface.Element{Element: m.Element{Role: role, Label: label}, InPage: true, Static: role == surface.RoleStatic}
	}
	empty, full := []surface.Element{text(surface.RoleStatic, "Nothing here yet")}, []surface.Element{text("link", "Plan")}
	asking := []surface.Element{text("dialog", ""), text(surface.RoleStatic, "Delete all?")}
	constant := func(string) bool { return false }
	mark := Landmark(empty, title, false, constant)
	if !Shows(full, title, mark) || Shows(full, "Users - Shop - Chromium", mark) || Shows(asking, title, mark) {
		t.Errorf("the page's landmark is %q", mark)
	}
	if mark := Landmark(asking, title, false, constant); mark != "Delete all?" {
		t.Errorf("the dialog's landmark is %q", mark)
	}
}
