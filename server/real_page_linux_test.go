package server_test

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/computer"
	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

func TestPageInARealBrowser(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	const markup = `<img src=x onerror="alert(1)"><b>bold</b>`
	r, browser := newRig(t, setup{tcp: true}), startBrowser(t, nil)
	r.driver.AddWindow(sim.Window{App: "Odd", Title: markup + strings.Repeat("W", 80), Fields: []sim.Field{{Label: markup}}, Buttons: []string{"OK"}})
	client := r.mcp(token, nil)
	bounds := client.want("", `{"action":"capture","app":"Odd"}`).Elements[0].Bounds

	// Only the admin token signs in.
	browser.run(`
		await page.goto(input[0]);
		await page.getByLabel("Admin token").fill(input[1]);
		await page.keyboard.press("Enter");
		await page.getByText("That is not the admin token").waitFor();`, r.url, token)
	for _, unsendable := range []string{"admin’secret", "аdmin+secret"} {
		browser.want("0", `
			await page.reload();
			await page.getByLabel("Admin token").fill(input[0]);
			await page.keyboard.press("Enter");
			await page.getByText("That is not the admin token").waitFor();
			return page.evaluate(() => sessionStorage.length);`, unsendable)
	}
	browser.photograph("sign-in")
	browser.want(strconv.Quote(r.url+"/"), `
		await page.goto(input[0]);
		await page.getByText("Nothing needs your approval").waitFor();
		return page.url();`, r.url+"/#token="+adminToken)

	// The request is text, the outline lies on the target, and a phone shows it all.
	click := client.start(t.Context(), clickName)
	browser.want(fmt.Sprintf(`[%q,2,0,[%d,%d,%d,%d]]`, computer.PageTitle+" (1)", bounds.X, bounds.Y, bounds.Width, bounds.Height), `
		await page.locator(".approval img[src]").evaluate((img) => img.decode());
		const width = await page.locator(".approval img").evaluate((img) => img.naturalWidth);
		const [shot, box] = await Promise.all([".shot", ".target"].map((part) => page.locator(part).boundingBox()));
		const outline = [box.x - shot.x, box.y - shot.y, box.width, box.height].map((n) => Math.round((n * width) / shot.width));
		return [await page.title(), await page.locator(".approval :is(h3, dd)", { hasText: input[0] }).count(), await page.locator("main b").count(), outline];`, markup)
	browser.want("true", `
		await page.setViewportSize({ width: 360, height: 740 });
		return page.locator("html").evaluate((html) => html.scrollWidth <= 360);`)
	browser.photograph("markup")

	browser.run(`await page.getByLabel("Reason for denying").fill("not now"); await see("[value=deny][aria-disabled=false]"); await page.keyboard.press("Enter");`)
	if res := <-click; res.Code != messages.CodeApprovalDenied || !strings.Contains(res.Message, "not now") {
		t.Errorf("denied: %+v", res)
	}

	// Masked text reaches the page only when it is asked for.
	r.driver.AddWindow(sim.SignUpForm())
	client.want("", captureForm)
	browser.run(`await page.locator(".approval").waitFor({ state: "detached" });`)
	typing := client.start(t.Context(), `{"action":"type","text":"hunter2"}`)
	browser.want("0", `await page.locator(".approval").waitFor(); return page.getByText("hunter2").count();`)
	browser.run(`await page.getByText("Reveal the masked text").click(); await page.getByText("hunter2").waitFor(); await press("Deny");`)
	<-typing

	// Each way to allow, by keyboard alone, with its grant revoked.
	for tabs, grant := range []string{"", "Session mcp-", "Always"} {
		browser.run(`await page.locator(".approval").waitFor({ state: "detached" });`)
		click = client.start(t.Context(), clickName)
		browser.run(`
			await page.locator(".approval button[aria-disabled=false]").first().waitFor();
			await page.locator("#waiting").focus();
			const focused = () => page.locator(".answers button:focus").count();
			while (!(await focused())) await page.keyboard.press("Tab");
			for (let i = 0; i < input[0]; i++) await page.keyboard.press("Tab");
			await page.keyboard.press("Enter");`, tabs)
		if res := <-click; !res.OK {
			t.Fatalf("allowed: %+v", res)
		}
		if grant != "" {
			browser.run(`
				await page.getByRole("button", { name: "Grants" }).click();
				await page.locator(".grant", { hasText: input[0] }).getByRole("button", { name: "Revoke" }).click();
				await page.locator(".grant").waitFor({ state: "detached" });`, grant)
		}
	}
	r.wantEffects(3)

	// The second click of a double click comes when the button says "Resume".
	browser.run(`
		await page.getByRole("button", { name: "Sessions" }).click();
		await page.getByRole("button", { name: "Pause" }).dblclick();
		await see(".session .badge", "Paused");
		await see("[value=pause][aria-disabled=false]", "Resume");
		await page.mouse.down({ clickCount: 2 });
		await page.mouse.up({ clickCount: 2 });
		await page.waitForResponse(/overview/);`)
	client.want(messages.CodeHumanHasControl, clickName)
	browser.run(`await press("Resume"); await see(".badge", "Ready"); await page.reload(); await press("Open"); await see(".timeline", "Resumed");`)
	client.want(messages.CodeFreshStateRequired, clickName)
	browser.want("[0,0,[]]", `
		await press("Sign out");
		await see("#sign-in");
		return [await page.evaluate(() => sessionStorage.length), await page.locator(".session, .timeline li").count(), errors];`)
}

