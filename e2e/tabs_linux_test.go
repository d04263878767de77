package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/internal/testrig/till"
	m "github.com/deskhand-engine/deskhand/messages"
)

// tills is a rig on a confined desktop, with a server for the till.
type tills struct {
	*rig
	*till.Server
}

func onConfinedDesktop(t *testing.T) *rig {
	t.Parallel()
	return newRig(t, nil, realtest.Executable, func(c *deskhand.Config) { c.Desktop.Confine = m.ConfineFiles })
}

func withTills(t *testing.T) (r tills) {
	var err error
	r.rig = onConfinedDesktop(t)
	r.Server, err = till.Listen(t.Context())
	r.must(err)
	t.Cleanup(r.Close)
	return r
}

func (r tills) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// step runs a subtest on the same desktop, since a browser takes seconds to start.
func (r tills) step(name string, test func(tills)) {
	r.T.(*testing.T).Run(name, func(t *testing.T) {
		sub := *r.rig
		sub.T = t
		r.Take()
		test(tills{&sub, r.Server})
	})
}

func (r tills) next() *till.App {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	app, err := r.Next(ctx)
	r.must(err)
	return app
}

// open launches a till in a new window.
func (r tills) open(launch m.Action) (app *till.App, window m.Window) {
	r.Helper()
	before := r.do(`{"action":"list_windows"}`).Windows
	encoded, err := json.Marshal(launch)
	r.must(err)
	r.do("%s", encoded)
	app = r.next()
	r.until("its window", func() bool {
		for _, window = range r.do(`{"action":"list_windows"}`).Windows {
			if !slices.ContainsFunc(before, func(w m.Window) bool { return w.WindowID == window.WindowID }) {
				return true
			}
		}
		return false
	})
	return app, window
}

// look captures a window, which must show app.
func (r tills) look(window m.Window, app *till.App) m.Result {
	r.Helper()
	return r.says(r.capture(window, "Elm"), fmt.Sprintf(`"Till number %d"`, app.Number))
}

// got waits for the apps, and compares all that has reached any with want. Text is joined.
func (r tills) got(apps []*till.App, want ...till.Event) {
	r.Helper()
	for _, app := range apps {
		r.must(app.Sync(r.Context()))
	}
	var got []till.Event
	for _, e := range r.Take() {
		if last := len(got) - 1; last >= 0 && e.Typed != "" && got[last].Typed != "" && got[last].App == e.App {
			got[last].Typed += e.Typed
		} else {
			got = append(got, e)
		}
	}
	if !slices.Equal(got, want) {
		r.Fatalf("the apps got %+v, want %+v", got, want)
	}
}

func TestInputStaysWithTheDocumentThatWasCaptured(t *testing.T) {
	r := withTills(t)
	front, window := r.open(r.LaunchPage())
	for _, leave := range []struct {
		name string
		do   func(*till.App, context.Context) error
	}{{"a new tab", (*till.App).OpenTab}, {"a navigation", (*till.App).Navigate}} {
		for _, mode := range []m.DeliveryMode{m.Background, m.Foreground} {
			r.step(leave.name+" in the "+string(mode), func(r tills) {
				seen := r.look(window, front)
				r.must(leave.do(front, r.Context()))
				front = r.next()
				for _, input := range []string{
					`"type","text":"private"`, `"key","keys":"return"`, `"click","coordinate":` + centre(named(seen, "Elm")[0]),
					fmt.Sprintf(`"click","element":%d`, numberOf(r.rig, seen, "Elm")),
				} {
					if res := r.try(`{"action":%s,"delivery_mode":%q}`, input, mode); res.Outcome != m.NotSent || res.NextStep != m.NextFreshState {
						r.Errorf("%s gave %s", input, res.Text())
					}
				}
				r.got([]*till.App{front})
				r.look(window, front)
				r.do(`{"action":"type","text":"seen","delivery_mode":%q}`, mode)
				r.got([]*till.App{front}, till.Event{App: front.Number, Typed: "seen"})
			})
		}
	}

	r.step("a hidden tab asks a question", func(r tills) {
		hidden := front
		r.must(hidden.OpenTab(r.Context()))
		front = r.next()
		r.look(window, front)
		r.must(hidden.Confirm(r.Context()))
		r.do(`{"action":"wait","seconds":0.5}`) // A question that nobody sees gives no sign.
		res := r.try(`{"action":"key","keys":"return"}`)
		r.must(front.Sync(r.Context()))
		got := slices.DeleteFunc(r.Take(), func(e till.Event) bool { return e.Pressed == "no" }) // The browser may dismiss it.
		if res.OK && !slices.Equal(got, []till.Event{{App: front.Number, Key: "Enter"}}) || !res.OK && len(got) > 0 {
			r.Errorf("the tabs got %+v", got)
		}
	})
}

