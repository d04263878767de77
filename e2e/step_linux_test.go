package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/native"
)

// stepper opens and closes an editor's File menu, a step at a time.
type stepper struct {
	*screenRig
	app        *realtest.App
	tool       *native.Tool
	file, away image.Point
}

func newStepper(t T, adjust ...func(*deskhand.Config)) *stepper {
	r := newRig(t, realtest.Desktop(t), realtest.Executable, adjust...)
	s := &stepper{screenRig: &screenRig{xev: &xev{rig: r}, display: x11.New(r.desk.Environ(nil))}, app: realtest.StartApp(t, r.desk, "mousepad")}
	t.Cleanup(s.display.Close)
	id := int64(s.app.WaitWindow(t))
	s.until("the editor to have the keyboard", func() bool {
		focused, _ := s.display.ReceiverOfKeys(t.Context())
		s.file, s.away = focused.Bounds.Min.Add(image.Pt(20, 12)), focused.Bounds.Max.Sub(image.Pt(40, 80))
		return focused.ID == id
	})
	s.tool = s.screenRig.tool(native.OpenAI)
	s.call(s.tool, openAICall, `{"type":"screenshot"}`)
	return s
}

// step clicks, and returns the screenshot after it in base64.
func (s *stepper) step(at image.Point) string {
	reply := s.call(s.tool, openAICall, fmt.Sprintf(`{"type":"click","x":%d,"y":%d}`, at.X, at.Y))
	return strings.TrimPrefix(gjson.GetBytes(reply.Items[0], "output.image_url").Str, "data:image/png;base64,")
}

