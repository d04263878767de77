package chromium_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

// patience bounds each wait. It is long because it only ever ends a failing test.
const patience = time.Minute

func TestMain(tests *testing.M) { goleak.VerifyTestMain(tests) }

// rig is one tab of a real Chromium. Its pages call report to say what reached them.
type rig struct {
	*testing.T
	browser *chromium.Browser
	tab     *chromium.Tab
	server  *httptest.Server
	reports chan string
	page    *chromium.Page
	writes  int
}

func newRig(t *testing.T) *rig {
	process := exec.Command(realtest.Program(t, "chromium"), append(chromium.Flags(),
		"--headless", "--no-sandbox", "--disable-background-networking", "--disable-component-update", "--window-size=800,700", "about:blank")...)
	home := t.TempDir()
	process.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r := &rig{T: t, reports: make(chan string, 100)}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if body, _ := io.ReadAll(req.Body); req.Method == http.MethodPost {
			r.reports <- string(body)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, `<!doctype html><script>const report = (...what) => fetch("/", {method: "POST", body: what.join(" ")})</script>`, req.FormValue("html"))
	}))
	t.Cleanup(r.server.Close)
	var err error
	r.browser, err = chromium.Start(patience, func(files []*os.File) error {
		process.ExtraFiles = files
		return process.Start()
	})
	if err != nil {
		t.Fatal(err)
	}
	go r.browser.Serve()
	t.Cleanup(func() {
		syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
		process.Wait()
		r.until("the connection's end", r.browser.Ended)
	})
	r.until("a tab", func() bool { return len(r.browser.Tabs()) > 0 })
	r.tab = r.browser.Tabs()[0]
	return r
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s", what)
		}
	}
}

// run shows a page, and runs a subtest on it.
func (r *rig) run(name, html string, test func(*rig)) {
	r.Run(name, func(t *testing.T) {
		sub := *r
		sub.T = t
		sub.read()
		sub.does(m.EffectConfirmed)(sub.input().SetValue(t.Context(), &sub.page.Elements[0].Ref, sub.address("127.0.0.1", html)))
		sub.until("the page", func() bool { return !sub.read().Loading })
		sub.writes = 0
		test(&sub)
	})
}

func (r *rig) address(host, html string) string {
	return strings.Replace(r.server.URL, "127.0.0.1", host, 1) + "/?html=" + url.QueryEscape(html)
}

func (r *rig) read() *chromium.Page {
	r.Helper()
	var err error
	r.page, err = r.tab.Read(r.Context())
	if err != nil {
		r.Fatal(err)
	}
	return r.page
}

func (r *rig) input() *chromium.Input {
	return r.tab.Input(r, 0)
}

// Write implements surface.Writer.
func (r *rig) Write(_ context.Context, write func() (surface.Pending, error)) error {
	r.writes++
	_, err := write()
	return err
}

// listing is the page as a model reads it, without the document and the numbers.
func (r *rig) listing() string {
	res := m.Result{OK: true, Screen: m.Screen{Mode: m.ModeAX}}
	for _, e := range r.page.Elements {
		if e.Role != "document web" {
			res.Elements = append(res.Elements, e.Element)
		}
	}
	return strings.Join(strings.Split(res.Text(), "\n[0] ")[1:], " | ")
}

func (r *rig) element(label string) *chromium.Element {
	r.Helper()
	i := slices.IndexFunc(r.page.Elements, func(e chromium.Element) bool { return e.Label == label })
	if i < 0 {
		r.Fatalf("no %q in %s", label, r.listing())
	}
	return &r.page.Elements[i]
}

func (r *rig) ref(label string) *chromium.Ref { return &r.element(label).Ref }

func (r *rig) spot(label string) chromium.Spot { return chromium.Spot{Ref: r.ref(label)} }

func (r *rig) click(label string) (m.Effect, error) {
	return r.input().Click(r.Context(), r.spot(label), chromium.Press{Button: "left"}, 1)
}

func (r *rig) set(label, value string) (m.Effect, error) {
	return r.input().SetValue(r.Context(), r.ref(label), value)
}

func (r *rig) does(want m.Effect) func(m.Effect, error) {
	return func(got m.Effect, err error) {
		r.Helper()
		if got != want || err != nil {
			r.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
}

func (r *rig) sends(effect m.Effect, err error) {
	r.Helper()
	r.does(m.EffectUnverifiable)(effect, err)
}

// refuses wants a failure that comes before any write.
func (r *rig) refuses(because string) func(m.Effect, error) {
	before := r.writes
	return func(_ m.Effect, err error) {
		r.Helper()
		if err == nil || !strings.Contains(err.Error(), because) || r.writes != before {
			r.Fatalf("got %v after %d writes; want a refusal that says %q", err, r.writes-before, because)
		}
	}
}

func (r *rig) reported(want string) {
	r.Helper()
	select {
	case got := <-r.reports:
		if got != want {
			r.Fatalf("the page reported %q, want %q", got, want)
		}
	case <-time.After(patience):
		r.Fatalf("the page never reported %q", want)
	}
}
