package desktop_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
	"github.com/deskhand-engine/deskhand/messages"
)

// serveMarker answers any request with a marker, on a socket of the test's own.
func serveMarker(t *testing.T, network, address string) (listening string) {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "MARKER")
	})}}
	server.Start()
	t.Cleanup(server.Close)
	return listener.Addr().String()
}

func TestADefaultDesktopHasItsOwnHomeAndStartsAppsInTheWorkingFolder(t *testing.T) {
	usersHome, working := t.TempDir(), t.TempDir()
	os.WriteFile(filepath.Join(usersHome, ".mozilla"), []byte("MARKER"), 0o600)
	t.Setenv("HOME", usersHome)
	t.Setenv("SSH_AUTH_SOCK", "MARKER")
	t.Chdir(working)
	desk := open(t, messages.DesktopOptions{})
	if got := shell(t, desk, `cat ~/.mozilla; env | grep MARKER; pwd -P; echo ~`); got != working+"\n"+desk.Home() {
		t.Errorf("an app finds %q", got)
	}
}

func TestAConfinedAppReachesNoAbstractSocketButItsOwn(t *testing.T) {
	realtest.Program(t, "curl")
	realtest.Program(t, "socat")
	abstract, site := serveMarker(t, "unix", "@deskhand-test-"+rand.Text()), serveMarker(t, "tcp", "127.0.0.1:0")
	check := func(t *testing.T, desk *desktop.Desktop, level messages.Confinement) {
		probe := fmt.Sprintf("curl -s --abstract-unix-socket %s --noproxy '*' http://socket/", abstract[1:])
		asDriver := exec.Command(desk.Prefix()[0], append(desk.Prefix()[1:], "sh", "-c", probe)...)
		var output strings.Builder
		asDriver.Stdout = &output
		if err := desk.Spawn(asDriver); err != nil {
			t.Fatal(err)
		}
		asDriver.Wait()
		for _, got := range []string{shell(t, desk, "%s", probe), output.String()} {
			if (got == "MARKER") != (level == messages.ConfineNone) {
				t.Errorf("the abstract socket gave %q", got)
			}
		}
		if got := shell(t, desk, "curl -s http://%s/", site); (got == "MARKER") != (level != messages.ConfineNetwork) {
			t.Errorf("the site gave %q", got)
		}
	}
	eachLevel(t, func(t *testing.T, level messages.Confinement) {
		check(t, open(t, messages.DesktopOptions{Confine: level}), level)
	})
	t.Run("files through the proxy", func(t *testing.T) {
		desk, err := desktop.NewWithoutSharing(messages.DesktopOptions{Confine: messages.ConfineFiles})
		check(t, up(t, desk, err), messages.ConfineFiles)
	})
}

func TestAHiddenFolderStaysHiddenWithinOneThatIsShown(t *testing.T) {
	shown := t.TempDir()
	state := filepath.Join(shown, "state")
	os.Mkdir(state, 0o700)
	for name, content := range map[string]string{"app": "app", "state/key": "MARKER", "state/driver": "driver", "config": "MARKER"} {
		os.WriteFile(filepath.Join(shown, name), []byte(content), 0o600)
	}
	for home, readable := range map[string]string{messages.FreshHome: shown, shown: t.TempDir()} {
		options := messages.DesktopOptions{Confine: messages.ConfineFiles, Home: home}
		desk, err := desktop.New(options, []string{filepath.Join(state, "driver"), readable}, state, filepath.Join(shown, "config"))
		if got := shell(t, up(t, desk, err), "cd %s; cat app config state/*", shown); got != "appdriver" {
			t.Errorf("with the home %s, an app reads %q", home, got)
		}
	}
}

func TestAConfinedAppReadsNothingOfEtcThatIsNotPublic(t *testing.T) {
	desk := open(t, messages.DesktopOptions{Confine: messages.ConfineFiles})
	if got := shell(t, desk, `find /etc -type f ! -perm -o=r; grep -c ^root: /etc/passwd`); got != "1" {
		t.Errorf("an app finds %q", got)
	}
}

func TestAServiceThatIsInstalledAmongTheSystemsFilesIsHidden(t *testing.T) {
	opt := t.TempDir()
	for name, mode := range map[string]os.FileMode{
		"editor/run": 0o644, "editor/.env": 0o644, "shop/config/key": 0o600, "service/settings": 0o644, "service/given/notes": 0o600, "home/notes": 0o644,
	} {
		os.MkdirAll(filepath.Dir(filepath.Join(opt, name)), 0o755)
		os.WriteFile(filepath.Join(opt, name), []byte(name+" "), mode)
	}
	desktop.ShowAsSystems(t, opt)
	t.Chdir(filepath.Join(opt, "service"))
	t.Setenv("HOME", filepath.Join(opt, "home"))
	desk := open(t, messages.DesktopOptions{Confine: messages.ConfineFiles}, filepath.Join(opt, "service", "given"))
	if got := shell(t, desk, "find %s -type f | sort | xargs cat", opt); got != "editor/run service/given/notes" {
		t.Errorf("an app reads %q", got)
	}
}

