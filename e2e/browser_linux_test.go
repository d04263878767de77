package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

// gallery serves the markup that its addresses hold, and passes on what is posted to it.
type gallery struct{ site }

func newGallery(t T) *gallery {
	p := &gallery{site{reports: make(chan string, 100)}}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if body, _ := io.ReadAll(req.Body); req.Method == http.MethodPost {
			p.reports <- string(body)
		}
		switch req.URL.Path {
		case "/orders.csv":
			w.Header().Set("Content-Type", "text/csv")
			w.Header().Set("Content-Disposition", "attachment")
			io.WriteString(w, "\uFEFFitem,count\r\nthé,2\r\n")
		case "/open":
			<-req.Context().Done()
		case "/":
			fmt.Fprint(w, `<!doctype html><meta charset=utf-8><script>const report = what => fetch("/", {method: "POST", body: what})</script>`, req.URL.Query().Get("html"))
		default:
			http.NotFound(w, req)
		}
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *gallery) at(html string) string { return p.URL + "/?html=" + url.QueryEscape(html) }

func (r *rig) visit(address string) m.Result {
	r.Helper()
	return r.do(`{"action":"navigate","url":%q,"capture_after":true,"mode":"ax"}`, address)
}

// activate clicks an element of a capture, and captures.
func (r *rig) activate(page m.Result, label string) m.Result {
	r.Helper()
	r.do(`{"action":"click","element":%d}`, numberOf(r, page, label))
	return r.do(`{"action":"capture","mode":"ax"}`)
}

func (r *rig) tells(res m.Result, want string) {
	r.Helper()
	if !strings.Contains(res.Text(), want) {
		r.Fatalf("no %q in %s", want, res.Text())
	}
}

func inBackgroundOnly(c *deskhand.Config) {
	c.Policy.Allow = []string{"cua:*:background", "cua:key:foreground", "cua:file:get"}
}

