package server_test

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestPageSaysWhoAsksAndWhatWillHappen(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	r, browser := newRig(t, setup{tcp: true}), startBrowser(t, nil)
	long := "first " + strings.Repeat("middle ", 500) + "last words"
	asking, leave := context.WithCancel(t.Context())
	for name, action := range map[string]string{
		"clears":  `{"action":"set_value","element":0,"value":""}`,
		"drags":   `{"action":"drag","from_element":0,"to_element":4,"delivery_mode":"foreground"}`,
		"writes":  `{"action":"set_value","element":0,"value":"` + long + `"}`,
		"reaches": clickName,
		"keys":    `{"action":"key","keys":"ctrl+s","delivery_mode":"foreground"}`,
	} {
		client := r.mcpAs(name, token, nil)
		client.want("", captureForm)
		client.start(asking, action)
	}

	// The browser's clock is an hour fast. The simulator has no element that is out of view, so one loses its bounds on the way.
	browser.run(`
		await page.route(/overview/, async (route) => {
			const json = await (await route.fetch()).json();
			delete json.approvals.find(({ client }) => client === "reaches")?.element.bounds;
			await route.fulfill({ json });
		});
		await page.clock.setFixedTime(Date.now() + 3600e3);
		await page.goto(input[0]);
		await see("#count", "5 waiting");
		globalThis.card = (name) => page.locator(".approval", { has: page.getByRole("button", { name, exact: true }) });`, r.url+"/#token="+adminToken)
	browser.want(`["Clear field “Name”","Drag field “Name” to button “OK”","Press ctrl+s",2,1,true,0,true]`, `
		return [
			...(await Promise.all(["clears", "drags", "keys"].map((name) => card(name).locator("h3").innerText()))),
			await card("drags").locator(".target").count(), await card("drags").locator("path").count(),
			await card("reaches").getByText("out of view").isVisible(), await page.locator("dt", { hasText: "Detail" }).count(),
			/^[1-5]:\d\d left$/.test(await card("keys").getByRole("timer").innerText()),
		];`)
	browser.want("[true,true]", `
		const text = card("writes").locator("dd.literal");
		const ends = /^first .*Show [\d,]+ more characters.*last words$/s.test(await text.innerText());
		await text.getByRole("button").click();
		return [ends, (await text.innerText()) === input[0]];`, long)
	browser.run(`await page.setViewportSize({ width: 1120, height: 2600 }); await page.evaluate(() => scrollTo(0, 0));`)
	browser.photograph("cards")
	leave()
	browser.run(`await gone(".approval"); await page.unrouteAll({ behavior: "wait" }); await page.setViewportSize({ width: 1120, height: 600 });`)

	// A lasting answer covers what is chosen, and settles the requests that it covers.
	const launch = `{"action":"launch_app","app":"mousepad"}`
	first, second := r.mcpAs("first", token, nil).start(t.Context(), launch), r.mcpAs("second", token, nil).start(t.Context(), launch)
	browser.run(`
		await see("#count", "2 waiting");
		await card("first").getByText("every client that names no owner").waitFor();
		await card("first").getByRole("radio", { name: "run mousepad, with any arguments" }).check();
		await card("second").getByLabel("run every program").check();
		await card("first").getByRole("button", { name: "Allow always" }).click();`)
	if a, b := <-first, <-second; !a.OK || !b.OK || r.admin("/v1/grants").get("grants.#.app") != `["mousepad"]` {
		t.Errorf("got %+v and %+v, with %s", a, b, r.admin("/v1/grants").body)
	}
	browser.run(`await page.getByRole("button", { name: "Grants 1" }).click(); await see(".grant", "may run mousepad");`)
	r.must(r.engine.Revoke(t.Context(), messages.Grant{Key: "cua:launch_app:background", App: "mousepad"}))
	browser.want("[]", `await gone(".grant"); return errors;`)
}

