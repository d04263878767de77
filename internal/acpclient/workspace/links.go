package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// packageFolders are filled by pnpm, bun and uv with hard links into their caches.
var packageFolders = []string{"node_modules", "site-packages"}

// checkLinks refuses to read a file that has another name, since nothing says where
// that is. A write needs no such check: it replaces this name, and leaves the others.
func checkLinks(name string, file *os.File) error {
	folders := strings.Split(filepath.Dir(name), string(filepath.Separator))
	if slices.ContainsFunc(folders, func(folder string) bool { return slices.Contains(packageFolders, folder) }) {
		return nil
	}
	links, err := countLinks(file)
	if err == nil && links > 1 {
		err = fmt.Errorf("%w: it has a hard link, which may lead outside; ask the user for a copy of it", ErrProtected)
	}
	return err
}