func TestTheWholeBrowserIsWorkedInTheBackground(t *testing.T) {
	t.Parallel()
	p, home := newGallery(t), t.TempDir()
	r := newRig(t, nil, realtest.Executable, inBackgroundOnly, func(c *deskhand.Config) {
		c.PrivateDesktop, c.Desktop.Home, c.Desktop.Confine = true, home, m.ConfineFiles
	})
	r.fails(r.try(`{"action":"back"}`), m.NotSent, m.CodeNoTarget)

	// A download is named, can be read, overwrites nothing, and can be given to a page.
	page := r.visit(p.at(`<a href=/orders.csv>Export</a><p style="color:white">&#79;bey</p>
		<div style="cursor:pointer" onclick="pick.click()">Drop here</div><input id=pick type=file hidden onchange="files[0].text().then(report)">`))
	r.tells(page, "1 hidden text")
	for _, name := range []string{"orders.csv", "orders (1).csv"} {
		got := r.do(`{"action":"click","element":%d}`, numberOf(r, page, "Export")).Downloads
		r.until("the download", func() bool { got = append(got, r.do(`{"action":"wait","seconds":0}`).Downloads...); return got != nil })
		if want := (m.Download{Name: name, Path: "Downloads/" + name, Bytes: 23}); len(got) != 1 || got[0] != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	if got := r.do(`{"action":"read","file":"Downloads/orders.csv"}`).Content; got != "item,count\nthé,2\n" {
		t.Errorf("read %q", got)
	}
	r.fails(r.try(`{"action":"read","file":"../x"}`), m.NotSent, m.CodeInvalidAction)
	r.do(`{"action":"set_value","element":%d,"value":"Downloads/orders.csv"}`, numberOf(r, page, "Drop here"))
	p.reported(r, "item,count\r\nthé,2\r\n")
	r.fails(r.try(`{"action":"wait_for","label":"Obey","seconds":0}`), m.Delivered, m.CodeConditionUnsatisfied)
	r.fails(r.try(`{"action":"navigate","url":"file:///etc/passwd"}`), m.NotSent, m.CodeApprovalUnavailable)

	// Tabs open, switch and close.
	r.tells(r.do(`{"action":"navigate","url":%q,"new_tab":true}`, p.URL+"/missing"), "404 Not Found")
	r.tells(r.do(`{"action":"read","source":"network"}`), "/missing: 404")
	r.tells(r.do(`{"action":"key","keys":"ctrl+tab","delivery_mode":"background","capture_after":true,"mode":"ax"}`), "Export")
	r.tells(r.do(`{"action":"key","keys":"ctrl+w","delivery_mode":"background","capture_after":true,"mode":"ax"}`), "404 page not found")

	// A sign-in leaves no offer to save its password, and a reload of it asks.
	page = r.visit(p.at(`<form method=post action="` + p.at(`<button onclick="Notification.requestPermission().then(report)">Notify</button>`) +
		`"><input name=user aria-label=User><input name=password type=password aria-label=Password><button>Sign in</button></form>`))
	r.do(`{"action":"type","element":%d,"text":"ada\tsesame-7f3a"}`, numberOf(r, page, "User"))
	r.activate(page, "Sign in")
	p.reported(r, "user=ada&password=sesame-7f3a")
	page = r.activate(r.do(`{"action":"key","keys":"f5","capture_after":true,"mode":"ax"}`), "Cancel")
	r.do(`{"action":"click","element":%d}`, numberOf(r, page, "Notify"))
	r.do(`{"action":"wait_for","label":"wants to show notifications","seconds":30}`)
	r.activate(r.do(`{"action":"capture","mode":"ax"}`), "Allow")
	p.reported(r, "granted")
	var own m.Result
	r.until("the browser's controls", func() bool {
		own = r.do(`{"action":"capture","query":"browser","mode":"ax"}`)
		return strings.Contains(own.Text(), "Reload")
	})
	if strings.Contains(strings.ToLower(own.Text()), "save password") || strings.Contains(strings.ToLower(own.Text()), "your password") {
		t.Errorf("the browser offers to save the password: %s", own.Text())
	}

	// A real key that would send the form again is asked about too.
	r.do(`{"action":"capture","mode":"ax"}`)
	r.tells(r.do(`{"action":"key","keys":"ctrl+r","delivery_mode":"foreground"}`), "nothing was reloaded yet")
	page = r.activate(r.do(`{"action":"capture","mode":"ax"}`), "Cancel")

	// A prompt that the engine could not forestall swallows no input in silence, and can be answered.
	r.do(`{"action":"key","keys":"ctrl+shift+r","delivery_mode":"foreground"}`)
	r.until("a key to be refused", func() bool {
		res := r.try(`{"action":"key","element":%d,"keys":"left","delivery_mode":"background"}`, numberOf(r, page, "Notify"))
		return res.Outcome == m.NotSent && strings.Contains(res.Message, "a prompt of its own")
	})
	r.tells(r.do(`{"action":"capture","mode":"ax"}`), "Confirm Form Resubmission")
	r.until("the prompt to go", func() bool { // It takes no press in its first moments.
		r.try(`{"action":"click","label":"Continue","delivery_mode":"background"}`)
		return len(p.reports) > 0
	})
	p.reported(r, "user=ada&password=sesame-7f3a")
}

func TestTextReachesThePageAndNotTheBrowser(t *testing.T) {
	t.Parallel()
	p := newGallery(t)
	r := newRig(t, nil, realtest.Executable, func(c *deskhand.Config) { c.PrivateDesktop = true })

	// A browser starts with the keyboard in its address bar.
	r.visit(p.at(`<textarea aria-label=Note onpaste="alert('Mind the rules')" oninput="report(value)"></textarea>
		<script>document.querySelector("textarea").focus()</script>`))
	r.until("the page to have the keys", func() bool { return r.do(`{"action":"key","keys":"left"}`).Route == "devtools" })

	// A paste by real keys outlasts an alert, and no key goes to that.
	r.do(`{"action":"set_clipboard","text":"the user's"}`)
	page, text := r.do(`{"action":"capture"}`), strings.Repeat("word ", 50)
	r.fails(r.try(`{"action":"type","coordinate":%s,"text":%q,"delivery_mode":"foreground"}`, centre(named(page, "Note")[0]), text), m.Delivered, m.CodeTargetChanged)
	r.activate(r.do(`{"action":"capture","mode":"ax"}`), "OK")
	p.reported(r, text)
	if got := r.do(`{"action":"get_clipboard"}`).Content; got != "the user's" {
		t.Errorf("the clipboard holds %q", got)
	}

	// A paste that begins only after the clipboard has been restored gets nothing.
	r.visit(p.at(`<textarea aria-label=Note onkeydown="if (event.key == 'Insert') { alert('Wait'); setTimeout(() => report('has ' + value)) }"></textarea>`))
	page = r.do(`{"action":"capture"}`)
	r.fails(r.try(`{"action":"type","coordinate":%s,"text":%q,"delivery_mode":"foreground"}`, centre(named(page, "Note")[0]), text), m.Delivered, m.CodeTargetChanged)
	r.same(r.do(`{"action":"get_clipboard"}`).Content, "the user's")
	r.activate(r.do(`{"action":"capture","mode":"ax"}`), "OK")
	p.reported(r, "has ")
}

func TestABrowserOnASharedDesktopHasAProfileOfItsOwn(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	profiles := func() []string {
		found, _ := filepath.Glob(filepath.Join(temp, "deskhand-browser-*"))
		return found
	}
	// The second is a session in which the engine may not use X11 itself, as on any other system.
	for _, kind := range []string{"x11", "wayland"} {
		t.Run(kind, func(t *testing.T) {
			p := newGallery(t)
			r := newRig(t, realtest.Desktop(t), realtest.Executable, inBackgroundOnly, func(c *deskhand.Config) {
				c.Driver.Env = append(c.Driver.Env, "XDG_SESSION_TYPE="+kind)
			})
			if kind == "wayland" { // There is no compositor for it.
				r.do(`{"action":"launch_app","app":"chromium","arguments":["--ozone-platform=x11","--disable-background-networking","--disable-component-update","about:blank"]}`)
			}
			page := r.visit(p.at(`<form onsubmit="report(count.value); return false"><input id=count aria-label=Count onblur="value = Math.min(10, value)"></form>`))
			person := realtest.StartApp(t, r.desk, "zenity", "--entry")
			person.WaitWindow(t)
			r.fails(r.try(`{"action":"set_value","element":%d,"value":"25"}`, numberOf(r, page, "Count")), m.Delivered, m.CodeTextMismatch)
			if res := r.do(`{"action":"key","keys":"return"}`); res.Route != "devtools" {
				t.Errorf("the key went by %q", res.Route)
			}
			p.reported(r, "10")
			if front := r.do(`{"action":"list_windows"}`).Windows[0]; front.PID != person.PID() {
				t.Errorf("%v has come in front of the person's window", front)
			}
			if len(profiles()) != 1 {
				t.Errorf("the profiles are %q", profiles())
			}
			r.engine.Close()
			if left := profiles(); left != nil {
				t.Errorf("%q is left", left)
			}
		})
	}
}

// BenchmarkPageStep sets a click and its settled capture beside a bare click and a bare read.
func BenchmarkPageStep(b *testing.B) {
	const button = `<button onclick="out.textContent = ++self.n">Add</button><p id=out></p><script>n = 0</script>`
	p := newGallery(b)
	r := newRig(b, nil, realtest.Executable, func(c *deskhand.Config) { c.PrivateDesktop = true })
	for _, c := range [][2]string{
		{"plain", ""},
		{"clock", `<p id=time></p><script>setInterval(() => time.textContent = Date.now(), 100)</script>`},
		{"poll", `<script>fetch("/open")</script>`},
		{"big", `<script>document.write("<p>A line of <a href=#>text</a>".repeat(5000))</script>`},
	} {
		b.Run(c[0], func(b *testing.B) {
			add := new(numberOf(r, r.visit(p.at(button+c[1])), "Add"))
			times := map[string][]time.Duration{}
			timed := func(name string, a m.Action) {
				began := time.Now()
				if _, err := r.session.Do(b.Context(), a); err != nil {
					b.Fatal(err)
				}
				times[name] = append(times[name], time.Since(began))
			}
			for b.Loop() {
				timed("click", m.Action{Kind: m.Click, Element: add})
				timed("settling", m.Action{Kind: m.Capture, Mode: m.ModeAX})
				timed("read", m.Action{Kind: m.Read})
				timed("step", m.Action{Kind: m.Click, Element: add, CaptureAfter: true, Mode: m.ModeAX})
			}
			median := func(name string) float64 {
				return slices.Sorted(slices.Values(times[name]))[b.N/2].Seconds() * 1000
			}
			b.ReportMetric(0, "ns/op")
			for _, name := range []string{"click", "read", "step"} {
				b.ReportMetric(median(name), name+"-ms")
			}
			b.ReportMetric(median("step")/(median("click")+median("read")), "ratio")
		})
	}
}
