package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/deskhand-engine/deskhand"
)

func TestAppsFirefoxReachesAListedLoopbackPortAndNothingElse(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<title>Listed</title><script>setTimeout(() => document.title = "Idle", 15000)</script>`)
	}))
	t.Cleanup(site.Close)
	r := withApps(t, func(c *deskhand.Config) { c.Desktop.Hosts = []string{site.Listener.Addr().String()} })
	blocked := r.do(`{"action":"launch_app","app":"firefox-esr","urls":[%q]}`, site.URL).BlockedHosts
	r.until("the page to have been idle", func() bool {
		res := r.do(`{"action":"list_windows"}`)
		blocked = append(blocked, res.BlockedHosts...)
		return len(res.Windows) > 0 && res.Windows[0].Title == "Idle — Mozilla Firefox"
	})
	if blocked != nil {
		t.Errorf("it tried %q unasked", blocked)
	}
}
