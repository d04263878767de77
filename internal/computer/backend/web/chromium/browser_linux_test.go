package chromium_test

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (r *rig) says(got []string, want string) {
	r.Helper()
	if !strings.Contains(strings.Join(got, "\n"), want) {
		r.Fatalf("got %q, without %q", got, want)
	}
}

// news waits until the browser has told of something.
func (r *rig) news() (notes []string, files []m.Download) {
	r.until("news", func() bool {
		notes, files = r.browser.News(r.Context())
		return len(notes)+len(files) > 0
	})
	return notes, files
}

func TestWhatTheBrowserShowsOrDoesIsTold(t *testing.T) {
	t.Parallel()
	r := newRigAt(t, "/?status=410&html=Gone") // It may arrive before the tab's events are turned on.
	r.until("the first page", func() bool { return !r.read().Loading && r.page.Text() == "Gone" })
	if r.says(r.page.Caveats(true), "410 Gone"); r.tab.Aim().Site != r.server.URL {
		t.Errorf("the first page's site is %q", r.tab.Aim().Site)
	}
	r.run("back, forward, a 404 and a page that does not load", "First", func(r *rig) {
		r.routes.HandleFunc("/broken", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		in := r.input()
		r.does(m.EffectConfirmed)(in.Navigate(r.Context(), r.address("127.0.0.1", "Second")+"&status=404"))
		r.says([]string{in.Note}, "404 Not Found")
		r.refuses("no page")(r.input().Navigate(r.Context(), m.Forward))
		r.goTo(m.Back)
		r.shows("First")
		r.goTo(m.Forward)
		r.shows("Second")
		if _, err := r.input().Navigate(r.Context(), r.server.URL+"/broken"); !errors.Is(err, chromium.NotLoaded("net::ERR_EMPTY_RESPONSE")) {
			r.Errorf("got %v", err)
		}
		if _, err := r.input().Navigate(r.Context(), "http://127.0.0.1:99999/"); err == nil || !strings.Contains(err.Error(), "invalid URL") {
			r.Errorf("an address that is none gave %v", err)
		}
	})
	r.run("signing in", `<a href=/private>Enter</a>`, func(r *rig) {
		r.sends(r.click("Enter"))
		r.shows("Vault")
		r.does(m.EffectConfirmed)(r.set("Username", "ada"))
		r.does(m.EffectConfirmed)(r.click("Sign in"))
		r.shows("Vault")
		r.does(m.EffectConfirmed)(r.input().Type(r.Context(), nil, "ada\tsésame"))
		r.shows("Password ••••••")
		r.does(m.EffectConfirmed)(r.click("Sign in"))
		r.shows("Welcome")
	})
	r.run("one sign-in for a frame and a script's requests", `<script>const get = n => fetch("/private?" + n).then(r => r.text())</script>
		<button onclick="frame.src = '/private'; Promise.all([get(1), get(2)]).then(all => report(...all))">Load</button><iframe id=frame></iframe>`, func(r *rig) {
		r.goTo(strings.Replace(r.page.Viewport.URL, "127.0.0.1", "localhost", 1)) // The browser has signed in to the other.
		r.sends(r.click("Load"))
		r.until("all three to be answered", func() bool {
			if strings.Contains(r.read().Text(), "Vault") {
				r.does(m.EffectConfirmed)(r.input().Type(r.Context(), nil, "ada\tsésame\n"))
			}
			return len(r.reports) > 0 && strings.Contains(r.read().Text(), "Welcome")
		})
		r.reported("Welcome Welcome")
	})
	r.run("a slow server is still loading, and a form is sent again only if that is meant",
		`<form method=post action="/form?held=1&html=Thanks"><button name=order value=tea>Order</button></form>`, func(r *rig) {
			r.sends(r.click("Order"))
			r.reported("POST tea")
			r.says(r.read().Caveats(true), "still loading: POST")
			r.answer <- struct{}{}
			r.until("the answer", func() bool { return r.read().Text() == "Thanks" })
			r.goTo(m.Reload)
			r.does(m.EffectConfirmed)(r.click("Cancel"))
			r.shows("Thanks")
			r.goTo(m.Reload)
			if len(r.reports) > 0 {
				r.Fatal("the form was sent again")
			}
			r.does(m.EffectConfirmed)(r.click("Send again"))
			r.reported("POST tea")
			r.answer <- struct{}{}
		})
	// A browser without a window grants nothing, so e2e tests Allow.
	r.run("permissions", `<button onclick="navigator.geolocation.getCurrentPosition(report, e => report(e.code))">Locate</button>`, func(r *rig) {
		r.sends(r.click("Locate"))
		r.until("the question", func() bool { return strings.Contains(r.read().Text(), "wants to know your location") })
		r.does(m.EffectConfirmed)(r.click("Block"))
		r.reported("1")
	})
	r.run("printing", `<button onclick="print(); report('went on')">Print</button>`, func(r *rig) {
		r.sends(r.click("Print"))
		r.reported("went on")
		r.shows("nothing has been printed")
		r.does(m.EffectConfirmed)(r.click("Save as PDF"))
		_, files := r.news()
		if saved, _ := os.ReadFile(files[0].Path); !strings.HasPrefix(string(saved), "%PDF") {
			r.Fatalf("%v is no PDF", files)
		}
		r.routes.HandleFunc("/a.pdf", func(w http.ResponseWriter, req *http.Request) { http.ServeFile(w, req, files[0].Path) })
		r.goTo(r.server.URL + "/a.pdf")
		if text, complete := r.whole(); text != "Print" || !complete {
			r.Errorf("the PDF reads %q", text)
		}
	})
	r.run("another program", `<a href="mailto:ada@example.test">Write</a>`, func(r *rig) {
		r.sends(r.click("Write"))
		notes, _ := r.news()
		r.says(notes, `another program to open "mailto:ada@example.test"`)
	})
	r.run("a form that the browser stops", `<form><label>Mail <input type=email value=x oninput="checkValidity()"></label><button>Send</button></form>`, func(r *rig) {
		r.does(m.EffectConfirmed)(r.set("Mail", "TYPED"))
		r.sends(r.click("Send"))
		notes, _ := r.news()
		if r.says(notes, `stopped the form at "Mail: Please include an '@'`); strings.Contains(notes[0], "TYPED") || strings.Contains(notes[0], "more") {
			r.Errorf("got %q", notes)
		}
	})
	r.run("errors and requests", `<button onclick="console.log('saving', {n: 1}); null.x">Throw</button>`, func(r *rig) {
		r.sends(r.click("Throw"))
		notes, _ := r.news()
		r.says(notes, `the page threw "TypeError`)
		r.says([]string{r.tab.Console()}, "log: saving {\"n\": \"1\"}\nuncaught: TypeError")
		r.routes.HandleFunc("/refuse", func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error": "no such city", "token": "PLANTED"}`, http.StatusUnprocessableEntity)
		})
		r.goTo(r.address("127.0.0.1", `<button onclick="fetch('/refuse?access_token=' + atob('UExBTlRFRA=='), {method: 'PUT'}).then(r => r.text())">Fail</button>`))
		r.sends(r.click("Fail"))
		notes, _ = r.news()
		r.says(notes, "a request failed: PUT")
		r.read()
		log := r.tab.Requests(r.Context())
		if r.says([]string{log}, "422 Unprocessable Entity\n\t{\"error\": \"no such city\""); strings.Contains(log+notes[0], "PLANTED") {
			r.Errorf("a credential is in %s", log)
		}
	})
}
