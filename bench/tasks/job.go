package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
)

// A realApp is a web app that scripts/webapps.sh installs. Scripted runs,
// replays and a model's trial all do its jobs, and are judged alike.
type realApp struct {
	name string
	// start sets the app up, and runs it on s.socket.
	start func(s *server) error
	// home is the path of its first page.
	home string
	// content selects its pages without their menus, if they have such a part. agent-browser lists only that.
	content string
	// signIn opens the browser and leaves it signed in. It is no part of a job's cost.
	signIn []step
	// files are in the browser's home, for uploads.
	files map[string]string
	jobs  []job
}

var realApps = []realApp{gitea, wagtail, jupyter, widgets}

// A job is work of several screens. In its texts, {NAME} stands for one of its values.
type job struct {
	name   string
	brief  string // what a model is told
	values values
	policy []step
	kept   judge
}

// values has each value of a job, and then the other one that a replay enters.
type values map[string][2]string

// A variant is one choice of a job's values.
type variant map[string]string

func (v values) first() variant { return v.variant(0) }
func (v values) other() variant { return v.variant(1) }

func (v values) variant(i int) variant {
	chosen := variant{}
	for name, both := range v {
		chosen[name] = both[i]
	}
	return chosen
}

func (v variant) expand(text string) string {
	var pairs []string
	for name, value := range v {
		pairs = append(pairs, "{"+name+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// A judge looks at what an app, or the browser in home, has saved, and says what is wrong.
type judge func(s *server, home string, v variant) error

// oneRow wants the app's database to have exactly one such row.
func oneRow(from string) judge {
	const count = `import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute("SELECT count(*) FROM " + sys.argv[2]).fetchone()[0], end="")`
	return func(s *server, _ string, v variant) error {
		rows, err := s.run("python/bin/python", "-I", "-S", "-c", count, s.database, v.expand(from))
		if err == nil && rows != "1" {
			return fmt.Errorf("the database has %s such rows", rows)
		}
		return err
	}
}

// saved wants a file in the app's folder.
func saved(name, content string) judge {
	return func(s *server, _ string, v variant) error {
		return fileHolds(v.expand(name), v.expand(content))(s.folder)
	}
}

// downloaded wants a file anywhere in the home, since each tool has its own folder for those.
func downloaded(name, content string) judge {
	return func(_ *server, home string, v variant) error {
		wrong := fmt.Errorf("no file %s has arrived", v.expand(name))
		_ = filepath.WalkDir(home, func(path string, _ fs.DirEntry, _ error) error { // The browser's files come and go.
			if filepath.Base(path) != v.expand(name) {
				return nil
			}
			wrong = fileHolds(filepath.Base(path), v.expand(content))(filepath.Dir(path))
			return fs.SkipAll
		})
		return wrong
	}
}
