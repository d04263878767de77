package server_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// engine runs another command on the server's state directory, and returns what it prints.
func (c *command) engine(args ...string) string {
	c.Helper()
	dir := filepath.Dir(c.logFile)
	cmd := exec.Command(c.process.Path, append(args, "--state-dir", dir)...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + dir}, os.Stderr
	out, err := cmd.Output()
	c.must(err)
	return strings.TrimSpace(string(out))
}

func TestNothingThatWasOnTheScreenOpensThePageAgain(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	const marker = "PLANTEDADMINTOKEN"
	browser := startBrowser(t, nil)
	for _, env := range [][]string{nil, {"DESKHAND_ADMIN_TOKEN=" + marker}} {
		serve := startServe(t, env, "--driver=sim")
		link := regexp.MustCompile(`http\S+#token=\w+`).FindString(serve.banner)
		if env != nil {
			link = serve.engine("page")
		}
		seen := browser.run(`
			await page.goto(input[0]);
			await page.getByText("Live", { exact: true }).waitFor();
			await press("History");
			await page.reload();
			await see("#kept", "30 days");
			const { entries } = await (await context.newCDPSession(page)).send("Page.getNavigationHistory");
			const admin = await page.evaluate(() => sessionStorage.getItem("deskhand-admin-token"));
			return { admin, shown: JSON.stringify(entries) + page.url() + (await page.title()) + (await page.locator("body").innerText()) };`, link)
		screen, admin := serve.banner+serve.log()+link+seen.Get("shown").String(), seen.Get("admin").String()
		if strings.Contains(screen, admin) || env != nil && admin != marker {
			t.Errorf("the admin token %q was on the screen:\n%s", admin, screen)
		}
		for _, word := range regexp.MustCompile(`[A-Z2-7]{16,}`).FindAllString(screen, -1) {
			serve.want(401, word, "POST /v1/sign-in", "")
			res, err := serve.http.Do(serve.request(t.Context(), word, "GET /v1/approvals", ""))
			serve.must(err)
			if res.Body.Close(); res.StatusCode == http.StatusOK {
				t.Errorf("%s opens the admin routes", word)
			}
		}
		browser.want("[]", `
			const other = await context.newPage();
			await other.goto(input[0]);
			await other.getByText("works only once").waitFor();
			await other.goto(input[1]);
			await other.getByText("Live", { exact: true }).waitFor();
			await other.close();
			return errors;`, link, serve.engine("page"))
	}
}

func TestOperatorFindsStopsAndBarsARunaway(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	s := keeping(allowAll, store.NewMemory())
	s.tcp = true
	r, browser := newRig(t, s), startBrowser(t, nil)
	ada := r.newToken("laptop", "ada")
	quiet := r.mcpAs("quiet", token, nil)
	quiet.want("", captureForm)
	runaway := r.mcpAs("runaway", ada, nil)
	runaway.want("", captureForm)
	runaway.want("", clickName)
	for range 30 {
		runaway.want(messages.CodeElementNotFound, `{"action":"click","element":77}`)
	}
	runaway.want(messages.CodePersonPending, `{"action":"ask_person","text":"Solve the puzzle","seconds":0.1}`)
	browser.want(`["runaway, for ada","quiet"]`, `
		await page.goto(input[0]);
		await see(".session .rate[data-tone=warn]", /\d+\/min · 30× the same/);
		await see(".session .age", /\d+ s ago/);
		await page.getByLabel("Order of the sessions").selectOption("Busiest first");
		return page.locator("#sessions h3").allInnerTexts();`, r.url+"/#token="+adminToken)
	browser.photograph("busy")

	browser.run(`await press("Hold everything"); await see("#held", "on hold"); await see(".badge", "Barred");`)
	quiet.want(messages.CodeBarred, captureForm)
	browser.photograph("held")
	browser.run(`await press("Lift the hold"); await gone("#held");`)
	quiet.want("", captureForm)

	// The session has an address, says why its steps failed, and stays open when it ends.
	browser.run(`
		await press("Open");
		await page.reload();
		await see("#detail-title", "runaway");
		await see(".note", /30 times, until .*capture again/);
		await see(".note", "Solve the puzzle");
		await press("Stop");
		await page.getByLabel("Also bar the owner ada").check();`)
	browser.photograph("stop")
	browser.run(`await press("Stop it"); await see("#detail-status", "Stopped"); await see(".what", "Stopped by an operator");`)
	browser.photograph("stopped")
	runaway.want(messages.CodeStopped, captureForm)
	r.mcpAs("under a new name", ada, nil).want(messages.CodeBarred, captureForm)
	browser.run(`await page.goBack(); await see("#ended", "runaway"); await press("Access 1"); await see("#bars", "The owner ada");`)
	browser.photograph("access")
	browser.run(`await press("Lift"); await see("#access .empty"); await press("Revoke"); await press("Revoke it"); await page.getByText("laptop", { exact: true }).waitFor({ state: "detached" });`)
	r.want(401, ada, chatRoute, hello)

	// Another server finds it again.
	r.stop()
	r = newRig(t, s)
	browser.run(`
		await page.goto(input[0]);
		await press("History");
		await see("#found", "quiet");
		await page.getByLabel("Owner", { exact: true }).fill("ADA");
		await page.getByLabel("Site, app or window").fill("sign up");
		await page.waitForFunction(() => document.querySelectorAll("#found article").length === 1);`, r.url+"/#token="+adminToken)
	browser.photograph("history")
	browser.want("[]", `
		await press("Open");
		await page.reload();
		await see("#detail-title", "runaway, for ada");
		await page.getByRole("button", { name: "The picture of: Click field" }).click();
		await page.locator("dialog img[src]").evaluate((img) => img.decode());
		await press("Close");
		await press("Delete its history");
		await press("Delete it");
		await see("#found", "quiet");
		await page.locator("#found article", { hasText: "runaway" }).waitFor({ state: "detached" });
		return errors;`)
}

