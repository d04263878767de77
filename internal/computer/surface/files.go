package surface

import (
	"image"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// FileAccess says which of the machine's files a browser may read.
type FileAccess struct {
	// Home is a private desktop's own, or "".
	Home string
	// All says that a grant allows any file. Approved are those that a person has allowed.
	All      bool
	Approved []string
}

// Allows reports whether a file may be read. What is only a part of a page, such
// as an image, may also lie beside an approved file.
func (a FileAccess) Allows(file string, isPart bool) bool {
	file = RealPath(file)
	return a.All || a.Home != "" && isUnder(RealPath(a.Home), file) || slices.ContainsFunc(a.Approved, func(approved string) bool {
		return approved == file || isPart && isUnder(filepath.Dir(approved), file)
	})
}

// A ShownFile is one that a browser has opened. IsPart is as in FileAccess.Allows.
type ShownFile struct {
	Path   string
	IsPart bool
}

// A Chooser is a file dialog as it is now. Its bounds are on the screen.
type Chooser struct {
	// Readable says that the rest is known.
	Readable bool
	// Folder is the one whose Rows are listed, or "" if they are from several or it is not shown.
	Folder string
	Rows   []ChooserRow
	// InList and InLocation say where the keyboard is. Location is the path that has been typed there.
	InList, InLocation bool
	Location           string
	// Accept is the button that closes it with the choice.
	List, Accept image.Rectangle
}

// A ChooserRow is a file or a folder in a Chooser's list.
type ChooserRow struct {
	Name     string
	Bounds   image.Rectangle
	Selected bool
}

func isUnder(folder, file string) bool {
	rest, err := filepath.Rel(folder, file)
	return err == nil && filepath.IsLocal(rest)
}

// RealPath follows a path's links, as far as it exists.
func RealPath(file string) string {
	if real, err := filepath.EvalSymlinks(file); err == nil {
		return real
	}
	file = filepath.Clean(file)
	if folder := filepath.Dir(file); folder != file {
		return filepath.Join(RealPath(folder), filepath.Base(file))
	}
	return file
}

// FileAt returns the file that an address leads a browser to, or "".
func FileAt(address string) string {
	cut := func(prefix string) bool {
		has := len(address) >= len(prefix) && strings.EqualFold(address[:len(prefix)], prefix)
		if has {
			address = address[len(prefix):]
		}
		return has
	}
	address = strings.TrimSpace(strings.NewReplacer("\t", "", `\`, "/").Replace(address)) // As browsers read it.
	if cut("view-source:"); cut("about:reader?") {                                        // Firefox's view of an article.
		query, _ := url.ParseQuery(address)
		return FileAt(query.Get("url"))
	}
	if cut("jar:") { // Firefox's view into an archive.
		archive, _, _ := strings.Cut(address, "!/")
		return FileAt(archive)
	}
	if !cut("file:") {
		return ""
	}
	cut("//localhost/")
	address, _, _ = strings.Cut(address, "#")
	address, _, _ = strings.Cut(address, "?")
	if unescaped, err := url.PathUnescape(address); err == nil {
		address = unescaped
	}
	return "/" + strings.TrimLeft(address, "/")
}
