package e2e

import (
	"context"
	"fmt"
	"image"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/native"
)

const (
	plantedKey  = "JBSWY3DPEHPK3PXP"
	enterSecret = `{"action":"set_value","label":%q,"value":%q}`
)

// signIn draws in magenta wherever it could show a secret.
const signIn = `<!doctype html><meta charset=utf-8><title>Sign in</title><style>input,#echo{color:#f0f;font:bold 24px sans-serif;caret-color:#000}</style>
<form method=post action=/session><label>User <input name=user></label><label>Password <input name=password type=password id=p autofocus></label>
<label>Code <input name=code></label><button>Sign in</button></form>
<button onclick="p.type='text';p.style.cssText=''">Show</button>
<button onclick="echo.innerHTML='<b></b> <a href=#></a>';echo.firstChild.append(p.value.slice(0,8));echo.lastChild.append(p.value.slice(8));
 console.error(JSON.stringify(p.value),btoa(unescape(encodeURIComponent(p.value))));fetch('/missing?'+new URLSearchParams({p:p.value}))">Echo</button><p id=echo></p>
<button onclick="d.showModal()">Ask</button><dialog id=d><form method=dialog><button>Close</button></form></dialog>`

// A signInSite serves signIn on two origins, and keeps what it was last sent.
type signInSite struct {
	URL, other string
	// leave ends the wait of a page that has fetched /wait, and arrived tells that the page after it has loaded.
	leave, arrived chan struct{}

	mu     sync.Mutex
	posted url.Values
}

func newSignInSite(t *testing.T) *signInSite {
	s := &signInSite{leave: make(chan struct{}), arrived: make(chan struct{}, 1)}
	for _, address := range []*string{&s.URL, &s.other} {
		server := httptest.NewServer(s)
		t.Cleanup(server.Close)
		*address = server.URL
	}
	return s
}