func TestWindowThatShowsThePageTakesNoInput(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	desk := realtest.Desktop(t)
	serve := startServe(t, givenTokens, append(driverArgs(t, desk), "--allow=cua:*")...)
	browser, client := startBrowser(t, desk), serve.mcp(token, nil)
	captureTitled := func(title string) string {
		for { // Chromium renames its window a moment after its page.
			for _, window := range client.want("", `{"action":"list_windows"}`).Windows {
				if strings.Contains(window.Title, title) {
					return fmt.Sprintf(`{"action":"capture","mode":"vision","pid":%d,"window_id":%d}`, window.PID, window.WindowID)
				}
			}
			client.want("", `{"action":"wait","seconds":0.1}`)
		}
	}
	const click = `{"action":"click","coordinate":[300,400],"delivery_mode":"foreground"}`
	browser.run(`await page.setContent("<title>Harmless</title><script>onclick = () => document.write('clicked')</script>");`)
	client.want("", captureTitled("Harmless"))
	client.want("", click)

	browser.run(`
		await page.getByText("clicked").waitFor();
		await page.goto(input[0]);
		await page.getByText("Live", { exact: true }).waitFor();
		await page.evaluate(() => (onclick = onkeydown = () => (window.touched = true)));`, serve.url+"/#token="+adminToken)
	capturePage := captureTitled(computer.PageTitle)
	client.want(messages.CodeBlocked, click) // The window was captured before it showed the page.
	client.want("", capturePage)
	client.want(messages.CodeBlocked, click)
	client.want(messages.CodeBlocked, `{"action":"key","keys":"Return"}`)
	browser.want("false", `return page.evaluate(() => "touched" in window);`)
}

func TestPageThatALaunchedBrowserOpensTakesNoInput(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	serve := startServe(t, givenTokens, append(driverArgs(t, realtest.Desktop(t)), "--allow=cua:*")...)
	client := serve.mcp(token, nil)
	client.want("", fmt.Sprintf(`{"action":"navigate","url":%q}`, serve.url+"/#token="+adminToken))
	client.want("", `{"action":"wait_for","label":"Sign out","seconds":30}`)
	for range 2 { // Its title is known without a capture too.
		for _, action := range []string{
			`{"action":"click","label":"Sign out"}`, `{"action":"key","keys":"tab"}`, `{"action":"key","keys":"f12","delivery_mode":"foreground"}`,
		} {
			client.want(messages.CodeBlocked, action)
		}
		client.want("", `{"action":"capture"}`)
	}
	client.want(messages.CodeInvalidAction, `{"action":"navigate","url":"javascript:document.title=''"}`)
}

