package web

import (
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestOnlyAPlainLaunchOfChromiumGetsThePipe(t *testing.T) {
	for _, c := range []struct {
		launch m.Action
		want   string // without the engine's flags
	}{
		{m.Action{App: "Chromium", Arguments: []string{"--incognito"}, URLs: []string{"http://a"}}, "chromium --incognito http://a"},
		{m.Action{App: "/opt/Apps/chromium-browser --kiosk a.html"}, "/opt/Apps/chromium-browser --kiosk a.html"},
		{m.Action{BundleID: "chromium"}, "chromium"},
		{m.Action{App: "brave-browser"}, "brave-browser"},
		{m.Action{App: "google-chrome-stable"}, "google-chrome-stable --user-data-dir=/c/deskhand-google-chrome"},
		{m.Action{App: "google-chrome --user-data-dir=/mine"}, "google-chrome --user-data-dir=/mine"},
		{m.Action{App: "chromedriver"}, ""},
		{m.Action{App: "Chromium Web Browser"}, ""},
		{m.Action{App: `chromium "a b.html"`}, ""},
		{m.Action{App: "chromium", Arguments: []string{"--remote-debugging-port=9222"}}, ""},
		{m.Action{App: "chromium --headless"}, ""},
		{m.Action{App: "env chromium"}, ""},
		{m.Action{App: "firefox"}, ""},
	} {
		argv := chromiumCommand(&c.launch)
		if argv != nil {
			argv = withProfile(argv, []string{"XDG_CONFIG_HOME=/c"})
		}
		argv = slices.DeleteFunc(argv, func(arg string) bool { return slices.Contains(chromium.Flags(), arg) })
		if got := strings.Join(argv, " "); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.launch, got, c.want)
		}
	}
}
