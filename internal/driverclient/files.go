package driverclient

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// Files returns the files that a driver is known to need: those on its command
// line, its library and its capability manifest. A StartOptions.Prefix that
// hides files must show these.
func (l *Launcher) Files() []string {
	c, err := l.command(StartOptions{})
	if err != nil || !c.native() {
		return nil
	}
	paths := append(slices.Clone(c.argv), l.config.CapabilityManifest, child.Getenv(c.environ(), cuaruntime.EnvLibrary))
	if tools := child.Getenv(c.environ(), cuaruntime.EnvTools); tools != "" {
		paths = append(paths, cuaruntime.Path(tools, cuaruntime.Version))
	}
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			path, _ = filepath.Abs(path)
			files = append(files, path)
		}
	}
	return slices.Compact(files)
}
