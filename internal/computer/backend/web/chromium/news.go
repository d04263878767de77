package chromium

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	// downloadLimit is how long a result waits for a download that has just begun.
	downloadLimit = 5 * time.Second
	mostDownloads = 50
)

// A tally is the first of several mishaps of a kind, and their number.
type tally struct {
	first string
	count int
}

func (t *tally) add(what string) { t.first, t.count = cmp.Or(t.first, what), t.count+1 }

// take words the tally, if it has anything, and empties it.
func (t *tally) take(format string) []string {
	defer func() { *t = tally{} }()
	switch t.count {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf(format, t.first)}
	}
	return []string{fmt.Sprintf(format, fmt.Sprintf("%s, and %d more", t.first, t.count-1))}
}

type downloadEvent struct {
	GUID     string  `json:"guid"`
	Name     string  `json:"suggestedFilename"`
	State    string  `json:"state"`
	Path     string  `json:"filePath"`
	Received float64 `json:"receivedBytes"`
}

type download struct {
	downloadEvent
	began time.Time
	told  bool // that it is under way
}

func (d *download) isOver() bool { return d.State == "completed" || d.State == "canceled" }

func (b *Browser) applyDownload(e *downloadEvent) {
	i := slices.IndexFunc(b.downloads, func(d *download) bool { return d.GUID == e.GUID })
	if i >= 0 {
		d := b.downloads[i]
		d.State, d.Path, d.Received = e.State, e.Path, e.Received
	} else if e.State == "" && len(b.downloads) < mostDownloads {
		b.downloads = append(b.downloads, &download{downloadEvent: *e, began: time.Now()})
	}
}

// News returns what the browser has done since it was last asked, and no capture shows.
// It gives a download that has just begun a moment to end.
func (b *Browser) News(ctx context.Context) (notes []string, files []m.Download) {
	b.until(ctx, downloadLimit, func() bool {
		return !slices.ContainsFunc(b.downloads, func(d *download) bool { return !d.isOver() && !d.told })
	})
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, d := range b.downloads {
		switch {
		case d.State == "completed":
			files = append(files, m.Download{Name: filepath.Base(cmp.Or(d.Path, d.Name)), Path: d.Path, Bytes: int64(d.Received)})
		case d.State == "canceled":
			notes = append(notes, fmt.Sprintf("the download of %.200q failed, or the browser blocked it", d.Name))
		case !d.told:
			notes, d.told = append(notes, fmt.Sprintf("%.200q is still being downloaded; a later result will name it", d.Name)), true
		}
	}
	b.downloads = slices.DeleteFunc(b.downloads, (*download).isOver)
	notes = append(notes, b.newsOfHeld()...)
	for _, t := range b.tabs {
		notes = slices.Concat(notes,
			t.uncaught.take(`the page threw %s (read source "console")`),
			t.failedRequests.take(`a request failed: %s (read source "network")`),
			t.invalid.take("the browser stopped the form at %s"),
			t.programs.take("the page wanted another program to open %s; none was started"))
	}
	return notes, files
}
