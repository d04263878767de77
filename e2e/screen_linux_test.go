package e2e

import (
	"context"
	"fmt"
	"image"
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

// screenRig has xev in front, with the keyboard.
type screenRig struct {
	*xev
	display *x11.Display
	origin  image.Point // of xev's window
	calls   int
}

func newScreenRig(t *testing.T, adjust ...func(*deskhand.Config)) *screenRig {
	t.Parallel()
	return watchScreen(newRig(t, realtest.Desktop(t), realtest.Executable, adjust...))
}

func watchScreen(r *rig) *screenRig {
	s := &screenRig{xev: r.xev("Events", "900x600+20+20"), display: x11.New(r.desk.Environ(nil))}
	r.Cleanup(s.display.Close)
	s.until("xev to have the keyboard", func() bool {
		focused, _ := s.display.ReceiverOfKeys(r.Context())
		s.origin = focused.Bounds.Min
		return focused.ID == s.window.WindowID
	})
	return s
}

// at moves events from the screen's pixels to the window's.
func (s *screenRig) at(events ...[]event) []event {
	all := slices.Concat(events...)
	for i := range all {
		if all[i].kind != "KeyPress" {
			all[i].x, all[i].y = all[i].x-s.origin.X, all[i].y-s.origin.Y
		}
	}
	return all
}

func dragged(x0, y0, x1, y1, held int) []event {
	return []event{{"ButtonPress", "1", x0, y0, held}, {"ButtonRelease", "1", x1, y1, held}}
}

func keys(held int, names ...string) (events []event) {
	for _, name := range names {
		events = append(events, key(name, held))
	}
	return events
}

// call makes one call in a vendor's shape, whose first verb takes a new id.
func (s *screenRig) call(tool *native.Tool, shape, body string) native.Reply {
	s.Helper()
	s.calls++
	reply, err := tool.Do(s.Context(), fmt.Appendf(nil, shape, s.calls, body))
	if err != nil || len(reply.Results) != 1 || !reply.Results[0].OK {
		s.Fatalf("%s: %v %.600s", body, err, reply.Items)
	}
	return reply
}

func (s *screenRig) tool(dialect native.Dialect) *native.Tool {
	tool, err := native.New(s.session, dialect)
	if err != nil {
		s.Fatal(err)
	}
	return tool
}

type vendorCase struct {
	call string
	want []event
}

func (s *screenRig) check(tool *native.Tool, shape string, cases []vendorCase) {
	s.Helper()
	for _, c := range cases {
		s.Log(c.call)
		s.call(tool, shape, c.call)
		s.got(s.at(c.want)...)
	}
}

const (
	toolsetCall = `{"type":"tool_use","id":"toolu_%d","toolset_name":"computer","name":%s}`
	olderCall   = `{"type":"tool_use","id":"toolu_%d","name":"computer","input":{"action":%s}}`
	openAICall  = `{"type":"computer_call","call_id":"call_%d","actions":[%s]}`
	geminiCall  = `{"functionCall":{"id":"fc_%d","name":%s}}`
)

func TestEachOfAnthropicsActionsGivesItsXEvents(t *testing.T) {
	s := newScreenRig(t)
	tool := s.tool(native.Anthropic)
	if definition, err := tool.Definition(t.Context()); string(definition) != `{"type":"computer_toolset_20260801"}` {
		t.Fatalf("%s, %v", definition, err)
	}
	s.check(tool, toolsetCall, []vendorCase{
		{`"left_click","input":{"coordinate":[100,120]}`, clicks(1, "1", 100, 120, 0)},
		{`"right_click","input":{"coordinate":[120,120],"text":"ctrl+shift"}`, clicks(1, "3", 120, 120, ctrl|shift)},
		{`"middle_click","input":{}`, clicks(1, "2", 120, 120, 0)},
		{`"double_click","input":{"coordinate":[140,120],"text":"super"}`, clicks(2, "1", 140, 120, super)},
		{`"triple_click","input":{"coordinate":[160,120]}`, clicks(3, "1", 160, 120, 0)},
		{`"left_click_drag","input":{"start_coordinate":[200,200],"coordinate":[400,300],"text":"shift"}`, dragged(200, 200, 400, 300, shift)},
		{`"mouse_move","input":{"coordinate":[300,250]}`, nil},
		{`"left_mouse_down","input":{}`, dragged(300, 250, 0, 0, 0)[:1]},
		{`"mouse_move","input":{"coordinate":[350,280]}`, nil},
		{`"left_mouse_up","input":{}`, dragged(0, 0, 350, 280, 0)[1:]},
		{`"scroll","input":{"coordinate":[300,200],"scroll_direction":"down","scroll_amount":52,"text":"ctrl"}`, clicks(52, "5", 300, 200, ctrl)},
		{`"scroll","input":{"scroll_direction":"left","scroll_amount":2}`, clicks(2, "6", 300, 200, 0)},
		{`"type","input":{"text":"aé\n"}`, keys(0, "a", "eacute", "Return")},
		{`"key","input":{"text":"Page_Down","repeat":3}`, keys(0, "Next", "Next", "Next")},
		{`"key","input":{"text":"ctrl+a BackSpace"}`, []event{key("a", ctrl), key("BackSpace", 0)}},
		{`"key","input":{"text":"A"}`, keys(shift, "A")},
		{`"key","input":{"text":"KP_0 Prior underscore"}`, []event{key("0", 0), key("Prior", 0), key("underscore", shift)}},
		{`"hold_key","input":{"text":"ctrl+Down","duration":0.05}`, keys(ctrl, "Down")},
		{`"wait","input":{"duration":0.01}`, nil},
	})
	if got := s.call(tool, toolsetCall, `"cursor_position","input":{}`).Items[0]; gjson.GetBytes(got, "content.0.text").Str != "X=300, Y=200" {
		t.Errorf("%s", got)
	}
	if img := s.call(tool, toolsetCall, `"zoom","input":{"region":[100,100,420,300]}`).Results[0].Image; img.Width != 1280 || img.Height != 800 {
		t.Errorf("zoomed to %dx%d", img.Width, img.Height)
	}
	s.check(s.tool(native.Anthropic20241022), olderCall, []vendorCase{
		{`"left_click_drag","coordinate":[500,400]`, dragged(300, 200, 500, 400, 0)},
		{`"left_click","key":"shift"`, clicks(1, "1", 500, 400, shift)},
	})
}

func TestEachOfOpenAIsActionsGivesItsXEvents(t *testing.T) {
	s := newScreenRig(t)
	s.check(s.tool(native.OpenAI), openAICall, []vendorCase{
		{`{"type":"click","x":100,"y":120,"button":"left","keys":["CTRL"]},{"type":"click","x":100,"y":120,"button":"wheel"},` +
			`{"type":"click","x":100,"y":120,"button":"right"},{"type":"click","x":100,"y":120,"button":"back"},{"type":"click","x":100,"y":120,"button":"forward"}`,
			slices.Concat(clicks(1, "1", 100, 120, ctrl), clicks(1, "2", 100, 120, 0), clicks(1, "3", 100, 120, 0), clicks(1, "8", 100, 120, 0), clicks(1, "9", 100, 120, 0))},
		{`{"type":"double_click","x":200,"y":120},{"type":"drag","path":[{"x":200,"y":200},[600,200],{"x":400,"y":400}],"keys":["SHIFT"]},` +
			`{"type":"scroll","x":300,"y":300,"scroll_x":30,"scroll_y":-240}`,
			slices.Concat(clicks(2, "1", 200, 120, 0), dragged(200, 200, 400, 400, shift), clicks(2, "4", 300, 300, 0), clicks(1, "7", 300, 300, 0))},
		{`{"type":"keypress","keys":["CONTROL","A"]},{"type":"keypress","keys":["ARROWLEFT"]},{"type":"keypress","keys":["OPTION","DEL"]},{"type":"type","text":"hi"},` +
			`{"type":"move","x":333,"y":222,"keys":["SHIFT"]},{"type":"screenshot"}`,
			[]event{key("a", ctrl), key("Left", 0), key("Delete", alt), key("h", 0), key("i", 0)}},
	})
	if at, _ := s.display.Pointer(t.Context()); at != image.Pt(333, 222) {
		t.Errorf("the pointer is at %v", at)
	}
}

func TestEachOfGeminisFunctionsGivesItsXEvents(t *testing.T) {
	s := newScreenRig(t)
	tool := s.tool(native.Gemini)
	var turn []string
	var want []event
	for i, c := range []vendorCase{
		{`"click","args":{"x":100,"y":200,"intent":"look"}`, clicks(1, "1", 128, 160, 0)},
		{`"double_click","args":{"x":200,"y":200}`, clicks(2, "1", 256, 160, 0)},
		{`"triple_click","args":{"x":300,"y":200}`, clicks(3, "1", 384, 160, 0)},
		{`"middle_click","args":{"x":300,"y":300}`, clicks(1, "2", 384, 240, 0)},
		{`"key_down","args":{"key":"control"}`, nil},
		{`"right_click","args":{"x":300,"y":300}`, clicks(1, "3", 384, 240, ctrl)},
		{`"key_up","args":{"key":"control"}`, nil},
		{`"mouse_down","args":{"x":100,"y":500}`, dragged(128, 400, 0, 0, 0)[:1]},
		{`"move","args":{"x":150,"y":500}`, nil},
		{`"mouse_up","args":{"x":200,"y":500}`, dragged(0, 0, 256, 400, 0)[1:]},
		{`"drag_and_drop","args":{"start_x":100,"start_y":200,"end_x":500,"end_y":500}`, dragged(128, 160, 640, 400, 0)},
		{`"scroll","args":{"x":500,"y":500,"direction":"down"}`, clicks(3, "5", 640, 400, 0)},
		{`"type","args":{"text":"a","press_enter":true}`, keys(0, "a", "Return")},
		{`"press_key","args":{"key":"semicolon"}`, keys(0, "semicolon")},
		{`"hotkey","args":{"keys":["control","equals"]}`, keys(ctrl, "equal")},
	} {
		turn, want = append(turn, fmt.Sprintf(geminiCall, i, c.call)), append(want, c.want...)
	}
	reply, err := tool.Do(t.Context(), []byte("["+strings.Join(turn, ",")+"]"))
	if last := reply.Results[len(reply.Results)-1]; err != nil || !last.OK {
		t.Fatal(err, last.Text())
	}
	s.got(s.at(want)...)
}

func TestWhatIsHeldOnTheScreenIsReleased(t *testing.T) {
	s := newScreenRig(t)
	held := s.watchHeld()
	press := func() {
		t.Helper()
		s.do(`{"action":"capture","app":"screen"}`)
		s.do(`{"action":"mouse_down","coordinate":[300,300]}`)
		s.do(`{"action":"key_down","keys":"alt"}`)
		if held() == 0 {
			t.Fatal("nothing is down")
		}
	}
	released := func(by string) {
		t.Helper()
		if down := held(); down != 0 {
			t.Fatalf("after %s the state is %#x", by, down)
		}
	}

	press()
	s.fails(s.try(`{"action":"key","keys":"f4"}`), m.NotSent, m.CodeBlocked)
	s.fails(s.try(`{"action":"key_down","keys":"f4"}`), m.NotSent, m.CodeBlocked)
	if err := s.session.Pause(t.Context()); err != nil {
		t.Fatal(err)
	}
	released("a pause")
	s.session.Resume(t.Context())

	press()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan m.Result)
	go func() {
		res, _ := s.session.DoJSON(ctx, []byte(`{"action":"key_down","keys":"shift","seconds":60}`))
		done <- res
	}()
	s.until("shift to go down", func() bool { return held()&shift != 0 })
	cancel()
	if res := <-done; res.Outcome != m.Unknown {
		t.Fatal(res.Text())
	}
	s.fails(s.try(`{"action":"click","coordinate":[300,300]}`), m.NotSent, m.CodeFreshStateRequired)
	released("an unknown outcome")

	press()
	s.do(`{"action":"capture","pid":%d,"window_id":%d,"mode":"vision"}`, s.window.PID, s.window.WindowID)
	s.do(`{"action":"key","keys":"f4","delivery_mode":"foreground"}`)
	released("input to a window")

	press()
	realtest.Signal(t, s.info().DriverPID, syscall.SIGKILL)
	s.until("the driver's death to release all", func() bool { return held() == 0 })

	press()
	s.session.Close()
	released("a close")

	if err := s.display.Input(func(write func() error) error { return write() }).KeepKeys(t.Context(), []string{"ctrl"}, true); err != nil || held() != ctrl {
		t.Fatal(err, held())
	}
	s.display.LimitHold(time.Millisecond)
	s.until("the time limit to release all", func() bool { return held() == 0 })
}

