package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	planted    = `Zq7 pl&nted/"é+Xk93`
	plantedKey = "JBSWY3DPEHPK3PXP"
)

// secretive is a rig that fails if anything that it is told holds a part of the planted value.
type secretive struct{ *rig }

func (r secretive) clean(told any) {
	r.Helper()
	data, _ := json.Marshal(told)
	for _, part := range []string{"Zq7 pl", "Zq7%20pl", "Zq7+pl", "Xk93", base64.StdEncoding.EncodeToString([]byte(planted))[:16]} {
		if at := bytes.Index(data, []byte(part)); at >= 0 {
			r.Errorf("the secret got out: %s", data[max(at-200, 0):min(at+100, len(data))])
		}
	}
}

func (r secretive) try(action string, args ...any) m.Result {
	r.Helper()
	res := r.rig.try(action, args...)
	bare := res
	bare.Image = nil
	r.clean(bare)
	return res
}

func (r secretive) do(action string, args ...any) m.Result {
	r.Helper()
	res := r.try(action, args...)
	if !res.OK {
		r.Fatal(res.Err())
	}
	return res
}

func (r secretive) blocked(action string, args ...any) {
	r.Helper()
	r.fails(r.try(action, args...), m.NotSent, m.CodeBlocked)
}

// pixels counts those of a part of a picture that pass a test.
func (r secretive) pixels(img *m.Image, in image.Rectangle, test func(red, green, blue uint32) bool) (count int) {
	r.Helper()
	if img == nil {
		r.Fatal("there is no picture")
	}
	decoded, err := picture.Decode(img)
	if err != nil {
		r.Fatal(err)
	}
	in = cmp.Or(in, decoded.Bounds())
	for y := in.Min.Y; y < in.Max.Y; y++ {
		for x := in.Min.X; x < in.Max.X; x++ {
			if red, green, blue, _ := decoded.At(x, y).RGBA(); test(red>>8, green>>8, blue>>8) {
				count++
			}
		}
	}
	return count
}

// signIn draws in magenta wherever it could show a secret.
const signIn = `<!doctype html><meta charset=utf-8><title>Sign in</title><style>input,#echo{color:#f0f;font:bold 24px sans-serif;caret-color:#000}</style>
<form method=post action=/session><label>User <input name=user></label><label>Password <input name=password type=password id=p></label>
<label>Code <input name=code></label><button>Sign in</button></form>
<button onclick="p.type='text';p.style.cssText=''">Show</button>
<button onclick="echo.innerHTML='<b></b> <a href=#></a>';echo.firstChild.append(p.value.slice(0,8));echo.lastChild.append(p.value.slice(8));
 console.error(JSON.stringify(p.value),btoa(unescape(encodeURIComponent(p.value))));fetch('/missing?'+new URLSearchParams({p:p.value}))">Echo</button><p id=echo></p>
<button onclick="d.showModal()">Ask</button><dialog id=d><form method=dialog><button>Close</button></form></dialog>`

