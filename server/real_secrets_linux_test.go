package server_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/leaktest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// wantNoLeakIn looks in each file of a folder.
func wantNoLeakIn(t *testing.T, dir string, find func([]byte) string) {
	t.Helper()
	filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			if found := find(data); found != "" {
				t.Errorf("%s has a secret: %s", path, found)
			}
		}
		return nil
	})
}

func TestAPersonGivesSecretsThroughAFleet(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	f, browser := startFleet(t, nil, "--allow=cua:*"), startBrowser(t, nil)
	f.addNode("a")
	id := f.want(200, token, "POST /v1/desktops", `{}`).get("id")
	desktop := "/v1/desktops/" + id
	f.want(200, token, "PUT "+desktop+"/files/form.sh", "zenity --forms --add-entry=Code --add-password=Password > part; mv part submitted\n")
	f.want(200, token, "PUT "+desktop+"/files/submitted", "")
	f.act(desktop, "", `{"action":"launch_app","app":"sh","arguments":["form.sh"]}`)
	f.until("the form", func() bool {
		return strings.Contains(f.want(200, token, "POST "+desktop+"/actions", captureForm).body, `"OK"`)
	})
	fill := func(label string, give func()) {
		ask := `{"action":"ask_person","text":"It is <b>needed</b>","seconds":%v,"label":"` + label + `"}`
		f.act(desktop, "person_pending", fmt.Sprintf(ask, 0.1))
		give()
		placeholder := f.act(desktop, "", fmt.Sprintf(ask, 60)).get("content")
		filled := f.act(desktop, "", fmt.Sprintf(`{"action":"set_value","label":%q,"value":%q,"capture_after":true,"mode":"ax"}`, label, placeholder))
		if found := leaktest.Find([]byte(filled.body)); found != "" {
			t.Errorf("the agent was told %s", found)
		}
	}
	fill("Password", func() {
		browser.run(`
			await page.goto(input[0]);
			await see(".secret h3", "the program /usr/bin/zenity");
			await see(".secret blockquote", "It is <b>needed</b>");`, f.url+"/#token="+adminToken)
		browser.photograph("secret")
		browser.want("[]", `
			await page.locator(".secret input[type=password]").fill(input[0]);
			await page.keyboard.press("Enter");
			await gone(".secret");
			return errors;`, leaktest.Value)
	})
	fill("Code", func() {
		f.prints(`the secret "Code" for /usr/bin/zenity`, "sessions")
		give := f.engine(t, "sessions", "give", id)
		give.Stdin = strings.NewReader("Quokka-7\r\n")
		f.must(give.Run())
		f.prints("not asking", "sessions", "give", id)
	})
	f.act(desktop, "", `{"action":"click","label":"OK"}`)
	submitted := func() string { return f.want(200, token, "GET "+desktop+"/files/submitted", "").body }
	if f.until("the form's answer", func() bool { return submitted() != "" }); submitted() != "Quokka-7|"+leaktest.Value+"\n" {
		t.Errorf("the form gave %q", submitted())
	}
	f.want(204, token, "DELETE "+desktop, "")
	wantNoLeakIn(t, f.stateDir, leaktest.Find)
	wantNoLeakIn(t, filepath.Dir(f.logFile), leaktest.Find)
}

// gitea is a real one, whose user ada needs the planted password and a one-time code.
type gitea struct {
	url, key string

	mu       sync.Mutex
	code     string // the last that it was sent
	signedIn bool   // it has shown someone ada's own settings
}

func startGitea(t *testing.T) *gitea {
	g, dir := new(gitea), t.TempDir()
	socket, config := filepath.Join(dir, "s"), filepath.Join(dir, "app.ini")
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	t.Cleanup(transport.CloseIdleConnections)
	front := httptest.NewServer(&httputil.ReverseProxy{Transport: transport, Rewrite: g.noteRequest, ModifyResponse: g.noteResponse})
	t.Cleanup(front.Close)
	g.url = front.URL
	os.WriteFile(config, fmt.Appendf(nil, "WORK_PATH = %s\nI_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n"+
		"[server]\nPROTOCOL = http+unix\nHTTP_ADDR = %s\nROOT_URL = %s/\nOFFLINE_MODE = true\nDISABLE_SSH = true\n"+
		"[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n[cron.update_checker]\nENABLED = false\n", dir, socket, g.url), 0o600)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(realtest.Tools(t), "webapps/gitea/bin/gitea"), append([]string{"--config", config}, args...)...)
		cmd.Env = []string{"HOME=" + dir, "PATH=" + filepath.Dir(cmd.Path) + ":/usr/bin:/bin"}
		return cmd
	}
	for _, args := range [][]string{{"migrate"}, {"admin", "user", "create", "--must-change-password=false", "--email=ada@example.test", "--username=ada", "--password", leaktest.Value}} {
		if said, err := command(args...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v: %s", args[0], err, said)
		}
	}
	web := command("web")
	c := newCaller(t, g.url, &http.Transport{})
	c.must(web.Start())
	t.Cleanup(func() { web.Wait() })
	c.eventually("Gitea listens", func() bool { _, err := os.Stat(socket); return err == nil })
	g.enrol(c)
	return g
}