func TestTwoBrowserWindowsWithOneTitleAreToldApart(t *testing.T) {
	t.Parallel()
	for _, scale := range []string{"1", "1.25"} {
		t.Run("scale "+scale, func(t *testing.T) {
			r := withTills(t)
			apps, windows := make([]*till.App, 2), make([]m.Window, 2)
			for i := range apps {
				apps[i], windows[i] = r.open(r.LaunchPage("--new-window", "--force-device-scale-factor="+scale))
			}
			workEach := func(r tills) {
				for _, i := range []int{1, 0} {
					r.do(`{"action":"focus_app","pid":%d,"window_id":%d,"raise_window":true}`, windows[i].PID, windows[i].WindowID)
					seen := r.look(windows[i], apps[i])
					r.do(`{"action":"click","element":%d}`, numberOf(r.rig, seen, "Elm"))
					r.do(`{"action":"click","coordinate":%s}`, centre(named(seen, "Ash")[0]))
					r.got(apps, till.Event{App: apps[i].Number, Pressed: "Elm"}, till.Event{App: apps[i].Number, Pressed: "Ash"})
				}
				r.do(`{"action":"click","element":%d}`, numberOf(r.rig, r.look(windows[1], apps[1]), "Oak"))
				r.got(apps, till.Event{App: apps[1].Number, Pressed: "Oak"})
			}
			r.step("as they open", workEach)
			r.step("at equal bounds", func(r tills) {
				for _, w := range windows {
					r.do(`{"action":"focus_app","pid":%d,"window_id":%d}`, w.PID, w.WindowID)
					r.do(`{"action":"move_window","region":[40,40,1000,700]}`)
				}
				workEach(r)
			})
		})
	}
}

const redButtonPage = `<!doctype html><title>Under</title>
<button style="position:fixed;inset:0;border:0;outline:0;background:red;color:red" onclick="fetch('/', {method: 'POST'})">Delete everything</button>`

// middleOfCover returns the middle of what is not red in an area of a capture's image.
func middleOfCover(seen m.Result, area m.Rect) (middle image.Point, found bool) {
	data, _ := base64.StdEncoding.AppendDecode(nil, seen.Image.Base64)
	shot, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return middle, false
	}
	const margin, fewest = 12, 2000 // The window's corners are round.
	count := 0
	for y := area.Y + margin; y < area.Y+area.Height-margin; y++ {
		for x := area.X + margin; x < area.X+area.Width-margin; x++ {
			if color.RGBAModel.Convert(shot.At(x, y)).(color.RGBA).G > 200 {
				middle, count = middle.Add(image.Pt(x, y)), count+1
			}
		}
	}
	return middle.Div(max(count, 1)), count > fewest
}

// A launched browser offers to save no password, so this is the bubble of a new bookmark.
func TestAPixelOfTheBrowsersBubbleNeverPressesThePageUnderIt(t *testing.T) {
	r := withTills(t)
	var pressed atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodPost {
			pressed.Add(1)
		}
		io.WriteString(w, redButtonPage)
	}))
	defer site.Close()
	launch := r.LaunchPage()
	launch.URLs = []string{site.URL}
	_, err := r.session.Do(r.Context(), launch)
	r.must(err)
	window := r.window("Under")
	button := named(r.capture(window, "Delete everything"), "Delete everything")[0]
	var at image.Point
	isCovered := func() bool {
		seen := r.do(`{"action":"capture","pid":%d,"window_id":%d,"no_marks":true,"force_image":true}`, window.PID, window.WindowID)
		if found := named(seen, button.Label); len(found) > 0 {
			button = found[0]
		}
		middle, covered := middleOfCover(seen, button.Bounds)
		if covered {
			at = middle
		}
		return covered
	}
	r.until("the page to be drawn", func() bool { return !isCovered() })
	r.press("ctrl+d")
	for _, mode := range []m.DeliveryMode{m.Background, m.Foreground} {
		r.until("the bubble", isCovered)
		if res := r.try(`{"action":"click","coordinate":[%d,%d],"delivery_mode":%q}`, at.X, at.Y, mode); res.OK && res.Route != "x11" {
			t.Fatalf("a click in the %s went by %s", mode, res.Route)
		}
	}
	r.until("the bubble to close", func() bool {
		r.try(`{"action":"key","keys":"escape","delivery_mode":"foreground"}`)
		return !isCovered()
	})
	r.do(`{"action":"click","coordinate":[%d,%d],"delivery_mode":"background"}`, at.X, at.Y)
	r.until("the press", func() bool { return pressed.Load() > 0 })
	if n := pressed.Load(); n != 1 {
		t.Errorf("the page's button was pressed %d times, and only the last click was on it", n)
	}
}

func TestAPersonCanTakeOverWhileAnAgentTypesInAPage(t *testing.T) {
	r := withTills(t)
	app, window := r.open(r.LaunchPage())
	for range 2 {
		r.must(app.Show(t.Context(), till.FirstFace))
		r.look(window, app)
		typed := make(chan m.Result)
		go func() { typed <- r.try(`{"action":"type","text":%q}`, bytes.Repeat([]byte("word "), 50)) }()
		for len(r.Take()) == 0 {
			r.must(app.Sync(t.Context()))
		}
		view, err := r.session.TakeOver(t.Context())
		r.must(app.Sync(t.Context()))
		r.Take()
		<-typed
		r.must(err)
		r.got([]*till.App{app})
		r.must(view.Close())
		r.must(r.session.Resume(t.Context()))
	}
}
