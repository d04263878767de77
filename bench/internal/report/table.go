package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Table has labels in its first column, and figures in the rest.
type Table struct{ rows [][]string }

// Table adds a table with this header.
func (r *Report) Table(header ...string) *Table {
	t := &Table{rows: [][]string{header}}
	r.tables = append(r.tables, t)
	return t
}

// Row adds a row, which may be narrower than the header.
func (t *Table) Row(cells ...string) {
	t.rows = append(t.rows, append(cells, make([]string, len(t.rows[0])-len(cells))...))
}

// Markdown is padded, so that it reads in a terminal too.
func (r *Report) Markdown() string {
	var out strings.Builder
	m := r.Machine
	fmt.Fprintf(&out, "%s on %s/%s, %d cores of %s. Load average before the run: %s.\n", m.Go, m.OS, m.Arch, m.Cores, m.CPU, m.Load)
	targets := &Table{rows: [][]string{{"Target", "Measured", "At most", "Result"}}}
	for _, t := range r.Targets {
		result := "met"
		if t.Value > t.Limit {
			result = "**missed**"
		}
		targets.Row(t.Name, Number(t.Value), Number(t.Limit), result)
	}
	for _, t := range r.tables {
		t.write(&out)
	}
	targets.write(&out)
	for _, missing := range r.NotRun {
		fmt.Fprintf(&out, "\nNot run: %s\n", missing)
	}
	return out.String()
}

func (t *Table) write(out *strings.Builder) {
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	out.WriteByte('\n')
	for n, row := range t.rows {
		fmt.Fprintf(out, "| %-*s |", widths[0], row[0])
		for i := 1; i < len(row); i++ {
			fmt.Fprintf(out, " %*s |", widths[i], row[i])
		}
		if n == 0 {
			fmt.Fprintf(out, "\n|%s|", strings.Repeat("-", widths[0]+2))
			for _, width := range widths[1:] {
				fmt.Fprintf(out, "%s:|", strings.Repeat("-", width+1))
			}
		}
		out.WriteByte('\n')
	}
}

// Number writes a figure to three digits, which is more than any here is good for.
func Number(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Milliseconds writes nanoseconds in that unit, with a tenth only where it matters.
func Milliseconds(nanoseconds float64) string {
	if nanoseconds < 1e7 {
		return fmt.Sprintf("%.1f", nanoseconds/1e6)
	}
	return Number(math.Round(nanoseconds / 1e6))
}

// Time writes nanoseconds in a fitting unit.
func Time(nanoseconds float64) string { return scaled(nanoseconds, 1000, "ns", "µs", "ms", "s") }

// Bytes writes a size in a fitting unit, and nothing for one that was not measured.
func Bytes(size float64) string {
	if size == 0 {
		return ""
	}
	return scaled(math.Round(size), 1024, "B", "KiB", "MiB", "GiB")
}

func scaled(x, step float64, units ...string) string {
	for ; x >= step && len(units) > 1; units = units[1:] {
		x /= step
	}
	return Number(x) + " " + units[0]
}