func TestPageWithAHundredSessions(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	r, browser := newRig(t, setup{tcp: true, policy: approval.Policy{Allow: []string{"cua:type:*", "cua:click:*"}}}), startBrowser(t, nil)
	worker := r.mcpAs("worker", token, nil)
	worker.want("", captureForm)
	for i := range 99 {
		session, err := r.engine.Session(fmt.Sprintf("idle-%02d", i))
		r.must(err)
		r.must(session.Configure(t.Context(), deskhand.SessionOptions{Client: fmt.Sprint("client ", i)}))
	}
	browser.run(`
		await page.goto(input[0]);
		await see(".session", "client 98");
		globalThis.places = () => page.locator(".session button, .tabs button").evaluateAll((all) => all.map((b) => b.getBoundingClientRect().y).join());
		globalThis.before = await places();`, r.url+"/#token="+adminToken)
	worker.want("", `{"action":"batch","steps":[{"action":"type","element":0,"text":"hunter2"},{"action":"click","element":1}]}`)
	browser.want("true", `await see(".last", "Click field “Email”"); return before === (await places());`)
	browser.photograph("hundred")

	// What a client did can be read after it has left.
	worker.Close()
	browser.want(`[["Ended","Click field “Email”","Type 7 characters into field “Name”","Capture"],3,false]`, `
		await page.getByLabel("Filter the sessions").fill("WORK");
		await see("#ended .session", "worker");
		await gone("#sessions .session");
		await press("Open");
		await see(".what", "Ended");
		await page.getByRole("button", { name: "The picture of: Type" }).click();
		await page.locator("dialog img[src]").evaluate((img) => img.decode());
		await see("dialog .target");
		await press("Close");
		return [(await page.locator(".what").allInnerTexts()).slice(0, 4), await page.locator(".timeline .thumb").count(), (await page.content()).includes("hunter2")];`)
	browser.photograph("timeline")

	// On a phone that is scrolled to the end, a new request shows at once, and leads to its card.
	browser.run(`
		await press("← All sessions");
		await page.getByLabel("Filter the sessions").fill("");
		await page.setViewportSize({ width: 360, height: 740 });
		await page.locator(".session").last().scrollIntoViewIfNeeded();`)
	late := r.mcpAs("late", token, nil).start(t.Context(), `{"action":"confirm","text":"Go on?"}`)
	browser.want("[true,true,true,[]]", `
		const inSight = async (selector) => { const { y } = await page.locator(selector).boundingBox(); return y >= 0 && y < 700; };
		await see("#count", "1 waiting");
		const count = await inSight("#count");
		await press("1 waiting");
		const seen = [count, await inSight(".approval"), await page.locator("html").evaluate((html) => html.scrollWidth <= 360), errors];
		await press("Allow once");
		return seen;`)
	if res := <-late; !res.OK {
		t.Errorf("%+v", res)
	}
}

func TestPageInManyTabsSaysWhenItsServerIsAway(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	serve, browser := startServe(t, givenTokens, "--driver=sim"), startBrowser(t, nil)
	browser.run(`
		for (let i = 0; i < 7; i++) await (await context.newPage()).goto(input[0]);
		await page.goto(input[0]);
		await Promise.all(context.pages().map((tab) => tab.getByText("Live", { exact: true }).waitFor()));`, serve.url+"/#token="+adminToken)
	serve.mcp(token, nil).start(t.Context(), `{"action":"confirm","text":"Go on?"}`)
	browser.run(`
		await Promise.all(context.pages().map((tab) => tab.getByText("Go on?").waitFor()));
		await Promise.all(context.pages().slice(1).map((tab) => tab.close()));`)

	realtest.Signal(t, serve.process.Process.Pid, syscall.SIGSTOP)
	defer serve.process.Process.Signal(syscall.SIGCONT)
	browser.want("[true,false]", `
		await see("#trouble", "The server is not answering");
		return [await page.locator("main").evaluate((main) => main.inert), await page.locator(".expiry").isVisible()];`)
	browser.photograph("frozen")
	realtest.Signal(t, serve.process.Process.Pid, syscall.SIGCONT)
	browser.run(`await press("Deny"); await gone(".approval");`)

	serve.terminate()
	browser.run(`await see("#trouble", "The server is not answering"); await page.goto("about:blank");`)
	startServe(t, nil, "--driver=sim", "--listen="+strings.TrimPrefix(serve.url, "http://"))
	browser.want("[]", `await page.goto(input[0]); await see("#refusal", "The server has restarted"); return errors;`, serve.url)
}
