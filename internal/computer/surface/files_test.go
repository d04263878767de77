package surface

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnAddressNamesItsFileHoweverItIsSpelt(t *testing.T) {
	for address, want := range map[string]string{
		"file:///etc/passwd": "/etc/passwd", "FILE:/etc/passwd": "/etc/passwd", "file:etc/passwd": "/etc/passwd",
		"view-source:file://localhost/a%20b?c#d": "/a b", `file:\\\etc\passwd`: "/etc/passwd", "fi\tle:///100%": "/100%",
		"about:reader?url=file%3A%2F%2F%2Fa.html": "/a.html", "view-source:jar:jar:file:///a.zip!/b.zip!/c": "/a.zip",
		"https://example.com/file:": "", "profile:x": "", "": "",
	} {
		if got := FileAt(address); got != want {
			t.Errorf("FileAt(%q) = %q, want %q", address, got, want)
		}
	}
}

func TestOnlyTheHomeAndWhatWasApprovedMayBeRead(t *testing.T) {
	root := RealPath(t.TempDir())
	home := filepath.Join(root, "home")
	os.Mkdir(home, 0o700)
	if err := os.Symlink(root, filepath.Join(home, "out")); err != nil {
		t.Skip(err)
	}
	access := FileAccess{Home: home, Approved: []string{filepath.Join(root, "site", "index.html")}}
	for file, want := range map[string][2]bool{
		"home/a.txt": {true, true}, "home/out/key": {}, "home/../key": {}, "homely/key": {},
		"site/index.html": {true, true}, "site/img/logo.png": {false, true},
	} {
		if got := [2]bool{access.Allows(root+"/"+file, false), access.Allows(root+"/"+file, true)}; got != want {
			t.Errorf("%s as a page and as a part: %v, want %v", file, got, want)
		}
	}
}
