package chromium

import (
	"cmp"
	"context"
	"errors"

	"github.com/chromedp/cdproto/cdp"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// Input is one action's right to change a tab. Nothing that it writes is ever
// written again. Its methods return the effect that they saw: confirmed, partial
// if a field then holds other text, or else unverifiable.
type Input struct {
	tab      *Tab
	writer   surface.Writer
	document uint64
	// Note is for the model, about something that the input opened.
	Note string
	// Files are the absolute paths that the input's value stands for, should it go to a file chooser.
	Files []string
	// Landed says that the page has taken a write, and InDoubt that it may have.
	Landed, InDoubt bool
	// interrupted is set once the page has met a write by opening a dialog or by closing.
	interrupted    error
	unanswered     surface.Pending
	dialogs, asked int // the tab's counts, before the input
}

// Input returns an Input that passes each press, key or value through w, for as long
// as the tab shows a document, or any for 0. Scrolling to an element, pointing at it
// and focusing it come before the first.
func (t *Tab) Input(w surface.Writer, document uint64) *Input {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	return &Input{tab: t, writer: w, document: document, dialogs: t.dialogs, asked: t.asked}
}

// write makes one write of the commands that sends sends to a session.
func (in *Input) write(ctx context.Context, s *session, sends func() error) error {
	if _, err := s.obstacle(); cmp.Or(in.interrupted, err) != nil {
		return cmp.Or(in.interrupted, err)
	}
	if in.document != 0 && in.document != in.tab.documentKey() {
		return ErrLeft
	}
	return in.writer.Write(ctx, func() (surface.Pending, error) {
		err := sends()
		return in.unanswered, err
	})
}

// writeOne is write for one command.
func writeOne[P, R any](ctx context.Context, in *Input, s *session, command cdp.Command[P, R], params P) (result R, err error) {
	err = in.write(ctx, s, func() error {
		result, err = send(ctx, in, s, command, params)
		return err
	})
	return result, err
}

// pressAndRelease is write for a press and its release, which is sent whatever became of
// the press, so that nothing stays held.
func pressAndRelease[P, R any](ctx context.Context, in *Input, command cdp.Command[P, R], down, up P) error {
	return in.write(ctx, in.tab.top, func() error {
		_, pressed := send(ctx, in, in.tab.top, command, down)
		_, released := send(ctx, in, in.tab.top, command, up)
		return cmp.Or(pressed, released)
	})
}

// send sends a command that changes something, and waits until the page has taken it.
// After one that it has not taken, it does not wait.
func send[P, R any](ctx context.Context, in *Input, s *session, command cdp.Command[P, R], params P) (result R, err error) {
	var id int64
	if in.InDoubt {
		id, _, err = s.conn.start(s.id, command.Method, params)
	} else {
		id, err = s.exchange(ctx, command.Method, params, &result)
	}
	if id == 0 {
		return result, err
	}
	if errors.Is(err, ErrDialog) || errors.Is(err, ErrLoading) || errors.Is(err, ErrClosed) && !s.Ended() {
		in.interrupted, err = err, nil
	}
	if in.InDoubt = in.InDoubt || err != nil; !in.InDoubt {
		in.Landed = true
		s.conn.forget(id)
		return result, nil
	}
	isOver := func() bool {
		_, obstacle := s.obstacle()
		return !s.conn.awaits(id) || obstacle != nil || s.Ended()
	}
	if in.unanswered = nil; !isOver() { // A command cannot be called back.
		in.unanswered = func(ctx context.Context) bool { return settle.Until(ctx, settle.Busy, isOver) }
	}
	return result, err
}

// A kind says how a node takes a value.
type kind string

const (
	kindText    kind = "text" // of one line
	kindLines   kind = "lines"
	kindEditor  kind = "editor" // of rich text or of code
	kindCombo   kind = "combo"
	kindCell    kind = "cell"
	kindSelect  kind = "select"
	kindPicker  kind = "picker"
	kindTick    kind = "tick"
	kindFile    kind = "file"
	kindStepper kind = "stepper"
	kindOther   kind = "other"
)

// state is what the script says of a node that input is about to reach, or has.
type state struct {
	Node  cdp.BackendNodeID `json:"node"`
	Kind  kind              `json:"kind"`
	Value string            `json:"value"`
	// Partial says that it holds more than Value.
	Partial  bool `json:"partial"`
	Multiple bool `json:"multiple"`
	ReadOnly bool `json:"readOnly"`
	Disabled bool `json:"disabled"`
	Focused  bool `json:"focused"`
	Frame    bool `json:"frame"`
}

func (s state) holdsText() bool {
	return s.Kind == kindText || s.Kind == kindLines || s.Kind == kindEditor || s.Kind == kindCombo && !s.ReadOnly
}

// usable returns the state of an element that can take input.
func usable(ctx context.Context, r *Ref) (state, error) {
	if r.frame == nil {
		return state{}, Refusal("that element can only be clicked")
	}
	s, err := ask[state](ctx, r, "peek")
	if err == nil && s.Disabled {
		err = Refusal("it is disabled")
	}
	return s, err
}

// valueOf reads a node back. An input stands even if that fails, as when it has left the page.
func valueOf(ctx context.Context, r *Ref) (value string, known bool) {
	s, err := ask[state](ctx, r, "state")
	return s.Value, err == nil && s.Kind != kindOther && !s.Partial
}
