package report

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/deskhand-engine/deskhand/sim/soak/internal/history"
)

func failure() (*Report, *Evidence) {
	const hostile = `"><script>alert(1)</script>`
	r := &Report{Counts: Counts{Violations: 1}, Broken: []Violation{{Promise: 1, Session: "s1", Message: hostile}}}
	return r, &Evidence{
		Histories: [][]history.Entry{{{Kind: history.Invoked}, {Kind: history.Stuck}}},
		Tracks:    []Track{{"s1", []Mark{{At: time.Second, Length: 3 * time.Second, Class: "unknown", Label: hostile}}}},
	}
}

func TestTimelinePlacesMarksAndKeepsTextAsText(t *testing.T) {
	var page strings.Builder
	r, evidence := failure()
	if err := WriteTimeline(&page, r, evidence); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(page.String(), `class="unknown" style="left:25.000%;width:75.000%"`) || strings.Contains(page.String(), "<script") {
		t.Error(page.String())
	}
}

func TestHistoryHasEachViolationAndItsEntries(t *testing.T) {
	var saved strings.Builder
	r, evidence := failure()
	if err := WriteHistory(&saved, r, evidence); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(saved.String()), "\n")
	wants := []string{`"version":1`, `"violation":`, `"invoked"`, `"stuck"`}
	if len(lines) != len(wants) {
		t.Fatal(saved.String())
	}
	for i, line := range lines {
		if !json.Valid([]byte(line)) || !strings.Contains(line, wants[i]) {
			t.Errorf("line %d lacks %s: %s", i, wants[i], line)
		}
	}
}
