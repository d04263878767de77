package desktop

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// socketsInTemp returns the files on which an unconfined desktop's apps listen in this machine's
// /tmp. LibreOffice puts its own there whatever TMPDIR says, and leaves them when it is told to exit.
func (d *Desktop) socketsInTemp() map[string]os.FileInfo {
	if d.confined() {
		return nil
	}
	const flagsAt, inodeAt, pathAt, listening = 3, 6, 7, "00010000"
	paths := map[string]string{} // by a descriptor's link
	table, _ := os.ReadFile("/proc/net/unix")
	for row := range strings.Lines(string(table)) {
		if cells := strings.Fields(row); len(cells) == pathAt+1 && cells[flagsAt] == listening && strings.HasPrefix(cells[pathAt], "/tmp/") {
			paths["socket:["+cells[inodeAt]+"]"] = cells[pathAt]
		}
	}
	files := map[string]os.FileInfo{}
	for pid := range d.mark.find(app) {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // The pattern is valid.
		for _, descriptor := range descriptors {
			link, _ := os.Readlink(descriptor)
			if info, err := os.Lstat(paths[link]); err == nil && info.Mode().Type() == os.ModeSocket {
				files[paths[link]] = info
			}
		}
	}
	return files
}

// removeUnchanged leaves a file that another program has put in the place of one.
func removeUnchanged(files map[string]os.FileInfo) {
	for path, was := range files {
		if now, err := os.Lstat(path); err == nil && os.SameFile(was, now) && was.ModTime().Equal(now.ModTime()) {
			_ = os.Remove(path) // At worst it stays, as the app left it.
		}
	}
}
