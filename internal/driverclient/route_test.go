package driverclient

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand/driverio"
)

func TestOnAMacMCPIsAProxyOnlyIfThereIsAnApp(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "CuaDriver.app")
	for _, test := range []struct {
		app, socket      string
		given, want      []string
		isProxy          bool
		permissionsGoFor string
	}{
		{app: t.TempDir(), isProxy: true, permissionsGoFor: "allow CuaDriver"},
		{app: absent, want: []string{directFlag}, permissionsGoFor: "your terminal"},
		{app: absent, socket: "S", isProxy: true, permissionsGoFor: "allow CuaDriver"},
		{app: t.TempDir(), given: []string{directFlag}, want: []string{directFlag}, permissionsGoFor: "your terminal"},
	} {
		l := newLauncher(t, driverio.Config{})
		l.goos, l.mac.app = "darwin", test.app
		s := &startup{
			Driver: &Driver{launcher: l}, command: command{argv: []string{"cua-driver"}, socket: test.socket},
			probe: &probe{manifest: manifest{hasDirectFlag: true}},
		}
		args, isProxy := s.route(test.given)
		s.ownsInput = !isProxy
		remedy := s.remedy("tcc_screen_recording")
		if !slices.Equal(args, test.want) || isProxy != test.isProxy || !strings.Contains(remedy, test.permissionsGoFor) {
			t.Errorf("%+v: got %q, %t and the remedy %q", test, args, isProxy, remedy)
		}
	}
}

func TestEachSystemHasItsOwnRemedy(t *testing.T) {
	for system, want := range map[string]string{"linux": "at-spi2-core", "darwin": "Privacy & Security > Accessibility", "windows": "signed-in"} {
		d := &Driver{launcher: newLauncher(t, driverio.Config{OS: system})}
		if got := d.remedy("ax_capability"); !strings.Contains(got, want) {
			t.Errorf("%s: %q", system, got)
		}
	}
}