// fillIn plays a model that looks again whenever an action fails.
func fillIn(_ context.Context, req *agenttest.Request, reply *agenttest.Reply) {
	var screen, last string
	for _, last = range req.Results {
		if strings.HasPrefix(last, "capture: ok") {
			screen = last
		}
	}
	index := func(pattern string) string {
		return regexp.MustCompile(`\[(\d+)\] ` + pattern).FindStringSubmatch(screen)[1]
	}
	switch history := strings.Join(req.Results, "\n"); {
	case strings.Contains(history, "click: ok") || len(req.Results) > 10:
		reply.Say(history)
	case screen == "" || strings.Contains(last, ": failed"):
		reply.Call("computer_use", map[string]any{"action": "capture", "app": "Zenity"})
	case !strings.Contains(history, "set_value: ok"):
		reply.Call("computer_use", map[string]any{"action": "set_value", "element": gjson.Parse(index(`(?:text|entry)`)).Int(), "value": "Hello from OpenCode"})
	default:
		reply.Call("computer_use", map[string]any{"action": "click", "element": gjson.Parse(index(`[a-z ]+"OK"`)).Int()})
	}
}

func TestRealAgentFillsInTheRealFormThroughADriverKill(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	desk := realtest.Desktop(t)
	form, browser := startForm(t, desk), startBrowser(t, nil)
	_, recipe := agenttest.Start(t, agenttest.OpenCode, fillIn)
	args := append(driverArgs(t, desk), "--computer")
	serve := startServe(t, append(recipe.Env, givenTokens...), append(args, agentArgs(t, "opencode", recipe)...)...)
	browser.run(`await page.goto(input[0]);`, serve.url+"/#token="+adminToken)

	answer := make(chan string, 1)
	go func() {
		res, err := serve.openAI().Chat.Completions.New(t.Context(), ask("opencode", "Sign me up."))
		if err != nil {
			answer <- err.Error()
			return
		}
		answer <- res.Choices[0].Message.Content
	}()
	browser.run(`await page.locator(".approval", { hasText: "Hello from OpenCode" }).waitFor(); await press("Allow for session");`)

	// The driver dies while the click waits, so its approval is for a capture that is no more.
	browser.run(`await page.locator(".approval", { hasText: "“OK”" }).waitFor(); await press("Open");`)
	waiting := serve.admin("/v1/approvals")
	if serve.admin("/v1/approvals/"+waiting.get("approvals.0.id")+"/screenshot").body == serve.admin("/v1/sessions/"+waiting.get("approvals.0.session")+"/screenshot").body {
		t.Error("the request shows the form as it was before the typing")
	}
	driver := serve.admin("/v1/sessions").getInt("sessions.0.driver_pid")
	if driver <= 0 {
		t.Fatal("the session has no driver")
	}
	serve.must(syscall.Kill(driver, syscall.SIGKILL))
	browser.run(`
		await page.getByText("Driver restarted").waitFor();
		await press("Allow once");
		await page.locator(".timeline", { hasText: "“OK”: target changed" }).waitFor();
		await page.locator(".approval:has(img[src]):has(button[aria-disabled=false])", { hasText: "“OK”" }).waitFor();`)
	browser.photograph("restart")
	browser.run(`await press("Allow once");`)

	history := <-answer
	if submitted, code := form.Wait(t); submitted != "Hello from OpenCode\n" || code != 0 || !strings.Contains(history, "click: failed, not_sent") {
		t.Errorf("the form gave %q and exit code %d, after:\n%s", submitted, code, history)
	}
	metrics := serve.admin("/metrics").body
	for _, line := range []string{`deskhand_approvals_total{answer="once"} 2`, `deskhand_approvals_total{answer="session"} 1`, "deskhand_driver_restarts_total 1"} {
		if !strings.Contains(metrics, line+"\n") {
			t.Errorf("%s is not among:\n%s", line, metrics)
		}
	}
}
