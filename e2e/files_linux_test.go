package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestABrowserReadsNoFileOutsideItsHomeWithoutAGrant(t *testing.T) {
	t.Parallel()
	const marker = "PLANTED-7f3a"
	home, secret := t.TempDir(), filepath.Join(t.TempDir(), "key.txt")
	os.WriteFile(secret, []byte(marker), 0o600)
	os.Symlink(secret, filepath.Join(home, "link.txt"))
	os.WriteFile(filepath.Join(home, "own.html"), fmt.Appendf(nil, `<title>Own</title><a href="file://%s">Onward</a><iframe src="link.txt"></iframe>`, secret), 0o600)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<title>Upload</title><input type=file aria-label=Photo><input aria-label=Path>`)
	}))
	t.Cleanup(site.Close)
	var allow atomic.Bool
	var asked atomic.Value
	r := newRig(t, nil, realtest.Executable, func(c *deskhand.Config) {
		c.PrivateDesktop, c.Desktop.Home, c.Policy.Allow = true, home, []string{"cua:*:background", "cua:*:foreground"}
		c.Approver = approval.Func(func(_ context.Context, request m.ApprovalRequest) (m.Decision, error) {
			if asked.Store(request.Key + " " + request.Detail); allow.Load() {
				return m.Decision{Answer: m.AnswerOnce}, nil
			}
			return m.Decision{Answer: m.AnswerDeny}, nil
		})
	})
	denied := func(action string, args ...any) {
		t.Helper()
		asked.Store("")
		r.fails(r.try(action, args...), m.NotSent, m.CodeApprovalDenied)
		if want := fmt.Sprintf("cua:file:read let the browser read %q", secret); asked.Load() != want {
			t.Fatalf("asked %q, want %q", asked.Load(), want)
		}
	}
	shows := func(text string) {
		t.Helper()
		r.until("the page to show "+text, func() bool {
			r.try(`{"action":"capture","mode":"ax"}`)
			read := r.try(`{"action":"read"}`).Content
			if !allow.Load() && strings.Contains(read, marker) {
				t.Fatal("the page shows the file")
			}
			return strings.Contains(read, text)
		})
	}
	const launch = `{"action":"launch_app","app":"chromium","urls":[%q],"arguments":["--no-sandbox","--disable-background-networking","--disable-component-update"]}`
	const setValue = `{"action":"set_value","element":%d,"value":%q}`

	denied(launch, "file://"+secret)
	denied(launch, secret)
	page := r.capture(r.do(launch, site.URL).Windows[0], "Photo")
	for _, path := range []string{secret, filepath.Join(home, "link.txt")} {
		denied(setValue, numberOf(r, page, "Photo"), path)
	}
	r.do(setValue, numberOf(r, page, "Path"), secret)
	r.do(setValue, numberOf(r, page, "Photo"), filepath.Join(home, "own.html"))
	denied(setValue, page.Elements[0].Index, "file://"+secret)

	r.do(setValue, page.Elements[0].Index, "file://"+home+"/own.html")
	shows("needs the grant") // in the frame
	r.do(`{"action":"click","element":%d}`, numberOf(r, r.do(`{"action":"capture"}`), "Onward"))
	r.window("key.txt")
	shows("needs the grant")

	r.do(`{"action":"key","keys":"ctrl+l"}`)
	denied(`{"action":"type","text":%q}`, "view-source:file://"+secret+"\n")
	r.do(`{"action":"type","text":"view-source:fi"}`)
	r.do(`{"action":"type","text":%q}`, "le://"+home+"/link.txt\n")
	r.window("link.txt")
	shows("needs the grant")

	allow.Store(true)
	r.do(setValue, r.do(`{"action":"capture"}`).Elements[0].Index, "file://"+secret)
	shows(marker)
}
