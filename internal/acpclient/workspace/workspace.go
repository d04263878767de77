// Package workspace serves an agent's requests to read and write text files,
// inside one directory and away from credentials.
//
// It guards the requests that come to it. It is no sandbox for what an agent
// does with its own tools.
package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// The reasons for a refusal. A missing file matches fs.ErrNotExist.
var (
	ErrOutside   = errors.New("not an absolute path inside the workspace")
	ErrProtected = errors.New("protected, as it may hold credentials or the engine's own state")
	ErrNotText   = errors.New("not a regular file of UTF-8 text")
	ErrTooLarge  = errors.New("too large")
	ErrMasked    = errors.New("the content holds the mask of a secret, and storing it would destroy the secret")
)

const defaultMaxBytes = 8 << 20

// Options configures a Workspace.
type Options struct {
	// Protected lists files and directories that are neither read nor written,
	// besides the usual credential stores. Default: none.
	Protected []string
	// Home is the agent's home directory, if it is not the user's. The
	// credentials under both are protected.
	Home string
	// MaxBytes bounds the text of one read or write. Default: 8 MiB.
	MaxBytes int
}

// A Workspace is safe for concurrent use.
type Workspace struct {
	root      *os.Root
	dir       string // absolute, and free of symbolic links
	protected []string
	maxBytes  int
}

// Open returns the workspace at dir, which must exist.
func Open(dir string, opts Options) (*Workspace, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	var root *os.Root
	if err == nil {
		// The final dot makes a FIFO fail instead of block.
		root, err = os.OpenRoot(abs + string(filepath.Separator) + ".")
	}
	if err != nil {
		return nil, fmt.Errorf("workspace %q must be an existing directory: %w", dir, err)
	}
	return &Workspace{
		root:      root,
		dir:       abs,
		protected: protectedPaths(opts),
		maxBytes:  cmp.Or(max(opts.MaxBytes, 0), defaultMaxBytes),
	}, nil
}

// Dir returns the workspace's absolute path, with symbolic links resolved.
func (w *Workspace) Dir() string { return w.dir }

// InPlace reports whether Dir still leads to the directory that was opened. If
// that has been moved or removed, paths no longer mean what they say.
func (w *Workspace) InPlace() bool {
	opened, err := w.root.Stat(".")
	if err != nil {
		return false
	}
	named, err := os.Stat(w.dir)
	return err == nil && os.SameFile(opened, named)
}

// Close releases the directory.
func (w *Workspace) Close() error { return w.root.Close() }

// open opens a regular file by its resolved name relative to the root.
func (w *Workspace) open(name string) (*os.File, fs.FileInfo, error) {
	checked, err := w.root.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	if !checked.Mode().IsRegular() {
		return nil, nil, ErrNotText
	}
	// The name may be swapped in between, for a FIFO or for a link.
	file, err := w.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = ErrNotText
	}
	if err == nil && !os.SameFile(checked, info) {
		if now, statErr := w.root.Lstat(name); statErr != nil || !now.Mode().IsRegular() {
			err = ErrNotText
		}
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// refusal names the path as the agent gave it, and no other.
func refusal(op, path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: fmt.Sprintf("%.300q", path), Err: err}
}