func TestASecretReachesOnlyItsSiteAndIsNeverShown(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var posted url.Values
	var asked []m.ApprovalRequest
	handler := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		user, password, _ := req.BasicAuth()
		switch req.URL.Path {
		case "/session":
			req.ParseForm()
			posted = req.PostForm
			io.WriteString(w, "<title>Home</title>Welcome")
		case "/framed":
			fmt.Fprintf(w, `<title>Framed</title><iframe width=900 height=400 src=%q></iframe>`, req.URL.Query().Get("src"))
		case "/basic":
			if posted = (url.Values{"user": {user}, "password": {password}}); password == "" {
				w.Header().Set("WWW-Authenticate", `Basic realm="Shop"`)
				w.WriteHeader(http.StatusUnauthorized)
			}
			io.WriteString(w, "<title>Home</title>Welcome")
		case "/missing":
			http.NotFound(w, req)
		default:
			io.WriteString(w, signIn)
		}
	})
	shop, other := httptest.NewServer(handler), httptest.NewServer(handler)
	t.Cleanup(shop.Close)
	t.Cleanup(other.Close)
	kept := func() url.Values {
		mu.Lock()
		defer mu.Unlock()
		return posted
	}
	file := filepath.Join(t.TempDir(), "password")
	os.WriteFile(file, []byte(planted+"\r\n"), 0o600)
	r := secretive{newRig(t, nil, realtest.Executable, func(c *deskhand.Config) {
		c.PrivateDesktop, c.Policy.Allow = true, []string{approval.PrepareKey} // The form's request is held, and shown.
		c.Approver = approval.Func(func(_ context.Context, req m.ApprovalRequest) (m.Decision, error) {
			mu.Lock()
			defer mu.Unlock()
			asked = append(asked, req)
			return m.Decision{Answer: m.AnswerOnce}, nil
		})
		c.Secrets = []m.Secret{
			{Name: "shop", Site: shop.URL, File: file},
			{Name: "code", Site: shop.URL, Command: []string{"echo", plantedKey}, TOTP: true},
			{Name: "broken", Site: shop.URL, Command: []string{"sh", "-c", `cat "$0"; cat "$0" >&2; exit 3`, file}},
			{Name: "theirs", Site: shop.URL, File: file, Owner: "another"},
		}
	})}
	const enter = `{"action":"set_value","label":%q,"value":%q}`
	open := func(address string) m.Result {
		return r.do(`{"action":"navigate","url":%q,"capture_after":true,"mode":"ax"}`, address)
	}
	r.do(`{"action":"launch_app","app":"chromium","urls":[%q],"capture_after":true,"mode":"ax",
		"arguments":["--no-sandbox","--disable-background-networking","--disable-component-update"]}`, other.URL)

	r.blocked(enter, "Password", "{{secret:shop}}")
	for _, elsewhere := range []string{strings.Replace(shop.URL, "127.0.0.1", "localhost", 1), shop.URL + "/framed?src=" + other.URL} {
		if text := open(elsewhere); strings.Contains(text.Text(), "{{secret:") {
			t.Errorf("%s is offered a secret", elsewhere)
		}
		r.blocked(enter, "Password", "{{secret:shop}}")
	}
	if first := open(shop.URL); !strings.Contains(first.Text(), "{{secret:shop}}") || strings.Contains(first.Text(), "theirs") {
		t.Errorf("the capture does not name the owner's secrets alone: %s", first.Text())
	}
	r.blocked(enter, "User", "{{secret:shop}}")
	r.fails(r.try(enter, "Password", "{{secret:theirs}}"), m.NotSent, m.CodeSecretUnavailable)
	r.fails(r.try(enter, "Password", "{{secret:broken}}"), m.NotSent, m.CodeSecretUnavailable)
	r.fails(r.try(enter, "Password", "{{secret:shop}}\n"), m.NotSent, m.CodeInvalidAction)
	r.fails(r.try(`{"action":"set_clipboard","text":"{{secret:shop}}"}`), m.NotSent, m.CodeInvalidAction)

	// A vendor's tool types at the focus, with the whole screen as its target.
	r.do(`{"action":"click","label":"Password"}`)
	r.do(`{"action":"capture","app":"screen"}`)
	r.do(`{"action":"type","text":"{{secret:shop}}"}`)
	r.blocked(`{"action":"key","keys":"ctrl+c"}`)
	r.blocked(`{"action":"key","keys":"f12"}`)
	r.do(`{"action":"capture","app":"chromium","mode":"ax"}`)
	r.do(`{"action":"key","keys":"ctrl+l","delivery_mode":"foreground"}`)
	r.blocked(`{"action":"type","text":"javascript:alert(p.value.length)\n","delivery_mode":"foreground"}`)
	r.do(enter, "Code", "{{secret:code}}")
	r.do(`{"action":"click","label":"Show"}`)
	r.do(`{"action":"click","label":"Echo"}`)
	r.blocked(`{"action":"key","label":"Password","keys":"ctrl+x"}`)
	for _, source := range []string{"console", "network"} {
		if log := r.do(`{"action":"read","source":%q}`, source).Content; !strings.Contains(log, "{{secret:shop}}") {
			t.Errorf("the %s lacks the placeholder: %s", source, log)
		}
	}
	r.do(`{"action":"read"}`)
	magenta := func(img *m.Image) int {
		return r.pixels(img, image.Rectangle{}, func(red, green, blue uint32) bool { return red > 200 && green < 80 && blue > 200 })
	}
	for _, look := range []string{`"capture","app":"screen"`, `"zoom","region":[0,0,900,500]`, `"capture","app":"chromium","no_marks":true`, `"zoom","region":[0,0,700,400]`} {
		if n := magenta(r.do(`{"action":%s}`, look).Image); n > 0 {
			t.Errorf("%s shows %d pixels of a secret", look, n)
		}
	}
	if n := magenta(r.do(`{"action":"click","label":"Ask","capture_after":true,"no_marks":true}`).Image); n > 0 {
		t.Errorf("%d pixels of a secret show behind a dialog", n)
	}
	r.do(`{"action":"click","label":"Close","role":"button"}`)
	r.do(enter, "User", "ada")
	if magenta(r.do(`{"action":"capture","no_marks":true}`).Image) == 0 {
		t.Error("a field that holds no secret is painted over too")
	}
	r.do(`{"action":"click","label":"Sign in","role":"button","capture_after":true,"mode":"ax"}`)
	got := kept()
	valid, _ := totp.ValidateCustom(got.Get("code"), plantedKey, time.Now(), totp.ValidateOpts{Period: 30, Skew: 20, Digits: 6})
	if got.Get("user") != "ada" || got.Get("password") != planted || !valid {
		t.Errorf("the site got %v", got)
	}

	open(other.URL + "/basic")
	r.blocked(enter, "Password", "{{secret:shop}}")
	r.do(`{"action":"click","label":"Cancel"}`)
	open(shop.URL + "/basic")
	r.do(enter, "Username", "bob")
	r.do(enter, "Password", "{{secret:shop}}")
	r.do(`{"action":"click","label":"Sign in","role":"button","capture_after":true,"mode":"ax"}`)
	if got := kept(); got.Get("user") != "bob" || got.Get("password") != planted {
		t.Errorf("the site's sign-in prompt got %v", got)
	}

	journal, _ := r.engine.Journal(t.Context(), m.JournalFilter{})
	r.clean(journal)
	mu.Lock()
	defer mu.Unlock()
	if !slices.ContainsFunc(asked, func(req m.ApprovalRequest) bool { return strings.Contains(req.Detail, `"shop", into `+shop.URL) }) {
		t.Error("no approver was told the secret's name and place")
	}
	if !slices.ContainsFunc(asked, func(req m.ApprovalRequest) bool { return strings.Contains(fmt.Sprintf("%+v", req), "/session") }) {
		t.Error("no approver was shown the form's request")
	}
	for _, req := range asked {
		req.Screenshot = nil
		r.clean(req)
	}
}

