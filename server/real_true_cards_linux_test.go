package server_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/agenttest"
	"github.com/deskhand-engine/deskhand/messages"
)

const seedShop = `<!doctype html><meta charset=utf-8><title>Seeds</title>
<style>body { font: 18px sans-serif; margin: 24px } p { margin: 10px 0 } #gift { background: #06c; color: #06c; border: 0; width: 90px; height: 30px }</style>
<h2>Seed shop</h2><div id=line></div>
<form method=post action=/order><input type=hidden name=csrf_token value=abc><input type=hidden name=coupon><input type=hidden name=total value="12.50 EUR">
<p><label>Name <input name=name value=Ada></label> <label>Password <input name=word type=password></label>
<p><label>Country <select name=country><option>France<option>Spain<option>Italy</select></label> <label><input type=checkbox name=news>News</label>
<p><button type=button id=gift>Gift</button> <button type=button id=next>Next</button> <button>Pay now</button></form>
<p><label>List <input type=file></label> <label>Note <textarea></textarea></label>
<p><a href="/terms">Details</a> <a href="/prices.csv" download="prices-2027.csv">Details</a>
<p><button onclick="fetch('/cart', {method: 'PUT', body: JSON.stringify({items: [{seed: 'Bean', bags: 2}]})}).catch(() => {})">Keep</button>
<script>new EventSource("/cue").onmessage = ({data}) => { eval(data); fetch("/done") }</script>`

// cuedShop serves seedShop. change has the page run a script, as if by itself.
func cuedShop(t *testing.T) (url string, change func(script string)) {
	cue, done := make(chan string), make(chan struct{}, 1)
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/cue":
			w.Header().Set("Content-Type", "text/event-stream")
			for {
				select {
				case script := <-cue:
					fmt.Fprintf(w, "data: %s\n\n", script)
					http.NewResponseController(w).Flush()
				case <-r.Context().Done():
					return
				}
			}
		case "/done":
			done <- struct{}{}
		default:
			io.WriteString(w, seedShop)
		}
	}))
	t.Cleanup(shop.Close)
	return shop.URL, func(script string) { cue <- script; <-done }
}

