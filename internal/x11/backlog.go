package x11

import (
	"context"
	"errors"
	"time"

	"github.com/jezek/xgb/xproto"
)

// IsBehind reports whether the last ping, which follows each input, is still unanswered.
func (d *Display) IsBehind() bool { return d.lastPong.Load() != d.lastPing.Load() }

// HasRead waits, for at most limit, until a window's app has read all the input
// sent so far, or can read no more. It has a connection of its own, and so also
// works once the Display is closed. An app that takes no pings counts as done.
func (d *Display) HasRead(ctx context.Context, window int64, limit time.Duration) bool {
	own := newDisplay(d.server)
	defer own.Close()
	_, err := own.awaitRead(ctx, xproto.Window(window), limit)
	return ctx.Err() == nil && !errors.Is(err, ErrStalled)
}
