package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"time"
)

// Track is the start of one session's history, as a timeline shows it.
type Track struct {
	Session string
	Marks   []Mark
}

// Mark is a call, or with no length a fault or a violation.
type Mark struct {
	At, Length time.Duration
	Class      string // an outcome, "fault" or "violation"
	Label      string
}

//go:embed timeline.html
var timelinePage string

// WriteTimeline writes one HTML file that needs nothing else.
func WriteTimeline(w io.Writer, r *Report, e *Evidence) error {
	span := time.Duration(1)
	for _, track := range e.Tracks {
		for _, mark := range track.Marks {
			span = max(span, mark.At+mark.Length)
		}
	}
	var table strings.Builder
	if err := WriteTable(&table, r); err != nil {
		return err
	}
	page, err := template.New("timeline").Funcs(template.FuncMap{
		"percent": func(d time.Duration) string { return fmt.Sprintf("%.3f", 100*float64(d)/float64(span)) },
		"round":   func(d time.Duration) time.Duration { return d.Round(10 * time.Microsecond) },
	}).Parse(timelinePage)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		*Report
		Tracks []Track
		Span   time.Duration
		Table  string
	}{r, e.Tracks, span, table.String()})
}