func TestWhatIsHiddenIsHiddenAgainOnceItIsReplaced(t *testing.T) {
	opt := t.TempDir()
	t.Chdir(opt)
	deploy := func() {
		os.RemoveAll("state")
		os.Mkdir("state", 0o755)
		for name, content := range map[string]string{"my config": "MARKER", ".env": "MARKER", "state/key": "MARKER", "app": "app"} {
			os.WriteFile("draft", []byte(content), 0o644)
			os.Rename("draft", name)
		}
	}
	deploy()
	desktop.ShowAsSystems(t, opt)
	desk, err := desktop.New(messages.DesktopOptions{Confine: messages.ConfineFiles}, nil, "my config", "state")
	up(t, desk, err)
	for range 2 {
		deploy()
		desk.Probe(t.Context())
		if got := shell(t, desk, "cd %s; cat 'my config' .env state/key app; touch state/file && echo written", opt); got != "app" {
			t.Errorf("an app reads %q", got)
		}
	}
}

func TestAConfinedAppFindsTheNameServersWhereverTheyAreKept(t *testing.T) {
	etc, run := t.TempDir(), t.TempDir()
	desktop.ShowAsSystems(t, etc)
	os.WriteFile(filepath.Join(run, "servers"), []byte("nameserver"), 0o644)
	os.WriteFile(filepath.Join(run, "other"), []byte("MARKER"), 0o644)
	os.Symlink(run, filepath.Join(etc, "run"))
	for name, target := range map[string]string{"absolute": run + "/servers", "relative": "../" + filepath.Base(run) + "/servers", "indirect": "run/servers"} {
		link := filepath.Join(etc, name)
		os.Symlink(target, link)
		desktop.UseResolverConfig(t, link)
		if got := shell(t, open(t, messages.DesktopOptions{Confine: messages.ConfineFiles}), "cat %s %s/other", link, run); got != "nameserver" {
			t.Errorf("through the %s link, an app reads %q", name, got)
		}
	}
}

func TestTheProxyIsTheOnlyWayOut(t *testing.T) {
	realtest.Program(t, "curl")
	realtest.Program(t, "socat")
	listed, unlisted := serveMarker(t, "tcp", "127.0.0.1:0"), serveMarker(t, "tcp", "127.0.0.1:0")
	desk := open(t, messages.DesktopOptions{Hosts: []string{listed}})
	for command, reaches := range map[string]bool{
		"curl -s http://" + listed:               true,
		"curl -sp http://" + listed:              true,
		"curl -s http://" + unlisted:             false,
		"curl -sp http://" + unlisted:            false,
		"curl -s --noproxy '*' http://" + listed: false,
	} {
		if got := shell(t, desk, "%s", command); (got == "MARKER") != reaches {
			t.Errorf("%s: %q", command, got)
		}
	}
	if got := desk.TakeBlocked(); !slices.Equal(got, []string{unlisted}) || desk.TakeBlocked() != nil {
		t.Errorf("blocked: %v", got)
	}

	shell(t, desk, `for p in /proc/[0-9]*; do [ "$(cat $p/comm)" = socat ] && kill ${p#/proc/}; done`)
	desk.Watch(t.Context(), time.Hour, time.Hour)
	if err := desk.Up(t.Context()); err != nil || desk.Loss() != nil || shell(t, desk, "curl -s http://%s", listed) != "MARKER" {
		t.Errorf("after the relay's end: %v, %v", err, desk.Loss())
	}
}

func TestTrySaysHowToAllowConfinement(t *testing.T) {
	realtest.Program(t, "bwrap")
	options := messages.DesktopOptions{Confine: messages.ConfineFiles}
	if trial, err := desktop.Try(t.Context(), options); err != nil || !strings.HasPrefix(trial.Confinement, "files") || !strings.Contains(trial.Limits, "8 GiB of disk") {
		t.Errorf("got %+v, %v", trial, err)
	}
	bin := t.TempDir()
	os.WriteFile(filepath.Join(bin, "bwrap"), []byte("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\n"), 0o755)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	_, err := desktop.Try(t.Context(), options)
	for _, want := range []string{"uid map", "apparmor_restrict_unprivileged_userns", "--desktop-confine none"} {
		if !errors.Is(err, desktop.ErrUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v lacks %q", err, want)
		}
	}
}
