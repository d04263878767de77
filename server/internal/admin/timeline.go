package admin

import (
	"container/list"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	maxPlaces = 100
	// maxRate is the most calls a minute that are counted.
	maxRate = 999
)

// A timeline is that of a session, or of a conversation that has no desktop.
type timeline struct {
	history.Summary
	key     string // unique, where an id may be used again
	isChat  bool
	ended   *list.Element // nil while its session is open
	version uint64

	entries []history.Entry
	count   int         // of all its entries, the dropped ones too
	calls   []time.Time // the latest
	// captured is the picture of the last capture, in which the next input is aimed. It may be nil.
	captured *history.Picture
	latest   *history.Picture
}

// add returns the entry as it is kept, which may be an earlier one brought up to date.
func (line *timeline) add(e history.Entry) history.Entry {
	line.sumUp(e)
	if earlier := line.sameWork(e); earlier != nil {
		earlier.Work = e.Work
		return *earlier
	}
	if earlier := line.repeated(e); earlier != nil {
		earlier.Repeats, earlier.Until = earlier.Repeats+1, e.Time
		return *earlier
	}
	e.ID, e.Number = fmt.Sprint(line.key, line.count), line.count
	line.count++
	line.entries = appendWithin(line.entries, e, timelineLength)
	return e
}

func appendWithin[T any](kept []T, item T, limit int) []T {
	return append(kept[max(0, len(kept)+1-limit):], item)
}

func (line *timeline) sumUp(e history.Entry) {
	line.Stopped = line.Stopped || e.Kind == messages.EventStop
	if e.Kind == messages.EventAction {
		line.Calls, line.calls = line.Calls+1, appendWithin(line.calls, e.Time, maxRate)
	}
	for _, step := range e.Steps {
		for _, place := range []string{step.Site, step.App} {
			line.notePlace(place, maxPlaces)
		}
		line.notePlace(step.WindowTitle, maxPlaces/2) // Titles are many, and must leave room for sites.
	}
}

func (line *timeline) notePlace(place string, room int) {
	if place = fmt.Sprintf("%.100s", place); place != "" && len(line.Places) < room && !slices.Contains(line.Places, place) {
		line.Places = append(line.Places, place)
	}
}

// rate is how many calls ended in the last minute.
func (line *timeline) rate() int {
	older, _ := slices.BinarySearchFunc(line.calls, time.Now().Add(-time.Minute), time.Time.Compare)
	return len(line.calls) - older
}

// sameWork finds the entry of the agent's own tool call that e tells more of.
func (line *timeline) sameWork(e history.Entry) *history.Entry {
	if e.Kind != messages.EventWork {
		return nil
	}
	for i, earlier := range line.entries {
		if earlier.Kind == messages.EventWork && earlier.CallID == e.CallID && earlier.Work.Tool.ID == e.Work.Tool.ID {
			return &line.entries[i]
		}
	}
	return nil
}

// repeated finds the entry of which e is a repeat. That is the last one, or for a
// call that sent nothing, any of the run of such calls that it ends. So an agent
// that keeps trying against a pause cannot push out what it did before.
func (line *timeline) repeated(e history.Entry) *history.Entry {
	for i, earlier := range slices.Backward(line.entries) {
		switch {
		case e.Kind != messages.EventAction || earlier.Kind != messages.EventAction:
			return nil
		case e.Action == earlier.Action && e.Code == earlier.Code && reflect.DeepEqual(e.Steps, earlier.Steps):
			return &line.entries[i]
		case e.Outcome != messages.NotSent || earlier.Outcome != messages.NotSent:
			return nil
		}
	}
	return nil
}