func TestTheGateGoesByTheWindowThatScreenInputReaches(t *testing.T) {
	var asked []m.ApprovalRequest
	answer := func() m.Decision { return m.Decision{Answer: m.AnswerSession, OnlyApp: true} }
	s := newScreenRig(t, func(c *deskhand.Config) {
		c.Policy = approval.Policy{}
		c.Approver = approval.Func(func(_ context.Context, request m.ApprovalRequest) (m.Decision, error) {
			asked = append(asked, request)
			return answer(), nil
		})
	})
	open := func(title string) image.Rectangle {
		id := realtest.StartApp(t, s.desk, "zenity", "--entry", "--title="+title).WaitWindow(t)
		var focused x11.Receiver
		s.until(title+" to have the keyboard", func() bool {
			focused, _ = s.display.ReceiverOfKeys(t.Context())
			return focused.ID == int64(id)
		})
		return focused.Bounds
	}
	box := open("First")
	inBox := box.Min.Add(image.Pt(4, 4))
	s.do(`{"action":"capture","app":"screen"}`)
	s.do(`{"action":"click","coordinate":[%d,%d]}`, inBox.X, inBox.Y)
	s.do(`{"action":"click","coordinate":[%d,%d]}`, inBox.X+40, inBox.Y-12) // on its title bar
	outline := m.Rect{X: box.Min.X, Y: box.Min.Y, Width: box.Dx(), Height: box.Dy()}
	if len(asked) != 2 || asked[0].Key != approval.ScreenKey || asked[1].Key != "cua:click:foreground" ||
		asked[1].App != "Zenity" || asked[1].WindowTitle != "First" || asked[1].Element.Bounds != outline || asked[1].Screenshot == nil {
		t.Fatalf("%+v", asked)
	}

	answer = func() m.Decision { return m.Decision{Answer: m.AnswerDeny} }
	s.fails(s.try(`{"action":"click","coordinate":[100,100]}`), m.NotSent, m.CodeApprovalDenied)
	s.fails(s.try(`{"action":"click","coordinate":[1280,100]}`), m.NotSent, m.CodeOutOfBounds)

	opened := make(chan struct{})
	waiting := make(chan struct{})
	answer = func() m.Decision {
		close(waiting)
		<-opened
		return m.Decision{Answer: m.AnswerOnce}
	}
	done := make(chan m.Result)
	go func() { done <- s.try(`{"action":"type","text":"secret"}`) }()
	<-waiting
	page := open("Deskhand approvals")
	close(opened)
	s.fails(<-done, m.NotSent, m.CodeBlocked)
	s.fails(s.try(`{"action":"click","coordinate":[%d,%d]}`, page.Min.X+4, page.Min.Y+4), m.NotSent, m.CodeBlocked)
	s.fails(s.try(`{"action":"drag","from_coordinate":[100,100],"to_coordinate":[%d,%d]}`, page.Min.X+4, page.Min.Y+4), m.NotSent, m.CodeBlocked)
	if last := asked[len(asked)-1]; last.Text != "••••••" || last.WindowTitle != "First" || len(s.events()) > 0 {
		t.Errorf("asked %+v; xev got %v", last, s.events())
	}
}

