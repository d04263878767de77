package office

import (
	"image"
	"strconv"
	"strings"
)

// A Grid is cells as they are shown.
type Grid struct {
	Sheet  string
	Corner image.Point
	Rows   [][]string
	// Formulas is nil, or has those of the same cells.
	Formulas [][]string
	// Complete is false if there may be filled cells beyond these, in the area that was asked for.
	Complete bool
}

var oneLine = strings.NewReplacer("\t", `\t`, "\n", `\n`)

// Line returns a row with tabs between its cells, each with its formula if it has one.
func (g *Grid) Line(y int) string {
	cells := make([]string, len(g.Rows[y]))
	for x, text := range g.Rows[y] {
		if y < len(g.Formulas) && x < len(g.Formulas[y]) && isFormula(g.Formulas[y][x]) && g.Formulas[y][x] != text {
			text += " (" + g.Formulas[y][x] + ")"
		}
		cells[x] = oneLine.Replace(text)
	}
	return strings.TrimRight(strings.Join(cells, "\t"), "\t")
}

func isFormula(content string) bool {
	return len(content) > 1 && content[0] == '=' || strings.HasPrefix(content, "{=")
}

// Text returns a line for each row.
func (g *Grid) Text() string {
	lines := make([]string, len(g.Rows))
	for y := range lines {
		lines[y] = g.Line(y)
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// Addressed is Text with each row's number, under a line with the sheet's name and the columns' letters.
func (g *Grid) Addressed() string {
	if len(g.Rows) == 0 {
		return g.Sheet + ": those cells are empty"
	}
	var text strings.Builder
	text.WriteString(g.Sheet)
	for x := range g.Rows[0] {
		text.WriteString("\t" + columnName(g.Corner.X+x))
	}
	for y := range g.Rows {
		text.WriteString("\n" + strconv.Itoa(g.Corner.Y+y+1) + "\t" + g.Line(y))
	}
	return text.String()
}
