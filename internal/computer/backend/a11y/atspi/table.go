package atspi

import (
	"context"
	"image"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/parallel"
)

// IsSheet reports whether n is a table too large to list.
func (n *Node) IsSheet() bool {
	return n.Has("Table") && (n.childCount > maxChildren || n.childCount < 0)
}

// shownArea returns the columns and rows of a sheet that are in view.
func (b *Bus) shownArea(ctx context.Context, sheet *Node) image.Rectangle {
	const inset, steps = 3, 12 // The grid's lines belong to no cell.
	inner := sheet.Bounds.Inset(inset)
	var area image.Rectangle
	for i := range steps + 1 { // A corner may have a header, a scroll bar or nothing.
		for _, pixel := range []image.Point{inner.Min.Add(inner.Size().Mul(i).Div(steps)), {inner.Min.X + inner.Dx()/steps, inner.Min.Y + inner.Dy()*i/steps}} {
			if at, found := b.cellAt(ctx, sheet.Ref, pixel); found {
				area = area.Union(image.Rectangle{Min: at, Max: at.Add(image.Pt(1, 1))})
			}
		}
	}
	return area
}

// cellAt returns the column and row at a pixel.
func (b *Bus) cellAt(ctx context.Context, sheet Ref, pixel image.Point) (image.Point, bool) {
	cell := b.childAt(ctx, sheet, pixel)
	if cell.IsZero() {
		return image.Point{}, false
	}
	index, _ := call[int32](ctx, b, cell, "Accessible.GetIndexInParent")
	column, _ := call[int](ctx, b, sheet, "Table.GetColumnAtIndex", index)
	row, err := call[int](ctx, b, sheet, "Table.GetRowAtIndex", index)
	return image.Pt(column, row), err == nil && column >= 0 && row >= 0
}

func (b *Bus) cell(ctx context.Context, sheet Ref, at image.Point) Ref {
	cell, _ := call[Ref](ctx, b, sheet, "Table.GetAccessibleAt", int32(at.Y), int32(at.X))
	return cell
}

// shownCells returns the cells of a sheet that are in view and not empty.
func (b *Bus) shownCells(ctx context.Context, sheet *Node) []*Node {
	return readAll(cellsOf(b.shownArea(ctx, sheet)), func(at image.Point) *Node {
		cell := b.cell(ctx, sheet.Ref, at)
		if cell.IsZero() || sheet.Is(Editable) && get[int](ctx, b, cell, "Text", "CharacterCount") == 0 {
			return nil
		}
		n, _ := b.Node(ctx, cell)
		return n
	})
}

func cellsOf(area image.Rectangle) (cells []image.Point) {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X && len(cells) < maxChildren; x++ {
			cells = append(cells, image.Pt(x, y))
		}
	}
	return cells
}

// Rows returns the text of an area's cells, from its top left. complete is false if it
// has more than are read at once, which is always the same number, or if ctx has ended.
func (b *Bus) Rows(ctx context.Context, sheet *Node, area image.Rectangle) (rows [][]string, complete bool) {
	const widest = 1000 // A wider table is a spreadsheet, which is mostly empty.
	loaded := b.areaOf(ctx, sheet)
	awaitsRows := sheet.Rows == LoadedRows && area.Max.Y > loaded.Max.Y
	area = area.Intersect(loaded)
	read := area
	if read.Dx() > widest {
		read.Max.X = max(b.shownArea(ctx, sheet).Max.X, read.Min.X+1)
	}
	if read.Empty() {
		return nil, ctx.Err() == nil && !awaitsRows
	}
	most := maxChildren
	if sheet.Is(Editable) { // A spreadsheet is slow to make a cell, and keeps each for good.
		most = 2000
	}
	read.Max.Y = min(read.Max.Y, read.Min.Y+max(most/read.Dx(), 1))
	for some := range slices.Chunk(cellsOf(read), read.Dx()*max(maxInFlight/read.Dx(), 1)) {
		texts := parallel.Map(some, func(at image.Point) string {
			cell := b.cell(ctx, sheet.Ref, at)
			if text := b.text(ctx, cell); text != "" || sheet.Is(Editable) { // A spreadsheet's cell is named by its address.
				return text
			}
			return b.name(ctx, cell)
		})
		if ctx.Err() != nil { // A cell that was not read must not pass for an empty one.
			return rows, false
		}
		rows = slices.AppendSeq(rows, slices.Chunk(texts, read.Dx()))
	}
	return rows, read == area && !awaitsRows
}

