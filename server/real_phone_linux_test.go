package server_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/messages"
)

func TestPersonSignsInByTouchOnAPhone(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	realtest.Program(t, "x11vnc")
	dir := t.TempDir()
	program, submitted := filepath.Join(dir, "shop"), filepath.Join(dir, "submitted")
	script := "#!/bin/sh\nexec zenity --forms --title='Sign in' --add-entry=Name --add-password=Password --add-entry=Code >" + submitted + "\n"
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	serve := startServe(t, givenTokens, append(driverArgs(t, nil), "--desktop=private", "--desktop-confine=none", "--allow=cua:*")...)
	agent, browser := serve.mcpAs("shopper", token, nil), startBrowser(t, nil)
	agent.want("", `{"action":"launch_app","app":"`+program+`"}`)
	asking := agent.start(t.Context(), `{"action":"ask_person","text":"Please sign in.","seconds":50}`)

	// After Take over, the only box in view is the desktop's, and it hides what is typed.
	browser.want(`["password"]`, `
		globalThis.laptop = page;
		const phone = await context.browser().newContext({
			viewport: { width: 390, height: 760 }, isMobile: true, hasTouch: true, ignoreHTTPSErrors: true, permissions: ["clipboard-read", "clipboard-write"],
		});
		phone.setDefaultTimeout(30_000);
		globalThis.page = await phone.newPage();
		page.on("pageerror", (error) => errors.push(error.message));
		globalThis.tap = (name) => page.getByRole("button", { name, exact: true }).first().tap();
		await page.goto(input[0]);
		await tap("Take over");
		await see("#caption", "You have the keyboard");
		await page.waitForFunction(() => document.querySelector("canvas").getContext("2d").getImageData(640, 400, 1, 1).data[0] > 100);
		return page.locator("input:visible").evaluateAll((all) => all.filter((box) => box.getBoundingClientRect().bottom <= innerHeight).map((box) => box.type));`,
		behindProxy(t, serve.url)+"#token="+adminToken)
	browser.photograph("phone-control")

	// A namesake that comes meanwhile has its own desktop, and need not wait.
	serve.mcpAs("shopper", token, nil).want("", `{"action":"list_windows"}`)

	// The view grows to the desktop's own size, and a finger moves it.
	browser.want("[50,50]", `
		for (let i = 0; i < 3; i++) await tap("Zoom in");
		await page.waitForFunction(() => document.querySelector("canvas").clientWidth > 1000);
		return page.locator("#viewport").evaluate((frame) => [
			(frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth, (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight,
		].map((centre) => Math.round(20 * centre) * 5));`)
	browser.photograph("phone-zoomed")
	browser.want("true", `
		await tap("Move the view");
		const left = () => page.locator("#viewport").evaluate((frame) => frame.scrollLeft);
		const [before, frame, touch] = [await left(), await page.locator("#viewport").boundingBox(), await page.context().newCDPSession(page)];
		const finger = (type, ...xs) => touch.send("Input.dispatchTouchEvent", { type, touchPoints: xs.map((x) => ({ x, y: frame.y + frame.height / 2 })) });
		await finger("touchStart", 200);
		for (const x of [180, 160, 140, 120]) await finger("touchMove", x);
		await page.waitForFunction((before) => document.querySelector("#viewport").scrollLeft > before, before);
		await finger("touchCancel");
		await tap("Move the view");
		return page.locator("html").evaluate((html) => html.scrollWidth <= 390);`)

	// Keys follow a paste into the desktop, by the button and by the shortcut alike.
	browser.run(`
		await page.getByLabel("Text for the desktop's clipboard").fill("Zoë");
		await tap("Paste there");
		await see("#paste[aria-disabled=false]");
		await page.keyboard.press("Tab");
		await page.evaluate(() => navigator.clipboard.writeText("пароль ✓"));
		const pasted = page.waitForResponse(/clipboard/);
		await page.keyboard.press("Control+v");
		await page.keyboard.press("Tab");
		await page.keyboard.type("42");
		await pasted;`)

	// Another tab must ask before it ends that control.
	browser.run(`
		await laptop.goto(page.url() + "&token=" + input[0]);
		await laptop.getByRole("button", { name: "Hand back", exact: true }).click();
		await laptop.getByText("cuts them off").waitFor();
		await laptop.getByRole("button", { name: "Cancel" }).click();
		await laptop.close();

		await page.bringToFront();
		const [right, bottom] = await page.locator("#live canvas").evaluate((canvas) => { // The form's corner, on a black desktop, is beside OK.
			const isLight = (x, y) => canvas.getContext("2d").getImageData(x, y, 1, 1).data[0] > 100;
			return [[...Array(1280).keys()].findLast((x) => isLight(x, 400)), [...Array(800).keys()].findLast((y) => isLight(640, y))];
		});
		await page.locator("#viewport").evaluate((frame, [x, y]) => frame.scrollTo((x * frame.scrollWidth) / 1280 - 200, (y * frame.scrollHeight) / 800 - 200), [right, bottom]);
		const box = await page.locator("#live canvas").boundingBox();
		await page.touchscreen.tap(box.x + (box.width * (right - 45)) / 1280, box.y + (box.height * (bottom - 30)) / 800);`, adminToken)
	serve.eventually("the form is sent", func() bool { got, _ := os.ReadFile(submitted); return bytes.HasSuffix(got, []byte("\n")) })
	if got, _ := os.ReadFile(submitted); string(got) != "Zoë|пароль ✓|42\n" {
		t.Errorf("the form got %q", got)
	}

	// A session that ends in a takeover has ended, and stays on the screen.
	browser.run(`await page.locator("#detail-status", { hasText: "Taken over" }).waitFor();`)
	serve.want(204, adminToken, "POST /v1/sessions/"+serve.admin("/v1/overview").get(`sessions.#(controlled==true).id`)+"/stop", "")
	if res := <-asking; res.Code != messages.CodeStopped && res.Code != messages.CodePersonPending {
		t.Errorf("the agent got %+v", res)
	}
	browser.want("[0,[]]", `await see("#caption", "It has ended"); return [await page.getByRole("button", { name: "Resume" }).count(), errors];`)
}
