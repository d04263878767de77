package e2e

import (
	"encoding/hex"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

func onSharedDesktop(t *testing.T) *rig {
	t.Parallel()
	return newRig(t, realtest.Desktop(t), realtest.Hosted)
}

func (r *rig) partial(res m.Result) m.Result {
	r.Helper()
	if res.OK || res.Outcome != m.Delivered || res.Effect != m.EffectPartial {
		r.Fatalf("want a partial result, got %s", res.Text())
	}
	return res
}

func TestTypingStopsWhenItsWindowGoes(t *testing.T) {
	r := onSharedDesktop(t)
	behind := r.terminal()
	dialog := realtest.StartApp(t, r.desk, "zenity", "--entry", "--title=Name")
	r.capture(r.window("Name"), "OK")
	res := r.partial(r.typeText("Ada\n" + strings.Repeat("echo leaked\n", 5)))
	r.submitted(dialog, "Ada")
	if res.Delivery.DeliveredCount < 3 || res.Delivery.DeliveredCount > 4 {
		t.Errorf("it miscounts what landed: %s", res.Text())
	}
	r.aim(behind.window)
	if leaked := behind.take(); leaked != "" {
		t.Errorf("the terminal behind got %q", leaked)
	}

	dialog = realtest.StartApp(t, r.desk, "zenity", "--entry", "--title=Raw")
	r.capture(r.window("Raw"), "OK")
	r.partial(r.raw("type_text", `{"text":"Zoë\necho leaked\n","delivery_mode":"foreground"}`))
	r.submitted(dialog, "Zoë")

	// This app ends when it has read ten characters.
	r.start("xterm", "-e", "sh", "-c", `stty -icanon; printf '\033]0;Short-lived\007'; head -c 10; kill -9 $PPID`)
	r.aim(r.window("Short-lived"))
	r.partial(r.typeText(strings.Repeat("a line\n", 1000)))
	r.aim(behind.window)
	if leaked := behind.take(); leaked != "" {
		t.Errorf("the terminal behind got %q", leaked)
	}
}

func TestTypingLeavesTheClipboardAsItWas(t *testing.T) {
	t.Parallel()
	r := onPrivateDesktop(t)
	e := r.fileEditor("gtk.txt", "mousepad")
	r.aim(e.window)
	r.typeText("copied")
	r.press("ctrl+a", "ctrl+c")
	long := strings.Repeat("replaces the selection ", 20)
	r.typeText(long)
	r.press("ctrl+v")
	if got := e.take(); got != long+"copied" {
		t.Error(difference(got, long+"copied"))
	}
}

// watchHeld returns a function that asks the X server which modifiers and buttons are down.
func (r *rig) watchHeld() func() uint16 {
	var display, authority string
	for _, entry := range r.desk.Env() {
		if name, value, _ := strings.Cut(entry, "="); name == "DISPLAY" {
			display = value
		} else if name == "XAUTHORITY" {
			authority = value
		}
	}
	file, _ := os.ReadFile(authority)
	socket, err := net.Dial("unix", "/tmp/.X11-unix/X"+display[1:])
	if err != nil {
		r.Fatal(err)
	}
	x, err := xgb.NewConnNetWithCookieHex(socket, hex.EncodeToString(file[len(file)-16:]))
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(x.Close)
	root := xproto.Setup(x).DefaultScreen(x).Root
	return func() uint16 {
		pointer, err := xproto.QueryPointer(x, root).Reply()
		if err != nil {
			r.Fatal(err)
		}
		return pointer.Mask
	}
}

func TestNoKeyStaysDownWhenADragIsCutShort(t *testing.T) {
	r := onSharedDesktop(t)
	x, held := r.xev("Canvas", "400x300"), r.watchHeld()
	byDriver := func() m.Result {
		return r.raw("drag", `{"from_x":10,"from_y":10,"to_x":300,"to_y":200,"modifier":["ctrl"],"delivery_mode":"foreground"}`)
	}
	byEngine := func() m.Result {
		return r.try(`{"action":"drag","from_coordinate":[10,10],"to_coordinate":[300,200],"modifiers":["ctrl"],"delivery_mode":"foreground"}`)
	}
	for _, c := range []struct {
		drag func() m.Result
		cut  func()
	}{
		{byDriver, func() { realtest.Signal(r, r.info().DriverPID, syscall.SIGKILL) }},
		{byEngine, func() { r.engine.Close() }},
	} {
		r.aim(x.window)
		ended := make(chan m.Result, 1)
		go func() { ended <- c.drag() }()
		for held()&xproto.ButtonMask1 == 0 && len(ended) == 0 {
			time.Sleep(time.Millisecond)
		}
		c.cut()
		<-ended
		r.try(`{"action":"list_windows"}`) // It waits until the drag is over.
		if mask := held(); mask != 0 {
			t.Fatalf("modifiers and buttons %#x are still down", mask)
		}
	}
}

// envHolder makes the test's program an engine that holds Ctrl and a button until it is killed.
const envHolder = "DESKHAND_TEST_HOLDER"

func TestAKilledEngineLeavesNothingDown(t *testing.T) {
	if config := os.Getenv(envHolder); config != "" {
		holdUntilKilled(t, config)
	}
	r := onSharedDesktop(t)
	held := r.watchHeld()
	config, _ := json.Marshal([][]string{r.driver.Command, r.driver.Env})
	holder := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env, holder.Stderr = append(os.Environ(), envHolder+"="+string(config)), t.Output()
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	const down = xproto.KeyButMaskControl | xproto.KeyButMaskButton1
	r.until("the other engine to press", func() bool { return held() == down })
	holder.Process.Kill()
	holder.Wait()
	r.until("the release", func() bool { return held() == 0 })
}

func holdUntilKilled(t *testing.T, config string) {
	var driver [2][]string
	if err := json.Unmarshal([]byte(config), &driver); err != nil {
		t.Fatal(err)
	}
	r := startRig(t, deskhand.Config{Driver: driverio.Config{Command: driver[0], Env: driver[1]}})
	r.do(`{"action":"capture","app":"screen"}`)
	r.do(`{"action":"key_down","keys":"ctrl"}`)
	r.do(`{"action":"mouse_down","coordinate":[5,5]}`)
	r.do(`{"action":"wait","seconds":30}`)
	t.Fatal("it was not killed")
}
