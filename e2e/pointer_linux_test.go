package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	"github.com/deskhand-engine/deskhand/internal/x11"
	m "github.com/deskhand-engine/deskhand/messages"
)

// xev is a bare X window that prints the events it gets.
type xev struct {
	*rig
	window m.Window
	output string
	judged int // events
}

var xevEvent = regexp.MustCompile(`(?m)^(ButtonPress|ButtonRelease|KeyPress) event.*\n.*, \((\d+),(\d+)\), root.*\n\s*state 0x(\w+), (?:button (\d+)|keycode \d+ \(keysym \w+, (\w+)\))`)

// Masks of X's modifier state.
const shift, ctrl, alt, super = 0x1, 0x4, 0x8, 0x40

type event struct {
	kind, what string // what is a button's number or a key's name
	x, y, held int
}

func (r *rig) xev(title, geometry string) *xev {
	r.Helper()
	x := &xev{rig: r, output: filepath.Join(r.TempDir(), "events")}
	file, err := os.Create(x.output)
	if err != nil {
		r.Fatal(err)
	}
	defer file.Close()
	cmd := exec.CommandContext(r.Context(), realtest.Program(r.T, "xev"), "-name", title, "-geometry", geometry, "-event", "button", "-event", "keyboard")
	cmd.Env, cmd.Stdout = r.desk.Environ(os.Environ()), file
	if err := cmd.Start(); err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { cmd.Wait() })
	r.until("xev's window", func() bool { // An old driver lists only windows that name their process, which xev's does not.
		name := exec.CommandContext(r.Context(), realtest.Program(r.T, "xprop"), "-name", title, "-f", "_NET_WM_PID", "32c", "-set", "_NET_WM_PID", strconv.Itoa(cmd.Process.Pid))
		name.Env = cmd.Env
		return name.Run() == nil
	})
	x.window = r.window(title)
	return x
}

func (x *xev) events() (events []event) {
	printed, _ := os.ReadFile(x.output)
	for _, match := range xevEvent.FindAllStringSubmatch(string(printed), -1) {
		e := event{kind: match[1], what: match[5] + match[6]}
		held, _ := strconv.ParseInt(match[4], 16, 0)
		if e.held = int(held) & (shift | ctrl | alt | super); e.kind != "KeyPress" {
			fmt.Sscan(match[2]+" "+match[3], &e.x, &e.y)
		}
		if isModifier := strings.HasSuffix(e.what, "_L"); !isModifier {
			events = append(events, e)
		}
	}
	return events
}

// got checks the events since it was last called, to within the rounding of a scaled pixel.
func (x *xev) got(want ...event) {
	x.Helper()
	var events []event
	x.until(fmt.Sprint(want), func() bool {
		events = x.events()[x.judged:]
		return len(events) >= len(want)
	})
	x.judged += len(events)
	if !slices.EqualFunc(events, want, func(a, b event) bool {
		return a.kind == b.kind && a.what == b.what && a.held == b.held && max(a.x-b.x, b.x-a.x, a.y-b.y, b.y-a.y) <= 2
	}) {
		x.Errorf("the window got %v, want %v", events, want)
	}
}

func clicks(n int, button string, x, y, held int) []event {
	return slices.Repeat([]event{{"ButtonPress", button, x, y, held}, {"ButtonRelease", button, x, y, held}}, n)
}

func key(name string, held int) event { return event{kind: "KeyPress", what: name, held: held} }

func TestEachInputReachesTheWindowOnce(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		x := r.xev("Events", "400x300")
		if seen := r.do(`{"action":"capture"}`); seen.WindowID != x.window.WindowID || seen.Width != 400 || seen.Height != 300 {
			r.Fatal(seen.Text())
		}
		for _, c := range []struct {
			action string
			want   []event
		}{
			{`"click","coordinate":[100,120]`, clicks(1, "1", 100, 120, 0)},
			{`"click","coordinate":[110,120],"modifiers":["Control","option"],"button":"right"`, clicks(1, "3", 110, 120, ctrl|alt)},
			{`"double_click","coordinate":[120,120],"modifiers":["shift"]`, clicks(2, "1", 120, 120, shift)},
			{`"right_click","coordinate":[130,120]`, clicks(1, "3", 130, 120, 0)},
			{`"middle_click","coordinate":[140,120],"modifiers":["cmd"]`, clicks(1, "2", 140, 120, super)},
			{`"scroll","coordinate":[150,120],"direction":"up","amount":2`, clicks(2, "4", 150, 120, 0)},
			{`"drag","from_coordinate":[100,100],"to_coordinate":[300,200],"button":"right"`, []event{{"ButtonPress", "3", 100, 100, 0}, {"ButtonRelease", "3", 300, 200, 0}}},
			{`"scroll","modifiers":["ctrl"],"amount":1`, clicks(1, "5", 200, 150, ctrl)},
			{`"drag","from_coordinate":[100,100],"to_coordinate":[200,200],"modifiers":["shift"]`, []event{{"ButtonPress", "1", 100, 100, shift}, {"ButtonRelease", "1", 200, 200, shift}}},
			{`"type","text":"hi"`, []event{key("h", 0), key("i", 0)}},
			{`"key","keys":"Page_Down"`, []event{key("Next", 0)}},
			{`"key","keys":"f13"`, []event{key("F13", 0)}},
			{`"key","keys":"cmd+-"`, []event{key("minus", super)}},
			{`"key","keys":"win+r"`, []event{key("r", super)}},
			{`"key","keys":"Option-x","modifiers":["ctrl"]`, []event{key("x", ctrl|alt)}},
		} {
			r.do(`{"delivery_mode":"foreground","action":%s}`, c.action)
			x.got(c.want...)
		}

		// What the driver would lose or misplace is refused, and leaves no event.
		r.fails(r.try(`{"action":"click","coordinate":[400,10],"delivery_mode":"foreground"}`), m.NotSent, m.CodeOutOfBounds)
		r.fails(r.try(`{"action":"key","keys":"fn+x","delivery_mode":"foreground"}`), m.NotSent, m.CodeUnsupported)
		r.do(`{"action":"key","keys":"end","delivery_mode":"foreground"}`)
		x.got(key("End", 0))
	})
}

