// Package liveview holds the live views of a session's desktop. Each is a VNC
// server of its own, whose stream crosses the port in chunks. A server runs only
// for as long as its view is read.
package liveview

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/x11"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	maxOpen = 8
	// abandonedAfter ends a view whose caller vanished without closing it.
	abandonedAfter = time.Minute
	writeLimit     = 10 * time.Second
)

var (
	errEnded      = callerr.NotSent(messages.CodeClosed, "the view has ended")
	errNoControl  = callerr.NotSent(messages.CodeInvalidAction, "the clipboard is only for a person who has taken over")
	errControlled = callerr.NotSent(messages.CodeHumanHasControl, "another person has taken over; wait until they leave, or resume the session to end their control")
)

// Table is one session's views. The zero Table is ready to use. Open, EndControl
// and EndAll must not run at the same time.
type Table struct {
	mu   sync.Mutex
	open map[string]*view
}

type view struct {
	vnc *desktop.VNC
	// display is nil unless the view has control. It holds the person's
	// clipboard, and as it closes it releases whatever they left down.
	display   *x11.Display
	abandoned *time.Timer
	end       func()

	reading sync.Mutex
	buffer  []byte
}

// Open starts a view. The caller has paused the session if it asks for control.
func (t *Table) Open(ctx context.Context, desk *desktop.Desktop, wanted *port.View) error {
	switch views := t.all(); {
	case wanted.Control && t.Controlled():
		return errControlled
	case !wanted.Control && len(views) >= maxOpen: // Watchers cannot keep a person from taking over.
		return callerr.NotSent(messages.CodeOverloaded, "%d views of this desktop are open; close one", maxOpen)
	}
	v := &view{buffer: make([]byte, port.MaxChunk)}
	if err := v.start(ctx, desk, wanted.Control); errors.Is(err, desktop.ErrNoVNC) {
		return callerr.NotSent(messages.CodeUnsupported, "%v", err)
	} else if err != nil {
		return callerr.NotSent(messages.CodeDriverUnavailable, "the live view did not start: %v", err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	v.end = sync.OnceFunc(func() {
		v.stop()
		t.mu.Lock()
		defer t.mu.Unlock()
		v.abandoned.Stop()
		delete(t.open, wanted.ID)
	})
	v.abandoned = time.AfterFunc(abandonedAfter, v.end)
	if t.open == nil {
		t.open = map[string]*view{}
	}
	t.open[wanted.ID] = v
	return nil
}

func (v *view) start(ctx context.Context, desk *desktop.Desktop, control bool) (err error) {
	if control {
		v.display = x11.New(desk.Environ(nil))
		err = v.display.BeginInput(ctx)
	}
	if err == nil {
		v.vnc, err = desk.StartVNC(ctx, control)
	}
	if err != nil {
		v.stop()
	}
	return err
}

func (v *view) stop() {
	if v.vnc != nil {
		_ = v.vnc.Close() // The server has ended either way.
	}
	if v.display != nil {
		v.display.Close()
	}
}

func (t *Table) all() []*view {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.open))
}

func (t *Table) find(id string) *view {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.open[id]
}

// Controlled reports whether a person has the keyboard and the mouse.
func (t *Table) Controlled() bool {
	return slices.ContainsFunc(t.all(), func(v *view) bool { return v.display != nil })
}

// Do carries out a command on a view that is open, and returns its data.
func (t *Table) Do(ctx context.Context, op port.Op, step *port.View) ([]byte, error) {
	v := t.find(step.ID)
	switch {
	case v == nil:
		return nil, errEnded
	case op == port.ReadView:
		return v.read(ctx)
	case op == port.WriteView:
		return nil, v.write(ctx, step.Data)
	case v.display == nil:
		return nil, errNoControl
	case op == port.WriteClipboard:
		return nil, clipboardFailure(v.display.SetClipboard(ctx, string(step.Data)))
	default:
		text, err := v.display.Clipboard(ctx)
		return []byte(text), clipboardFailure(err)
	}
}

func clipboardFailure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, x11.ErrClipboardTooLong):
		return callerr.NotSent(messages.CodeInvalidAction, "%v", err)
	default:
		return callerr.NotSent(messages.CodeDriverUnavailable, "%v", err)
	}
}

func (v *view) read(ctx context.Context) ([]byte, error) {
	v.reading.Lock()
	defer v.reading.Unlock()
	v.abandoned.Reset(abandonedAfter)
	_ = v.vnc.SetReadDeadline(time.Now().Add(port.ViewPoll)) // It fails only once Read does.
	defer context.AfterFunc(ctx, func() { _ = v.vnc.SetReadDeadline(time.Now()) })()
	n, err := v.vnc.Read(v.buffer)
	switch {
	case ctx.Err() != nil:
		return nil, callerr.Ended(ctx)
	case err == nil, errors.Is(err, os.ErrDeadlineExceeded):
		return slices.Clone(v.buffer[:n]), nil
	default:
		v.abandoned.Reset(0)
		return nil, errEnded
	}
}

func (v *view) write(ctx context.Context, data []byte) error {
	_ = v.vnc.SetWriteDeadline(time.Now().Add(writeLimit)) // It fails only once Write does.
	defer context.AfterFunc(ctx, func() { _ = v.vnc.SetWriteDeadline(time.Now()) })()
	if _, err := v.vnc.Write(data); err != nil {
		return errEnded
	}
	return nil
}

// End closes a view, if it is open, and waits for its server's end.
func (t *Table) End(id string) {
	if v := t.find(id); v != nil {
		v.end()
	}
}

// EndControl returns once no person's input can land, and nothing of theirs is down.
func (t *Table) EndControl() {
	for _, v := range t.all() {
		if v.display != nil {
			v.end()
		}
	}
}

// EndAll closes every view.
func (t *Table) EndAll() {
	for _, v := range t.all() {
		v.end()
	}
}
