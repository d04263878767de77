package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// An appTask is work in native apps. To add one, add it to appTasks.
type appTask struct {
	name  string
	short bool // it is in the set that the tests run
	// files are written under the desktop's home first, by their relative paths.
	files map[string]string
	// play launches the apps and does the work, through the tool alone.
	play func(*model)
	// judge looks at what the apps left in the home, and says what is wrong.
	judge func(home string) error
}

func (r *rig) playApp(ctx context.Context, task appTask) (episode, error) {
	ctx, cancel := context.WithTimeout(ctx, episodeLimit)
	defer cancel()
	e := episode{task: "app/" + task.name, tool: ours, transcript: r.transcript}
	home, err := r.newHome(task.files)
	if err != nil {
		return e, err
	}
	err = r.withModel(ctx, &e, home, nil, func(p *model) {
		task.play(p)
		e.judge(func() error { return task.judge(home) })
	})
	return e, err
}

func (r *rig) newHome(files map[string]string) (string, error) {
	home, err := os.MkdirTemp(r.temp, "home")
	if err != nil {
		return "", err
	}
	return home, writeFiles(home, files)
}

func writeFiles(folder string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// fileHolds is a judge that wants exactly this content in a file of the home.
func fileHolds(name, want string) func(home string) error {
	return func(home string) error {
		got, err := os.ReadFile(filepath.Join(home, name))
		if err == nil && string(got) != want {
			return fmt.Errorf("%s holds %q, not %q", name, got, want)
		}
		return err
	}
}
