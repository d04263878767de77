package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	formatVersion = 1
	stateFile     = "state.json"
	logFile       = "log.jsonl"
	lockFile      = "lock"
	pollInterval  = 5 * time.Millisecond
)

// Dir is a Store that processes share through a directory. An update takes
// hold when the state file is renamed into place. That file says how much of
// the log counts, so a process killed at any point leaves the two in step.
type Dir[S, E any] struct{ path string }

type envelope[S any] struct {
	Version int   `json:"version"`
	LogSize int64 `json:"log_size"`
	State   *S    `json:"state"`
}

// OpenDir opens the store at path, which starts as initial if it is new.
func OpenDir[S, E any](path string, initial *S) (*Dir[S, E], error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	d := &Dir[S, E]{path: path}
	unlock, err := Lock(d.file(lockFile))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, err = d.load(); errors.Is(err, fs.ErrNotExist) {
		if err = os.WriteFile(d.file(logFile), nil, 0o600); err == nil {
			err = d.commit(&envelope[S]{Version: formatVersion, State: initial})
		}
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// View implements Store.
func (d *Dir[S, E]) View(read func(*S)) error {
	return d.locked(func(env *envelope[S]) error {
		read(env.State)
		return nil
	})
}

// Update implements Store.
func (d *Dir[S, E]) Update(change func(*S) []E) error {
	return d.locked(func(env *envelope[S]) error {
		if err := d.appendLog(env, change(env.State)); err != nil {
			return err
		}
		return d.commit(env)
	})
}

// Await implements Store.
func (d *Dir[S, E]) Await(ctx context.Context, ready func(*S) bool) error {
	for {
		var done bool
		if err := d.View(func(s *S) { done = ready(s) }); err != nil || done {
			return err
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Log implements Store.
func (d *Dir[S, E]) Log() (log []E, err error) {
	err = d.locked(func(env *envelope[S]) error {
		log, err = d.readLog(env)
		return err
	})
	return log, err
}

// Drain implements Store.
func (d *Dir[S, E]) Drain() (log []E, err error) {
	err = d.locked(func(env *envelope[S]) error {
		if log, err = d.readLog(env); err != nil {
			return err
		}
		env.LogSize = 0
		if err := d.commit(env); err != nil {
			return err
		}
		return os.Truncate(d.file(logFile), 0)
	})
	return log, err
}

func (d *Dir[S, E]) file(name string) string { return filepath.Join(d.path, name) }

func (d *Dir[S, E]) locked(use func(*envelope[S]) error) error {
	unlock, err := Lock(d.file(lockFile))
	if err != nil {
		return err
	}
	defer unlock()
	env, err := d.load()
	if err != nil {
		return err
	}
	return use(env)
}

func (d *Dir[S, E]) load() (*envelope[S], error) {
	data, err := os.ReadFile(d.file(stateFile))
	if err != nil {
		return nil, err
	}
	var env envelope[S]
	if err := json.Unmarshal(data, &env); err != nil || env.Version != formatVersion || env.State == nil {
		return nil, fmt.Errorf("%s is not a simulator state of version %d; use an empty directory", d.file(stateFile), formatVersion)
	}
	return &env, nil
}

func (d *Dir[S, E]) commit(env *envelope[S]) error {
	data, err := json.Marshal(env)
	if err != nil {
		return err
	}
	next := d.file(stateFile + ".next")
	if err := os.WriteFile(next, data, 0o600); err != nil {
		return err
	}
	return os.Rename(next, d.file(stateFile))
}

// appendLog writes over whatever a killed process left beyond the committed end.
func (d *Dir[S, E]) appendLog(env *envelope[S], events []E) error {
	if len(events) == 0 {
		return nil
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, e := range events {
		if err := encoder.Encode(e); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(d.file(logFile), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	n, err := f.WriteAt(lines.Bytes(), env.LogSize)
	env.LogSize += int64(n)
	return errors.Join(err, f.Close())
}

func (d *Dir[S, E]) readLog(env *envelope[S]) ([]E, error) {
	f, err := os.Open(d.file(logFile))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var log []E
	for decoder := json.NewDecoder(io.LimitReader(f, env.LogSize)); decoder.More(); {
		var e E
		if err := decoder.Decode(&e); err != nil {
			return nil, fmt.Errorf("read %s: %w", f.Name(), err)
		}
		log = append(log, e)
	}
	return log, nil
}