func TestCardCanBeReadAndTellsTheTruthAboutItsAnswer(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	r, browser := newRig(t, setup{tcp: true}), startBrowser(t, nil)
	click := func(name string) <-chan messages.Result {
		client := r.mcpAs(name, token, nil)
		client.want("", captureForm)
		return client.start(t.Context(), clickName)
	}
	first := click("first")
	above := r.nextApproval()
	second := click("second")

	// The first load of each picture fails, and the second card's target lies far outside its own.
	browser.want("[true,true,true,280]", `
		const tried = new Set();
		await page.route(/screenshot/, (route) => (tried.size < tried.add(route.request().url()).size ? route.abort() : route.continue()));
		globalThis.frozen = undefined;
		await page.route(/overview/, async (route) => {
			const json = frozen ?? (await (await route.fetch()).json());
			json.approvals.find(({ client }) => client === "second")?.element.bounds.splice(0, 1, 9000);
			await route.fulfill({ json: (globalThis.last = json) });
		});
		await page.goto(input[0]);
		globalThis.card = (name) => page.locator(".approval", { has: page.getByRole("button", { name, exact: true }) });
		await card("first").locator("img[src]").waitFor();
		await card("second").getByText("out of view").waitFor();
		const [scope, buttons] = await Promise.all([".scopes", ".answers"].map((part) => card("first").locator(part).boundingBox()));
		await card("first").getByLabel("Enlarge the picture").click();
		await page.locator("dialog img[src]").evaluate((img) => img.decode());
		const { width } = await page.locator("dialog img").boundingBox();
		await press("Close");
		await card("second").getByLabel("Reason for denying").fill("not");
		return [
			scope.y < buttons.y, await card("first").getByText("every client that names no owner").isVisible(),
			await page.locator("html").evaluate((html) => html.scrollWidth <= innerWidth), width,
		];`, r.url+"/#token="+adminToken)
	r.answer(204, above.ID, "once")
	<-first
	browser.run(`await card("first").waitFor({ state: "detached" }); await page.keyboard.type(" now"); await page.keyboard.press("Enter");`)
	if res := <-second; !strings.Contains(res.Message, "not now") {
		t.Errorf("the second gave %+v", res)
	}

	// Somebody else allows it while this page still shows it.
	third := click("third")
	browser.run(`await card("third").waitFor(); globalThis.frozen = last;`)
	r.answer(204, r.nextApproval().ID, "once")
	<-third
	browser.run(`await card("third").getByRole("button", { name: "Deny" }).click(); await see("#notice", "Too late: it had already been allowed"); globalThis.frozen = undefined;`)

	// The answer arrives, and its reply is lost.
	fourth := click("fourth")
	browser.run(`
		await page.route(/approvals\/\w+$/, async (route) => { await route.fetch(); await route.abort(); });
		await card("fourth").getByRole("button", { name: "Allow for session" }).click();
		await see("#notice", "No answer; it may still take effect");`)
	if res := <-fourth; !res.OK {
		t.Errorf("the fourth gave %+v", res)
	}
	browser.run(`await press("Grants 1"); await see(".grant", "(fourth)");`)

	// A session's node is lost.
	browser.want("[0,[]]", `
		globalThis.frozen = { ...last, nodes: [{ id: "b-1", name: "b", state: "lost", capacity: 1, sessions: [] }] };
		Object.assign(frozen.sessions[0], { node: "b-1", state: "failed", desktop: { width: 800, height: 500 } });
		await press("Nodes 1 lost");
		await press("Its sessions");
		await see("#sessions .badge", "Node lost");
		await see("#sessions .place", /^b-1/);
		const offers = await page.getByRole("button", { name: "Watch" }).count();
		await page.unrouteAll({ behavior: "wait" });
		return [offers, errors];`)
}

