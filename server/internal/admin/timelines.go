package admin

import (
	"maps"
	"slices"
	"sync"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

const timelineLength = 50

// timelines holds the latest events of each open session, so that a page shows
// what happened before it was opened. One goroutine adds.
type timelines struct {
	engine *deskhand.Engine

	mu     sync.Mutex
	events map[string][]messages.Event
}

func newTimelines(engine *deskhand.Engine) *timelines {
	return &timelines{engine: engine, events: map[string][]messages.Event{}}
}

func (t *timelines) add(event messages.Event) {
	id := event.Session
	switch {
	case event.Kind == messages.EventMissed: // The news of a close may be among them.
		for _, id := range slices.Collect(maps.Keys(t.events)) {
			if !t.isOpen(id) {
				t.forget(id)
			}
		}
	case event.State == messages.StateClosed:
		t.forget(id)
	case event.Agent == "" && (t.events[id] != nil || t.isOpen(id)):
		t.mu.Lock()
		defer t.mu.Unlock()
		kept := t.events[id]
		t.events[id] = append(kept[max(0, len(kept)+1-timelineLength):], event)
	}
}

func (t *timelines) isOpen(id string) bool {
	_, err := t.engine.FindSession(id)
	return err == nil
}

func (t *timelines) forget(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.events, id)
}

// of returns a session's events, oldest first.
func (t *timelines) of(id string) []messages.Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	return append([]messages.Event{}, t.events[id]...)
}
