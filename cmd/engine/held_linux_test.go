package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// The page writes again whenever it fails, and as it is closed.
const insistentPage = `<!doctype html><title>Shop</title><button onclick="order()">Next</button><script>
function order() { fetch("/order", {method: "POST"}).catch(order); onpagehide = () => navigator.sendBeacon("/left") }
</script>`

func TestAHeldRequestIsNotSentWhenTheEngineEnds(t *testing.T) {
	for desktop, signal := range map[string]syscall.Signal{"shared": syscall.SIGKILL, "private": syscall.SIGTERM} {
		t.Run(desktop, func(t *testing.T) {
			u := newUser(t)
			u.useRealDriver()
			if desktop == "shared" {
				u.env = append(realtest.Desktop(t).Env(), u.env...)
			}
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				if req.Method != http.MethodGet {
					t.Errorf("%s %s arrived unasked", req.Method, req.URL)
				}
				_, _ = io.WriteString(w, insistentPage)
			}))
			defer site.Close()
			p := u.start("run", "--desktop="+desktop, "--allow=cua:prepare", "--queue")
			p.do(fmt.Sprintf(`{"action":"navigate","url":%q}`, site.URL), "ok")
			p.send(`{"action":"click","label":"Next"}`)
			u.pending(1)
			if err := p.cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			p.wait()
			cliEventually(t, "every child to end", func() bool { return u.processes() == 0 })
		})
	}
}