func (b *Bus) areaOf(ctx context.Context, table *Node) image.Rectangle {
	return image.Rect(0, 0, get[int](ctx, b, table.Ref, "Table", "NColumns"), get[int](ctx, b, table.Ref, "Table", "NRows"))
}

// mayGrow reports whether a table of Qt's ends below its view. Qt asks a model for
// more rows only when the last is in view, and does not tell whether it has more.
func (b *Bus) mayGrow(ctx context.Context, table *Node) bool {
	if !table.Traits.Has(apps.FetchesRows) || !table.Is(Showing) || table.Bounds.Empty() {
		return false
	}
	last := b.areaOf(ctx, table).Max.Sub(image.Pt(1, 1))
	return last.Y > 0 && slices.ContainsFunc([]int{0, last.X}, func(column int) bool { // A hidden column has no place.
		return b.bounds(ctx, b.cell(ctx, table.Ref, image.Pt(column, last.Y))).Min.Y >= table.Bounds.Max.Y
	})
}

// uniformCells reads a table's children. Only the first rows are read in full, since that takes
// ten calls a cell; below them, a cell of plain text takes three.
func (w *walk) uniformCells(ctx context.Context, table *Node, refs []Ref, visit func(Ref) *Node) []*Node {
	const fullRows = 2 // The first may be the headers.
	columns := get[int](ctx, w.Bus, table.Ref, "Table", "NColumns")
	if columns <= 0 || len(refs) <= fullRows*columns || len(refs)%columns != 0 {
		return readAll(refs, visit)
	}
	cells, rest := parallel.Map(refs[:fullRows*columns], visit), refs[fullRows*columns:]
	models := make(map[Ref]*Node, len(rest))
	for i, r := range rest {
		if model := cells[len(cells)-columns+i%columns]; model.isPlainCell() {
			models[r] = model
		}
	}
	return append(slices.DeleteFunc(cells, func(n *Node) bool { return n == nil }), readAll(rest, func(r Ref) *Node {
		if n := w.cellLike(ctx, r, models[r]); n != nil {
			return n
		}
		return visit(r)
	})...)
}

func (n *Node) isPlainCell() bool {
	return n != nil && n.Role == "table cell" && n.childCount == 0 && n.Name != "" && n.Text == n.Name
}

// cellLike returns nil if there is no model, or the cell must be read in full all the same.
func (w *walk) cellLike(ctx context.Context, r Ref, model *Node) *Node {
	if model == nil {
		return nil
	}
	n := *model
	n.Ref, n.Name = r, w.name(ctx, r)
	if n.Name == "" {
		return nil
	}
	var err error
	if n.States, err = w.states(ctx, r); err != nil || n.Is(Defunct) || w.count.Add(1) > maxNodes {
		return nil
	}
	n.Text, n.Bounds = n.Name, w.bounds(ctx, r)
	return &n
}

// numberRows notes the row of each of a table's cells, since those that GTK has scrolled away have no place.
func (b *Bus) numberRows(ctx context.Context, table *Node, cells []Ref) {
	columns := get[int](ctx, b, table.Ref, "Table", "NColumns")
	if columns <= 0 || len(cells)%columns != 0 || len(cells) != len(table.Children) {
		return
	}
	for i, cell := range table.Children {
		cell.Row = i/columns + 1
	}
}
