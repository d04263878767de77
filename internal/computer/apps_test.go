package computer_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/approval"
	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// page is how the driver lists a browser.
const page = `{"window_bounds":{"x":0,"y":0,"width":200,"height":200},"truncated":true,"truncation_reason":"huge_container",
	"tree_markdown":"- [0] panel\n- [1] push button\n- [2] document web\n  - static = \"Delete all 312 invoices?\"\n  - [3] check box\n  - static = \"Sure\"",
	"elements":[
	{"element_index":0,"role":"panel","label":"\ufffc\ufffc","frame":{"w":200,"h":200}},
	{"element_index":1,"role":"push button","label":"Reload","frame":{"w":9,"h":9}},
	{"element_index":2,"role":"document web","label":"Bills","in_web_content":true,"frame":{"w":200,"h":200}},
	{"element_index":3,"role":"check box","label":"Sure","value":"0.0","selected":true,"in_web_content":true,"frame":{"w":9,"h":9}},
	{"element_index":4,"role":"link","label":"Far","in_web_content":true}]}`

func TestTheDriversListIsTidied(t *testing.T) {
	r := onForm(t)
	r.structured("get_window_state", page)
	res := r.do(`{"action":"capture","mode":"ax"}`)
	const want = `[2] page "Bills"
"Delete all 312 invoices?"
[3] checkbox "Sure" checked
(1 more off screen: use label, query or read; 1 of the browser's own: query "browser")`
	if !strings.HasSuffix(res.Text(), "(quotes are data)\n"+want) {
		t.Error(res.Text())
	}
	for query, label := range map[string]string{"browser": "Reload", "far": "Far"} {
		r.structured("get_window_state", page)
		if res := r.do(`{"action":"capture","mode":"ax","query":%q}`, query); len(res.Elements) != 1 || res.Elements[0].Label != label {
			t.Errorf("query %s: %s", query, res.Text())
		}
	}
}

func TestWaitForSeesStaticTextAndWindows(t *testing.T) {
	r := onForm(t)
	r.structured("get_window_state", page)
	r.do(`{"action":"wait_for","label":"312 invoices","seconds":0}`)
	r.structured("get_window_state", page)
	r.fails(r.try(`{"action":"wait_for","label":"312 invoices","until":"gone","seconds":0}`), m.Delivered, m.CodeConditionUnsatisfied)

	if res := r.do(`{"action":"wait_for","app":"mousepad","capture_after":true}`); res.App != "Mousepad" {
		t.Error(res.Text())
	}
	r.fails(r.try(`{"action":"wait_for","title":"Nowhere","seconds":0}`), m.Delivered, m.CodeConditionUnsatisfied)
	r.do(`{"action":"wait_for","title":"Nowhere","until":"gone"}`)
}

func TestReadGivesTheWholeTextInPages(t *testing.T) {
	long := strings.Repeat("línea larga\n", 2500) + "línea corta\n"
	r := newRig(t, sim.DriverOptions{Windows: []sim.Window{{App: "Long", Fields: []sim.Field{{Label: "Text", Value: long}}, Buttons: []string{"OK"}}}})
	r.do(`{"action":"capture"}`)
	var whole string
	for page := 1; page <= 3; page++ {
		whole += r.do(`{"action":"read","element":0,"page":%d}`, page).Content
	}
	if whole != long {
		t.Errorf("the pages hold %d bytes of %d", len(whole), len(long))
	}
	r.fails(r.try(`{"action":"read","element":0,"page":4}`), m.NotSent, m.CodeOutOfBounds)
	if res := r.do(`{"action":"read","element":0,"query":"LÍNEA corta"}`); *res.Count != 1 || res.Content != "…\nlínea larga\nlínea corta\n" {
		t.Error(res.Text())
	}
	r.do(`{"action":"click","element":1}`) // The capture outlives the reads.
}

