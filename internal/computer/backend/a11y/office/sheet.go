package office

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/office/uno"
)

// maxRead bounds the cells of one reading.
const maxRead = 1_000_000

// SheetNames returns them in their order.
func (d *Document) SheetNames() (names []string) {
	for _, name := range d.model.Call("getSheets").Call("getElementNames").Items() {
		names = append(names, name.Text())
	}
	return names
}

// Resolve parses a range, and gives it the exact name of its sheet. "" is all of the one that is shown.
func (d *Document) Resolve(text string) (r Range, err error) {
	if !d.HasSheets() {
		return r, cmp.Or(d.conn.Err(), fmt.Errorf("%w: this document has no sheets", ErrBadRange))
	}
	if r.Area = Whole; text != "" {
		if r, err = ParseRange(text); err != nil {
			return r, err
		}
	}
	names := d.SheetNames()
	find := func(name string) int {
		return slices.IndexFunc(names, func(own string) bool { return strings.EqualFold(own, name) })
	}
	switch {
	case find(text) >= 0 && r.Sheet == "":
		return r, fmt.Errorf("%w: %[2]s is both a cell and a sheet; write %[2]s! for the sheet, or a sheet's name and ! before the cell", ErrBadRange, text)
	case find(text) >= 0:
		r = Range{Sheet: names[find(text)], Area: Whole}
	case r.Sheet == "":
		r.Sheet = d.view.Call("getActiveSheet").Call("getName").Text()
	case find(r.Sheet) >= 0:
		r.Sheet = names[find(r.Sheet)]
	default:
		return r, cmp.Or(d.conn.Err(), fmt.Errorf("%w: %.80q is neither cells nor a sheet; the sheets are %.80q", ErrBadRange, r.Sheet, names))
	}
	return r, d.conn.Err()
}

func (d *Document) sheet(name string) uno.Value {
	return d.model.Call("getSheets").Call("getByName", name)
}

func cellsOf(sheet uno.Value, area image.Rectangle) uno.Value {
	return sheet.Call("getCellRangeByPosition", area.Min.X, area.Min.Y, area.Max.X-1, area.Max.Y-1)
}

// Read returns the cells of a resolved range, as far as the sheet is used.
func (d *Document) Read(r Range, withFormulas bool) (*Grid, error) {
	const anyContent = 1 | 2 | 4 | 16 // numbers, dates, text and formulas
	sheet := d.sheet(r.Sheet)
	var used image.Rectangle
	for _, block := range sheet.Call("queryContentCells", anyContent).Call("getRangeAddresses").Items() {
		if f := block.Items(); len(f) == 5 { // The sheet, and two corners.
			used = used.Union(image.Rect(f[1].Int(), f[2].Int(), f[3].Int()+1, f[4].Int()+1).Intersect(r.Area))
		}
	}
	grid := &Grid{Sheet: r.Sheet, Corner: r.Area.Min, Complete: true}
	if used.Empty() {
		return grid, d.conn.Err()
	}
	area := image.Rectangle{Min: r.Area.Min, Max: used.Max}
	if most := maxRead / area.Dx(); area.Dy() > most {
		area.Max.Y, grid.Complete = area.Min.Y+most, false
	}
	for range area.Dy() {
		grid.Rows = append(grid.Rows, make([]string, area.Dx()))
	}
	if used = used.Intersect(area); !used.Empty() {
		shown := d.shown(cellsOf(sheet, used))
		if len(shown) != used.Dx()*used.Dy() {
			return nil, cmp.Or(d.conn.Err(), errors.New("the sheet changed while it was read"))
		}
		for i, text := range shown {
			at := used.Min.Sub(area.Min).Add(image.Pt(i/used.Dy(), i%used.Dy()))
			grid.Rows[at.Y][at.X] = text.Text()
		}
	}
	if withFormulas {
		grid.Formulas = contents(cellsOf(sheet, area))
	}
	return grid, d.conn.Err()
}

// shown returns cells as they are formatted, column by column. Only the source of a
// chart's data gives many at once. It would leave out empty edges of the sheet.
func (d *Document) shown(cells uno.Value) []uno.Value {
	source := d.model.Call("createInstance", "com.sun.star.chart2.data.DataProvider")
	name := source.Call("convertRangeFromXML", cells.Get("AbsoluteName").Text()).Text()
	return source.Call("createDataSequenceByRangeRepresentation", name).Call("getTextualData").Items()
}

// contents returns what cells hold: a formula, a bare number, or text, with a ' before any that looks like those.
func contents(cells uno.Value) (rows [][]string) {
	for _, row := range cells.Call("getFormulaArray").Items() {
		var texts []string
		for _, cell := range row.Items() {
			texts = append(texts, cell.Text())
		}
		rows = append(rows, texts)
	}
	return rows
}