func TestASecretReachesOnlyItsProgram(t *testing.T) {
	t.Setenv("PLANTED_WORD", planted)
	r := secretive{newRig(t, nil, realtest.Executable, func(c *deskhand.Config) {
		c.PrivateDesktop, c.Desktop = true, m.DesktopOptions{Confine: m.ConfineFiles, Home: m.FreshHome}
		c.Secrets = []m.Secret{{Name: "form", App: "zenity", Env: "PLANTED_WORD"}, {Name: "vault", App: "keepassxc", Env: "PLANTED_WORD"}}
	})}
	own := []m.Secret{{Name: "pin", App: "zenity", Value: "Xk93-pin", AnyField: true}}
	if err := r.session.Configure(t.Context(), deskhand.SessionOptions{Secrets: own}); err != nil {
		t.Fatal(err)
	}
	r.try(`{"action":"launch_app","app":"sh","arguments":["-c",%q]}`,
		`env >~/env; zenity --forms --title=keepassxc --add-entry=Name --add-password=Password >~/part; mv ~/part ~/kept`)
	window := r.window("keepassxc")
	form := r.capture(window, "OK")
	if text := form.Text(); !strings.Contains(text, "{{secret:form}}") || strings.Contains(text, "vault") {
		t.Errorf("the capture does not name this program's secrets alone: %s", text)
	}
	name, password := named(form, "text")[0], named(form, "password text")[0]
	const enter = `{"action":"type","element":%d,"text":%q}`
	r.blocked(enter, password.Index, "{{secret:vault}}")
	r.blocked(enter, name.Index, "{{secret:form}}")
	r.do(enter, name.Index, "{{secret:pin}}")
	r.do(`{"action":"click","element":%d}`, password.Index)
	r.do(`{"action":"type","text":"{{secret:form}}"}`)
	r.blocked(`{"action":"key","element":%d,"keys":"ctrl+c"}`, name.Index)
	r.blocked(`{"action":"right_click","element":%d}`, name.Index)
	r.do(`{"action":"read"}`)
	field := image.Rect(0, 0, name.Bounds.Width, name.Bounds.Height).Add(image.Pt(name.Bounds.X, name.Bounds.Y))
	shot := r.do(`{"action":"capture","mode":"vision","pid":%d,"window_id":%d}`, window.PID, window.WindowID).Image
	if n := r.pixels(shot, field, func(red, _, _ uint32) bool { return red != uint32(picture.CoverColour.Y) }); n > 0 {
		t.Errorf("%d pixels of the field are not painted over", n)
	}
	r.clean(r.raw("get_window_state", `{"pid":%d,"window_id":%d}`, window.PID, window.WindowID))
	r.do(`{"action":"click","element":%d}`, named(r.capture(window, "OK"), "OK")[0].Index)

	written := func(name string) string {
		var data []byte
		r.until("the file "+name, func() bool {
			content, _, err := r.session.GetFile(t.Context(), name)
			if err == nil {
				defer content.Close()
				data, _ = io.ReadAll(content)
			}
			return len(data) > 0
		})
		return string(data)
	}
	if got, want := written("kept"), "Xk93-pin|"+planted+"\n"; got != want {
		t.Errorf("the form printed %q, want %q", got, want)
	}
	if strings.Contains(written("env"), "PLANTED_WORD") {
		t.Error("an app inherited the secret's variable")
	}
}

