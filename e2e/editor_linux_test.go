package e2e

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (r *rig) fileHolds(path, want string) {
	r.Helper()
	r.until("the file to hold "+want, func() bool {
		got, _ := os.ReadFile(path)
		return string(got) == want
	})
}

func TestSaveAFileByClimbingTheLadder(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		const text = "one line\nand \"another\""
		path := filepath.Join(r.TempDir(), "note.txt")
		r.launch(`{"action":"launch_app","bundle_id":"org.xfce.mousepad"}`)
		r.do(`{"action":"type","element":%d,"text":%q}`, named(r.capture(r.window("Mousepad"), "text"), "text")[0].Index, text)

		refusal := r.fails(r.try(`{"action":"key","keys":"ctrl-s"}`), m.Refused, "background_unavailable")
		if v := refusal.Verdict; v.Decision != m.VerdictEscalate || v.Recommended != "foreground" {
			r.Fatalf("verdict %+v", v)
		}
		r.do(`{"action":"key","keys":"ctrl-s","delivery_mode":%q}`, refusal.Verdict.Recommended)

		saveAs := r.window("Save As")
		r.capture(saveAs, "Cancel")
		if front := r.do(`{"action":"capture","app":"mousepad","mode":"vision"}`); front.WindowID != saveAs.WindowID {
			r.Fatalf("the app's front window is %q", front.WindowTitle)
		}
		r.do(`{"action":"type","text":%q,"delivery_mode":"foreground"}`, path)
		r.capture(saveAs, path) // The verdict is to look first, and the keys may still be on their way.
		r.do(`{"action":"key","keys":"Enter","delivery_mode":"foreground"}`)
		r.fileHolds(path, text)
	})
}

// The call timeout is short here, so text is entered by keys, which need no walk of the app.
func TestALaunchedEditorOutlivesADriverFreeze(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		path := filepath.Join(r.TempDir(), "my note.txt")
		os.WriteFile(path, nil, 0o600)
		r.launch(`{"action":"launch_app","app":"mousepad","urls":[%q]}`, path)
		editor := r.window("my note.txt")
		press := func(keys string) m.Result {
			return r.try(`{"action":"key","keys":%q,"delivery_mode":"foreground"}`, keys)
		}
		r.capture(editor, "text")
		press("a")

		field, frozen := named(r.capture(editor, "a"), "text")[0], r.info()
		realtest.Signal(r, frozen.DriverPID, syscall.SIGSTOP)
		r.fails(r.try(`{"action":"type","element":%d,"text":"lost"}`, field.Index), m.Unknown, m.CodeTimeoutOutcomeUnknown)
		r.fails(press("x"), m.NotSent, m.CodeFreshStateRequired)

		r.capture(editor, "a")
		press("b")
		r.do(`{"action":"key","keys":"ctrl+s","delivery_mode":"foreground","bring_to_front":true}`)
		r.fileHolds(path, "ab")
		if now := r.info(); now.Generation == frozen.Generation || syscall.Kill(frozen.DriverPID, 0) == nil {
			r.Errorf("the frozen driver was not replaced: %+v", now)
		}
	}, func(c *deskhand.Config) { c.CallTimeout = 20 * time.Second })
}

func TestCaptureCostsAQuarterOfTheDriversBytes(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		realtest.StartApp(r.T, r.desk, "mousepad")
		editor := r.window("Mousepad")
		bounded := r.capture(editor, "text")
		whole := r.do(`{"action":"capture","app":"mousepad","max_elements":0}`)
		textBytes, state := r.driversOwnCapture(editor)

		driverBytes := textBytes + len(state)
		r.Logf("the driver: %d bytes; ours: %d, or %d unbounded", driverBytes, len(bounded.Text()), len(whole.Text()))
		if ours := max(len(bounded.Text()), len(whole.Text())); 4*ours > driverBytes {
			r.Errorf("%d bytes are over a quarter of %d", ours, driverBytes)
		}
		placed := 0
		for e := range state.Get("elements").Elements() {
			if e.Get("frame") == nil || e.Get("actions") == nil && e.Get("label") == nil { // It is hidden, or a bare container.
				continue
			}
			placed++
			index, _ := e.Get("element_index").Int()
			same := func(ours m.Element) bool {
				return ours.Index == int(index) && ours.Role == e.Get("role").Text() && ours.Label == strings.TrimSpace(e.Get("label").Text())
			}
			if !slices.ContainsFunc(bounded.Elements, same) {
				r.Errorf("lost %s", e)
			}
		}
		if placed == 0 || whole.Truncated || bounded.Truncated {
			r.Errorf("of %d elements %d are listed; truncated: %t, or %t unbounded", placed, len(bounded.Elements), bounded.Truncated, whole.Truncated)
		}
		if few := r.do(`{"action":"capture","max_elements":3}`); !few.Truncated || len(few.Elements) > 3 {
			r.Errorf("a walk of 3: %s", few.Text())
		}
	})
}

// driversOwnCapture returns the length of the driver's text, and its structure.
func (r *rig) driversOwnCapture(w m.Window) (int, jsonscan.Value) {
	r.Helper()
	launcher := driverclient.NewLauncher(r.driver, slog.New(slog.DiscardHandler))
	defer launcher.Close()
	driver, err := launcher.Start(r.Context(), driverclient.StartOptions{})
	if err != nil {
		r.Fatal(err)
	}
	defer driver.Stop()
	args := fmt.Sprintf(`"pid":%d,"window_id":%d,"session":"s"`, w.PID, w.WindowID)
	if driver.Catalog().Accepts("get_window_state", "full_output") {
		args += `,"full_output":true`
	}
	reply, err := driver.Call(r.Context(), "get_window_state", []byte("{"+args+"}"))
	if err != nil || reply.IsError {
		r.Fatalf("%v: %s", err, reply.Text())
	}
	return len(reply.Text()), reply.Structured
}
