package admin

import (
	"cmp"
	"container/list"
	"context"
	"crypto/rand"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/internal/text/redact"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	timelineLength = 200
	// A timeline outlives its session by keepEnded, unless maxEnded others end after it.
	keepEnded = 15 * time.Minute
	maxEnded  = 100
	// lookUpLimit bounds the question to a session that is new, which holds up all events.
	lookUpLimit = 2 * time.Second
)

// timelines holds the latest entries of each session, and hands each to the
// history, if one is kept.
type timelines struct {
	engine *deskhand.Engine
	writer *history.Writer // may be nil

	mu       sync.Mutex
	byID     map[string]*timeline
	ended    list.List // of *timeline, least recently active first
	pictures pictures
	version  uint64
}

func newTimelines(engine *deskhand.Engine) *timelines {
	return &timelines{engine: engine, byID: map[string]*timeline{}}
}

func (t *timelines) add(event messages.Event) {
	if event.Kind == messages.EventMissed {
		t.noteLoss(event)
	}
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
	if event.State == messages.StateClosed || line.ended != nil {
		t.end(line)
	}
	t.record(line, event)
}

func (t *timelines) record(line *timeline, event messages.Event) {
	t.version++
	line.version, line.Active = t.version, event.Time
	entry := history.Entry{Event: event}
	if event.Kind == messages.EventSteps {
		entry.Kind, entry.Event.Steps, entry.Steps = messages.EventAction, nil, t.withPictures(line, *event.Steps)
	}
	hideAddresses(&entry)
	t.writer.SaveEntry(line.add(entry))
	t.writer.SaveSummary(line.key, line.Summary)
}

// hideAddresses masks the passwords and tokens in the addresses that an agent or an error has quoted.
func hideAddresses(e *history.Entry) {
	e.Reason = redact.Addresses(e.Reason)
	for i := range e.Steps {
		e.Steps[i].Reason = redact.Addresses(e.Steps[i].Reason)
	}
	if e.Work != nil && e.Work.Tool != nil {
		work, tool := *e.Work, *e.Work.Tool // Other subscribers have them too.
		tool.Title, work.Tool, e.Work = redact.Addresses(tool.Title), &tool, &work
	}
}

// noteLoss tells each open timeline that events were dropped, since any may have been its own.
func (t *timelines) noteLoss(event messages.Event) {
	t.mu.Lock()
	for _, line := range t.byID {
		if event.Session = line.ID; line.ended == nil {
			t.record(line, event)
		}
	}
	t.mu.Unlock()
	t.sweep(true)
}

// ownTool matches the titles that agents give a call of computer_use.
var ownTool = regexp.MustCompile(`^(Tool: )?(mcp[._]+)?(deskhand[._/-]+)?computer_use( \(deskhand MCP Server\))?$`)

// saysNothingNew keeps from a timeline what would only push its steps out.
func saysNothingNew(event messages.Event) bool {
	if event.Kind == messages.EventWork {
		return event.Work.Tool == nil || ownTool.MatchString(event.Work.Tool.Title)
	}
	return event.Kind == messages.EventAction || event.Code == messages.CodePersonPending // A call has its steps too.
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
	t.byID[id] = &timeline{key: rand.Text(), Summary: history.Summary{ID: id, Client: client, Owner: owner, Began: time.Now(), Active: time.Now()}}
	return t.byID[id]
}

func (t *timelines) end(line *timeline) {
	if line.ended != nil {
		t.ended.MoveToBack(line.ended)
		return
	}
	line.ended, line.Active = t.ended.PushBack(line), time.Now()
	if t.ended.Len() > maxEnded {
		t.forget(t.ended.Front().Value.(*timeline))
	}
}

func (t *timelines) forget(line *timeline) {
	t.ended.Remove(line.ended)
	t.pictures.forget(line)
	delete(t.byID, line.ID)
}

// sweep forgets what ended long ago, and ends the timelines whose close was among events that were missed.
func (t *timelines) sweep(missed bool) {
	t.mu.Lock()
	lines := slices.Collect(maps.Values(t.byID))
	t.mu.Unlock()
	for _, line := range lines {
		closed := missed && t.lookUp(line.ID) == nil
		t.mu.Lock()
		switch {
		case t.byID[line.ID] != line:
		case line.ended == nil && closed:
			t.end(line)
		case line.ended != nil && time.Since(line.Active) > keepEnded:
			t.forget(line)
		}
		t.mu.Unlock()
	}
}

// withPictures gives a step that was aimed the picture that it was aimed in, and any other the one that it took.
func (t *timelines) withPictures(line *timeline, given []messages.Step) []history.Step {
	steps := make([]history.Step, len(given))
	for i, step := range given {
		var own *history.Picture
		if step.Image != nil {
			var isNew bool
			if own, isNew = t.pictures.keep(line, step.Image); isNew {
				t.writer.SavePicture(line.ID, own.Version, step.Image)
			}
		}
		step.Image = nil
		steps[i] = history.Step{Step: step, Picture: own}
		if aimed := step.Element != nil || step.Coordinate != nil; aimed || own == nil && !step.Captured && step.App != "" {
			steps[i].Picture = line.captured
		}
		if step.Captured {
			line.captured, line.latest = own, cmp.Or(own, line.latest)
		}
	}
	return steps
}

// of returns a session's latest entries, oldest first.
func (t *timelines) of(id string) (entries []history.Entry, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if line := t.byID[id]; line != nil {
		return append([]history.Entry{}, line.entries...), true
	}
	return []history.Entry{}, false
}

// erase forgets what a session has done, or all for the empty id. It reports whether there was any.
func (t *timelines) erase(id string) (found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, line := range t.byID {
		if id != "" && line.ID != id {
			continue
		}
		found = true
		if line.ended != nil {
			t.forget(line)
			continue
		}
		t.pictures.forget(line)
		t.version++
		line.entries, line.Places, line.captured, line.latest, line.version = nil, nil, nil, nil, t.version
	}
	return found
}

func (t *timelines) image(version string) *messages.Image {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pictures.images[version]
}
