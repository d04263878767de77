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
	"path/filepath"
	"slices"
	"strconv"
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
	routes  *http.ServeMux
	home    string
	reports chan string
	answer  chan struct{} // lets /held answer
	page    *chromium.Page
	writes  int
}

func newRig(t *testing.T) *rig { return newRigAt(t, "") }

// newRigAt starts the browser on a path of the rig's server or, for "", on a blank page.
func newRigAt(t *testing.T, path string) *rig {
	home := t.TempDir()
	r := &rig{T: t, reports: make(chan string, 100), answer: make(chan struct{}), home: home}
	r.routes = r.newRoutes()
	r.server = httptest.NewServer(r.routes)
	t.Cleanup(r.server.Close)
	process := exec.Command(realtest.Program(t, "chromium"), append(chromium.Flags(),
		"--headless", "--no-sandbox", "--disable-background-networking", "--disable-component-update", "--window-size=800,700",
		map[bool]string{true: "about:blank", false: r.server.URL + path}[path == ""])...)
	process.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	r.browser, err = chromium.Start(chromium.Options{Patience: patience, Save: func(name string, content []byte) (string, error) {
		return filepath.Join(home, name), os.WriteFile(filepath.Join(home, name), content, 0o600)
	}}, func(files []*os.File) error {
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

func (r *rig) newRoutes() *http.ServeMux {
	routes := http.NewServeMux()
	page := func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if status, err := strconv.Atoi(req.FormValue("status")); err == nil {
			w.WriteHeader(status)
		}
		fmt.Fprint(w, `<!doctype html><script>const report = (...what) => fetch("/", {method: "POST", body: what.join(" ")})</script>`, req.FormValue("html"))
	}
	routes.HandleFunc("/", page)
	routes.HandleFunc("POST /{$}", func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.reports <- string(body)
	})
	routes.HandleFunc("/slow", func(w http.ResponseWriter, req *http.Request) {
		time.Sleep(700 * time.Millisecond)
		fmt.Fprint(w, req.FormValue("say"))
	})
	routes.HandleFunc("/open", func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
	routes.HandleFunc("/form", func(w http.ResponseWriter, req *http.Request) {
		r.reports <- req.Method + " " + req.FormValue("order")
		if req.FormValue("held") != "" {
			select {
			case <-r.answer:
			case <-req.Context().Done():
			}
		}
		page(w, req)
	})
	routes.HandleFunc("/private", func(w http.ResponseWriter, req *http.Request) {
		if user, password, _ := req.BasicAuth(); user+":"+password != "ada:sésame" {
			w.Header().Set("WWW-Authenticate", `Basic realm="Vault", charset="UTF-8"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			fmt.Fprint(w, "Welcome")
		}
	})
	return routes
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
		sub.goTo(sub.address("127.0.0.1", html))
		sub.writes = 0
		test(&sub)
	})
}

func (r *rig) goTo(where string) {
	r.Helper()
	if _, err := r.input().Navigate(r.Context(), where); err != nil {
		r.Fatal(err)
	}
	r.until("the page", func() bool { return !r.read().Loading })
}

// whole is what the action read gives.
func (r *rig) whole() (text string, complete bool) {
	r.Helper()
	text, complete, err := r.read().Whole(r.Context(), 0, patience)
	if err != nil {
		r.Fatal(err)
	}
	return text, complete
}

func (r *rig) shows(want string) {
	r.Helper()
	if got := r.read().Text(); !strings.Contains(got, want) {
		r.Fatalf("the page shows %q, without %q", got, want)
	}
}

func (r *rig) address(host, html string) string {
	return strings.Replace(r.server.URL, "127.0.0.1", host, 1) + "/?html=" + url.QueryEscape(html)
}

func (r *rig) read() *chromium.Page {
	r.Helper()
	var err error
	r.page, err = r.tab.Settled(r.Context())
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

// listing has each element but the document, with its states.
func (r *rig) listing() string {
	var lines []string
	for _, e := range r.page.Elements {
		words := []string{e.Role}
		add := func(applies bool, format string, args ...any) {
			if applies {
				words = append(words, fmt.Sprintf(format, args...))
			}
		}
		add(e.Label != "", "%q", e.Label)
		add(e.Value != "", "=%q", e.Value)
		if e.Options != nil {
			add(true, "options=%q", e.Options.Labels)
		}
		add(e.Checked != "", "%s", e.Checked)
		add(e.Disabled, "disabled")
		add(e.Selected, "selected")
		add(e.Required, "required")
		add(e.Invalid, "invalid")
		if e.Role != "document web" {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, " | ")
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
	in := r.input()
	in.Files = strings.Split(value, "\n")
	return in.SetValue(r.Context(), r.ref(label), value)
}

func (r *rig) typeIn(label, text string) (m.Effect, error) {
	return r.input().Type(r.Context(), new(r.spot(label)), text)
}

func (r *rig) does(want m.Effect) func(m.Effect, error) {
	return func(got m.Effect, err error) {
		r.Helper()
		if got != want || err != nil {
			r.read()
			r.Fatalf("got %q, %v; want %q, on %.2000s", got, err, want, r.listing())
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
