// Package tempdir makes temporary folders that do not outlive this process,
// even if it is killed. They hold such things as a browser's cookies.
package tempdir

import (
	"errors"
	"os"

	"github.com/deskhand-engine/deskhand/internal/atexit"
)

// A Dir is a folder that only its user can enter.
type Dir struct {
	Path   string
	cancel func()
}

// New makes a folder, as os.MkdirTemp does. The caller removes it.
func New(parent, pattern string) (*Dir, error) {
	path, err := os.MkdirTemp(parent, pattern)
	if err != nil {
		return nil, err
	}
	cancel, err := atexit.RemoveAll(path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return &Dir{Path: path, cancel: cancel}, nil
}

// Remove deletes the folder and what it holds. It may be called again, and on nil.
func (d *Dir) Remove() error {
	if d == nil {
		return nil
	}
	d.cancel()
	return os.RemoveAll(d.Path)
}
