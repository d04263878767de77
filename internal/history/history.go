// Package history keeps sessions' timelines in the store, finds them again, and
// writes one as a web page. An entry never holds typed text, though a title or a
// picture may show it.
package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// The kinds of record. An entry or a summary is JSON, to which a release may only add fields.
const (
	entryKind   = "entry"
	pictureKind = "picture"
	summaryKind = "summary"
)

// maxSearched is how many of the latest summaries a search reads.
const maxSearched = 100_000

// Entry is an event, with its steps if it is a call of the tool.
type Entry struct {
	messages.Event
	// ID is unique among all entries.
	ID string `json:"id"`
	// Number counts the entries before it in its timeline, so a gap shows how many were dropped.
	Number int    `json:"number"`
	Steps  []Step `json:"steps,omitempty"`
	// Repeats is how many more times the same thing happened, the last at Until.
	Repeats int       `json:"repeats,omitempty"`
	Until   time.Time `json:"until,omitzero"`
}

// Step is a step whose image is kept apart.
type Step struct {
	messages.Step
	Picture *Picture `json:"picture,omitempty"`
}

// Picture stands in a listing for an image.
type Picture struct {
	Width  int `json:"width"`
	Height int `json:"height"`
	// Version names the image.
	Version string `json:"version"`
}

// Summary is what a session is found by.
type Summary struct {
	ID     string    `json:"id"`
	Client string    `json:"client,omitempty"`
	Owner  string    `json:"owner,omitempty"`
	Began  time.Time `json:"began"`
	Active time.Time `json:"active"`
	Calls  int       `json:"calls"`
	// Places are the first sites, apps and windows that it worked in.
	Places  []string `json:"places,omitempty"`
	Stopped bool     `json:"stopped,omitempty"`
}

// Filter selects sessions. A zero field selects all, and text matches a part in any case.
type Filter struct {
	Session, Client, Owner, Place string
	// Since and Until select the sessions that were open at some time between them.
	Since, Until time.Time
}

func (f Filter) matches(s Summary) bool {
	has := func(text, part string) bool {
		return strings.Contains(strings.ToLower(text), strings.ToLower(strings.TrimSpace(part)))
	}
	return has(s.Client, f.Client) && has(s.Owner, f.Owner) && has(strings.Join(s.Places, "\n"), f.Place) && (f.Until.IsZero() || !s.Began.After(f.Until))
}

// Find returns the matching sessions, the one that was active last first.
func Find(ctx context.Context, from store.History, filter Filter) ([]Summary, error) {
	parts, err := read[Summary](ctx, from, store.HistoryQuery{Kind: summaryKind, Session: filter.Session, Since: filter.Since, Limit: maxSearched})
	found, index := []Summary{}, map[string]int{}
	for _, part := range slices.Backward(parts) {
		i, seen := index[part.ID]
		if !seen {
			index[part.ID], found = len(found), append(found, part)
			continue
		}
		// The session outlived a server, or its id was used again.
		s := &found[i]
		s.Began, s.Calls, s.Places = part.Began, s.Calls+part.Calls, append(part.Places, s.Places...)
		s.Client, s.Owner = cmp.Or(s.Client, part.Client), cmp.Or(s.Owner, part.Owner)
	}
	return slices.DeleteFunc(found, func(s Summary) bool { return !filter.matches(s) }), err
}

// Entries returns the last limit entries of a session, oldest first, or all for 0.
func Entries(ctx context.Context, from store.History, session string, limit int) ([]Entry, error) {
	return read[Entry](ctx, from, store.HistoryQuery{Kind: entryKind, Session: session, Limit: limit})
}

// ErrIncomplete reports a timeline that lacks some of what its session did.
var ErrIncomplete = errors.New("a part of its history was dropped")

// Steps returns every step of a whole timeline, with its repeats unfolded.
func Steps(timeline []Entry) (steps []messages.Step, _ error) {
	for i, entry := range timeline {
		if entry.Number != i || entry.Kind == messages.EventMissed {
			return nil, ErrIncomplete
		}
		for range entry.Repeats + 1 {
			for _, step := range entry.Steps {
				steps = append(steps, step.Step)
			}
		}
	}
	return steps, nil
}

// A picture's record is its file, which a type and a newline precede.
func pictureBody(img *messages.Image) ([]byte, error) {
	file, err := img.Bytes()
	return slices.Concat([]byte(img.MIMEType+"\n"), file), err
}

// Image returns a picture's type and file, or nil if it is no longer kept.
func Image(ctx context.Context, from store.History, version string) (mimeType string, file []byte, err error) {
	records, err := from.History(ctx, store.HistoryQuery{Kind: pictureKind, Key: version, Limit: 1})
	if len(records) == 0 {
		return "", nil, err
	}
	kind, file, _ := bytes.Cut(records[0].Body, []byte("\n"))
	return SafeType(string(kind)), file, nil
}

// SafeType stands in for a driver's word, which could name a type that runs scripts.
func SafeType(mimeType string) string {
	if mimeType == "image/jpeg" {
		return mimeType
	}
	return "image/png"
}

// read passes over a record that is damaged, which then shows as a gap.
func read[T any](ctx context.Context, from store.History, query store.HistoryQuery) ([]T, error) {
	records, err := from.History(ctx, query)
	values := make([]T, 0, len(records))
	for _, record := range records {
		var value T
		if json.Unmarshal(record.Body, &value) == nil {
			values = append(values, value)
		}
	}
	return values, err
}
