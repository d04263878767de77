package e2e

import (
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestTheDriversWordIsNotRepeatedWhereItIsWrong(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		r.fails(r.try(`{"action":"launch_app","app":"true","arguments":["--remote-debugging-port=0"]}`), m.Refused, "invalid_arguments")

		terminal := realtest.StartApp(r.T, r.desk, "xterm", "-T", "Sleeper", "-e", "sleep", "600")
		w := r.window("Sleeper")
		r.do(`{"action":"capture","pid":%d,"window_id":%d,"mode":"vision"}`, w.PID, w.WindowID)
		r.fails(r.try(`{"action":"key","keys":"ctrl+c"}`), m.Refused, "background_unavailable")
		r.try(`{"action":"key","keys":"ctrl+c","delivery_mode":"foreground"}`)
		terminal.Wait(r.T)

		terminal = realtest.StartApp(r.T, r.desk, "xterm", "-T", "Reader", "-e", "head", "-n1")
		w = r.window("Reader")
		r.do(`{"action":"capture","pid":%d,"window_id":%d,"mode":"vision"}`, w.PID, w.WindowID)
		if r.old {
			r.fails(r.try(`{"action":"key","keys":"return"}`), m.Refused, "background_unavailable")
		} else {
			r.until("Return to end the reader", func() bool { return !r.try(`{"action":"key","keys":"return"}`).OK })
			terminal.Wait(r.T)
		}

		if res := r.raw("get_browser_state", `{"pid":%d,"window_id":1}`, terminal.PID()); res.Outcome != m.Refused || res.Verdict.Decision != "" {
			r.Errorf("a read that the driver refused: %s", res.Text())
		}

		editor := realtest.StartApp(r.T, r.desk, "mousepad")
		w = m.Window{PID: editor.PID(), WindowID: int64(editor.WaitWindow(r.T))}
		r.capture(w, "File")
		res := r.raw("invoke_menu", `{"pid":%d,"window_id":%d,"path":["File","No such item"]}`, w.PID, w.WindowID)
		if res.Outcome != m.Unknown {
			r.Errorf("a path that fails after its first menu: %s", res.Text())
		}
		r.capture(w, "File")
		r.try(`{"action":"key","keys":"escape","delivery_mode":"foreground"}`)
		r.capture(w, "File")
		res = r.do(`{"action":"key","keys":"ctrl+o","delivery_mode":"foreground"}`)
		if res.Effect == m.EffectConfirmed {
			r.Errorf("a dialog that opened was taken for proof: %s", res.Text())
		}
	})
}
