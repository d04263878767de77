package main

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/deskhand-engine/deskhand/internal/text/visible"
)

// writeJSON writes value as one line.
func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// writeJSONLines writes one line for each of values.
func writeJSONLines[T any](w io.Writer, values []T) error {
	for _, value := range values {
		if err := writeJSON(w, value); err != nil {
			return err
		}
	}
	return nil
}

// table aligns columns. A cell may come from a screen or a model, so none can
// move the cursor or start a row.
type table struct{ columns *tabwriter.Writer }

func newTable(w io.Writer, headings ...string) table {
	t := table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	t.row(headings...)
	return t
}

func (t table) row(cells ...string) {
	shown := make([]string, len(cells))
	for i, cell := range cells {
		shown[i] = cmp.Or(visible.Text(cell), "-")
	}
	_, _ = io.WriteString(t.columns, strings.Join(shown, "\t")+"\n") // buffered until flush
}

func (t table) flush() error { return t.columns.Flush() }