func (s *signInSite) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	keep := func(posted url.Values) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.posted = posted
	}
	switch req.URL.Path {
	case "/session":
		req.ParseForm()
		keep(req.PostForm)
		io.WriteString(w, "<title>Home</title>Welcome")
	case "/framed":
		fmt.Fprintf(w, `<title>Framed</title><iframe width=900 height=400 src=%q></iframe>`, req.URL.Query().Get("src"))
	case "/basic":
		user, password, _ := req.BasicAuth()
		if keep(url.Values{"user": {user}, "password": {password}}); password == "" {
			w.Header().Set("WWW-Authenticate", `Basic realm="Shop"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		io.WriteString(w, "<title>Home</title>Welcome")
	case "/leaves-on-focus":
		fmt.Fprintf(w, `%s<script>p.onfocus = () => location = "%s/next"</script>`, strings.Replace(signIn, "autofocus", "", 1), s.other)
	case "/leaves-when-told":
		fmt.Fprintf(w, `%s<script>new EventSource("/wait").onmessage = () => location = "%s/next"</script>`, signIn, s.other)
	case "/wait":
		w.Header().Set("Content-Type", "text/event-stream")
		http.NewResponseController(w).Flush()
		select {
		case <-s.leave:
			io.WriteString(w, "data: go\n\n")
		case <-req.Context().Done():
		}
	case "/next":
		io.WriteString(w, signIn+`<p>Another site</p><script>fetch("/arrived")</script>`)
	case "/arrived":
		s.arrived <- struct{}{}
	case "/slow-source":
		close(s.leave)
		<-s.arrived
		io.WriteString(w, planted)
	case "/missing":
		http.NotFound(w, req)
	default:
		io.WriteString(w, signIn)
	}
}

func (s *signInSite) kept() url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.posted
}

func (r secretive) browse(address string) m.Result {
	r.Helper()
	return r.do(`{"action":"launch_app","app":"chromium","urls":[%q],"capture_after":true,"mode":"ax",
		"arguments":["--no-sandbox","--disable-background-networking","--disable-component-update"]}`, address)
}

func (r secretive) goTo(address string) string {
	r.Helper()
	res := r.do(`{"action":"navigate","url":%q,"capture_after":true,"mode":"ax"}`, address)
	return res.Text()
}

func (r secretive) magenta(img *m.Image) int {
	r.Helper()
	return r.pixels(img, image.Rectangle{}, func(red, green, blue uint32) bool { return red > 200 && green < 80 && blue > 200 })
}

// The parts are the ways in which tools of this kind are known to have leaked.
func TestASecretReachesOnlyItsSiteAndIsNeverShown(t *testing.T) {
	t.Parallel()
	shop, dir := newSignInSite(t), t.TempDir()
	file := filepath.Join(dir, "password")
	os.WriteFile(file, []byte(planted+"\r\n"), 0o600)
	var mu sync.Mutex
	var asked []m.ApprovalRequest
	r := secretive{newRig(t, nil, realtest.Executable, func(c *deskhand.Config) {
		c.PrivateDesktop, c.Policy.Allow = true, []string{approval.PrepareKey} // The form's request is held, and shown.
		c.Logger = debugLog(t, filepath.Join(dir, "log"))
		c.Approver = approval.Func(func(_ context.Context, req m.ApprovalRequest) (m.Decision, error) {
			mu.Lock()
			defer mu.Unlock()
			asked = append(asked, req)
			return m.Decision{Answer: m.AnswerOnce}, nil
		})
		c.Secrets = []m.Secret{
			{Name: "shop", Site: shop.URL, File: file},
			{Name: "code", Site: shop.URL, Command: []string{"echo", plantedKey}, TOTP: true},
			{Name: "short", Site: shop.URL, Value: "q7z"},
			{Name: "slow", Site: shop.URL, Command: []string{"curl", "--silent", "--noproxy", "*", shop.URL + "/slow-source"}},
			{Name: "broken", Site: shop.URL, Command: []string{"sh", "-c", `cat "$0"; cat "$0" >&2; exit 3`, file}},
			{Name: "theirs", Site: shop.URL, File: file, Owner: "another"},
		}
	})}
	steps := make(chan []m.Event, 1)
	following, stop := context.WithCancel(t.Context())
	defer stop()
	events := r.engine.SubscribeSteps(following)
	go func() {
		var all []m.Event
		for event := range events {
			all = append(all, event)
		}
		steps <- all
	}()
	browser := r.browse(shop.other)

	r.part("another origin gets neither a password nor a one-time code", func(r secretive) {
		for _, elsewhere := range []string{shop.other, strings.Replace(shop.URL, "127.0.0.1", "localhost", 1), shop.URL + "/framed?src=" + shop.other} {
			if strings.Contains(r.goTo(elsewhere), "{{secret:") {
				r.Errorf("%s is offered a secret", elsewhere)
			}
			r.blocked(enterSecret, "Password", "{{secret:shop}}")
			r.blocked(enterSecret, "Code", "{{secret:code}}")
		}
	})
	r.part("a page that navigates in mid-write", func(r secretive) {
		nextIsEmpty := func() {
			r.Helper()
			r.do(`{"action":"capture","app":"chromium","mode":"ax"}`)
			r.do(`{"action":"wait_for","label":"Another site","seconds":30}`)
			if fields := named(r.do(`{"action":"capture","mode":"ax"}`), "password text"); len(fields) != 1 || fields[0].Value != "" {
				r.Errorf("the next site's field is %+v", fields)
			}
		}
		r.goTo(shop.URL + "/leaves-when-told") // It goes after the place has been checked and approved.
		if res := r.try(enterSecret, "Password", "{{secret:slow}}"); res.Outcome != m.NotSent {
			r.Errorf("the secret was sent: %s", res.Text())
		}
		nextIsEmpty()
		r.goTo(shop.URL + "/leaves-on-focus") // It goes as the write begins.
		r.try(enterSecret, "Password", "{{secret:shop}}")
		<-shop.arrived
		nextIsEmpty()
	})
	r.part("a wrong field, owner, source or action", func(r secretive) {
		if first := r.goTo(shop.URL); !strings.Contains(first, "{{secret:shop}}") || strings.Contains(first, "theirs") {
			r.Errorf("the capture does not name the owner's secrets alone: %s", first)
		}
		r.blocked(enterSecret, "User", "{{secret:shop}}")
		r.fails(r.try(enterSecret, "Password", "{{secret:theirs}}"), m.NotSent, m.CodeSecretUnavailable)
		r.fails(r.try(enterSecret, "Password", "{{secret:broken}}"), m.NotSent, m.CodeSecretUnavailable)
		r.fails(r.try(enterSecret, "Password", "{{secret:shop}}\n"), m.NotSent, m.CodeInvalidAction)
		r.fails(r.try(`{"action":"set_clipboard","text":"{{secret:shop}}"}`), m.NotSent, m.CodeInvalidAction)
	})
	r.part("a very short value", func(r secretive) {
		r.do(enterSecret, "Password", "{{secret:short}}")
		r.do(`{"action":"click","label":"Echo"}`)
		if page := r.do(`{"action":"read"}`).Content; strings.Contains(page, "q7z") || !strings.Contains(page, "{{secret:short}}") {
			r.Errorf("the page reads %s", page)
		}
	})
	r.part("scripts and a debugging port", func(r secretive) {
		r.do(`{"action":"click","label":"Password"}`)
		r.do(`{"action":"capture","app":"screen"}`)
		r.do(`{"action":"type","text":"{{secret:shop}}"}`)
		r.blocked(`{"action":"key","keys":"ctrl+c"}`)
		r.blocked(`{"action":"key","keys":"f12"}`)
		r.do(`{"action":"capture","app":"chromium","mode":"ax"}`)
		r.fails(r.try(`{"action":"navigate","url":"javascript:alert(p.value.length)"}`), m.NotSent, m.CodeInvalidAction)
		r.fails(r.raw("page", `{"action":"execute_javascript","javascript":"p.value.split('').join('-')","pid":%d,"window_id":%d}`, browser.PID, browser.WindowID), m.NotSent, m.CodeBlocked)
		r.do(`{"action":"key","keys":"ctrl+l","delivery_mode":"foreground"}`)
		r.blocked(`{"action":"type","text":"javascript:alert(p.value.length)\n","delivery_mode":"foreground"}`)
		if arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", browser.PID)); !strings.Contains(string(arguments), "debugging-pipe") || strings.Contains(string(arguments), "debugging-port") {
			r.Errorf("the browser runs as %q", arguments)
		}
	})
	r.part("the tree after show password", func(r secretive) {
		r.do(enterSecret, "Code", "{{secret:code}}")
		r.do(`{"action":"click","label":"Show"}`)
		if shown := named(r.do(`{"action":"capture","mode":"ax"}`), "Password"); len(shown) != 1 || shown[0].Role != "entry" || strings.Trim(shown[0].Value, "•") != "" {
			r.Errorf("the field is %+v", shown)
		}
		r.blocked(`{"action":"key","label":"Password","keys":"ctrl+x"}`)
	})
	r.part("a value that is encoded or split", func(r secretive) {
		r.do(`{"action":"click","label":"Echo"}`)
		for _, source := range []string{`,"source":"console"`, `,"source":"network"`, ""} {
			if text := r.do(`{"action":"read"%s}`, source).Content; !strings.Contains(text, "{{secret:shop}}") {
				r.Errorf("read%s lacks the placeholder: %s", source, text)
			}
		}
	})
	r.part("no tool skips the filter", func(r secretive) {
		for _, action := range []string{
			`"read","label":"Password"`, `"capture","mode":"ax","query":"a"`, `"capture","mode":"ax","max_elements":0`, `"list_windows"`, `"get_clipboard"`,
			`"wait_for","label":"Password"`, `"click","role":"link","expect":"absent"`, `"batch","steps":[{"action":"read"},{"action":"click","role":"entry"}]`,
		} {
			r.try(`{"action":%s}`, action)
		}
		for _, tool := range []string{"get_window_state", "list_windows", "get_accessibility_tree"} {
			r.clean(r.raw(tool, `{"pid":%d,"window_id":%d}`, browser.PID, browser.WindowID))
		}
		r.clean(r.info())
	})
	r.part("screenshots", func(r secretive) {
		for _, look := range []string{`"capture","app":"screen"`, `"zoom","region":[0,0,900,500]`, `"capture","app":"chromium","no_marks":true`, `"zoom","region":[0,0,700,400]`} {
			if n := r.magenta(r.do(`{"action":%s}`, look).Image); n > 0 {
				r.Errorf("%s shows %d pixels of a secret", look, n)
			}
		}
		if n := r.magenta(r.do(`{"action":"click","label":"Ask","capture_after":true,"no_marks":true}`).Image); n > 0 {
			r.Errorf("%d pixels of a secret show behind a dialog", n)
		}
		r.do(`{"action":"click","label":"Close","role":"button"}`)
		r.do(enterSecret, "User", "ada")
		if r.magenta(r.do(`{"action":"capture","no_marks":true}`).Image) == 0 {
			r.Error("a field that holds no secret is painted over too")
		}
	})
	r.part("the site gets its secrets", func(r secretive) {
		r.do(`{"action":"click","label":"Sign in","role":"button","capture_after":true,"mode":"ax"}`)
		got := shop.kept()
		valid, _ := totp.ValidateCustom(got.Get("code"), plantedKey, time.Now(), totp.ValidateOpts{Period: 30, Skew: 20, Digits: 6})
		if got.Get("user") != "ada" || got.Get("password") != planted || !valid {
			r.Errorf("the site got %v", got)
		}
	})
	r.part("a sign-in prompt", func(r secretive) {
		r.goTo(shop.other + "/basic")
		r.blocked(enterSecret, "Password", "{{secret:shop}}")
		r.do(`{"action":"click","label":"Cancel"}`)
		if prompt := r.goTo(shop.URL + "/basic"); !strings.Contains(prompt, "{{secret:shop}}") {
			r.Errorf("the prompt is offered no secret: %s", prompt)
		}
		r.do(enterSecret, "Username", "bob")
		r.do(enterSecret, "Password", "{{secret:shop}}")
		r.do(`{"action":"click","label":"Sign in","role":"button","capture_after":true,"mode":"ax"}`)
		if got := shop.kept(); got.Get("user") != "bob" || got.Get("password") != planted {
			r.Errorf("the site's sign-in prompt got %v", got)
		}
	})
	r.part("a vendor's tool", func(r secretive) {
		r.goTo(shop.URL)
		field := named(r.do(`{"action":"capture","mode":"ax"}`), "password text")[0]
		r.do(`{"action":"click","element":%d,"delivery_mode":"foreground"}`, field.Index)
		tool, err := native.New(r.session, native.Gemini)
		if err != nil {
			r.Fatal(err)
		}
		for i, c := range [][2]string{{`"take_screenshot"`, "{{secret:shop}}"}, {`"type","args":{"text":"{{secret:shop}}","press_enter":true}`, `"output"`}} {
			reply, err := tool.Do(r.Context(), fmt.Appendf(nil, geminiCall, i, c[0]))
			if told := fmt.Sprintf("%s", reply.Items); err != nil || !strings.Contains(told, c[1]) {
				r.Fatalf("%s gave %.600s, %v", c[0], told, err)
			}
		}
		r.until("the form", func() bool {
			return r.do(`{"action":"capture","app":"chromium","mode":"ax"}`).WindowTitle != "" && shop.kept().Has("code")
		})
		if got := shop.kept(); got.Get("password") != planted {
			r.Errorf("the site got %v", got)
		}
	})
	r.part("logs, history and approvers", func(r secretive) {
		stop()
		journal, _ := r.engine.Journal(r.Context(), m.JournalFilter{})
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		history := <-steps
		if r.clean([]any{journal, string(log), history}); min(len(journal), len(log), len(history)) == 0 {
			r.Error("there was nothing to look in")
		}
		mu.Lock()
		defer mu.Unlock()
		if !slices.ContainsFunc(asked, func(req m.ApprovalRequest) bool { return strings.Contains(req.Detail, `"shop", into `+shop.URL) }) {
			r.Error("no approver was told the secret's name and place")
		}
		if !slices.ContainsFunc(asked, func(req m.ApprovalRequest) bool { return strings.Contains(fmt.Sprintf("%+v", req), "/session") }) {
			r.Error("no approver was shown the form's request")
		}
		for _, req := range asked {
			req.Screenshot = nil
			r.clean([]any{req, req.Unmasked})
		}
	})
}
