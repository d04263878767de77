package x11

import (
	"context"
	"errors"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// Screen stands in for a window, and sends input to whatever is there.
const Screen = 0

// finishLimit is how long a write, or the tidying after one, may outlast its context.
const finishLimit = time.Second

// A Stop is a reason why input was not sent, or was sent no further. Everything
// before it was delivered, and nothing after it.
type Stop string

func (s Stop) Error() string { return string(s) }

// The reasons to stop.
const (
	ErrGone      Stop = "the window has gone"
	ErrUnfocused Stop = "another window has the keyboard"
	ErrCovered   Stop = "another window covers that point"
	ErrStalled   Stop = "the app has stopped reading its input"
	ErrDialog    Stop = "the page has opened a dialog, which would take the keys; answer that, and see what the field then holds"
	ErrNoField   Stop = "nothing in the window takes text now; click where it should go"
	ErrKeyHeld   Stop = "someone is holding a modifier key"
	ErrNoKey     Stop = "the next character can be neither typed nor pasted here"
)

// Input is one action's right to change the desktop. Nothing that it writes is
// ever written again.
type Input struct {
	*Display
	guard func(write func() error) error
}

// Input returns an Input that hands each write that an app could notice to guard,
// which may withhold it.
func (d *Display) Input(guard func(write func() error) error) *Input {
	return &Input{Display: d, guard: guard}
}

// write is do for an exchange that changes the desktop. It returns once the
// server has carried the exchange out, and is not cut off between a press and
// its release merely because ctx has ended.
func (in *Input) write(ctx context.Context, exchange func(*conn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := outlast(ctx)
	defer cancel()
	return in.do(ctx, func(c *conn) error {
		if _, err := c.extension("XTEST"); err != nil {
			return err
		}
		in.prepareRescue(ctx, c)
		return in.guard(func() error {
			if err := exchange(c); err != nil {
				return err
			}
			return c.sync()
		})
	})
}

// press is write for an exchange that presses keys or buttons, and releases them
// again. No other client is served meanwhile, so a window cannot close, rise or
// take the focus between the exchange's own check and its input.
func (in *Input) press(ctx context.Context, exchange func(*conn) error) error {
	return in.write(ctx, func(c *conn) error {
		xproto.GrabServer(c.x)
		defer xproto.UngrabServer(c.x)
		if err := in.sign(c); err != nil {
			return err
		}
		err := exchange(c)
		return errors.Join(err, in.signOff(c))
	})
}

// outlast returns a context that ends finishLimit after ctx does.
func outlast(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(finishLimit, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// fake has the server act as if a key or a button had gone down or up.
func (c *conn) fake(event, detail byte) {
	xtest.FakeInput(c.x, event, detail, xproto.TimeCurrentTime, xproto.WindowNone, 0, 0, 0)
}

// poll asks until the answer is yes, and reports false if that takes longer than limit.
func (d *Display) poll(ctx context.Context, limit time.Duration, question func(*conn) (bool, error)) (bool, error) {
	deadline := time.Now().Add(limit)
	for pause := 200 * time.Microsecond; ; pause = min(pause*3/2, 10*time.Millisecond) {
		yes, err := ask(ctx, d, question)
		if yes || err != nil || time.Now().After(deadline) {
			return yes, err
		}
		if err := sleep(ctx, pause); err != nil {
			return false, err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
