package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

// onPrivateDesktops returns a rig whose engine gives each session a desktop of its own.
func onPrivateDesktops(t *testing.T, config deskhand.Config) *rig {
	t.Parallel()
	driver := realtest.Executable
	config.PrivateDesktop, config.CallTimeout, config.Policy = true, patience, approval.Policy{Allow: []string{"cua:*"}}
	config.Driver = driverio.Config{Command: driver.Command(t), Env: driver.Env(t, nil), StartTimeout: patience}
	engine, err := deskhand.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	return (&rig{T: t, engine: engine}).another("first", deskhand.SessionOptions{})
}

func (r *rig) another(id string, options deskhand.SessionOptions) *rig {
	r.Helper()
	session, err := r.engine.Session(id)
	if err == nil {
		err = session.Configure(r.Context(), options)
	}
	if err != nil {
		r.Fatal(err)
	}
	return &rig{T: r.T, engine: r.engine, session: session}
}

// processesOn returns the processes of a desktop whose command line starts with command.
func processesOn(desktop m.DesktopInfo, command string) (pids []int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		env, _ := os.ReadFile(process + "/environ")
		args, _ := os.ReadFile(process + "/cmdline")
		if bytes.Contains(env, []byte("XAUTHORITY="+desktop.Authority)) && bytes.HasPrefix(args, []byte(command)) {
			pid, _ := strconv.Atoi(filepath.Base(process))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (r *rig) signalPart(command string, signal syscall.Signal) {
	r.Helper()
	desktop := r.info().Desktop
	var pids []int
	r.until("just one "+command, func() bool { // A helper that it has forked looks like it until the exec.
		pids = processesOn(desktop, command)
		return len(pids) == 1
	})
	realtest.Signal(r.T, pids[0], signal)
	if signal == syscall.SIGKILL {
		// The end of the part is too soon: in a sandbox, the engine learns of it from a wrapper.
		r.until("another "+command, func() bool {
			now := processesOn(desktop, command)
			return len(now) > 0 && !slices.Contains(now, pids[0])
		})
	}
}

func TestADesktopHealsOrSaysThatItWasLost(t *testing.T) {
	for _, level := range []m.Confinement{m.ConfineNone, m.ConfineNetwork} {
		t.Run(string(level), func(t *testing.T) {
			r := onPrivateDesktops(t, deskhand.Config{Desktop: m.DesktopOptions{Home: m.FreshHome, Confine: level}})
			open := func() {
				r.do(`{"action":"launch_app","app":"zenity","arguments":["--entry","--title","Work","--entry-text","unsaved"]}`)
				r.capture(r.window("Work"), "OK")
			}
			if _, err := r.session.PutFile(t.Context(), "kept", strings.NewReader("saved"), ""); err != nil {
				t.Fatal(err)
			}
			open()
			r.signalPart("openbox", syscall.SIGKILL)
			r.signalPart("Xvfb", syscall.SIGSTOP)
			r.capture(r.window("Work"), "OK")

			for _, part := range []string{"dbus-daemon", "Xvfb"} {
				r.signalPart(part, syscall.SIGKILL)
				r.fails(r.try(`{"action":"list_windows"}`), m.NotSent, m.CodeDesktopLost)
				if res := r.do(`{"action":"list_windows"}`); len(res.Windows) > 0 {
					t.Errorf("after the loss of %s: %s", part, res.Text())
				}
				open()
			}
			content, _, err := r.session.GetFile(t.Context(), "kept")
			if err != nil {
				t.Fatal(err)
			}
			defer content.Close()
			if got, _ := io.ReadAll(content); string(got) != "saved" {
				t.Errorf("the file holds %q", got)
			}
		})
	}
}

func TestAWarmDesktopServesOneSessionAndShowsOnlyItsOwn(t *testing.T) {
	first := onPrivateDesktops(t, deskhand.Config{WarmDesktops: 1})
	second := first.another("second", deskhand.SessionOptions{})
	running := func(r *rig) (pids []int) {
		for _, app := range r.do(`{"action":"list_apps"}`).Apps {
			if app.PID != 0 {
				pids = append(pids, app.PID)
			}
		}
		return slices.Compact(pids) // An app may be installed under several names.
	}
	var editors []int
	for _, r := range []*rig{first, second} {
		if pids := running(r); len(pids) > 0 {
			t.Errorf("a new desktop lists %v", pids)
		}
		r.do(`{"action":"launch_app","app":"mousepad"}`)
		r.window("Mousepad")
		editors = append(editors, r.do(`{"action":"list_windows"}`).Windows[0].PID)
	}
	for i, r := range []*rig{first, second} {
		if pids := running(r); !slices.Equal(pids, editors[i:i+1]) {
			t.Errorf("desktop %d lists %v, of the editors %v", i, pids, editors)
		}
		for _, tool := range []string{"list_apps", "get_accessibility_tree"} {
			res := r.raw(tool, `{}`)
			lists := func(pid int) bool {
				return regexp.MustCompile(fmt.Sprintf(`pid\W+%d\b`, pid)).MatchString(res.Message + string(res.Meta))
			}
			if !lists(editors[i]) || lists(editors[1-i]) || lists(os.Getpid()) {
				t.Errorf("on desktop %d, of the editors %v, %s gives %s: %s", i, editors, tool, res.Message, res.Meta)
			}
		}
	}
	first.do(`{"action":"capture","app":"mousepad"}`)
	first.fails(first.raw("kill_app", `{"pid":%d}`, editors[1]), m.NotSent, m.CodeInputTargetMismatch)

	desktop := first.info().Desktop
	sleep := realtest.Program(t, "sleep")
	first.try(`{"action":"launch_app","app":%q,"arguments":["600"]}`, sleep)
	if len(processesOn(desktop, sleep)) == 0 {
		t.Error("the windowless program does not run")
	}
	first.session.Close()
	if left := processesOn(desktop, ""); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}

// greeter serves a page whose title says whether the browser has been there before.
func greeter(t *testing.T) (url string) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		title := "A stranger"
		if _, err := r.Cookie("user"); err == nil {
			title = "Welcome back"
		}
		http.SetCookie(w, &http.Cookie{Name: "user", Value: "ada", MaxAge: 3600})
		fmt.Fprintf(w, "<title>%s</title>", title)
	}))
	t.Cleanup(site.Close)
	return site.URL
}

func (r *rig) openInChromium(url, title string) {
	r.Helper()
	r.try(`{"action":"launch_app","app":"chromium","arguments":["--no-sandbox","--no-first-run","--disable-gpu","--disable-background-networking",
		"--disable-component-update","--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",%q]}`, url)
	r.window(title)
}

func TestEachDesktopHasItsOwnBrowser(t *testing.T) {
	first, site := onPrivateDesktops(t, deskhand.Config{}), greeter(t)
	first.openInChromium(site, "A stranger")
	first.another("second", deskhand.SessionOptions{}).openInChromium(site, "A stranger")
}

func TestAKeptHomeStaysSignedIn(t *testing.T) {
	monday, site := onPrivateDesktops(t, deskhand.Config{Desktop: m.DesktopOptions{Home: t.TempDir(), Confine: m.ConfineFiles}}), greeter(t)
	monday.openInChromium(site, "A stranger")
	if res := monday.another("too early", deskhand.SessionOptions{}).try(`{"action":"list_windows"}`); !strings.Contains(res.Message, "another desktop is using the home") {
		t.Errorf("a second session of the home got %s", res.Text())
	}
	monday.session.Close()
	monday.another("tuesday", deskhand.SessionOptions{}).openInChromium(site, "Welcome back")
}
