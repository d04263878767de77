package e2e

import (
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestAnAppThatScalesItsPixelsIsReadAndClickedWhereItIs(t *testing.T) {
	t.Parallel()
	r := newRig(t, realtest.Desktop(t), realtest.Executable)
	app := realtest.StartApp(t, r.desk, "env", "GDK_SCALE=2", "zenity", "--forms", "--text=Who is it?", "--add-entry=Name")
	seen := r.capture(m.Window{PID: app.PID(), WindowID: int64(app.WaitWindow(t))}, "OK")
	r.do(`{"action":"type","element":%d,"text":"Zoë","delivery_mode":"foreground"}`, named(seen, "Name")[0].Index)
	r.do(`{"action":"click","coordinate":%s,"delivery_mode":"foreground"}`, centre(named(seen, "OK")[0]))
	r.submitted(app, "Zoë")
}