func TestACardIsTrueAndEnoughToDecideBy(t *testing.T) {
	if !agenttest.Isolated(t) {
		return
	}
	shop, change := cuedShop(t)
	serve := startServe(t, givenTokens, append(driverArgs(t, nil), "--desktop=private", "--desktop-confine=none", "--desktop-size=900x620", "--allow=cua:file:read")...)
	agent, browser := serve.mcpAs("shopper", token, nil), startBrowser(t, nil)
	browser.run(`await page.goto(input[0]); globalThis.card = page.locator(".approval");`, serve.url+"/#token="+adminToken)

	// asks checks the card of an action, which must have each text in turn, and answers it. look may see more of it.
	asks := func(action, answer, look string, texts ...string) messages.Result {
		t.Helper()
		done := agent.start(t.Context(), action)
		card := browser.run(`return (await card.innerText()).replaceAll(/\s+/g, " ").replaceAll(input[0], "SHOP");`, shop).Str
		for rest := card; len(texts) > 0; texts = texts[1:] {
			var found bool
			if _, rest, found = strings.Cut(rest, texts[0]); !found {
				t.Errorf("the card of %s lacks %q: %s", action, texts[0], card)
			}
		}
		if name, isPhoto := strings.CutPrefix(look, "photo:"); isPhoto {
			browser.photographWideAndNarrow(name)
		} else if look != "" {
			browser.want("true", look)
		}
		browser.run(`await card.getByRole("button", { name: input[0] }).dispatchEvent("press"); await gone(".approval");`, answer)
		return <-done
	}
	const deny, once = "Deny", "Allow once"
	asks(fmt.Sprintf(`{"action":"navigate","url":%q}`, shop+"/"), once, "photo:card-first",
		`Go to "SHOP/"`, "Site SHOP", "browse and fill in forms on SHOP, but not send", "Allow once")
	seen := agent.want("", `{"action":"capture"}`)
	on := func(action, label string, nth int) (named string, centre messages.Point) {
		for _, e := range seen.Elements {
			if e.Label == label {
				if nth--; nth < 0 {
					return fmt.Sprintf(`{"element":%d,%s}`, e.Index, action), messages.Point{X: e.Bounds.X + e.Bounds.Width/2, Y: e.Bounds.Y + e.Bounds.Height/2}
				}
			}
		}
		t.Fatalf("no element %q in %s", label, seen.Text())
		return "", centre
	}
	at := func(action, label string) string { named, _ := on(action, label, 0); return named }
	const click, clickAndLook = `"action":"click"`, `"action":"click","capture_after":true`

	_, news := on(click, "News", 0)
	asks(fmt.Sprintf(`{"action":"click","coordinate":[%d,%d]}`, news.X, news.Y), once, "", "Tick check box “News”")
	asks(at(click, "News"), deny, "photo:card-untick", "Untick check box “News”", "Site SHOP")
	asks(at(`"action":"set_value","value":"Spain"`, "Country"), once, "", "Choose “Spain” in select “Country”", "Holds now France")
	asks(at(`"action":"set_value","value":"Italy"`, "Country"), deny, "", "Holds now Spain")
	asks(at(click, "Name"), once, "", "Click field “Name”")
	asks(`{"action":"key","keys":"enter"}`, deny, "", "Press return in field “Name”")
	asks(at(`"action":"type","text":"sesame\n"`, "Password"), deny, "", "Type 6 characters into password field “Password” and press Enter", "Text •••••• ")
	asks(at(`"action":"type","text":"a\nb"`, "Note"), deny, "", "Type 3 characters into field “Note” Site")
	asks(at(click, "Details"), deny, "", "Click link “Details”", "Leads to SHOP/terms Session")
	download, _ := on(click, "Details", 1)
	asks(download, deny, "photo:card-download", "Leads to SHOP/prices.csv", "Downloads prices-2027.csv")
	asks(at(`"action":"set_value","value":"`+shop+`/terms"`, ""), deny, "", "Go to “SHOP/terms”")
	file := filepath.Join(t.TempDir(), "list.txt")
	serve.must(os.WriteFile(file, []byte("beans"), 0o600))
	asks(at(`"action":"set_value","value":"`+file+`"`, "List"), deny, "", "Upload “"+file+"” through file field “List”")

	// Nobody is asked about a button that no longer says what the model was told.
	change(`next.textContent = "Place order"; line.innerHTML = "<p>Only<p>2 left"`)
	if res := agent.want(messages.CodeTargetChanged, at(click, "Next")); !strings.Contains(res.Message, "Place order") {
		t.Error(res.Message)
	}
	// The outline is round the blue button, which has moved.
	asks(at(click, "Gift"), deny, `
		return card.locator("img[src]").evaluate(async (img) => {
			await img.decode();
			const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = img.parentElement.querySelector(".target");
			const canvas = new OffscreenCanvas(img.width, img.height).getContext("2d");
			canvas.drawImage(img, 0, 0, img.width, img.height);
			const [red, , blue] = canvas.getImageData(offsetLeft + offsetWidth / 2, offsetTop + offsetHeight / 2, 1, 1).data;
			return red < 50 && blue > 150;
		});`, "Click button “Gift”")

	// The first offer is the one that a lasting answer takes, and the password stays masked though it was typed before.
	asks(at(`"action":"type","text":"sesame"`, "Password"), "Allow for session", "")
	agent.want("", at(`"action":"set_value","value":"Ada Lovelace"`, "Name"))
	asks(at(clickAndLook, "Keep"), deny, "photo:card-request",
		"Send PUT /cart to SHOP", "After Click button “Keep”", "PUT SHOP/cart items.0.bags 2 items.0.seed Bean", "send PUT /cart on SHOP")
	res := asks(at(clickAndLook, "Pay now"), once, "photo:card-pay",
		"Click button “Pay now”", "POST SHOP/order csrf_token ••• total 12.50 EUR name Ada Lovelace word ••• country Spain news on Left empty coupon")
	if !res.OK {
		t.Error(res.Text())
	}
	browser.want("[]", `return errors;`)
}

func (n *node) photographWideAndNarrow(name string) {
	if os.Getenv("DESKHAND_SCREENSHOTS") != "" {
		n.run(`await page.setViewportSize({ width: 390, height: 800 });`)
		n.photograph(name + "-phone")
		n.run(`await page.setViewportSize({ width: 1120, height: 1150 });`)
		n.photograph(name)
	}
}
