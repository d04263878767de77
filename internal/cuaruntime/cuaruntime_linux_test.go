package cuaruntime

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		t.Fatal(err)
	}
	return path
}

func fakeNPM(t *testing.T, script string) {
	t.Helper()
	npm := write(t, filepath.Join(t.TempDir(), "npm"), "#!/bin/sh\n"+script+"\n")
	t.Setenv("PATH", filepath.Dir(npm)+":"+os.Getenv("PATH"))
}

// publish makes npm deliver a package that holds one file, and returns its release.
func publish(t *testing.T, name, content string) release {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
	entries.Write([]byte(content))
	entries.Close()
	zipped.Close()
	t.Setenv("ARCHIVE", write(t, filepath.Join(t.TempDir(), "archive"), archive.String()))
	fakeNPM(t, `cp "$ARCHIVE" runtime.tgz && echo runtime.tgz`)
	sum := sha512.Sum512(archive.Bytes())
	return release{"runtime@1", base64.StdEncoding.EncodeToString(sum[:])}
}

func TestFindPrefersTheToolsFolder(t *testing.T) {
	tools, data := t.TempDir(), t.TempDir()
	t.Setenv(EnvTools, tools)
	t.Setenv("XDG_DATA_HOME", data)
	if _, err := Find(Version); !errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), tools) {
		t.Fatalf("with nothing installed: %v", err)
	}
	for _, root := range []string{filepath.Join(data, "deskhand"), tools} {
		want := write(t, Path(root, Version), "library")
		if got, err := Find(Version); got != want {
			t.Errorf("got %q (%v), want %q", got, err, want)
		}
	}
}

func TestFindLooksInTheDefaultRoot(t *testing.T) {
	t.Setenv(EnvTools, "")
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv("HOME", t.TempDir())
	root, err := DefaultRoot()
	if err != nil {
		t.Fatal(err)
	}
	want := write(t, Path(root, Version), "library")
	if got, err := Find(Version); got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestOnlyAPrivateCheckoutIsSearched(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "bin", "cuahost")
	if _, ok := checkoutRoot(program); ok {
		t.Error("a folder without go.mod counts as a checkout")
	}
	write(t, filepath.Join(dir, "go.mod"), "")
	if root, ok := checkoutRoot(program); !ok || root != filepath.Join(dir, ".tools") {
		t.Errorf("a checkout gives %q, %t", root, ok)
	}
	if err := os.Chmod(dir, 0o777|os.ModeSticky); err != nil {
		t.Fatal(err)
	}
	if _, ok := checkoutRoot(program); ok {
		t.Error("a shared folder counts as a checkout")
	}
}

func TestVersionAtTrustsOnlyOurLayout(t *testing.T) {
	for path, want := range map[string]string{
		Path("/tools", Version):               Version,
		Path("/tools", "latest"):              "",
		"/opt/" + Version + "/" + libraryName: "",
	} {
		if got, ok := VersionAt(path); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v; want %q", path, got, ok, want)
		}
	}
}

func TestConcurrentInstallsLeaveOneWholeLibrary(t *testing.T) {
	rel := publish(t, "package/"+libraryName, "library")
	path := Path(t.TempDir(), Version)
	var installs sync.WaitGroup
	for range 4 {
		installs.Go(func() {
			if err := rel.install(t.Context(), path); err != nil {
				t.Error(err)
			}
		})
	}
	installs.Wait()
	content, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); string(content) != "library" || len(files) != 1 {
		t.Errorf("library holds %q, among %v", content, files)
	}
}

func TestInstallKeepsWhatIsThere(t *testing.T) {
	fakeNPM(t, "exit 1")
	root := t.TempDir()
	want := write(t, Path(root, Version), "library")
	if got, err := Install(t.Context(), root, Version); got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestFailedInstallSaysWhyAndLeavesNoFile(t *testing.T) {
	for _, test := range []struct {
		want, version string
		arrange       func(*testing.T)
	}{
		{"checksum mismatch", Version, func(t *testing.T) { publish(t, "package/"+libraryName, "another library") }},
		{"network is down", Version, func(t *testing.T) { fakeNPM(t, "echo network is down >&2; exit 1") }},
		{"install npm", Version, func(t *testing.T) { t.Setenv("PATH", t.TempDir()) }},
		{"no pinned checksum", "0.1.0", func(*testing.T) {}},
	} {
		t.Run(test.want, func(t *testing.T) {
			test.arrange(t)
			root := t.TempDir()
			if _, err := Install(t.Context(), root, test.version); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v", err)
			}
			if left, _ := os.ReadDir(filepath.Dir(Path(root, test.version))); len(left) > 0 {
				t.Errorf("left: %v", left)
			}
		})
	}
}

func TestPackageWithoutTheLibraryIsRefused(t *testing.T) {
	err := publish(t, "package/README", "text").install(t.Context(), Path(t.TempDir(), Version))
	if err == nil || !strings.Contains(err.Error(), "no "+libraryName) {
		t.Errorf("got %v", err)
	}
}
