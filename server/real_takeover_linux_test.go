package server_test

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/server"
)

// behindProxy returns the page's address behind a TLS proxy that serves it under a prefix.
func behindProxy(t *testing.T, origin string) string {
	target, _ := url.Parse(origin)
	transport := &http.Transport{}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = transport
	front := httptest.NewUnstartedServer(http.StripPrefix("/tools/desk", proxy))
	front.EnableHTTP2, front.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	front.Config.ErrorLog = log.New(io.Discard, "", 0) // The browser tries the certificate before it ignores it.
	front.StartTLS()
	t.Cleanup(transport.CloseIdleConnections)
	t.Cleanup(front.Close)
	return front.URL + "/tools/desk/"
}

// signIn plays a model that opens a sign-in form, leaves it to a person, and then looks for what they typed.
func signIn(program string) agenttest.Script {
	return func(_ context.Context, req *agenttest.Request, reply *agenttest.Reply) {
		use := func(args map[string]any) { reply.Call("computer_use", args) }
		switch history := strings.Join(req.Results, "\n"); {
		case len(req.Results) < strings.Count(req.Prompt, "Tidy up") && !strings.Contains(req.Prompt, "Well?"): // A refused turn runs into the next.
			reply.Shell("touch tidied")
		case !strings.Contains(req.Prompt, "Sign in"):
			reply.Say("Heard: " + req.Prompt)
		case history == "":
			use(map[string]any{"action": "launch_app", "app": program})
		case len(req.Results) == 1:
			use(map[string]any{"action": "capture", "app": "Zenity"})
		case len(req.Results) == 2:
			use(map[string]any{"action": "click", "element": 0})
		case !strings.Contains(history, "ask_person: ok") && len(req.Results) < 10:
			seconds := min(1+49*(len(req.Results)-3), 50) // The first wait runs out.
			use(map[string]any{"action": "ask_person", "text": "Please sign in to the shop. I do not have the password.", "seconds": seconds})
		case !strings.Contains(history, "key: "):
			use(map[string]any{"action": "key", "keys": "return"})
		case !strings.Contains(history, "get_clipboard: "):
			use(map[string]any{"action": "get_clipboard"})
		default:
			reply.Say(history)
		}
	}
}

