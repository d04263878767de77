// Package office reads LibreOffice's documents whole, and writes its sheets, through
// its own protocol. Its accessibility tree has only what is in view, and grows the
// app for good with each cell that is asked for.
package office

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/office/uno"
)

// ErrNoDocument reports a title that is not that of exactly one document's window.
var ErrNoDocument = errors.New("no one document has that window's title")

// Document is what one window shows. It is for one goroutine.
type Document struct {
	conn        *uno.Conn
	model, view uno.Value
}

// Open takes a socket over, and finds the window with a title. The Document ends with Close or with ctx.
func Open(ctx context.Context, socket net.Conn, title string) (*Document, error) {
	d := &Document{conn: uno.Open(ctx, socket)}
	found := 0
	for _, frame := range d.conn.Service("com.sun.star.frame.Desktop").Call("getFrames").Each {
		if frame.Call("getTitle").Text() == title {
			d.view = frame.Call("getController")
			d.model = d.view.Call("getModel")
			found++
		}
	}
	err := d.conn.Err()
	if err == nil && (found != 1 || !d.model.Has("getURL")) {
		err = ErrNoDocument
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close disconnects.
func (d *Document) Close() { d.conn.Close() }

// HasSheets reports whether the document is a spreadsheet.
func (d *Document) HasSheets() bool { return d.view.Has("getActiveSheet") }

// Text returns all of a text document, or of a presentation's slides and notes.
func (d *Document) Text() (string, error) {
	var lines []string
	if d.model.Has("getText") {
		lines = d.textLines()
	} else {
		for i, page := range d.model.Call("getDrawPages").Each {
			lines = append(append(lines, fmt.Sprintf("Slide %d", i+1)), d.shapeLines(page)...)
			if !page.Has("getNotesPage") {
				continue
			}
			for _, note := range d.shapeLines(page.Call("getNotesPage")) {
				lines = append(lines, "Notes: "+note)
			}
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\r\n", "\n"), d.conn.Err()
}

// textLines returns the header, the body, the footer, the notes, the comments and the text in frames and shapes.
func (d *Document) textLines() (lines []string) {
	style := d.model.Call("getStyleFamilies").Call("getByName", "PageStyles").Call("getByName", d.view.Call("getViewCursor").Get("PageStyleName").Text())
	margin := func(name string) {
		if style.Get(name + "IsOn").Bool() {
			lines = append(lines, style.Get(name+"Text").Call("getString").Text())
		}
	}
	margin("Header")
	lines = append(lines, d.bodyLines(d.model.Call("getText"))...)
	margin("Footer")
	for _, notes := range []string{"getFootnotes", "getEndnotes"} {
		for _, note := range d.model.Call(notes).Each {
			lines = append(lines, note.Call("getAnchor").Call("getString").Text()+" "+note.Call("getString").Text())
		}
	}
	for fields := d.model.Call("getTextFields").Call("createEnumeration"); fields.Call("hasMoreElements").Bool(); {
		if field := fields.Call("nextElement"); field.Call("supportsService", "com.sun.star.text.textfield.Annotation").Bool() {
			lines = append(lines, fmt.Sprintf("Comment by %s: %s", field.Get("Author").Text(), field.Get("Content").Text()))
		}
	}
	return append(lines, d.shapeLines(d.model.Call("getDrawPage"))...)
}

// bodyLines gives a list's items their numbers, and a table a line for each row. A long
// text goes without, since each paragraph takes several calls.
func (d *Document) bodyLines(text uno.Value) (lines []string) {
	const mostParagraphs = 1000
	if plain := text.Call("getString").Text(); strings.Count(plain, "\n") > mostParagraphs {
		return []string{plain}
	}
	for parts := text.Call("createEnumeration"); parts.Call("hasMoreElements").Bool(); {
		part := parts.Call("nextElement")
		if !part.Has("getCellNames") {
			lines = append(lines, strings.TrimPrefix(part.Get("ListLabelString").Text()+" "+part.Call("getString").Text(), " "))
			continue
		}
		for _, name := range part.Call("getCellNames").Items() {
			cell := strings.ReplaceAll(part.Call("getCellByName", name.Text()).Call("getString").Text(), "\n", " ")
			if startsRow := strings.TrimRight(name.Text(), "0123456789.") == "A"; startsRow || len(lines) == 0 {
				lines = append(lines, cell)
			} else {
				lines[len(lines)-1] += " | " + cell
			}
		}
	}
	return lines
}

// shapeLines returns the text of a page's or a group's shapes.
func (d *Document) shapeLines(shapes uno.Value) (lines []string) {
	for _, shape := range shapes.Each {
		switch kind := shape.Call("getShapeType").Text(); {
		case strings.HasSuffix(kind, ".GroupShape"):
			lines = append(lines, d.shapeLines(shape)...)
		case strings.HasSuffix(kind, ".TableShape"):
			lines = append(lines, d.tableLines(shape.Get("Model"))...)
		case shape.Has("getString"):
			if text := shape.Call("getString").Text(); text != "" {
				lines = append(lines, text)
			}
		}
	}
	return lines
}

func (d *Document) tableLines(table uno.Value) (lines []string) {
	columns := table.Call("getColumns").Call("getCount").Int()
	for y := range table.Call("getRows").Call("getCount").Int() {
		var cells []string
		for x := 0; x < columns && d.conn.Err() == nil; x++ {
			cells = append(cells, table.Call("getCellByPosition", x, y).Call("getString").Text())
		}
		if lines = append(lines, strings.Join(cells, " | ")); d.conn.Err() != nil {
			break
		}
	}
	return lines
}
