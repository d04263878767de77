package desktop

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/deskhand-engine/deskhand/messages"
)

const maxListed = 10_000

var fileTypes = map[fs.FileMode]string{0: "file", fs.ModeDir: "folder", fs.ModeSymlink: "link"}

// openList puts a folder's list in a file, so that it takes the same way to its caller as a download.
func (d *Desktop) openList(folder string) (*os.File, error) {
	list, err := d.list(folder)
	if err != nil {
		return nil, err
	}
	file, err := d.Scratch()
	if err != nil {
		return nil, err
	}
	if err = json.NewEncoder(file).Encode(list); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (d *Desktop) list(folder string) (list messages.FileList, err error) {
	if !fs.ValidPath(folder) {
		return list, d.CheckPath(folder)
	}
	dir, err := d.files.OpenFile(folder, os.O_RDONLY|nonBlocking, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return list, err
	}
	var entries []fs.FileInfo
	if err == nil {
		defer dir.Close()
		entries, err = dir.Readdir(maxListed + 1)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return list, fmt.Errorf("%.200q is %w, nor a folder there", folder, ErrBadPath)
	}
	list = messages.FileList{Files: []messages.FileInfo{}, Truncated: len(entries) > maxListed}
	for _, entry := range entries[:min(len(entries), maxListed)] {
		file := messages.FileInfo{Name: entry.Name(), Type: cmp.Or(fileTypes[entry.Mode().Type()], "other"), Modified: entry.ModTime().UTC()}
		if entry.Mode().IsRegular() {
			file.Bytes = entry.Size()
		}
		list.Files = append(list.Files, file)
	}
	slices.SortFunc(list.Files, func(a, b messages.FileInfo) int { return cmp.Compare(a.Name, b.Name) })
	return list, nil
}
