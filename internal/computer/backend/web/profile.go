package web

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/process"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/tempdir"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

const profileFlag = "--user-data-dir="

// privateProfile returns the command line of a browser on a private desktop, and its
// profile's folder within the home, or "" if that is elsewhere or unknown.
func privateProfile(argv []string, home string) (_ []string, profile string) {
	name := strings.TrimSuffix(path.Base(argv[0]), "-stable")
	switch given := flagOf(argv, profileFlag); {
	case given != "":
		if rest, err := filepath.Rel(home, strings.TrimPrefix(given, profileFlag)); err == nil && filepath.IsLocal(rest) {
			profile = rest
		}
	case strings.Contains(name, "chrome"): // Google Chrome refuses DevTools connections on its default profile.
		profile = ".config/deskhand-" + name
		argv = slices.Insert(slices.Clone(argv), 1, profileFlag+path.Join(home, profile))
	case strings.Contains(name, "chromium"):
		profile = ".config/chromium"
	}
	return argv, profile
}

// quieten turns the browser's own prompts off in a profile of the desktop's home.
func quieten(desk *desktop.Desktop, profile string) error {
	const largest = 16 << 20
	name, old := path.Join(profile, chromium.PreferencesFile), []byte(nil)
	file, err := desk.Open(name)
	if err == nil {
		defer file.Close()
		old, err = io.ReadAll(io.LimitReader(file, largest))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	quiet, err := chromium.WithoutPrompts(old)
	if err != nil {
		return err
	}
	return desk.Write(name, bytes.NewReader(quiet))
}

// placeExtension puts the files for chromium.Browser.Quieten where the browser can read them.
func (b *browser) placeExtension(desk *desktop.Desktop) (err error) {
	const inHome = ".cache/deskhand-extension"
	if desk != nil {
		b.extension = path.Join(desk.Home(), inHome)
		return chromium.WriteExtension(func(name string, content []byte) error {
			return desk.Write(path.Join(inHome, name), bytes.NewReader(content))
		})
	}
	if b.folder, err = tempdir.New("", "deskhand-browser-"); err != nil {
		return err
	}
	b.extension = b.folder.Path
	return chromium.WriteExtension(func(name string, content []byte) error {
		return os.WriteFile(filepath.Join(b.extension, name), content, 0o600)
	})
}

// newProfile makes one for a browser on a shared desktop, which must not have the person's own.
func newProfile() (*tempdir.Dir, error) {
	folder, err := tempdir.New("", "deskhand-browser-")
	if err != nil {
		return nil, err
	}
	name := filepath.Join(folder.Path, chromium.PreferencesFile)
	quiet, err := chromium.WithoutPrompts(nil)
	if err = errors.Join(err, os.Mkdir(filepath.Dir(name), 0o700), os.WriteFile(name, quiet, 0o600)); err != nil {
		return nil, errors.Join(err, folder.Remove())
	}
	return folder, nil
}

// saver returns chromium.Options.Save.
func saver(on *process.Machine) func(name string, content []byte) (string, error) {
	return func(name string, content []byte) (string, error) {
		name = path.Join("Downloads", name)
		if on.Desktop != nil {
			return filepath.Join(on.Desktop.Home(), name), on.Desktop.Write(name, bytes.NewReader(content))
		}
		name = filepath.Join(homeOf(on), name)
		return name, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, content, 0o600))
	}
}

func homeOf(on *process.Machine) string {
	if on.Desktop != nil {
		return on.Desktop.Home()
	}
	if home := child.Getenv(on.Env, "HOME"); home != "" {
		return home
	}
	return child.Getenv(on.Env, "USERPROFILE")
}
