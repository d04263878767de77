package admin

import (
	"cmp"
	"container/list"
	"context"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	timelineLength = 50
	// A timeline outlives its session by keepEnded, unless maxEnded others end after it.
	keepEnded = 15 * time.Minute
	maxEnded  = 100
	// lookUpLimit bounds the question to a session that is new, which holds up all events.
	lookUpLimit = 2 * time.Second
)

// timelines holds the latest events of each session, so that a page shows what
// happened before it was opened.
type timelines struct {
	engine *deskhand.Engine

	mu       sync.Mutex
	byID     map[string]*timeline
	ended    list.List // of *timeline, least recently active first
	pictures pictures
	version  uint64
}

// A timeline is that of a session, or of a conversation that has no desktop.
type timeline struct {
	id, client, owner string
	isChat            bool
	began, active     time.Time
	ended             *list.Element // nil while its session is open
	version           uint64

	events []messages.Event
	calls  []callSteps
	// captured is the picture of the last capture, in which the next input is aimed. It may be nil.
	captured *picture
	latest   *picture
}

type callSteps struct {
	callID string
	steps  []step
}

type step struct {
	messages.Step
	Picture *picture `json:"picture,omitempty"`
}

// An entry is an event, with its steps if it is a call of the tool.
type entry struct {
	messages.Event
	Steps []step `json:"steps,omitempty"`
}

func newTimelines(engine *deskhand.Engine) *timelines {
	return &timelines{engine: engine, byID: map[string]*timeline{}}
}

// add takes an event, or the steps of a call. Either may come first.
func (t *timelines) add(event messages.Event) {
	if event.Session == "" || saysNothingNew(event) {
		return
	}
	var info *messages.SessionInfo
	if event.State != messages.StateClosed && !t.isOpen(event.Session) {
		info = t.lookUp(event.Session)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if info != nil {
		t.begin(info.ID, info.Client, info.Owner)
	}
	line := t.byID[event.Session]
	if line == nil && event.State == messages.StateClosed {
		return
	} else if line == nil {
		line = t.begin(event.Session, event.Agent, "")
		line.isChat = event.Agent != ""
		t.end(line)
	}
	t.version++
	line.version, line.active = t.version, time.Now()
	if event.State == messages.StateClosed || line.ended != nil {
		t.end(line)
	}
	if event.Kind == messages.EventSteps {
		t.addSteps(line, event)
	} else {
		line.addEvent(event)
	}
}

// ownTool matches the titles that agents give a call of computer_use.
var ownTool = regexp.MustCompile(`^(Tool: )?(mcp[._]+)?(deskhand[._/-]+)?computer_use( \(deskhand MCP Server\))?$`)

// saysNothingNew keeps from a timeline what would only push its steps out.
func saysNothingNew(event messages.Event) bool {
	if event.Kind == messages.EventWork {
		return event.Work.Tool == nil || ownTool.MatchString(event.Work.Tool.Title)
	}
	return event.Code == messages.CodePersonPending
}

func (t *timelines) isOpen(id string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byID[id] != nil && t.byID[id].ended == nil
}

// lookUp returns nil if no such session is open.
func (t *timelines) lookUp(id string) *messages.SessionInfo {
	session, err := t.engine.FindSession(id)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookUpLimit)
	defer cancel()
	info, _ := session.Info(ctx) // Without it, the session only lacks a name once it has ended.
	if info.State == messages.StateClosed {
		return nil
	}
	info.ID = id
	return &info
}

// open notes a new session, which may end before its first event is read.
func (t *timelines) open(id, client, owner string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.begin(id, client, owner)
}

// begin drops the timeline of an earlier session that had the same id.
func (t *timelines) begin(id, client, owner string) *timeline {
	if line := t.byID[id]; line != nil && line.ended == nil {
		return line
	} else if line != nil {
		t.forget(line)
	}
	t.byID[id] = &timeline{id: id, client: client, owner: owner, began: time.Now(), active: time.Now()}
	return t.byID[id]
}

func (t *timelines) end(line *timeline) {
	if line.ended != nil {
		t.ended.MoveToBack(line.ended)
		return
	}
	line.ended, line.active = t.ended.PushBack(line), time.Now()
	if t.ended.Len() > maxEnded {
		t.forget(t.ended.Front().Value.(*timeline))
	}
}

func (t *timelines) forget(line *timeline) {
	t.ended.Remove(line.ended)
	t.pictures.forget(line)
	delete(t.byID, line.id)
}

// sweep forgets what ended long ago, and ends the timelines whose close was among events that were missed.
func (t *timelines) sweep(missed bool) {
	t.mu.Lock()
	lines := slices.Collect(maps.Values(t.byID))
	t.mu.Unlock()
	for _, line := range lines {
		closed := missed && t.lookUp(line.id) == nil
		t.mu.Lock()
		switch {
		case t.byID[line.id] != line:
		case line.ended == nil && closed:
			t.end(line)
		case line.ended != nil && time.Since(line.active) > keepEnded:
			t.forget(line)
		}
		t.mu.Unlock()
	}
}

// addEvent keeps one event for each of an agent's tool calls, with its latest status.
func (line *timeline) addEvent(event messages.Event) {
	if event.Kind == messages.EventWork {
		i := slices.IndexFunc(line.events, func(e messages.Event) bool {
			return e.Kind == messages.EventWork && e.CallID == event.CallID && e.Work.Tool.ID == event.Work.Tool.ID
		})
		if i >= 0 {
			line.events[i].Work = event.Work
			return
		}
	}
	line.events = appendWithin(line.events, event)
}

func appendWithin[T any](kept []T, item T) []T {
	return append(kept[max(0, len(kept)+1-timelineLength):], item)
}

// addSteps gives a step that was aimed the picture that it was aimed in, and any other the one that it took.
func (t *timelines) addSteps(line *timeline, event messages.Event) {
	steps := make([]step, len(*event.Steps))
	for i, given := range *event.Steps {
		own := t.pictures.keep(line, given.Image)
		given.Image = nil
		steps[i] = step{given, own}
		if aimed := given.Element != nil || given.Coordinate != nil; aimed || own == nil && !given.Captured && given.App != "" {
			steps[i].Picture = line.captured
		}
		if given.Captured {
			line.captured, line.latest = own, cmp.Or(own, line.latest)
		}
	}
	line.calls = appendWithin(line.calls, callSteps{event.CallID, steps})
}

// of returns a session's entries, oldest first, or nil if it has no timeline.
func (t *timelines) of(id string) []entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	line := t.byID[id]
	if line == nil {
		return nil
	}
	entries := make([]entry, len(line.events))
	for i, event := range line.events {
		entries[i] = t.entry(line, event)
	}
	return entries
}

func (t *timelines) entry(line *timeline, event messages.Event) entry {
	e := entry{Event: event}
	if i := slices.IndexFunc(line.calls, func(c callSteps) bool { return c.callID == event.CallID }); i >= 0 && event.Kind == messages.EventAction {
		e.Steps = slices.Clone(line.calls[i].steps)
	}
	for i := range e.Steps {
		e.Steps[i].Picture = t.pictures.ifKept(e.Steps[i].Picture)
	}
	return e
}

func (t *timelines) image(version string) *messages.Image {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pictures.images[version]
}