func (g *gitea) noteRequest(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host
	if r.In.Method == http.MethodPost && r.In.URL.Path == "/user/two_factor" {
		body, _ := io.ReadAll(r.In.Body)
		r.Out.Body = io.NopCloser(bytes.NewReader(body))
		form, _ := url.ParseQuery(string(body))
		g.mu.Lock()
		defer g.mu.Unlock()
		g.code = form.Get("passcode")
	}
}

func (g *gitea) noteResponse(res *http.Response) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.signedIn = g.signedIn || res.Request.URL.Path == "/user/settings" && res.StatusCode == http.StatusOK
	return nil
}

// enrol turns on one-time codes as ada would, since Gitea has no command for that.
func (g *gitea) enrol(c caller) {
	c.http.Jar, _ = cookiejar.New(nil)
	submit := func(path string, fields func(page string) url.Values) {
		page := c.want(200, "", "GET "+path, "").body
		form := fields(page)
		if csrf := regexp.MustCompile(`name="_csrf" value="(.*?)"`).FindStringSubmatch(page); csrf != nil {
			form.Set("_csrf", csrf[1])
		}
		res, err := c.http.PostForm(g.url+path, form)
		c.must(err)
		res.Body.Close()
	}
	submit("/user/login", func(string) url.Values { return url.Values{"user_name": {"ada"}, "password": {leaktest.Value}} })
	submit("/user/settings/security/two_factor/enroll", func(page string) url.Values {
		g.key = regexp.MustCompile(`\b[A-Z2-7]{64}\b`).FindString(page)
		code, err := totp.GenerateCode(g.key, time.Now())
		c.must(err)
		return url.Values{"passcode": {code}}
	})
}

var dataURL = regexp.MustCompile(`data:image/\w+;base64,([\w+/=]+)`)

// picturesIn returns the text of each picture that is in a request to a model, and the rest of that request.
func picturesIn(t *testing.T, body []byte) (texts [][]byte, rest []byte) {
	for _, found := range dataURL.FindAllSubmatch(body, -1) {
		picture, _, err := image.Decode(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(found[1])))
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, leaktest.Read(t, picture))
	}
	return texts, dataURL.ReplaceAll(body, nil)
}

