package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deskhand-engine/deskhand/internal/text/redact"
)

// CheckWrite returns the error with which Write would refuse, and changes
// nothing. It spares the user a request that could not be carried out.
func (w *Workspace) CheckWrite(path, content string) error {
	if _, _, err := w.checkWrite(path, content); err != nil {
		return refusal("write", path, err)
	}
	return nil
}

// Write stores content byte for byte, creating the directories above it. A
// reader sees the old file or the new, never a part. An existing file keeps
// its mode, and a symbolic link stays a link.
func (w *Workspace) Write(path, content string) error {
	name, old, err := w.checkWrite(path, content)
	if err == nil {
		err = w.replace(name, content, old)
	}
	if err != nil {
		return refusal("write", path, err)
	}
	return nil
}

// checkWrite returns the name to write and the file now there, if any.
func (w *Workspace) checkWrite(path, content string) (name string, old fs.FileInfo, err error) {
	if name, err = w.locate(path); err != nil {
		return "", nil, err
	}
	if os.IsPathSeparator(path[len(path)-1]) {
		return "", nil, ErrNotText
	}
	if len(content) > w.maxBytes {
		return "", nil, fmt.Errorf("%w: over %d bytes", ErrTooLarge, w.maxBytes)
	}
	var before []byte
	file, old, err := w.open(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", nil, err
	default:
		defer file.Close()
		// A rename would succeed where the owner meant a write to fail.
		if old.Mode().Perm()&0o200 == 0 {
			return "", nil, fmt.Errorf("the file is read-only: %w", fs.ErrPermission)
		}
		if before, err = io.ReadAll(io.LimitReader(file, int64(w.maxBytes))); err != nil {
			return "", nil, err
		}
	}
	if redact.AddsMarker(string(before), content) {
		return "", nil, fmt.Errorf("%w; ask the user to change this file, or to move the secret out of it", ErrMasked)
	}
	return name, old, nil
}

func (w *Workspace) replace(name, content string, old fs.FileInfo) error {
	dir := filepath.Dir(name)
	if err := w.root.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666) // less the umask, as any editor would create it
	if old != nil {
		mode = 0o600
	}
	temp := filepath.Join(dir, ".deskhand-"+rand.Text())
	file, err := w.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = errors.Join(fill(file, content, old), file.Close())
	if err == nil {
		err = w.root.Rename(temp, name)
	}
	if err != nil {
		_ = w.root.Remove(temp)
	}
	return err
}

func fill(file *os.File, content string, old fs.FileInfo) error {
	if _, err := file.WriteString(content); err != nil {
		return err
	}
	if old != nil {
		keepOwner(file, old)
		if err := file.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	return file.Sync()
}
