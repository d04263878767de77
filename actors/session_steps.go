package actors

import (
	"context"
	"fmt"
	"regexp"

	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// SubscribeSteps is Subscribe for a person who watches. It has one
// messages.EventSteps for each call of the tool, with the windows' titles and the
// pictures that other events leave out. A slow reader keeps those pictures in memory.
func (e *Engine) SubscribeSteps(ctx context.Context) <-chan messages.Event {
	return e.steps.Subscribe(ctx)
}

// Follow returns an engine's events and steps in one order, for a server's
// timelines. The channel closes after the last that came before finish.
func Follow(e *Engine) (events <-chan messages.Event, finish func()) { return e.all.Follow() }

// Mark gives those who Follow an event that nobody else gets, behind all that has
// been published. Who reads it has caught up.
func Mark(e *Engine, mark messages.Event) { e.all.Publish(mark) }

// publishSteps tells of the call that event has ended.
func (s *Session) publishSteps(event messages.Event, reply *port.Reply) {
	if !s.engine.steps.Heard() {
		return
	}
	steps := completeSteps(reply)
	if len(steps) == 0 { // It never reached the tool.
		steps = []messages.Step{{Action: messages.Kind(event.Action), Outcome: event.Outcome, Code: event.Code}}
	}
	event.Kind, event.Steps = messages.EventSteps, &steps
	s.engine.steps.Publish(event)
}

// completeSteps takes pictures and reasons from the result, so that none crosses a port twice.
func completeSteps(reply *port.Reply) []messages.Step {
	results := []messages.Result{reply.Result}
	if reply.Result.Action == messages.Batch {
		results = reply.Result.Steps
	}
	steps := reply.Steps[:min(len(reply.Steps), len(results))]
	for i := range steps {
		steps[i].Image = results[i].Image
		if !results[i].OK && steps[i].Characters == 0 {
			steps[i].Reason = withoutQuotes(results[i].Message)
		}
	}
	if len(steps) > 0 && reply.Result.Action == messages.Batch && reply.Result.Mode != "" && !reply.Result.ScreenUnchanged {
		last := &steps[len(steps)-1]
		last.Captured, last.Image = true, reply.Result.Image // The batch's own capture_after.
	}
	return steps
}

var quoted = regexp.MustCompile(`(?s)["“].*["”]|\n.*`)

// withoutQuotes cuts from the first quotation mark to the last, and all lines but
// the first. A message can quote a field, and so what an earlier step typed there.
func withoutQuotes(message string) string {
	return visible.Text(fmt.Sprintf("%.500s", quoted.ReplaceAllString(message, "…")))
}
