package computer

import (
	"bytes"
	"context"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	// answerLimit is how long after an input an unchanged screen is taken to mean
	// that the app has not answered yet.
	answerLimit = time.Second
	// toolkitDelay outlasts the timers of isAnsweredLate.
	toolkitDelay = 350 * time.Millisecond
)

// isAnsweredLate reports whether a toolkit may answer an input on a timer. GTK
// shows a button as pressed for 250 ms before a key activates it, and opens a
// submenu 225 ms after the pointer has come to rest.
func isAnsweredLate(c *change) bool {
	activates := c.Chord.Key == "return" || c.Chord.Key == "space" || slices.Contains(c.Chord.Modifiers, "alt") || strings.HasSuffix(c.Text, "\n")
	return activates || c.Kind == m.Hover
}

// pastInput is an input to the screen whose effects may still be coming.
type pastInput struct {
	at       time.Time
	receiver window
	late     bool // see isAnsweredLate
	// before identifies the screen as it was, or is 0 if the input need not change it.
	before uint64
}

// noteInput records the last input, or with nil that the screen is still.
func (t *Tool) noteInput(input *pastInput) {
	if t.View.onScreen() {
		s := *t.View.screen
		s.unseen = input
		t.View.screen = &s
	}
}

// awaitAnswer is settle for a screenshot. An app may answer on a timer, or through
// another process, and is then idle meanwhile. So if the input has changed nothing
// so far, it is given until answerLimit.
func (t *Tool) awaitAnswer(ctx context.Context) {
	if !t.View.onScreen() || t.View.screen.unseen == nil {
		return
	}
	input := t.View.screen.unseen
	t.settle(ctx)
	for waited := false; input.before != 0 && time.Since(input.at) < answerLimit; waited = true {
		if t.screenDigest(ctx) != input.before {
			if waited {
				t.awaitStill(ctx, input.receiver.PID)
			}
			return
		}
		if t.Host.Sleep(ctx, stillPoll) != nil {
			return
		}
	}
}

// settle waits until the last input's app has read it and has no work left, and
// the screen is still.
func (t *Tool) settle(ctx context.Context) {
	s := t.View.screen
	if s.unseen == nil {
		return
	}
	from := s.unseen.at
	if s.direct {
		asked := time.Now()
		t.Host.Display().AwaitRead(ctx, s.unseen.receiver.WindowID, busyLimit)
		from = from.Add(time.Since(asked))
	}
	if s.unseen.late && t.Host.Sleep(ctx, toolkitDelay-time.Since(from)) != nil {
		return
	}
	if s.direct {
		t.awaitStill(ctx, s.unseen.receiver.PID)
	} else {
		t.awaitEqualScreenshots(ctx)
	}
	if ctx.Err() == nil {
		t.noteInput(nil)
	}
}

// awaitEqualScreenshots stands in for awaitStill where only the driver can look.
func (t *Tool) awaitEqualScreenshots(ctx context.Context) {
	var last []byte
	for began := time.Now(); time.Since(began) < restless; {
		img, _, err := t.desktopState(ctx)
		if err != nil || bytes.Equal(img.Base64, last) || t.Host.Sleep(ctx, stillFor) != nil {
			return
		}
		last = img.Base64
	}
}

// screenDigest identifies what the screen shows now, or is 0 if only the driver can tell.
func (t *Tool) screenDigest(ctx context.Context) uint64 {
	if !t.View.onScreen() || !t.View.screen.direct {
		return 0
	}
	shot, err := t.Host.Display().Picture(ctx, image.Rectangle{Max: t.View.screen.pixels})
	if err != nil {
		return 0
	}
	return xxhash.Sum64(shot.Pix)
}
