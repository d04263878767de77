package web

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/internal/computer/process"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestOnlyAPlainLaunchOfChromiumGetsThePipe(t *testing.T) {
	for _, c := range []struct {
		launch m.Action
		want   string
	}{
		{m.Action{App: "Chromium", Arguments: []string{"--incognito"}, URLs: []string{"http://a"}}, "chromium --incognito http://a"},
		{m.Action{App: "/opt/Apps/chromium-browser --kiosk a.html"}, "/opt/Apps/chromium-browser --kiosk a.html"},
		{m.Action{BundleID: "chromium"}, "chromium"},
		{m.Action{App: "brave-browser"}, "brave-browser"},
		{m.Action{App: "google-chrome-stable"}, "google-chrome-stable --user-data-dir=/h/.config/deskhand-google-chrome"},
		{m.Action{App: "google-chrome --user-data-dir=/mine"}, "google-chrome --user-data-dir=/mine"},
		{m.Action{App: "chromedriver"}, ""},
		{m.Action{App: "Chromium Web Browser"}, ""},
		{m.Action{App: `chromium "a b.html"`}, ""},
		{m.Action{App: "chromium", Arguments: []string{"--remote-debugging-port=9222"}}, ""},
		{m.Action{App: "chromium --headless"}, ""},
		{m.Action{App: "env chromium"}, ""},
		{m.Action{App: "firefox"}, ""},
	} {
		argv := chromiumCommand(&c.launch, &process.Machine{})
		if argv != nil {
			argv, _ = privateProfile(argv, "/h")
		}
		if got := strings.Join(argv, " "); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.launch, got, c.want)
		}
	}
}

func TestASnapIsPassedOverOrNamed(t *testing.T) {
	folder := t.TempDir()
	install := func(name, script string) {
		os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\n"+script), 0o700)
	}
	on := &process.Machine{Env: []string{"PATH=" + folder}}
	install("setsid", "")
	install("chromium-browser", `exec /snap/bin/chromium "$@"`)
	if _, err := anyBrowser(on); err == nil || !strings.Contains(err.Error(), snapRemedy) {
		t.Errorf("with only a snap: %v", err)
	}
	install("google-chrome", "")
	if program, err := anyBrowser(on); filepath.Base(program) != "google-chrome" {
		t.Errorf("got %q, %v", program, err)
	}
}