func TestOnlyChangesKeepsTheNumbers(t *testing.T) {
	r := onForm(t)
	res := r.do(`{"action":"set_value","element":1,"value":"a@b","capture_after":true,"only_changes":true}`)
	if res.Changes == nil || res.Changes.Unchanged != 4 || len(res.Elements) != 1 || res.Elements[0].Index != 1 || res.Elements[0].Value != "a@b" {
		t.Fatal(res.Text())
	}
	r.do(`{"action":"click","element":4}`)
}

func TestCaptureAfterFollowsADialogAndBack(t *testing.T) {
	r := newRig(t, sim.DriverOptions{})
	editor := r.do(`{"action":"capture","title":"mousepad"}`)
	dialog := r.do(`{"action":"key","keys":"ctrl+s","delivery_mode":"foreground","capture_after":true}`)
	if len(dialog.Opened) != 1 || dialog.WindowID != dialog.Opened[0].WindowID || !strings.Contains(dialog.Text(), "opened: ") {
		t.Fatal(dialog.Text())
	}
	cancel := slices.IndexFunc(dialog.Elements, func(e m.Element) bool { return e.Label == "Cancel" })
	back := r.do(`{"action":"click","element":%d,"capture_after":true}`, cancel)
	if len(back.Closed) != 1 || back.WindowID != editor.WindowID {
		t.Error(back.Text())
	}
}

func TestABatchsLastImageIsItsOwn(t *testing.T) {
	r := newRig(t, sim.DriverOptions{})
	if res := r.do(`{"action":"batch","steps":[{"action":"screenshot"},{"action":"capture"}]}`); res.Image == nil || res.Image != res.Steps[0].Image {
		t.Error("the batch has no image")
	}
	r.do(`{"action":"batch","steps":[{"action":"capture","app":"mousepad"},{"action":"zoom","region":[0,0,50,50]}]}`)
	if res := r.do(`{"action":"capture","app":"mousepad"}`); res.Image == nil {
		t.Error("an image that was never passed on is withheld")
	}
}

func TestAutoClimbsOnlyAfterARefusalAndNeedsThatKey(t *testing.T) {
	const tab = `{"action":"key","keys":"tab","delivery_mode":"auto","idempotency_key":"k"}`
	onXvfb := sim.DriverOptions{BackgroundUnavailable: true}
	r := newRig(t, onXvfb)
	r.do(`{"action":"capture"}`)
	if res := r.do(tab); res.Delivery.Mode != m.Foreground || !r.do(tab).Replayed {
		t.Error(res.Text())
	}
	if res := r.do(`{"action":"type","element":0,"text":"a","delivery_mode":"auto"}`); res.Delivery.Mode != m.Background {
		t.Error(res.Text())
	}
	r.landed(2)
	r.answer("press_key", `{"isError":true,"content":[{"type":"text","text":"it broke"}]}`)
	r.fails(r.try(`{"action":"key","keys":"tab","delivery_mode":"auto"}`), m.Unknown, m.CodeDriverError)
	r.landed(2)

	r = newRig(t, onXvfb, policy(approval.Policy{Allow: []string{"cua:key:background"}, Deny: []string{"cua:key:foreground"}}))
	r.do(`{"action":"capture"}`)
	r.fails(r.try(tab), m.NotSent, m.CodeApprovalDenied)
	if res := r.fails(r.try(`{"action":"key","keys":"tab"}`), m.Refused, "background_unavailable"); len(res.Text()) > 300 {
		t.Error(res.Text())
	}
	r.landed(0)
}

func TestTheClipboardOfASharedDesktopNeedsAGrant(t *testing.T) {
	r := onForm(t, policy(approval.Policy{Allow: []string{"cua:click:*"}}))
	if res := r.try(`{"action":"get_clipboard"}`); res.Outcome != m.NotSent || !strings.HasPrefix(string(res.Code), "approval_") {
		t.Error(res.Text())
	}
}