func TestASecretUnlocksKeePassXC(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	database := filepath.Join(dir, "Vault.kdbx")
	for _, args := range [][]string{{"db-create", "--set-password", "--decryption-time=100", database}, {"add", database, "Treasure"}} {
		cli := exec.CommandContext(t.Context(), realtest.Program(t, "keepassxc-cli"), args...)
		cli.Stdin, cli.Env = strings.NewReader(planted+"\n"+planted+"\n"), []string{"HOME=" + dir, "LANG=C.UTF-8"}
		if said, err := cli.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
	}
	r := secretive{newRig(t, nil, realtest.Executable, func(c *deskhand.Config) {
		c.PrivateDesktop, c.Desktop.Home = true, m.FreshHome
		c.Secrets = []m.Secret{{Name: "vault", App: realtest.Program(t, "keepassxc"), Value: planted}}
	})}
	r.do(`{"action":"launch_app","app":"keepassxc","arguments":[%q]}`, database)
	window := r.window("Locked")
	if locked := r.capture(window, "Unlock"); len(named(locked, "password text")) == 0 {
		t.Errorf("Qt's password field is not listed as one: %s", locked.Text())
	}
	r.do(`{"action":"type","text":"{{secret:vault}}"}`)
	r.do(`{"action":"key","keys":"ctrl+h"}`) // It shows the password.
	shown := r.do(`{"action":"capture","app":"keepassxc","no_marks":true}`)
	if r.pixels(shown.Image, image.Rectangle{}, func(red, _, _ uint32) bool { return red == uint32(picture.CoverColour.Y) }) < 5000 {
		t.Error("the field is not painted over")
	}
	r.do(`{"action":"read"}`)
	r.blocked(`{"action":"key","keys":"ctrl+c"}`)
	r.do(`{"action":"key","keys":"return"}`)
	r.capture(window, "Treasure")
}