func TestPersonTakesOverFromARealAgentBehindAProxy(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	realtest.Program(t, "x11vnc")
	dir := t.TempDir()
	program, submitted, marker := filepath.Join(dir, "shop"), filepath.Join(dir, "submitted"), filepath.Join(dir, "tidied")
	script := "#!/bin/sh\nexec zenity --forms --title='Sign in' --text='Welcome back to the shop' --add-entry=Name --add-password=Password >" + submitted + "\n"
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	_, recipe := agenttest.Start(t, agenttest.OpenCode, signIn(program))
	args := append(driverArgs(t, nil), "--computer", "--desktop-confine=none", "--desktop-size=800x500", "--allow=cua:launch_app:*", "--allow=cua:key:*")
	serve := startServe(t, append(recipe.Env, givenTokens...), slices.Concat(args, agentArgs(t, "opencode", recipe), []string{"--cwd", dir})...)
	page, browser := behindProxy(t, serve.url), startBrowser(t, nil)
	turn := func(prompt string) <-chan string {
		answer := make(chan string, 1)
		go func() {
			body := `{"model":"opencode","messages":[{"role":"user","content":"` + prompt + `"}]}`
			answer <- serve.want(200, token, chatRoute, body, conversation, "shopping").get("choices.0.message.content")
		}()
		return answer
	}

	answer := turn("Sign in.")
	browser.run(`
		await page.setViewportSize({ width: 1280, height: 860 });
		await page.goto(input[0]);
		await see(".approval", "opencode (shopping)");
		await press("Watch");
		await see("#caption", "Live, and view only");
		await page.waitForFunction(() => document.querySelector("canvas").getContext("2d").getImageData(400, 250, 1, 1).data[0] > 100);`, page+"#token="+adminToken)
	browser.photograph("approvals")
	browser.run(`
		await press("Deny");
		await see(".person", "Please sign in to the shop");
		await page.locator("canvas").click();
		await page.keyboard.type("unheard");`)
	serve.eventually("the agent has to ask again", func() bool { return strings.Contains(serve.log(), "code=person_pending") })
	browser.want(`"ada"`, `
		await press("Take over");
		await see("#caption", "You have the keyboard and the mouse");
		await page.keyboard.type("ada");
		await page.keyboard.press("Control+a");
		await page.keyboard.press("Control+c");
		const clip = page.getByLabel("Text for the desktop's clipboard");
		while (!(await clip.inputValue())) await press("Get its clipboard");
		return clip.inputValue();`)
	browser.run(`
		await press("Tab");
		await page.getByLabel("Text for the desktop's clipboard").fill("пароль ✓");
		await press("Paste there");
		await see("#paste[aria-disabled=false]");`)
	browser.photograph("takeover")
	browser.run(`await page.setViewportSize({ width: 390, height: 800 }); await page.emulateMedia({ colorScheme: "dark" });`)
	browser.photograph("phone")
	browser.run(`
		await page.setViewportSize({ width: 1280, height: 860 });
		await page.waitForFunction(() => document.querySelector("canvas").clientWidth > 600);
		await page.locator("canvas").scrollIntoViewIfNeeded();
		const box = await page.locator("canvas").boundingBox();
		const [right, bottom] = await page.locator("canvas").evaluate((canvas) => { // The form's corner, on a black desktop, is beside OK.
			const isLight = (x, y) => canvas.getContext("2d").getImageData(x, y, 1, 1).data[0] > 100;
			return [[...Array(800).keys()].findLast((x) => isLight(x, 250)), [...Array(500).keys()].findLast((y) => isLight(400, y))];
		});
		await page.mouse.click(box.x + (box.width * (right - 45)) / 800, box.y + (box.height * (bottom - 30)) / 500);
		await page.waitForFunction(() => document.querySelector("canvas").getContext("2d").getImageData(400, 250, 1, 1).data[0] < 100);
		await press("Hand back");
		await see("#caption", "Live, and view only");`)
	history := <-answer
	if got, _ := os.ReadFile(submitted); string(got) != "ada|пароль ✓\n" {
		t.Errorf("the form got %q", got)
	}
	if !strings.Contains(history, "fresh_state_required") || !strings.Contains(history, "the clipboard holds no text") {
		t.Errorf("the agent saw:\n%s", history)
	}

	// The same card has the agent's own command. A pause withdraws it, and a denial's reason is heard.
	answer = turn("Tidy up.")
	browser.run(`await see(".approval", "touch "); await press("Pause"); await gone(".approval"); await see(".what", "Withdrawn: execute");`)
	<-answer
	browser.run(`await press("Resume"); await see("#pause", "Pause");`)
	answer = turn("Tidy up now.")
	browser.run(`await page.getByLabel("Reason for denying").fill("leave my files alone"); await press("Deny");`)
	<-answer
	if heard := <-turn("Well?"); !strings.Contains(heard, "leave my files alone") {
		t.Errorf("the next prompt was: %s", heard)
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("the command ran")
	}
	browser.want("[1,[]]", `await see(".what", "Turn ended"); return [await page.locator(".session").count(), errors];`)
}

func TestPageWithoutNoVNCSaysWhatToInstall(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	r, browser := onDesktops(t, server.Options{NoVNC: t.TempDir()}), startBrowser(t, nil)
	id := r.want(200, token, "POST /v1/desktops", `{}`).get("id")
	width := r.want(200, token, "POST /v1/desktops/"+id+"/actions", captureForm).get("width")
	browser.want(width, `
		await page.goto(input[0]);
		await press("Watch");
		await see("#caption", "apt-get install novnc x11vnc");
		await page.locator("#capture img[src]").evaluate((img) => img.decode());
		return (await page.locator("#capture img").boundingBox()).width;`, r.url+"/#token="+adminToken)
	browser.photograph("no-novnc")
}
