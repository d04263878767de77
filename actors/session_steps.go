package actors

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// SubscribeSteps is Subscribe for a person who watches. It has one
// messages.EventSteps for each call of the tool, with the windows' titles and the
// pictures that other events leave out. A slow reader keeps those pictures in memory.
func (e *Engine) SubscribeSteps(ctx context.Context) <-chan messages.Event {
	return e.steps.Subscribe(ctx)
}

// publishSteps takes the pictures from the reply, so that none crosses a port twice.
func (s *Session) publishSteps(reply *port.Reply) {
	results := []messages.Result{reply.Result}
	if reply.Result.Action == messages.Batch {
		results = reply.Result.Steps
	}
	steps := reply.Steps[:min(len(reply.Steps), len(results))]
	if len(steps) == 0 {
		return
	}
	for i := range steps {
		steps[i].Image = results[i].Image
	}
	if last := &steps[len(steps)-1]; reply.Result.Action == messages.Batch && reply.Result.Mode != "" && !reply.Result.ScreenUnchanged {
		last.Captured, last.Image = true, reply.Result.Image // The batch's own capture_after.
	}
	s.steps.Publish(messages.Event{Kind: messages.EventSteps, Session: s.id, CallID: reply.Result.CallID, Steps: &steps})
}