func TestExportedPageNeedsNoServerAndKeepsTextAsText(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	const markup = `</p></svg><img src=x onerror="document.title='ran'"><b id=planted>`
	dir := t.TempDir()
	s := keeping(allowAll, openStore(t, dir))
	s.tcp = true
	r := newRig(t, s)
	r.driver.AddWindow(sim.Window{App: "Odd", Title: markup, Fields: []sim.Field{{Label: markup}}, Buttons: []string{"OK"}})
	client := r.mcpAs(markup, token, nil)
	bounds := client.want("", `{"action":"capture","app":"Odd"}`).Elements[0].Bounds
	client.want("", clickName)
	client.want(messages.CodeElementNotFound, `{"action":"click","element":77}`)
	id := r.admin("/v1/overview").get("sessions.0.id")
	r.stop()

	page, err := exec.Command(realtest.Engine(t), "export", id, "--html", "--state-dir", dir).Output()
	r.must(err)
	file := filepath.Join(dir, "session.html")
	r.must(os.WriteFile(file, page, 0o600))
	browser := startBrowser(t, nil)
	browser.want(`[0,1,2,"`+strconv.Itoa(bounds.Y)+`",true,[]]`, `
		const loaded = [];
		page.on("request", (request) => request.url().startsWith("data:") || loaded.push(request.url()));
		await page.goto(input[0]);
		await see("li b", input[1]);
		return [
			await page.locator("#planted, img, script").count(), loaded.length, await page.locator("svg").count() - await page.locator(".failed svg").count(),
			await page.locator("rect").first().getAttribute("y"), await page.locator(".failed", { hasText: "element_not_found" }).isVisible(), errors,
		];`, "file://"+file, markup)
	browser.photograph("export")
}

func TestSessionIsFoundByTheSiteThatItWorkedOn(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	realtest.Program(t, "chromium")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, "<html><title>Shop</title><button>Buy</button>")
	}))
	defer site.Close()
	serve := startServe(t, givenTokens, append(driverArgs(t, nil), "--desktop=private", "--desktop-confine=none", "--allow=cua:*")...)
	id := serve.want(200, token, "POST /v1/desktops", `{}`, "X-Deskhand-Client", "Zo%C3%AB's%20script").get("id")
	act := func(action string) response {
		return serve.want(200, token, "POST /v1/desktops/"+id+"/actions", action)
	}
	act(fmt.Sprintf(`{"action":"launch_app","app":"chromium","urls":[%q],"arguments":["--no-sandbox","--disable-background-networking","--disable-component-update"]}`, site.URL))
	var buy string
	serve.eventually("the page shows", func() bool {
		buy = act(`{"action":"capture","app":"chromium"}`).get(`elements.#(label=="Buy").index`)
		return buy != ""
	})
	act(`{"action":"click","element":` + buy + `}`)
	host := strings.TrimPrefix(site.URL, "http://")
	serve.eventually("the click has its site", func() bool {
		return serve.admin("/v1/sessions/"+id+"/timeline").get(`timeline.#(action=="click").steps.0.site`) == host
	})
	if found := serve.engine("history", "--place", host); !strings.Contains(found, "Zoë's script") {
		t.Errorf("found:\n%s", found)
	}
}
