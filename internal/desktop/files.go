package desktop

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// ErrBadPath reports a path that names no plain file within a desktop's own home.
var ErrBadPath = errors.New("not a plain file within the desktop's home")

// Open opens a file of the desktop's own home for reading. The error for a
// missing one matches fs.ErrNotExist. For a name that ends in a slash, the file
// holds that folder's messages.FileList, as JSON.
func (d *Desktop) Open(name string) (*os.File, error) {
	if folder, isFolder := strings.CutSuffix(name, "/"); isFolder {
		return d.openList(folder)
	}
	if err := d.CheckPath(name); err != nil {
		return nil, err
	}
	// An app may have put a pipe there since, whose opening would never return.
	file, err := d.files.OpenFile(name, os.O_RDONLY|nonBlocking, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || hardLinks(info) > 1 {
		_ = file.Close()
		return nil, fmt.Errorf("%.200q is %w: it has a hard link, which may lead outside; copy it first", name, ErrBadPath)
	}
	return file, nil
}

// Write replaces a file of the desktop's own home in one step, so that no app
// sees a part of it. It makes the folders above it.
func (d *Desktop) Write(name string, content io.Reader) error {
	if err := d.CheckPath(name); err != nil {
		return err
	}
	if err := d.files.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	draft := path.Join(path.Dir(name), ".deskhand-"+rand.Text())
	file, err := d.files.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	err = errors.Join(err, file.Close())
	if err == nil && d.diskUsed(context.Background()) > d.options.Disk {
		err = fmt.Errorf("the file would take the desktop beyond its %s of disk; delete some of its files first", formatSize(d.options.Disk))
	}
	if err == nil {
		err = d.files.Rename(draft, name)
	}
	if err != nil {
		_ = d.files.Remove(draft)
	}
	return err
}

// CheckPath fails unless name is a plain file within the desktop's own home, or
// could become one. Links are followed only while they stay inside.
func (d *Desktop) CheckPath(name string) error {
	if !fs.ValidPath(name) {
		return fmt.Errorf("%.200q is %w: write it like Documents/report.pdf, with no leading slash and no .. in it", name, ErrBadPath)
	}
	switch info, err := d.files.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%.200q is %w: %s", name, ErrBadPath, errors.Unwrap(err).Error())
	case !info.Mode().IsRegular():
		return fmt.Errorf("%.200q is %w: it is a folder or a special file", name, ErrBadPath)
	}
	return nil
}
