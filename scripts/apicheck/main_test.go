package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

var release = map[string]string{
	"go.mod": "module example.com/m\ngo 1.26",
	"m.go": `package m
		import "example.com/m/internal/a"
		type Config struct{ Name string }
		type Store = a.Store
		func Open(name string) []*a.Value { return nil }`,
	"internal/a/a.go": `package a
		import "example.com/m/internal/b"
		type Store interface{ Get() }
		type Value struct{ Parts map[string]b.Part }
		func (*Value) Text() {}
		type Hidden struct{ Unseen int }`,
	"internal/b/b.go": "package b\ntype Part struct{ Size int }",
	"extra/extra.go":  "package extra\nconst Limit = 1",
}

// moduleWith writes the release to a new folder, with one text replaced.
func moduleWith(t *testing.T, replacements ...string) string {
	files := fstest.MapFS{}
	for name, text := range release {
		files[name] = &fstest.MapFile{Data: []byte(strings.NewReplacer(replacements...).Replace(text))}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestOnlyIncompatibleChangesFail(t *testing.T) {
	baseline := filepath.Join(t.TempDir(), "release.zip")
	if err := run(true, []string{moduleWith(t), baseline}); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ from, to, want string }{
		"a new field":                 {"Name string", "Name, Other string", ""},
		"an internal type unseen":     {"Unseen int", "", ""},
		"a removed field":             {"Name string", "", "Config.Name: removed"},
		"a new parameter":             {"name string", "name, mode string", "Open: changed"},
		"a removed package":           {"package extra", "package main", "extra: removed"},
		"an aliased interface grows":  {"Get()", "Get(); Put()", "Store.Put: added"},
		"a result's method":           {"Text()", "text()", "(*Value).Text: removed"},
		"a type two packages further": {"Size int", "Size int64", "Part.Size: changed"},
	} {
		t.Run(name, func(t *testing.T) {
			err := run(false, []string{moduleWith(t, c.from, c.to), baseline})
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
