package cuaruntime

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// buildWheel returns a wheel that pip accepts, with these programs in it.
func buildWheel(programs ...string) (Wheel, []byte) {
	files := map[string]string{
		"cua_driver/__init__.py":              "raise SystemExit('no code of the package may run')",
		"cua_driver-1.0.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: cua-driver\nVersion: 1.0.0\nRequires-Python: >=3.12\n",
		"cua_driver-1.0.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nTag: py3-none-win_arm64\n",
	}
	for _, name := range programs {
		files["cua_driver/bin/"+name] = name
	}
	var archive bytes.Buffer
	entries := zip.NewWriter(&archive)
	for name, content := range files {
		entry, _ := entries.Create(name)
		entry.Write([]byte(content))
	}
	entries.Close()
	return Wheel{Version: "1.0.0", Tag: "win_arm64", SHA256: fmt.Sprintf("%x", sha256.Sum256(archive.Bytes()))}, archive.Bytes()
}

// serveIndex publishes one file on loopback, and leaves pip no other source.
func serveIndex(t *testing.T, name string, content []byte) string {
	if testing.Short() {
		t.Skip("runs the real pip, which -short leaves out")
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/simple/cua-driver/", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!DOCTYPE html><a href="/%s">%[1]s</a>`, name)
	})
	routes.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) { w.Write(content) })
	index := httptest.NewServer(routes)
	t.Cleanup(index.Close)
	for name, value := range map[string]string{
		"PIP_CONFIG_FILE": os.DevNull, "PIP_INDEX_URL": index.URL + "/nothing", "PIP_EXTRA_INDEX_URL": "", "PIP_FIND_LINKS": "",
		"PIP_NO_CACHE_DIR": "1", "no_proxy": "127.0.0.1",
	} {
		t.Setenv(name, value)
	}
	return index.URL + "/simple"
}

func programsUnder(root string) []string {
	found, _ := filepath.Glob(filepath.Join(root, "cua-driver", "*", "*"))
	for i := range found {
		found[i] = filepath.Base(found[i])
	}
	return found
}

func TestPipFetchesFromTheUsersIndexOrTheOneNamed(t *testing.T) {
	wheel, content := buildWheel("cua-driver", "helper")
	index := serveIndex(t, wheel.FileName(), content)
	install := func(from Source) {
		t.Helper()
		root := t.TempDir()
		path, err := wheel.Install(t.Context(), root, from)
		if got := programsUnder(root); err != nil || path != ExecutablePath(root, "1.0.0") || !slices.Equal(got, []string{"cua-driver", "helper"}) {
			t.Errorf("%+v: installed %q as %q: %v", from, got, path, err)
		}
	}
	install(Source{Index: index})
	t.Setenv("PIP_INDEX_URL", index)
	install(Source{})
}

func TestAnotherFileUnderTheWheelsNameIsRefused(t *testing.T) {
	wheel, _ := buildWheel("cua-driver")
	_, other := buildWheel("cua-driver", "extra")
	root := t.TempDir()
	_, err := wheel.Install(t.Context(), root, Source{Index: serveIndex(t, wheel.FileName(), other)})
	if left := programsUnder(root); !errors.Is(err, ErrChecksum) || len(left) > 0 {
		t.Errorf("got %v, and left %q", err, left)
	}
}

func TestAFailedWheelInstallSaysWhy(t *testing.T) {
	wheel, content := buildWheel("something-else")
	failing := write(t, filepath.Join(t.TempDir(), "python3"), "#!/bin/sh\n[ $3 = --version ] || { echo network is down >&2; exit 1; }")
	for want, test := range map[string]struct{ path, file string }{
		"neither pip nor uv":           {path: t.TempDir()},
		"network is down":              {path: filepath.Dir(failing)},
		"no such file":                 {file: "absent.whl"},
		"no cua-driver in the package": {file: write(t, filepath.Join(t.TempDir(), "a.whl"), string(content))},
	} {
		t.Setenv("PATH", test.path)
		if _, err := wheel.Install(t.Context(), t.TempDir(), Source{File: test.file}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestConcurrentWheelInstallsAllSucceed(t *testing.T) {
	wheel, content := buildWheel("cua-driver")
	root, file := t.TempDir(), write(t, filepath.Join(t.TempDir(), "a.whl"), string(content))
	var installs sync.WaitGroup
	for range 8 {
		installs.Go(func() {
			if _, err := wheel.Install(t.Context(), root, Source{File: file}); err != nil {
				t.Error(err)
			}
		})
	}
	installs.Wait()
	if got := programsUnder(root); !slices.Equal(got, []string{"cua-driver"}) {
		t.Errorf("installed %q", got)
	}
}

func TestEverySystemHasAPinnedWheel(t *testing.T) {
	for host := range strings.FieldsSeq("darwin/amd64 darwin/arm64 linux/amd64 linux/arm64 windows/amd64 windows/arm64") {
		if len(wheelChecksums[ExecutableVersion][wheelTags[host]]) != 2*sha256.Size {
			t.Errorf("%s has no checksum", host)
		}
	}
}

func TestFindExecutablePrefersTheUsersOwn(t *testing.T) {
	home, onPath := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", onPath)
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv(EnvTools, "")
	if path, ok := FindExecutable(); ok {
		t.Fatalf("found %s", path)
	}
	root, _ := DefaultRoot()
	for _, want := range []string{ExecutablePath(root, ExecutableVersion), home + "/.local/bin/cua-driver", onPath + "/cua-driver"} {
		write(t, want, "")
		if got, _ := FindExecutable(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	t.Setenv("LOCALAPPDATA", "/data")
	for goos, want := range map[string]string{
		"darwin": "/Applications/CuaDriver.app/Contents/MacOS/cua-driver", "windows": "/data/Programs/Cua/cua-driver/bin/cua-driver.exe",
	} {
		if got := installerPlaces(goos); !slices.Contains(got, want) {
			t.Errorf("%s: %q", goos, got)
		}
	}
}
