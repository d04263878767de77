package office

import (
	"cmp"
	"fmt"
	"image"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/office/uno"
)

// maxWritten bounds the cells of one block.
const maxWritten = 100_000

// A Block is text for cells, which may be ragged.
type Block struct {
	Range
	rows [][]string
}

// NewBlock takes lines with tabs between the cells. A range of one cell is only the
// block's corner. An empty value empties the whole range.
func NewBlock(r Range, value string) (*Block, error) {
	b := &Block{Range: r}
	size := image.Pt(0, 0)
	for line := range strings.SplitSeq(strings.TrimSuffix(value, "\n"), "\n") {
		b.rows = append(b.rows, strings.Split(line, "\t"))
		size = image.Pt(max(size.X, len(b.rows[size.Y])), size.Y+1)
	}
	if value == "" {
		size = r.Area.Size()
	}
	b.Area.Max = r.Area.Min.Add(size)
	switch {
	case r.Area == Whole:
		return nil, fmt.Errorf("%w: name the cells too, as in %s!A1", ErrBadRange, r.Sheet)
	case size.X*size.Y > maxWritten:
		return nil, fmt.Errorf("%w: one call writes at most %d cells", ErrBadRange, maxWritten)
	case !b.Area.In(Whole), r.Area.Size() != image.Pt(1, 1) && !b.Area.In(r.Area):
		return nil, fmt.Errorf("%w: the value has %d rows of %d cells, which do not fit; give a larger range, or only its first cell", ErrBadRange, size.Y, size.X)
	case value == "":
		b.rows = slices.Repeat([][]string{make([]string, size.X)}, size.Y)
	}
	return b, nil
}

var (
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	// formatted matches an ISO date and a percentage.
	formatted = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|-?\d+(\.\d+)?%)$`)
)

// isNumber leaves out what would lose a digit as one, such as 007 or a card's number.
func isNumber(text string) bool {
	const exactDigits = 15
	return plainNumber.MatchString(text) && len(strings.Trim(strings.ReplaceAll(text, ".", ""), "-0")) <= exactDigits && len(text) <= exactDigits+3
}

// isEntered reports whether a text is given to the cell as if typed, which parses a
// formula as the user writes one, and gives a date its format.
func isEntered(text string) bool {
	return len(text) > 1 && text[0] == '=' || formatted.MatchString(text)
}

// Write sets the block's cells, each write through guard. It returns the first cell
// that then holds something else, and what that is.
func (d *Document) Write(b *Block, guard func(write func() error) error) (differs, holds string, err error) {
	sheet := d.sheet(b.Sheet)
	write := func(cells uno.Value, method string, arguments ...any) error {
		if !cells.Has(method) { // That is a read, so a failure up to here has changed nothing.
			return cmp.Or(d.conn.Err(), uno.ErrRaised)
		}
		return guard(func() error {
			cells.Call(method, arguments...)
			return d.conn.Err()
		})
	}
	for top, bottom := 0, 0; top < len(b.rows); top = bottom { // Cells beyond a short line keep what they have.
		var run [][]string
		for ; bottom < len(b.rows) && len(b.rows[bottom]) == len(b.rows[top]); bottom++ {
			run = append(run, literals(b.rows[bottom]))
		}
		if err := write(cellsOf(sheet, image.Rect(0, top, len(run[0]), bottom).Add(b.Area.Min)), "setFormulaArray", run); err != nil {
			return "", "", err
		}
	}
	for at, text := range b.all {
		if !isEntered(text) && formatOf(text) == "" {
			continue
		}
		at = at.Add(b.Area.Min)
		cell := sheet.Call("getCellByPosition", at.X, at.Y)
		if key, differs := d.formatFor(cell, text); differs {
			err = write(cell, "setPropertyValue", "NumberFormat", key)
		}
		if err == nil && isEntered(text) {
			err = write(cell, "setPropertyValue", "FormulaLocal", text)
		}
		if err != nil {
			return "", "", err
		}
		const textCell = 2
		if text[0] == '=' && cell.Call("getType").Int() == textCell {
			return CellName(at), text + ", as text", nil
		}
	}
	now := contents(cellsOf(sheet, b.Area))
	for at, text := range b.all {
		if at.Y < len(now) && at.X < len(now[at.Y]) && !keeps(now[at.Y][at.X], text) {
			return CellName(at.Add(b.Area.Min)), now[at.Y][at.X], nil
		}
	}
	return "", "", d.conn.Err()
}

// formatOf returns the format that shows a number as it is written, or "" if it needs none.
func formatOf(text string) string {
	number, isPercentage := strings.CutSuffix(text, "%")
	_, decimals, _ := strings.Cut(number, ".")
	if !isNumber(number) || !isPercentage && !strings.HasSuffix(decimals, "0") {
		return ""
	}
	return strings.TrimSuffix("0."+strings.Repeat("0", len(decimals)), ".") + text[len(number):]
}

// formatFor returns the key of the format that a cell needs for a text. It keeps one that
// was chosen for it, but for that of text, which an earlier value such as 007 may have left.
func (d *Document) formatFor(cell uno.Value, text string) (key int, differs bool) {
	const keysPerLocale, general, asText = 10_000, 0, 100
	own := cell.Get("NumberFormat").Int() % keysPerLocale
	if formatOf(text) == "" || own != general && own != asText {
		return general, own == asText
	}
	formats := d.model.Call("getNumberFormats")
	if key = formats.Call("queryKey", formatOf(text), uno.English{}, false).Int(); key < 0 {
		key = formats.Call("addNew", formatOf(text), uno.English{}).Int()
	}
	return key, true
}

func (b *Block) all(yield func(image.Point, string) bool) {
	for y, row := range b.rows {
		for x, text := range row {
			if !yield(image.Pt(x, y), text) {
				return
			}
		}
	}
}

// literals marks all but numbers as text, so that nothing is parsed, completed or corrected.
func literals(row []string) []string {
	marked := slices.Clone(row)
	for i, text := range row {
		if isEntered(text) {
			marked[i] = ""
		} else if text != "" && !isNumber(text) {
			marked[i] = "'" + text
		}
	}
	return marked
}

// keeps reports whether a cell's content is what a text stands for.
func keeps(content, text string) bool {
	number, err := strconv.ParseFloat(content, 64)
	if wanted, _ := strconv.ParseFloat(text, 64); isNumber(text) && err == nil {
		return number == wanted
	}
	return content == text || content == "'"+text || isEntered(text) && (err == nil || isFormula(content) == isFormula(text) && content != "")
}
