// Package x11 speaks to an X server, for what the driver lacks or gets wrong.
// It is the only package that does.
//
// A Display answers questions. Whatever changes the desktop is a method of
// Input, which asks its caller before each write, so that direct input keeps the
// promises that a driver call keeps.
package x11

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

const (
	// answerLimit bounds one exchange with the server, whatever its context allows.
	answerLimit = 10 * time.Second
	closeLimit  = 3 * time.Second
)

var (
	// ErrUnreachable reports that the server could not be reached, or stopped answering.
	ErrUnreachable = errors.New("the X server does not answer")
	errClosed      = fmt.Errorf("%w: the display is closed", ErrUnreachable)
)

// A Display is one X server. It connects on first use, and again after a
// failure. Its methods may be called from several goroutines, and take turns.
type Display struct {
	server server

	lastPing, lastPong atomic.Uint32
	lastClick          atomic.Pointer[pastClick]
	lastText           atomic.Pointer[time.Time]  // when an app last read text that ended in no key
	holdTimer          atomic.Pointer[time.Timer] // see LimitHold

	turn       chan struct{}    // holds a token while the fields below are in use
	conn       *conn            // nil until it is needed
	selections *selections      // nil until the first paste
	signed     bool             // something may be down; see held.go
	kept       map[control]bool // what is down on purpose
	rescue     rescue
	closed     bool
}

// server says how to reach an X server.
type server struct {
	name      string
	authority string                                  // the path of the Xauthority file
	open      func(context.Context) (net.Conn, error) // nil to go by name
}

// New returns the display that a program with this environment would use. It
// returns nil if there is none, or if the desktop is Wayland's, where X11 shows
// only some of the windows.
func New(env []string) *Display { return NewAt(env, nil) }

// NewAt is New for a server whose socket open connects to. Any program could hold
// the socket that a display's name leads to.
func NewAt(env []string, open func(context.Context) (net.Conn, error)) *Display {
	get := func(name string) string { return child.Getenv(env, name) }
	if get("DISPLAY") == "" || get("WAYLAND_DISPLAY") != "" || get("XDG_SESSION_TYPE") == "wayland" {
		return nil
	}
	return newDisplay(server{get("DISPLAY"), cmp.Or(get("XAUTHORITY"), filepath.Join(get("HOME"), ".Xauthority")), open})
}

func newDisplay(s server) *Display {
	d := &Display{server: s, turn: make(chan struct{}, 1), kept: map[control]bool{}}
	d.lastPing.Store(rand.Uint32N(1<<30) + 1) // Other sessions on the display hear the same answers.
	d.lastPong.Store(d.lastPing.Load())
	return d
}

// Close releases what may be down, gives back borrowed keys, hands the clipboard to
// its manager, and disconnects. It may be called more than once.
func (d *Display) Close() {
	d.setHoldTimer(nil)
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	if !d.closed && (d.signed || d.conn != nil && d.conn.hasBorrowed) {
		ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
		defer cancel()
		// If this fails, the signature stays for the next engine to find.
		_ = d.exchange(ctx, func(c *conn) error { return errors.Join(d.release(c), c.returnKeys()) })
	}
	d.closed = true
	d.rescue.stop()
	d.disconnect()
	if d.selections != nil {
		d.selections.end()
	}
	d.closeSelections()
}

// do runs one exchange with the server. When ctx ends, or after answerLimit, the
// connection is cut, which fails every request that exchange is waiting for.
// An error of the X protocol is returned as it is.
func (d *Display) do(ctx context.Context, exchange func(*conn) error) error {
	limited, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-limited.Done():
		return cmp.Or(ctx.Err(), ErrUnreachable)
	}
	err := d.exchange(limited, exchange)
	if errors.Is(err, ErrUnreachable) {
		return cmp.Or(ctx.Err(), err)
	}
	return err
}

// exchange is do for the holder of the turn.
func (d *Display) exchange(ctx context.Context, exchange func(*conn) error) error {
	if err := d.connect(ctx); err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, d.conn.cut)
	err := exchange(d.conn)
	if stop() && !d.conn.isLost() {
		return err
	}
	d.disconnect()
	return ErrUnreachable
}

// ask is do for an exchange that has an answer.
func ask[T any](ctx context.Context, d *Display, exchange func(*conn) (T, error)) (answer T, err error) {
	err = d.do(ctx, func(c *conn) error {
		answer, err = exchange(c)
		return err
	})
	return answer, err
}

func (d *Display) connect(ctx context.Context) (err error) {
	if d.conn != nil && d.conn.isLost() {
		d.disconnect()
	}
	switch {
	case d.closed:
		return errClosed
	case ctx.Err() != nil:
		return ErrUnreachable
	case d.conn == nil:
		d.conn, err = dial(ctx, d.server, d.notePong)
	}
	return err
}

func (d *Display) disconnect() {
	if d.conn != nil {
		d.conn.close()
		d.conn = nil
	}
}

func (d *Display) closeSelections() {
	if d.selections != nil {
		d.selections.close()
		d.selections = nil
	}
}
