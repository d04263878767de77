package server_test

import (
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
)

func TestARunningBatchShowsItsSteps(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	r, browser := newRig(t, setup{tcp: true}), startBrowser(t, nil)
	client := r.mcpAs("clerk", token, nil)
	client.want("", captureForm)
	// Each input waits for its approval, which holds the batch at that step.
	done := client.start(t.Context(), `{"action":"batch","steps":[
		{"action":"list_windows"},{"action":"type","element":0,"text":"hunter2"},{"action":"click","element":0}]}`)
	browser.run(`
		await page.goto(input[0]);
		await see(".session .last", "Running step 2 of 3: type");
		await press("Open");
		await see("#timeline .what", "Running step 2 of 3: type");`, r.url+"/#token="+adminToken)
	r.answer(204, r.nextApproval().ID, "once")
	browser.run(`await see("#timeline .what", "Running step 3 of 3: click"); await see("#timeline .what", "Type 7 characters into field “Name”");`)
	browser.photograph("batch")
	r.answer(204, r.nextApproval().ID, "once")
	if res := <-done; !res.OK {
		t.Fatal(res.Err())
	}
	browser.want("[1,[]]", `
		await see("#timeline .what", "Click field");
		await page.getByText("Running step").first().waitFor({ state: "detached" });
		return [await page.locator("#timeline .what", { hasText: "Type 7" }).count(), errors];`)
}
