package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxPathBytes = 4096
	maxLinks     = 40
)

var (
	homeSecrets = []string{
		".netrc", "_netrc", ".pgpass", ".npmrc", ".pypirc", ".git-credentials",
		".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure", ".config/gh", ".config/gcloud",
		".codex/auth.json", ".gemini/oauth_creds.json", ".local/share/opencode/auth.json",
		".copilot/config.json", ".claude/.credentials.json",
	}
	// /proc holds the engine's own environment.
	systemSecrets = []string{
		"/etc/sudoers", "/etc/sudoers.d", "/etc/passwd", "/etc/shadow", "/etc/systemd", "/proc", "/sys",
	}
	// Windows hands these to devices and shares; resolving one is already a use of it.
	devicePrefixes = []string{`\??\`, `\\.\`, `\\?\`}
	// An environment file with such an ending is meant to be shared.
	templateSuffixes = []string{".example", ".sample", ".template", ".dist"}
)

// Resolve returns the file that path stands for, with symbolic links resolved,
// or the reason that it is out of bounds. The file need not exist.
func (w *Workspace) Resolve(path string) (string, error) {
	name, err := w.locate(path)
	if err != nil {
		return "", refusal("resolve", path, err)
	}
	return filepath.Join(w.dir, name), nil
}

// locate is the guard that every request passes. It returns a name relative to
// the root, which still confines a link that appears after the check.
func (w *Workspace) locate(path string) (string, error) {
	outside := fmt.Errorf("%w %s", ErrOutside, w.dir)
	if !w.plausible(path) || !w.InPlace() {
		return "", outside
	}
	given := filepath.Clean(path)
	actual, err := resolve(given, maxLinks)
	if err != nil {
		if !within(w.dir, given) {
			return "", outside
		}
		return "", err
	}
	name, err := filepath.Rel(w.dir, actual)
	if err != nil || !filepath.IsLocal(name) {
		return "", outside
	}
	if w.isProtected(given) || w.isProtected(actual) {
		return "", ErrProtected
	}
	return name, nil
}

// plausible judges path without touching the file system.
func (w *Workspace) plausible(path string) bool {
	windows := strings.ReplaceAll(path, "/", `\`)
	if slices.ContainsFunc(devicePrefixes, func(p string) bool { return strings.HasPrefix(windows, p) }) {
		return false
	}
	if volume := filepath.VolumeName(path); len(volume) > len("C:") && !strings.EqualFold(volume, filepath.VolumeName(w.dir)) {
		return false // another machine's share
	}
	return filepath.IsAbs(path) && len(path) <= maxPathBytes && !strings.ContainsRune(path, 0)
}

// resolve is filepath.EvalSymlinks for a path whose end may be missing, or be
// a link to something missing.
func resolve(path string, links int) (string, error) {
	actual, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return actual, err
	}
	dir, err := resolve(filepath.Dir(path), links)
	if err != nil {
		return "", err
	}
	actual = filepath.Join(dir, filepath.Base(path))
	target, err := os.Readlink(actual)
	switch {
	case err != nil:
		return actual, nil //nolint:nilerr // no link, so simply missing
	case links == 0:
		return "", errors.New("too many symbolic links")
	case !filepath.IsAbs(target):
		target = filepath.Join(dir, target)
	}
	return resolve(filepath.Clean(target), links-1)
}

func (w *Workspace) isProtected(path string) bool {
	if isEnvFile(filepath.Base(fold(path))) {
		return true
	}
	return slices.ContainsFunc(w.protected, func(protected string) bool {
		if within(protected, path) {
			return true
		}
		// Resolved each time: the link may be newer than the workspace.
		actual, err := resolve(protected, maxLinks)
		return err == nil && within(actual, path)
	})
}

func isEnvFile(name string) bool {
	return name == ".env" || name == ".envrc" ||
		strings.HasPrefix(name, ".env.") && !slices.Contains(templateSuffixes, filepath.Ext(name))
}

func protectedPaths(opts Options) []string {
	paths := slices.Concat(systemSecrets, opts.Protected)
	userHome, _ := os.UserHomeDir() // without one there is nothing in it to protect
	for _, home := range slices.Compact([]string{opts.Home, userHome}) {
		for _, name := range homeSecrets {
			if home != "" {
				paths = append(paths, filepath.Join(home, name))
			}
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" })
	for i, path := range paths {
		if abs, err := filepath.Abs(path); err == nil {
			paths[i] = abs
		}
	}
	return paths
}

// within reports whether path is tree or lies under it, on any file system.
func within(tree, path string) bool {
	const sep = string(filepath.Separator)
	return strings.HasPrefix(fold(path)+sep, strings.TrimSuffix(fold(tree), sep)+sep)
}

// fold drops what some file system ignores in a name: letter case, trailing
// dots and spaces, and a stream such as "::$DATA".
func fold(path string) string {
	volume := filepath.VolumeName(path)
	names := strings.Split(path[len(volume):], string(filepath.Separator))
	for i, name := range names {
		name, _, _ = strings.Cut(name, ":")
		names[i] = strings.TrimRight(name, ". ")
	}
	return strings.ToLower(strings.ToUpper(volume + strings.Join(names, string(filepath.Separator))))
}
