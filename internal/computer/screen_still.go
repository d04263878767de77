package computer

import (
	"bytes"
	"context"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// pastInput is an input to the screen whose effects may still be coming.
type pastInput struct {
	at       time.Time
	receiver surface.Window
	late     bool // a toolkit may answer it on a timer
	// before identifies the screen as it was, or is 0 if the input need not change it.
	before uint64
}

func (t *Tool) beforeScreenInput(ctx context.Context, in *input) *pastInput {
	activates := in.Chord.Key == "return" || in.Chord.Key == "space" || slices.Contains(in.Chord.Modifiers, "alt") || strings.HasSuffix(in.Text, "\n")
	past := &pastInput{receiver: in.Window, late: activates || in.Kind == m.Hover}
	if in.screen.direct && !slices.Contains([]m.Kind{m.Hover, m.MouseDown, m.KeyDown, m.KeyUp}, in.Kind) {
		past.before = surface.Digest(ctx, t.Display, image.Rectangle{Max: in.screen.pixels})
	}
	return past
}

func (t *Tool) afterScreenInput(ctx context.Context, in *input, past *pastInput, res *m.Result) {
	t.noteHeld(ctx, in, res)
	if res.Outcome == m.Delivered || res.Outcome == m.Unknown {
		past.at, res.Delivery.Mode = time.Now(), m.Foreground
		t.noteInput(past)
	}
}

// noteInput records the last input, or with nil that the screen is still.
func (t *Tool) noteInput(input *pastInput) {
	if t.View.onScreen() {
		s := *t.View.screen
		s.unseen = input
		t.View.screen = &s
	}
}

// awaitAnswer is settleScreen for a screenshot. An app may answer on a timer, or through
// another process, and is then idle meanwhile. So an input that has changed nothing
// so far is given longer.
func (t *Tool) awaitAnswer(ctx context.Context) {
	if !t.View.onScreen() || t.View.screen.unseen == nil {
		return
	}
	past, all := t.View.screen.unseen, image.Rectangle{Max: t.View.screen.pixels}
	t.settleScreen(ctx)
	hasChanged := func() bool { return surface.Digest(ctx, t.Display, all) != past.before }
	if left := settle.Answer - time.Since(past.at); past.before != 0 && left > 0 && !hasChanged() && settle.Until(ctx, left, hasChanged) {
		surface.AwaitStill(ctx, t.Display, t.Machine(), past.receiver, all)
	}
}

// settleScreen waits until the last input's app has read it and has no work left,
// and the screen is still.
func (t *Tool) settleScreen(ctx context.Context) {
	s := t.View.screen
	if s == nil || s.unseen == nil {
		return
	}
	elapsed := time.Since(s.unseen.at) // An app's timers start only once it has read the input.
	if s.direct {
		t.Display.AwaitRead(ctx, s.unseen.receiver)
	}
	if s.unseen.late && settle.Sleep(ctx, settle.ToolkitTimer-elapsed) != nil {
		return
	}
	if s.direct {
		surface.AwaitStill(ctx, t.Display, t.Machine(), s.unseen.receiver, image.Rectangle{Max: s.pixels})
	} else {
		var last []byte
		settle.Every(ctx, settle.Still, settle.Restless, func() bool {
			shot, err := t.Driver.Screenshot(ctx)
			if err != nil || bytes.Equal(shot.File.Base64, last) {
				return true
			}
			last = shot.File.Base64
			return false
		})
	}
	if ctx.Err() == nil {
		t.noteInput(nil)
	}
}