// A daemon that someone else started may be on any display, so the engine leaves the screen to it.
func TestTheDriverWorksTheScreenWhereTheEngineMayNot(t *testing.T) {
	eachExecutable(t, func(t *testing.T, driver realtest.Driver, dir string) {
		desk, socket := wideDesktop(t), filepath.Join(dir, "daemon")
		realtest.Serve(t, driver, driver.Env(t, desk), "--socket", socket)
		s := watchScreen(newRig(t, desk, driver, onSocket(socket)))
		tool := s.tool(native.Anthropic)
		if definition, err := tool.Definition(t.Context()); gjson.GetBytes(definition, "configs.@keys").Raw != `["hold_key","left_mouse_down","left_mouse_up"]` {
			t.Fatalf("%s, %v", definition, err)
		}
		s.check(tool, toolsetCall, []vendorCase{ // The screenshot is 1456 wide, and the screen 1920.
			{`"double_click","input":{"coordinate":[182,91]}`, clicks(2, "1", 240, 120, 0)},
			{`"mouse_move","input":{"coordinate":[364,182]}`, nil},
			{`"right_click","input":{"text":"shift"}`, clicks(1, "3", 480, 240, shift)},
			{`"scroll","input":{"scroll_direction":"up","scroll_amount":2}`, clicks(2, "4", 480, 240, 0)},
			{`"left_click_drag","input":{"start_coordinate":[182,91],"coordinate":[364,182]}`, dragged(240, 120, 480, 240, 0)},
			{`"type","input":{"text":"a\nb"}`, keys(0, "a", "Return", "b")},
			{`"key","input":{"text":"ctrl+Prior","repeat":2}`, keys(ctrl, "Prior", "Prior")},
		})
		s.fails(s.try(`{"action":"mouse_down"}`), m.NotSent, m.CodeUnsupported)
	})
}

func TestAWideScreenIsShrunkForTheModelAndStillHit(t *testing.T) {
	t.Parallel()
	s := watchScreen(newRig(t, wideDesktop(t), realtest.Executable))
	tool := s.tool(native.Anthropic20250124)
	definition, _ := tool.Definition(t.Context())
	if size := gjson.GetBytes(definition, "[display_width_px,display_height_px]").Raw; size != "[1429,804]" {
		t.Fatal(size)
	}
	shot := s.call(tool, olderCall, `"left_click","coordinate":[500,300]`).Items[0]
	s.got(s.at(clicks(1, "1", 672, 403, 0))...)
	if size := decode(t, gjson.GetBytes(shot, "content.0.source.data").Str).Bounds().Size(); size != image.Pt(1429, 804) {
		t.Error(size)
	}
}
