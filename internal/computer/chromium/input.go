package chromium

import (
	"context"
	"errors"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
)

// ErrWithdrawn reports that the caller no longer wanted a write, which was not made.
var ErrWithdrawn = errors.New("the input was withdrawn")

// Input is one action's right to change a tab. Nothing that it writes is ever
// written again. Its methods return the effect that they saw: confirmed, partial
// if a field then holds other text, or else unverifiable.
type Input struct {
	tab      *Tab
	mayWrite func() bool
	// Note is for the model, about something that the input opened.
	Note string
	// OpensWindow says that the browser is about to show a dialog of its own.
	OpensWindow bool
	// interrupted is set once the page has met a write by opening a dialog or by closing.
	interrupted error
}

// Input returns an Input that calls mayWrite just before each press, key or
// value, and gives up if that returns false. Scrolling to an element, pointing
// at it and focusing it come before the first.
func (t *Tab) Input(mayWrite func() bool) *Input { return &Input{tab: t, mayWrite: mayWrite} }

// write sends a command that changes something, and waits until the page has taken it.
func write[P, R any](ctx context.Context, in *Input, s *session, command cdp.Command[P, R], params P) (result R, err error) {
	if in.interrupted != nil {
		return result, in.interrupted
	}
	if _, err := s.obstacle(); err != nil {
		return result, err
	}
	if !in.mayWrite() {
		return result, ErrWithdrawn
	}
	defer in.tab.stir(command.Method == input.CommandDispatchKeyEvent || command.Method == input.CommandInsertText)
	id, reply := s.conn.expect()
	defer s.conn.forget(id)
	if err := s.conn.write(id, s.id, command.Method, params); err != nil {
		return result, err
	}
	err = s.await(ctx, reply, &result)
	if errors.Is(err, ErrDialog) || errors.Is(err, ErrClosed) && !s.Ended() {
		in.interrupted, err = err, nil
	}
	return result, err
}

// letGo sends the release of a key or a button whatever became of its press, so
// that nothing stays held. It returns the first failure of the two.
func letGo[P, R any](ctx context.Context, in *Input, pressed error, command cdp.Command[P, R], params P) error {
	s := in.tab.top
	if pressed != nil || in.interrupted != nil {
		s.conn.post(s.id, command.Method, params)
		return pressed
	}
	held := Input{tab: in.tab, mayWrite: func() bool { return true }}
	_, err := write(ctx, &held, s, command, params)
	in.interrupted = held.interrupted
	if errors.Is(err, ErrDialog) { // It opened just after the press was taken.
		s.conn.post(s.id, command.Method, params)
		in.interrupted, err = err, nil
	}
	return err
}

// state is what the script says of a node that input is about to reach, or has.
type state struct {
	// Kind is text, select, picker, tick, file, stepper or other.
	Kind     string `json:"kind"`
	Value    string `json:"value"`
	Multiple bool   `json:"multiple"`
	ReadOnly bool   `json:"readOnly"`
	Disabled bool   `json:"disabled"`
}

// usable returns the state of an element that can take input.
func usable(ctx context.Context, r *Ref) (state, error) {
	if r.frame == nil {
		return state{}, Refusal("that element can only be clicked")
	}
	s, err := ask[state](ctx, r, "state")
	if err == nil && s.Disabled {
		err = Refusal("it is disabled")
	}
	return s, err
}

// valueOf reads a node back. An input stands even if that fails, as when it has left the page.
func valueOf(ctx context.Context, r *Ref) (value string, known bool) {
	s, err := ask[state](ctx, r, "state")
	return s.Value, err == nil && s.Kind != "other"
}