func TestFocusAppRaisesOnlyWhenAsked(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		_, form := r.form("--add-entry=Name")
		cover := r.xev("Cover", "600x400")
		display := x11.New(r.desk.Environ(nil))
		defer display.Close()
		inFront := func(id int64) func() bool {
			return func() bool {
				active, _ := display.ActiveWindow(r.Context())
				return active == id
			}
		}
		r.until("the cover to have the focus", inFront(cover.window.WindowID))
		if res := r.do(`{"action":"focus_app","app":"zenity"}`); res.WindowID != form.WindowID || !inFront(cover.window.WindowID)() {
			r.Errorf("it selected %q, or took the focus", res.WindowTitle)
		}
		r.do(`{"action":"focus_app","app":"zenity","raise_window":true}`)
		r.until("the form to have the focus", inFront(form.WindowID))
	})
}

func TestAnImageLimitSetFromGoShrinksTheWindow(t *testing.T) {
	eachRuntime(t, func(r *rig) {
		options := deskhand.SessionOptions{AgentCursor: new(false), DriverSettings: map[string]string{"max_image_dimension": "200"}}
		if err := r.session.Configure(r.Context(), options); err != nil {
			r.Fatal(err)
		}
		x := r.xev("Events", "400x300")
		if seen := r.do(`{"action":"capture"}`); seen.Width != 200 || seen.Image.Height != 150 {
			r.Fatal(seen.Text())
		}
		r.do(`{"action":"click","coordinate":[60,70],"delivery_mode":"foreground"}`)
		x.got(clicks(1, "1", 120, 140, 0)...)
		if cursor := r.raw("get_agent_cursor_state", `{}`); string(jsonscan.Value(cursor.Meta).Get("enabled")) != "false" {
			r.Error(cursor.Text())
		}
	})
}

func wideDesktop(t testing.TB) *desktop.Desktop {
	realtest.Program(t, "Xvfb")
	desk, err := desktop.StartSized(t.Context(), 1920, 1080)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { desk.Close() })
	return desk
}

func TestAWideWindowIsShrunkAndStillHit(t *testing.T) {
	eachRuntimeOn(t, wideDesktop, func(r *rig) {
		x := r.xev("Wide", "1820x500")
		seen := r.do(`{"action":"capture","mode":"vision"}`)
		if seen.Width != 1456 || seen.Height != 400 || seen.Image.Width != 1456 {
			r.Fatal(seen.Text())
		}
		r.do(`{"action":"click","coordinate":[800,200],"delivery_mode":"foreground"}`)
		x.got(clicks(1, "1", 1000, 250, 0)...)

		// The driver pads a zoom by a fifth on each side, in the window's own pixels.
		if zoomed := r.do(`{"action":"zoom","region":[400,100,160,80]}`).Image; zoomed.Width != 280 || zoomed.Height != 140 {
			r.Errorf("zoomed to %dx%d", zoomed.Width, zoomed.Height)
		}
		r.do(`{"action":"click","coordinate":[400,100],"delivery_mode":"foreground"}`)
		x.got(clicks(1, "1", 500, 125, 0)...)

		if again := r.do(`{"action":"capture","mode":"vision"}`); !again.ScreenUnchanged || again.Image != nil {
			r.Error("an unchanged image was sent again")
		}
		if screen := r.do(`{"action":"capture","app":"screen"}`); screen.Image.Width != 1456 || screen.Height != 819 {
			r.Error(screen.Text())
		}
	})
}
