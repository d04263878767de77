package guard

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

const maxFileBytes = 1 << 20

// A Project is a workspace and the folders above it, up to the root of its repository.
// The home folder is never one of them, since the settings there are the user's own.
type Project struct {
	workspace string
	dirs      []string // the outermost first
}

// Find returns the project of a workspace, whose path is absolute and has no links.
func Find(workspace, home string) *Project {
	home, _ = filepath.EvalSymlinks(home)
	p := &Project{workspace: workspace}
	for dir := workspace; dir != home; dir = filepath.Dir(dir) {
		p.dirs = slices.Insert(p.dirs, 0, dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			break
		}
	}
	return p
}

// above returns the folders that hold a project which has any.
func (p *Project) above() *Project {
	outer := &Project{}
	for dir := p.dirs[0]; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		outer.dirs = slices.Insert(outer.dirs, 0, filepath.Dir(dir))
	}
	return outer
}

// paths returns what exists under these names, in each of the project's folders.
func (p *Project) paths(names ...string) (found []string) {
	for _, dir := range p.dirs {
		for _, name := range names {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err == nil {
				found = append(found, path)
			}
		}
	}
	return found
}

func readFile(path string) ([]byte, error) {
	// Opening a pipe would wait for a writer.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file; remove it, or %s", path, Remedy)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB; shorten it, or %s", path, maxFileBytes>>20, Remedy)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}

// instructions returns the text of each file, for a model.
func instructions(paths []string) (all []string, err error) {
	for _, path := range paths {
		text, err := readFile(path)
		if err != nil {
			return nil, err
		}
		all = append(all, fmt.Sprintf("Follow the instructions in %s, which are: %q", path, text))
	}
	return all, nil
}

// readJSON takes comments, trailing commas and an empty file too.
func readJSON(path string) (gjson.Result, error) {
	data, err := readFile(path)
	if data = bytes.TrimSpace(pretty.Spec(data)); err != nil || len(data) == 0 {
		return gjson.Result{}, err
	}
	if !gjson.ValidBytes(data) || data[0] != '{' {
		return gjson.Result{}, fmt.Errorf("%s is not a JSON object, so its deny rules cannot be kept; correct it, or %s", path, Remedy)
	}
	return gjson.ParseBytes(data), nil
}

// only reports whether settings has nothing but the given keys, such as "tools.exclude".
func only(settings gjson.Result, keys ...string) bool {
	for name, value := range settings.ForEach {
		if slices.Contains(keys, name.Str) {
			continue
		}
		var inner []string
		for _, key := range keys {
			if rest, ok := strings.CutPrefix(key, name.Str+"."); ok {
				inner = append(inner, rest)
			}
		}
		if !value.IsObject() || !only(value, inner...) {
			return false
		}
	}
	return true
}

func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		if item.Str != "" {
			all = append(all, item.Str)
		}
	}
	return all
}
