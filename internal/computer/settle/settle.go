// Package settle is the one way in which the tool waits for an app, and names
// each time that it waits for.
package settle

import (
	"context"
	"time"
)

// Poll is the usual pause between two looks.
const Poll = 30 * time.Millisecond

// How long an app gets.
const (
	// Still is how long a window must not change to count as still: longer than
	// an animation's frame, and shorter than a caret's blink.
	Still = 150 * time.Millisecond
	// Restless bounds the wait for a window that never stops changing.
	Restless = 1500 * time.Millisecond
	// Busy bounds the wait for an app that is at work.
	Busy = 5 * time.Second
	// Glimpse is long enough to see whether an app is at work.
	Glimpse = 300 * time.Millisecond
	// Answer is how long an app may take to show any sign of an input, as when it
	// answers through another process.
	Answer = time.Second
	// Effect is how long it may take to show a value, open a menu or enable a button.
	Effect = 2 * time.Second
	// Appear is how long an element that is named may take to be there, and enabled.
	Appear = 3 * time.Second
	// ToolkitTimer outlasts GTK's timers. It shows a button as pressed for 250 ms
	// before a key activates it, and opens a submenu 225 ms after the pointer rests.
	ToolkitTimer = 350 * time.Millisecond
	// Launch is how long a program gets to show a window.
	Launch = 10 * time.Second
	// BusyLaunch is Launch for one that is still at work.
	BusyLaunch = 25 * time.Second
	// Tick is how long a label is watched for the next step of a countdown.
	Tick = 1500 * time.Millisecond
	// Fresh is how long the driver's list of elements is taken to be true. Reading
	// it again takes seconds on some systems, and a model's turn is longer than this.
	Fresh = time.Second
	// Hold is how long keys and buttons stay down with no further input. It leaves
	// a model time for a turn between a press and its release.
	Hold = 30 * time.Second
)

// Limits are the waits that follow from the timeout of one driver call.
type Limits struct {
	// Call is that timeout. It also bounds one input by the engine's own routes.
	Call time.Duration
}

// Read bounds one reading of a window, which leaves a call the time to act on it.
func (l Limits) Read() time.Duration { return max(l.Call/3, Effect) }

// Page is how long a page may be silent before it counts as frozen.
func (l Limits) Page() time.Duration { return max(l.Call/3, Busy) }

// Repeat bounds the wait for another call that holds an idempotency key.
func (l Limits) Repeat() time.Duration { return 2 * l.Call }

// Sleep waits for d, and returns ctx's error if that has ended.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Until reports whether holds came true before limit passed or ctx ended. It asks at least once.
func Until(ctx context.Context, limit time.Duration, holds func() bool) bool {
	return Every(ctx, Poll, limit, holds)
}

// Every is Until with another pause between the looks.
func Every(ctx context.Context, pause, limit time.Duration, holds func() bool) bool {
	for began := time.Now(); !holds(); {
		if time.Since(began) >= limit || Sleep(ctx, pause) != nil {
			return false
		}
	}
	return true
}