func TestRealAgentSignsInToGiteaAndUnlocksKeePassXC(t *testing.T) {
	if os.Getenv("DESKHAND_WEBAPPS") == "" {
		t.Skip("it needs Gitea; run make webapps")
	}
	if !agenttest.Isolated(t) {
		return
	}
	site, vault, dir := startGitea(t), leaktest.Vault(t), t.TempDir()
	type args = map[string]any
	look := func(step args) args {
		step["capture_after"], step["no_marks"], step["force_image"] = true, true, true
		return step
	}
	await := func(label string) args { return args{"action": "wait_for", "label": label, "seconds": 30} }
	screen := args{"action": "capture", "app": "screen"}
	signIn := []args{
		look(args{"action": "launch_app", "app": "chromium", "urls": []string{site.url + "/user/login"},
			"arguments": []string{"--no-sandbox", "--disable-background-networking", "--disable-component-update"}}),
		{"action": "set_value", "label": "Username or Email Address", "value": "ada"},
		look(args{"action": "type", "role": "password", "text": "{{secret:gitea}}"}),
		look(args{"action": "key", "role": "password", "keys": "return"}),
		look(args{"action": "set_value", "label": "Passcode", "value": "{{secret:gitea-code}}"}),
		screen,
		{"action": "capture", "app": "chromium", "mode": "ax"},
		look(args{"action": "click", "label": "Verify"}),
		{"action": "read", "source": "network"},
		look(args{"action": "navigate", "url": site.url + "/user/settings"}),
	}
	unlock := func(password string) []args {
		return []args{
			{"action": "launch_app", "app": "keepassxc", "arguments": []string{vault}},
			{"action": "wait_for", "title": "Locked", "seconds": 30},
			{"action": "capture", "title": "Locked", "mode": "ax"},
			{"action": "type", "text": password},
			look(args{"action": "key", "keys": "ctrl+h"}), // It shows the password.
			{"action": "read"},
			screen,
			{"action": "capture", "title": "Locked", "mode": "ax"},
			{"action": "key", "keys": "return"},
			await("Treasure"),
			{"action": "capture"},
		}
	}
	model, recipe := agenttest.Start(t, agenttest.OpenCode, func(_ context.Context, req *agenttest.Request, reply *agenttest.Reply) {
		steps := slices.Concat(signIn, unlock("{{secret:vault}}"))
		if strings.Contains(req.Prompt, "plainly") {
			steps = unlock(leaktest.Value)[:5]
		}
		if done := len(req.Results); done < len(steps) {
			reply.Call("computer_use", steps[done])
		} else {
			reply.Say(strings.Join(req.Results, "\n\n"))
		}
	})

	var mu sync.Mutex
	var spans []byte
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		spans = append(spans, body...)
	}))
	defer collector.Close()
	config := filepath.Join(dir, "config.yaml")
	os.WriteFile(filepath.Join(dir, "key"), []byte(site.key+"\n"), 0o600)
	os.WriteFile(filepath.Join(dir, "vault"), []byte(leaktest.Value+"\n"), 0o600)
	os.WriteFile(config, fmt.Appendf(nil, "secrets:\n  gitea: {site: %q, env: GITEA_WORD}\n  gitea-code: {site: %[1]q, file: key, totp: true}\n"+
		"  vault: {app: keepassxc, command: cat %s/vault}\n", site.url, dir), 0o600)
	env := slices.Concat(recipe.Env, givenTokens, []string{"GITEA_WORD=" + leaktest.Value, "OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, "OTEL_EXPORTER_OTLP_PROTOCOL=http/json"})
	flags := slices.Concat(driverArgs(t, nil), agentArgs(t, "opencode", recipe), []string{"--config", config, "--computer", "--desktop=private", "--desktop-confine=none", "--allow=cua:*"})
	turn := func(serve *command, prompt string) string {
		body := `{"model":"opencode","messages":[{"role":"user","content":"` + prompt + `"}]}`
		return serve.want(200, token, chatRoute, body, conversation, "signing-in").get("choices.0.message.content")
	}

	serve := startServe(t, env, flags...)
	told := turn(serve, "Sign in.")
	site.mu.Lock()
	code, signedIn := site.code, site.signedIn
	site.mu.Unlock()
	if !signedIn || code == "" || !strings.Contains(told, `"Treasure"`) {
		t.Fatalf("Gitea let it in: %v; the agent was told:\n%s", signedIn, told)
	}
	codeOrKey := regexp.MustCompile(`(?:^|[^\w.+/-])` + code + `\b|` + site.key)
	find := func(data []byte) string { return leaktest.Find(data) + string(codeOrKey.Find(data)) }
	wantNoLeak := func(where string, data []byte) {
		t.Helper()
		if found := find(data); found != "" || len(data) == 0 {
			t.Errorf("%s, of %d bytes, has a secret: %s", where, len(data), found)
		}
	}
	if heirs := leaktest.Heirs("GITEA_WORD=", serve.process.Process.Pid); heirs != nil {
		t.Errorf("these have the secret's variable: %s", heirs)
	}
	requests := model.Requests()
	pictures, text := picturesIn(t, requests[len(requests)-1].Body)
	wantNoLeak("what the model was sent", text)
	session := "/v1/sessions/" + serve.admin("/v1/sessions").get("sessions.0.id")
	timeline := serve.admin(session + "/timeline?limit=1000")
	wantNoLeak("the history", []byte(timeline.body))
	for _, version := range regexp.MustCompile(`"version":"?(\w+)`).FindAllStringSubmatch(timeline.body, -1) {
		picture, _, err := image.Decode(strings.NewReader(serve.admin("/v1/pictures/" + version[1]).body))
		serve.must(err)
		pictures = append(pictures, leaktest.Read(t, picture))
	}
	wantNoLeak("a picture", bytes.Join(pictures, nil))
	wantNoLeak("the metrics", regexp.MustCompile(`(?m) \S+$`).ReplaceAll([]byte(serve.admin("/metrics").body), nil))
	stateDir := filepath.Dir(serve.logFile) // It has the log too.
	wantNoLeakIn(t, stateDir, find)
	serve.terminate()
	wantNoLeakIn(t, stateDir, find)
	mu.Lock()
	wantNoLeak("the trace", spans)
	t.Logf("looked in %d pictures, %d bytes of the model's, %d of the log and %d of the trace", len(pictures), len(text), len(serve.log()), len(spans))
	mu.Unlock()

	// The same steps with the password as ordinary text prove that it would have been seen.
	turn(startServe(t, env, flags...), "Unlock it plainly.")
	requests = model.Requests()
	if pictures, _ = picturesIn(t, requests[len(requests)-1].Body); leaktest.Find(bytes.Join(pictures, nil)) == "" {
		t.Errorf("OCR does not find a password that is shown: %s", pictures)
	}
}
