package server_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// command is a running "engine serve".
type command struct {
	caller
	process *exec.Cmd
	banner  string
	logFile string
}

var givenTokens = []string{"DESKHAND_TOKEN=" + token, "DESKHAND_ADMIN_TOKEN=" + adminToken}

// startServe runs the built command with env as its whole environment.
func startServe(t *testing.T, env []string, args ...string) *command {
	dir := t.TempDir()
	c := &command{logFile: filepath.Join(dir, "log")}
	c.process = exec.Command(realtest.Engine(t), append([]string{"serve", "--listen=127.0.0.1:0", "--log-level=debug", "--state-dir", dir}, args...)...)
	c.process.Env = append([]string{"HOME=" + dir, "PATH=/usr/bin:/bin"}, env...)
	log, _ := os.Create(c.logFile)
	defer log.Close()
	c.process.Stderr = log
	stdout, _ := c.process.StdoutPipe()
	if err := c.process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if c.process.ProcessState == nil {
			c.terminate()
		}
		if t.Failed() {
			t.Logf("the engine's log:\n%s", c.log())
		}
	})
	for lines := bufio.NewScanner(stdout); !strings.Contains(c.banner, "API key") && lines.Scan(); {
		c.banner += lines.Text() + "\n"
	}
	url, _, _ := strings.Cut(strings.TrimPrefix(c.banner, "Serving on "), "\n")
	c.caller = newCaller(t, url, &http.Transport{})
	c.want(200, "", "GET /healthz", "")
	return c
}

func (c *command) terminate() {
	c.process.Process.Signal(syscall.SIGTERM)
	if err := c.process.Wait(); err != nil {
		c.Errorf("after SIGTERM: %v", err)
	}
}

func (c *command) log() string {
	text, _ := os.ReadFile(c.logFile)
	return string(text)
}

// agentArgs define a real agent, whose environment must then be the command's.
func agentArgs(t *testing.T, name string, recipe agenttest.Recipe) []string {
	return []string{"--agent", name + "='" + strings.Join(recipe.Argv, "' '") + "'", "--cwd", t.TempDir()}
}

func driverArgs(t *testing.T, desk *desktop.Desktop) []string {
	args := []string{"--driver", "'" + realtest.Cuahost(t) + "'", "--call-timeout=2m", "--start-timeout=2m"}
	for _, variable := range realtest.DriverEnv(t, desk, cuaruntime.Version) {
		args = append(args, "--driver-env", variable)
	}
	return args
}

func startForm(t *testing.T, desk *desktop.Desktop) *realtest.App {
	form := realtest.StartApp(t, desk, "zenity", "--forms", "--title=Sign up", "--text=Create an account", "--add-entry=Name")
	form.WaitWindow(t)
	return form
}

// node runs JavaScript in one Node.js process; see testdata/remote.mjs.
type node struct {
	t   *testing.T
	in  io.Writer
	out *json.Decoder
}

func startNode(t *testing.T, env ...string) *node {
	cmd := exec.Command(realtest.Program(t, "node"), "testdata/remote.mjs", filepath.Join(realtest.Tools(t), "agents", "package.json"))
	cmd.Env, cmd.Stderr = append([]string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}, env...), os.Stderr
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		in.Close()
		cmd.Wait()
	})
	return &node{t, in, json.NewDecoder(out)}
}

// run runs the body of an async function, which has the arguments as the array input.
func (n *node) run(code string, input ...any) gjson.Result {
	n.t.Helper()
	json.NewEncoder(n.in).Encode(map[string]any{"code": code, "input": input})
	var reply struct {
		Value json.RawMessage
		Error string
	}
	if err := n.out.Decode(&reply); err != nil || reply.Error != "" {
		n.t.Fatalf("%s\n%v: %s", code, err, reply.Error)
	}
	return gjson.ParseBytes(reply.Value)
}

// want fails the test unless code returns this JSON.
func (n *node) want(want, code string, input ...any) {
	n.t.Helper()
	if got := n.run(code, input...).Raw; got != want {
		n.t.Errorf("%s\ngave %s, want %s", code, got, want)
	}
}

// startBrowser opens real Chromium as page, on desk or else headless. The test
// must be isolated, so that the browser reaches nothing else.
func startBrowser(t *testing.T, desk *desktop.Desktop) *node {
	var env []string
	if desk != nil {
		env = desk.Environ(nil)
	}
	browser := startNode(t, env...)
	browser.run(`
		const browser = await require("playwright-core").chromium.launch({ executablePath: input[0], headless: input[1] });
		globalThis.cleanUp = () => browser.close();
		// The page must fit on the desktop. The only certificate that it meets is a test's own.
		globalThis.context = await browser.newContext({ viewport: { width: 1120, height: 600 }, ignoreHTTPSErrors: true });
		context.setDefaultTimeout(120_000);
		globalThis.page = await context.newPage();
		globalThis.errors = [];
		page.on("pageerror", (error) => errors.push(error.message));
		page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && errors.push(message.text()));
		globalThis.press = (name) => page.getByRole("button", { name, exact: true }).first().click();
		globalThis.see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
		globalThis.gone = (selector) => page.locator(selector).first().waitFor({ state: "hidden" });`,
		realtest.Program(t, "chromium"), desk == nil)
	return browser
}

// photograph saves the page if DESKHAND_SCREENSHOTS names a folder.
func (n *node) photograph(name string) {
	if dir := os.Getenv("DESKHAND_SCREENSHOTS"); dir != "" {
		n.run(`
			await page.locator("[aria-disabled=true]").first().waitFor({ state: "detached" });
			await page.mouse.move(0, 0);
			await page.waitForTimeout(500); // Pictures load as they come into sight.
			await page.screenshot({ path: input[0], fullPage: page.viewportSize().width < 500 && !(await page.locator(".zoomed").count()) });`, filepath.Join(dir, name+".png"))
	}
}
