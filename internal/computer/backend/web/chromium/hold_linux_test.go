package chromium_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

func TestHeldRequests(t *testing.T) {
	r := newRig(t)
	r.browser.Hold(true)
	judged := make(chan string, 1)
	for _, c := range [][2]string{
		{`'{"query":"mutation { pay }"}'`, `query="mutation { pay }"`},
		{`'[{"query":"{ a }"},{"query":"query A { a } mutation B { b }"}]'`, `0.query="{ a }", 1.query="query A { a } mutation B { b }"`},
		{`'{"query":"drop table users"}'`, `query="drop table users"`},
		{`'{"query":"{ a }","pay":12345678901234567890}'`, `pay="12345678901234567890", query="{ a }"`},
		{`'{"user":{"newPassword":"x","to":["Ada"]}}'`, `user.newPassword="•••", user.to.0="Ada"`},
		{`(f = new FormData, f.set("to", "Zoë"), f.set("cv", new File(["text"], "cv.txt")), f)`, `to="Zoë", cv="the file cv.txt"`},
	} {
		r.browser.Attend(func(held []*surface.Request) (int, error) {
			judged <- strings.TrimPrefix(held[0].String(), "POST "+held[0].URL+" ")
			return 1, errors.New("denied")
		})
		r.goTo(r.address("127.0.0.1", `<meta charset=utf-8><script>fetch("/", {method: "POST", body: `+c[0]+`}).catch(() => {})</script>`))
		r.until("the request", func() bool { return len(judged) > 0 })
		if got := <-judged; !strings.HasPrefix(got, c[1]) {
			t.Errorf("the judge saw %s, want %s", got, c[1])
		}
	}

	r.browser.Attend(nil)
	r.goTo(r.address("127.0.0.1", `<script>report("never judged").catch(() => {})</script>`))
	r.until("a request to be held", func() bool {
		notes, _ := r.browser.News(t.Context())
		return slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, "waits for approval") })
	})
	pid, err := r.browser.PID(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	r.browser.Close()
	r.until("the browser's exit", func() bool {
		state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return len(state) == 0 || strings.Contains(string(state), ") Z ")
	})
	if r.server.Close(); len(r.reports) > 0 {
		t.Errorf("the server got %q", <-r.reports)
	}
}
