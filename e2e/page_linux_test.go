package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

const shopPage = `<!doctype html><title>Shop</title>
<script>const report = what => fetch("/", {method: "POST", body: what})</script>
<h1>Shop</h1>
<p style="width:40px;height:30px;background:red" title=Swatch onclick="report(event.offsetX + ',' + event.offsetY)"></p>
<label>Name <input></label> <label>Pin <input type=password oninput="report('pin ' + value)"></label>
<button onclick="report('bought'); said.textContent = 'Thank you'">Buy</button> <p id=said></p>
<input type=file aria-label=Photo onchange="report(files[0].name)">
<button onclick="const x = new XMLHttpRequest(); x.open('GET', '/hold', false); x.send(); report('thawed')">Freeze</button>
<a href="/?second" target=_blank>More</a>`

// site is a page that reports what reaches it.
type site struct {
	*httptest.Server
	reports chan string
	thaw    chan struct{}
}

func newSite(t *testing.T) *site {
	s := &site{reports: make(chan string, 100), thaw: make(chan struct{})}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		switch {
		case req.Method == http.MethodPost:
			s.reports <- string(body)
		case req.URL.Path == "/hold":
			s.reports <- "frozen"
			select {
			case <-s.thaw:
			case <-req.Context().Done():
			}
		default:
			io.WriteString(w, shopPage)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) reported(r *rig, want string) {
	r.Helper()
	select {
	case got := <-s.reports:
		if got != want {
			r.Fatalf("the page reported %q, want %q", got, want)
		}
	case <-time.After(patience):
		r.Fatalf("the page never reported %q", want)
	}
}

func numberOf(r *rig, res m.Result, label string) int {
	r.Helper()
	i := slices.IndexFunc(res.Elements, func(e m.Element) bool { return e.Label == label })
	if i < 0 {
		r.Fatalf("no %q in %s", label, res.Text())
	}
	return res.Elements[i].Index
}

// One browser serves every step, since it takes seconds to start.
func TestALaunchedChromiumIsWorkedThroughDevTools(t *testing.T) {
	t.Parallel()
	s, asked := newSite(t), make(chan m.ApprovalRequest, 10)
	file := filepath.Join(t.TempDir(), "cat.png")
	os.WriteFile(file, nil, 0o600)
	var breakSession atomic.Bool
	r := newRig(t, nil, realtest.Executable, func(c *deskhand.Config) {
		c.Trace = func(actor, _ string) {
			if actor == "session" && breakSession.Swap(false) {
				panic("injected")
			}
		}
		c.Desktop.Confine, c.DesktopReadable = m.ConfineFiles, []string{filepath.Dir(file)}
		c.Policy.Allow = []string{"cua:launch_app:*", "cua:click:*", "cua:key:*", "cua:type:*", "cua:close_window:*"}
		c.Approver = approval.Func(func(_ context.Context, request m.ApprovalRequest) (m.Decision, error) {
			asked <- request
			return m.Decision{Answer: m.AnswerOnce}, nil
		})
	})
	const launch = `{"action":"launch_app","app":"chromium","urls":[%q],"capture_after":true,
		"arguments":["--no-sandbox","--disable-background-networking","--disable-component-update","--password-store=basic"]}`
	window := r.do(launch, s.URL).Windows[0]
	page := r.capture(window, "Buy")
	step := func(name string, test func(r *rig)) {
		sub := *r
		if !t.Run(name, func(t *testing.T) { sub.T = t; test(&sub) }) {
			t.FailNow()
		}
	}

	step("bounds, pixels and the image share one space", func(r *rig) {
		var at m.Rect
		r.until("the swatch to be drawn at its bounds", func() bool { // The browser's own bars slide in first.
			page = r.do(`{"action":"capture","no_marks":true,"force_image":true}`)
			data, _ := base64.StdEncoding.AppendDecode(nil, page.Image.Base64)
			shot, err := png.Decode(bytes.NewReader(data))
			at = named(page, "Swatch")[0].Bounds
			red := func(x, y int) bool { return color.RGBAModel.Convert(shot.At(x, y)) == color.RGBA{255, 0, 0, 255} }
			return err == nil && red(at.X, at.Y) && red(at.X+39, at.Y+29) && !red(at.X-1, at.Y) && !red(at.X, at.Y-1)
		})
		r.do(`{"action":"click","coordinate":[%d,%d],"delivery_mode":"background"}`, at.X+7, at.Y+9)
		s.reported(r, "7,9")
	})

	step("a repeat sends nothing, and only changes are told", func(r *rig) {
		const buy = `{"action":"click","element":%d,"idempotency_key":"buy","capture_after":true,"only_changes":true}`
		res := r.do(buy, numberOf(r, page, "Buy"))
		if res.Route != "devtools" || res.Changes == nil || !strings.Contains(res.Text(), "Thank you") || strings.Contains(res.Text(), "Swatch") {
			r.Errorf("got %s", res.Text())
		}
		if !r.do(buy, numberOf(r, page, "Buy")).Replayed {
			r.Error("the repeat was sent")
		}
		s.reported(r, "bought")
		r.do(`{"action":"wait_for","label":"thank you"}`)
		r.fails(r.try(`{"action":"wait_for","label":"Buy","until":"gone","seconds":0.1}`), m.Delivered, m.CodeConditionUnsatisfied)
		if text := r.do(`{"action":"read"}`).Content; !strings.Contains(text, "Buy\nThank you\n") {
			r.Errorf("read %q", text)
		}
	})

	step("a password passes the gate masked, and is never shown", func(r *rig) {
		pin := numberOf(r, page, "Pin")
		res := r.do(`{"action":"set_value","element":%d,"value":"é世","capture_after":true}`, pin)
		s.reported(r, "pin é世")
		if request := <-asked; request.Text != "••" || request.Element.Label != "Pin" {
			r.Errorf("the approver saw %+v", request)
		}
		r.fails(r.try(`{"action":"read","element":%d}`, pin), m.Refused, m.CodeUnsupported)
		if shown := res.Text() + r.do(`{"action":"read"}`).Content; strings.Contains(shown, "é世") {
			r.Errorf("the password is in %s", shown)
		}
		r.fails(r.raw("click", `{"element_index":%d}`, pin), m.NotSent, m.CodeUnsupported)
	})

	step("a file chooser is answered without a window", func(r *rig) {
		chooser := r.do(`{"action":"click","element":%d,"capture_after":true}`, numberOf(r, page, "Photo"))
		r.do(`{"action":"set_value","element":%d,"value":%q}`, numberOf(r, chooser, "File to upload"), file)
		s.reported(r, "cat.png")
	})

	step("the browser outlives the driver", func(r *rig) {
		page = r.capture(window, "Buy")
		before := r.info()
		if before.DriverPID <= 1 {
			r.Fatalf("no driver: %+v", before)
		}
		syscall.Kill(before.DriverPID, syscall.SIGKILL)
		r.until("another driver", func() bool { r.try(`{"action":"list_windows"}`); return r.info().Generation > before.Generation })
		r.fails(r.try(`{"action":"click","element":%d}`, numberOf(r, page, "Buy")), m.NotSent, m.CodeNoTarget)
		page = r.capture(window, "Buy")
		if res := r.do(`{"action":"click","element":%d}`, numberOf(r, page, "Buy")); res.Route != "devtools" {
			r.Errorf("the click went by %q", res.Route)
		}
		s.reported(r, "bought")
	})

	step("the browser outlives the session's actor", func(r *rig) {
		breakSession.Store(true)
		r.until("the panic", func() bool { r.try(`{"action":"list_windows"}`); return !breakSession.Load() })
		r.until("the restart", func() bool { return r.try(`{"action":"list_windows"}`).OK })
		r.fails(r.try(`{"action":"click","element":%d}`, numberOf(r, page, "Buy")), m.NotSent, m.CodeFreshStateRequired)
		page = r.capture(window, "Buy")
		if res := r.do(`{"action":"click","element":%d}`, numberOf(r, page, "Buy")); res.Route != "devtools" {
			r.Errorf("the click went by %q", res.Route)
		}
		s.reported(r, "bought")
	})

	step("a click that freezes the page is unknown", func(r *rig) {
		ctx, cancel := context.WithCancel(r.Context())
		go func() { <-s.reports; cancel() }()
		res, _ := r.session.DoJSON(ctx, fmt.Appendf(nil, `{"action":"click","element":%d}`, numberOf(r, page, "Freeze")))
		if r.fails(res, m.Unknown, m.CodeCancelled); !res.MayStillLand {
			r.Error("the result does not say that it may still land")
		}
		r.fails(r.try(`{"action":"click","element":%d}`, numberOf(r, page, "Buy")), m.NotSent, m.CodeFreshStateRequired)
		close(s.thaw)
		s.reported(r, "thawed")
	})

	step("input stays with the tab that was seen", func(r *rig) {
		page = r.capture(window, "Buy")
		r.do(`{"action":"click","element":%d}`, numberOf(r, page, "More"))
		r.do(`{"action":"wait_for","role":"document web","label":"second","seconds":30}`)
		r.fails(r.try(`{"action":"click","element":%d}`, numberOf(r, page, "Buy")), m.NotSent, m.CodeTargetChanged)
		tabs := slices.DeleteFunc(r.capture(window, "Buy").Elements, func(e m.Element) bool { return e.Role != "browser tab" })
		if len(tabs) != 2 || !tabs[1].Selected {
			r.Fatalf("the tabs are %v", tabs)
		}
		r.do(`{"action":"click","element":%d}`, tabs[0].Index)
		r.do(`{"action":"wait_for","label":"Thank you","seconds":30}`)
		if again := r.do(launch, s.URL+"/?third"); again.WindowID != window.WindowID || !strings.Contains(again.Text(), "?third") {
			r.Errorf("a second launch gave %s", again.Text())
		}
	})

	step("the browser's own controls work, also once its page has crashed", func(r *rig) {
		r.until("the browser's controls", func() bool { return len(named(r.do(`{"action":"capture","query":"browser"}`), "Reload")) > 0 })
		page = r.capture(window, "Buy")
		r.fails(r.try(`{"action":"key","keys":"ctrl+l","delivery_mode":"background"}`), m.Refused, "background_unavailable")
		r.do(`{"action":"key","keys":"ctrl+l"}`)
		r.do(`{"action":"type","text":"chrome://crash/"}`)
		r.do(`{"action":"key","keys":"return"}`)
		r.until("the crash", func() bool { return r.try(`{"action":"read"}`).Code == m.CodePageUnavailable })
		if res := r.try(`{"action":"click","element":%d}`, numberOf(r, page, "Buy")); res.Outcome != m.NotSent {
			r.Errorf("a click on a crashed page gave %s", res.Text())
		}
		if res := r.do(`{"action":"capture"}`); !strings.Contains(res.Text(), "the page has crashed") {
			r.Errorf("its capture gave %s", res.Text())
		}
		r.do(`{"action":"key","keys":"f5"}`)
		page = r.capture(window, "Buy")
	})

	step("a closed browser is said to be gone", func(r *rig) {
		r.do(`{"action":"close_window"}`)
		r.until("the window to close", func() bool { return len(r.do(`{"action":"list_windows"}`).Windows) == 0 })
		if res := r.try(`{"action":"click","element":%d}`, numberOf(r, page, "Buy")); res.Outcome != m.NotSent || res.NextStep != m.NextFreshState {
			r.Errorf("a click gave %s", res.Text())
		}
		if len(s.reports) > 0 {
			r.Errorf("the page also got %q", <-s.reports)
		}
	})
}
