//go:build unix

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/deskhand-engine/deskhand/internal/text/redact"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fixture is a workspace that is also the home and holds the state directory.
type fixture struct {
	*Workspace
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	dir := filepath.Join(t.TempDir(), "work")
	must(t, os.Mkdir(dir, 0o755))
	w, err := Open(dir, Options{
		Home:      dir,
		Protected: []string{filepath.Join(dir, "state"), filepath.Join(dir, "engine.yaml")},
		MaxBytes:  1 << 14,
	})
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return fixture{w, t}
}

func (f fixture) path(name string) string { return f.Dir() + "/" + name }

func (f fixture) put(name, content string) string {
	must(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	must(f.t, os.WriteFile(f.path(name), []byte(content), 0o644))
	return f.path(name)
}

func (f fixture) link(name, target string) { must(f.t, os.Symlink(target, f.path(name))) }

func (f fixture) wantStored(name, want string) {
	f.t.Helper()
	if got, err := os.ReadFile(f.path(name)); err != nil || string(got) != want {
		f.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (f fixture) wantRefused(path string, want error) {
	f.t.Helper()
	_, readErr := f.Read(path, 1, NoLimit)
	for _, err := range []error{readErr, f.CheckWrite(path, "x"), f.Write(path, "x")} {
		if !errors.Is(err, want) {
			f.t.Errorf("%q: got %v, want %v", path, err, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReadPagesAndKeepsLineEndings(t *testing.T) {
	f := newFixture(t)
	const all = "\ufeffone\r\ntwo\n\nfour"
	path := f.put("a.txt", all)
	for _, c := range []struct {
		line, limit int
		want        string
	}{
		{0, NoLimit, all}, {1, 1, "\ufeffone\r\n"}, {0, 0, ""}, {2, 2, "two\n\n"},
		{4, 9, "four"}, {5, 1, ""}, {1 << 30, NoLimit, ""},
	} {
		if got, err := f.Read(path, c.line, c.limit); got != c.want || err != nil {
			t.Errorf("line %d, limit %d: got %q, %v; want %q", c.line, c.limit, got, err, c.want)
		}
	}
	if _, err := f.Read(f.path("no/such"), 1, 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestSizeBounds(t *testing.T) {
	f := newFixture(t)
	big := strings.Repeat("x", 1<<15) + "\nlast\n"
	path := f.put("big.txt", big)
	if _, err := f.Read(path, 1, NoLimit); !errors.Is(err, ErrTooLarge) {
		t.Errorf("read: %v", err)
	}
	if got, err := f.Read(path, 2, 1); got != "last\n" {
		t.Errorf("a page of a large file: %q, %v", got, err)
	}
	if err := f.Write(path, big); !errors.Is(err, ErrTooLarge) {
		t.Errorf("write: %v", err)
	}
}

func TestNothingOutsideIsReached(t *testing.T) {
	f := newFixture(t)
	f.put("../work-2/a", "theirs")
	f.link("file", "../work-2/a")
	f.link("dir", f.path("../work-2"))
	f.link("dangling", "../work-2/new")
	for _, name := range []string{"../work-2/a", "../work-2/a/b", "file", "dir/a", "dir/new/b", "dangling", "a\x00"} {
		f.wantRefused(f.path(name), ErrOutside)
	}
	for _, path := range []string{"", "a", "~/a", `\\.\pipe\a`, `\??\C:\a`, `\\?\UNC\a\b`, f.path(strings.Repeat("a/", 3000))} {
		f.wantRefused(path, ErrOutside)
	}
	f.wantStored("../work-2/a", "theirs")
}

func TestProtectedFiles(t *testing.T) {
	f := newFixture(t)
	f.put(".env", "A=1")
	f.put("plain", "A=1")
	f.put("state/journal", "")
	f.put("dotfiles/aws/credentials", "")
	f.link("innocent", ".env")
	f.link("later", ".env.local")
	f.link(".env.test", "plain")
	f.link("shortcut", "state")
	f.link(".aws", "dotfiles/aws")
	for _, name := range []string{
		".env", ".ENV", "sub/.Env.Production", ".envrc", ".env. ", ".env::$DATA", "innocent", "later", ".env.test",
		"state", "state/journal", "STATE/new", "shortcut/journal", "sub/../state/journal", "engine.yaml",
		".ssh/id_ed25519", ".SSH/config", ".netrc", ".config/gh/hosts.yml", "dotfiles/aws/credentials",
	} {
		f.wantRefused(f.path(name), ErrProtected)
	}
	f.wantStored(".env", "A=1")
	for _, name := range []string{".env.example", ".environment", "statement.txt", ".config/ghost"} {
		must(t, f.Write(f.path(name), "x"))
	}
}

func TestAHardLinkLeadsNowhere(t *testing.T) {
	f, outside := newFixture(t), filepath.Join(t.TempDir(), "diary")
	must(t, os.WriteFile(outside, []byte("private"), 0o600))
	for _, target := range []string{outside, f.put(".env", "A=private")} {
		must(t, os.Link(target, f.path("notes")))
		if got, err := f.Read(f.path("notes"), 1, NoLimit); !errors.Is(err, ErrProtected) {
			t.Errorf("a link to %s gave %q, %v", target, got, err)
		}
		must(t, f.Write(f.path("notes"), "changed"))
		if kept, _ := os.ReadFile(target); !strings.HasSuffix(string(kept), "private") {
			t.Errorf("%s now holds %q", target, kept)
		}
		must(t, os.Remove(f.path("notes")))
	}
	must(t, os.Link(f.put("node_modules/a/index.js", "code"), outside+".cached"))
	if got, err := f.Read(f.path("node_modules/a/index.js"), 1, NoLimit); got != "code" {
		t.Errorf("an installed package gave %q, %v", got, err)
	}
}

func TestOnlyTextIsServed(t *testing.T) {
	f := newFixture(t)
	must(t, syscall.Mkfifo(f.path("fifo"), 0o644))
	f.wantRefused(f.path("fifo"), ErrNotText)
	f.wantRefused(f.Dir(), ErrNotText)
	for _, content := range []string{"a\x00b", "caf\xe9"} {
		if _, err := f.Read(f.put("binary", content), 1, NoLimit); !errors.Is(err, ErrNotText) {
			t.Errorf("%q: %v", content, err)
		}
	}
	f.link("loop", "loop")
	for _, name := range []string{"loop", "fifo/a", "new/"} {
		if f.Write(f.path(name), "x") == nil {
			t.Errorf("wrote %s", name)
		}
	}
	if _, err := Open(f.path("fifo"), Options{}); err == nil {
		t.Error("opened a FIFO as a workspace")
	}
}

func TestMaskIsNeverStored(t *testing.T) {
	f := newFixture(t)
	const secret = "sk-a1B2c3D4e5F6g7H8i9J0"
	const source = "call(max_tokens=4096,\n  api_key='" + secret + "')\n"
	path := f.put("a.py", source)
	got, err := f.Read(path, 1, NoLimit)
	if want := strings.Replace(source, secret, redact.Marker, 1); got != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	for _, to := range []string{path, f.path("copy.py")} {
		if err := f.Write(to, got); !errors.Is(err, ErrMasked) {
			t.Errorf("%s: %v", to, err)
		}
	}
	f.wantStored("a.py", source)
	must(t, f.Write(f.put("doc.md", redact.Marker+"\n"), redact.Marker+"\nmore\n"))
}

func TestPageInsideAKeyIsMasked(t *testing.T) {
	f := newFixture(t)
	path := f.put("key.pem", "-----BEGIN PRIVATE KEY-----\n"+strings.Repeat(strings.Repeat("Ab", 32)+"\n", 50))
	if got, err := f.Read(path, 40, 1); got != redact.Marker+"\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWriteKeepsModeAndLinks(t *testing.T) {
	f := newFixture(t)
	path := f.put("run.sh", "old")
	must(t, os.Chmod(path, 0o775))
	f.link("alias", path)
	must(t, f.Write(f.path("alias"), "new\r\n"))
	f.wantStored("run.sh", "new\r\n")
	if info, _ := os.Stat(path); info.Mode() != 0o775 {
		t.Errorf("mode %v", info.Mode())
	}
	if got, err := f.Resolve(f.path("alias")); got != path {
		t.Errorf("the link now leads to %q, %v", got, err)
	}
	must(t, os.Chmod(path, 0o444))
	if err := f.Write(path, "x"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a read-only file: %v", err)
	}
	must(t, f.CheckWrite(f.path("checked/a"), "x"))
	must(t, f.Write(f.path("made/deep/a"), "x"))
	if entries, _ := os.ReadDir(f.Dir()); len(entries) != 3 {
		t.Errorf("the workspace holds %v", entries)
	}
}

func TestReadersNeverSeeHalfAWrite(t *testing.T) {
	f := newFixture(t)
	const size = 10_000
	path := f.put("a", strings.Repeat("a", size))
	var group sync.WaitGroup
	for _, letter := range []string{"b", "c", "d"} {
		group.Go(func() {
			for range 10 {
				err := f.Write(path, strings.Repeat(letter, size))
				got, readErr := f.Read(path, 1, NoLimit)
				if err != nil || readErr != nil || strings.Count(got, got[:1]) != size {
					t.Errorf("read %d bytes: %v, %v", len(got), err, readErr)
				}
			}
		})
	}
	group.Wait()
}