func decode(t T, encoded string) image.Image {
	t.Helper()
	img, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// showsMenu checks that a screenshot has the menu just as it is once the app has drawn it.
func (s *stepper) showsMenu(encoded string) {
	s.Helper()
	var menu x11.Window
	s.until("the menu", func() bool {
		windows, _ := s.display.Windows(s.Context())
		i := slices.IndexFunc(windows, func(w x11.Window) bool { return w.Kind == x11.Popup && w.PID == s.app.PID() })
		if i >= 0 {
			menu = windows[i]
		}
		return i >= 0
	})
	shot := decode(s.T, encoded)
	s.display.AwaitRead(s.Context(), int64(s.app.WaitWindow(s.T)), patience)
	live, err := s.display.Picture(s.Context(), menu.Bounds)
	if err != nil {
		s.Fatal(err)
	}
	for y := live.Rect.Min.Y; y < min(live.Rect.Max.Y, shot.Bounds().Max.Y); y++ {
		for x := live.Rect.Min.X; x < live.Rect.Max.X; x++ {
			if color.RGBAModel.Convert(shot.At(x, y)) != live.At(x, y) {
				s.Fatalf("the screenshot is from before the app had answered: it differs at %d,%d", x, y)
			}
		}
	}
}

func TestAnApproverSeesTheScreenAsItIsNow(t *testing.T) {
	t.Parallel()
	shown := make(chan *m.Image, 1)
	s := newStepper(t, func(c *deskhand.Config) {
		c.Policy.Allow = []string{"cua:screen:foreground", "cua:click:foreground"}
		c.Approver = approval.Func(func(_ context.Context, request m.ApprovalRequest) (m.Decision, error) {
			shown <- request.Screenshot
			return m.Decision{Answer: m.AnswerDeny}, nil
		})
	})
	pixels := func(picture *m.Image) image.Image {
		if picture == nil {
			t.Fatal("there is no picture")
		}
		_, encoded, _ := strings.Cut(picture.DataURL(), ",")
		return decode(t, encoded)
	}
	before := pixels(s.do(`{"action":"capture","app":"screen","mode":"vision"}`).Image)
	s.do(`{"action":"click","coordinate":[%d,%d],"delivery_mode":"foreground"}`, s.file.X, s.file.Y)
	s.until("a request that shows the menu", func() bool {
		s.fails(s.try(`{"action":"key","keys":"Escape","delivery_mode":"foreground"}`), m.NotSent, m.CodeApprovalDenied)
		now := pixels(<-shown)
		for y := s.file.Y; y < s.file.Y+200; y++ {
			if x := s.file.X + 40; color.RGBAModel.Convert(now.At(x, y)) != color.RGBAModel.Convert(before.At(x, y)) {
				return true
			}
		}
		return false
	})
}

func TestAScreenshotWaitsForASlowApp(t *testing.T) {
	t.Parallel()
	s := newStepper(t)
	realtest.Signal(t, s.app.PID(), syscall.SIGSTOP)
	const slowness = 1500 * time.Millisecond // It is more than the engine gives an app that seems idle.
	thaw := time.AfterFunc(slowness, func() { syscall.Kill(s.app.PID(), syscall.SIGCONT) })
	defer thaw.Stop()
	s.showsMenu(s.step(s.file))
}

func TestAClickRightAfterAMenuOpensIsNotLost(t *testing.T) {
	t.Parallel()
	s := newStepper(t)
	s.call(s.tool, openAICall, fmt.Sprintf(`{"type":"click","x":%d,"y":%d},{"type":"click","x":%d,"y":%d}`, s.file.X, s.file.Y, s.away.X, s.away.Y))
	if windows, _ := s.display.Windows(t.Context()); slices.ContainsFunc(windows, func(w x11.Window) bool { return w.Kind == x11.Popup && w.PID == s.app.PID() }) {
		t.Error("the menu is still open")
	}
}

func TestAScreenshotWaitsForADialogThatEnterCloses(t *testing.T) {
	s := newScreenRig(t)
	bare := s.do(`{"action":"capture","app":"screen"}`).Image
	id := int64(realtest.StartApp(t, s.desk, "zenity", "--entry").WaitWindow(t))
	var dialog x11.Receiver
	s.until("the dialog to have the keyboard", func() bool {
		dialog, _ = s.display.ReceiverOfKeys(t.Context())
		return dialog.ID == id
	})
	after := s.do(`{"action":"key","keys":"return","capture_after":true,"force_image":true}`).Image
	at := dialog.Bounds.Min.Add(image.Pt(3, 3))
	if color.RGBAModel.Convert(decode(t, string(after.Base64)).At(at.X, at.Y)) != color.RGBAModel.Convert(decode(t, string(bare.Base64)).At(at.X, at.Y)) {
		t.Error("the dialog is still in the screenshot")
	}
}

// BenchmarkStep sets a click and a settled screenshot beside the recipe of
// Anthropic's sample. One round is two steps, which open and close a menu.
func BenchmarkStep(b *testing.B) {
	s, path := newStepper(b), filepath.Join(b.TempDir(), "shot.png")
	var ours, recipe time.Duration
	for b.Loop() {
		for _, at := range []image.Point{s.file, s.away} {
			time.Sleep(time.Second) // A model takes at least this long to answer.
			began := time.Now()
			shot := s.step(at)
			ours += time.Since(began)
			if at == s.file {
				s.showsMenu(shot)
			}
		}
		env := s.desk.Environ(nil)
		for _, at := range []image.Point{s.file, s.away} {
			began := time.Now()
			s.runWith(env, "xdotool", "mousemove", "--sync", fmt.Sprint(at.X), fmt.Sprint(at.Y), "click", "1")
			time.Sleep(2 * time.Second)
			s.runWith(env, "scrot", "--overwrite", "--pointer", path)
			recipe += time.Since(began)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()*1000/float64(2*b.N), "ms/step")
	b.ReportMetric(recipe.Seconds()*1000/float64(2*b.N), "recipe-ms/step")
	b.ReportMetric(float64(ours)/float64(recipe), "ratio")
}

func (s *stepper) runWith(env []string, program string, args ...string) {
	cmd := exec.CommandContext(s.Context(), realtest.Program(s.T, program), args...)
	cmd.Env = env
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v: %s", program, err, out)
	}
}
