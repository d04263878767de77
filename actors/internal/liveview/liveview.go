// Package liveview runs the live views of a session's desktop. Each is a VNC
// server of its own, whose stream crosses the port in chunks. A server runs only
// for as long as its view is read.
package liveview

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/actors/internal/task"
	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/x11"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// abandonedAfter ends a view whose caller vanished without closing it.
	abandonedAfter = time.Minute
	writeLimit     = 10 * time.Second
)

// ErrEnded answers a command for a view that is over.
var ErrEnded = callerr.NotSent(messages.CodeClosed, "the view has ended")

var errNoControl = callerr.NotSent(messages.CodeInvalidAction, "the clipboard is only for a person who has taken over")

// View is one live view. Its session's Bridge decides when it runs and ends.
type View struct {
	control bool
	life    context.Context
	end     context.CancelFunc
	// running closes once the fields below are set, and over once nothing of the view is left.
	running, over chan struct{}

	vnc *desktop.VNC
	// display is nil unless the view has control. It holds the person's
	// clipboard, and as it closes it releases whatever they left down.
	display *x11.Display
	// clipboard is what that held before the person came.
	clipboard string
	abandoned *time.Timer
	// typist is nil unless the view has control.
	typist *typist

	reading sync.Mutex
	buffer  []byte
}

// New returns a view that ends with session at the latest. Run must follow.
func New(session context.Context, control bool, passwords Passwords) *View {
	v := &View{control: control, running: make(chan struct{}), over: make(chan struct{})}
	if control {
		v.typist = &typist{passwords: passwords, clipboard: func(ctx context.Context) (string, error) { return v.display.Clipboard(ctx) }}
	}
	v.life, v.end = context.WithCancel(session)
	return v
}

// Run starts the view once mayStart has returned, and returns when it is over.
// started is told how the start went; after a failure, the view is over by then.
func (v *View) Run(desk *desktop.Desktop, mayStart func(context.Context) error, started func(error)) {
	finish := sync.OnceFunc(func() {
		defer close(v.over)
		v.end()
		v.stop()
	})
	defer finish()
	err := mayStart(v.life)
	if err == nil {
		err = startFailure(v.start(v.life, desk))
	}
	if err != nil {
		finish()
		started(err)
		return
	}
	v.buffer, v.abandoned = make([]byte, port.MaxChunk), time.AfterFunc(abandonedAfter, v.end)
	defer v.abandoned.Stop()
	close(v.running)
	started(nil)
	<-v.life.Done()
}

func startFailure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, desktop.ErrNoVNC):
		return callerr.NotSent(messages.CodeUnsupported, "%v", err)
	default:
		return callerr.NotSent(messages.CodeDriverUnavailable, "the live view did not start: %v", err)
	}
}

func (v *View) start(ctx context.Context, desk *desktop.Desktop) (err error) {
	if v.control {
		v.display = x11.NewAt(desk.Environ(nil), desk.DialDisplay)
		err = v.display.BeginInput(ctx)
	}
	if err == nil && v.control {
		v.clipboard, _ = v.display.Clipboard(ctx) // What cannot be read is not kept.
	}
	if err == nil {
		v.vnc, err = desk.StartVNC(ctx, v.control)
	}
	return err
}

func (v *View) stop() {
	if v.vnc != nil {
		_ = v.vnc.Close() // The server has ended either way.
	}
	if v.vnc != nil && v.display != nil {
		v.typist.finish(context.WithoutCancel(v.life))
		v.forgetCopies()
	}
	if v.display != nil {
		v.display.Close()
	}
}

// forgetCopies keeps what the person copied or selected in an app from the agent.
func (v *View) forgetCopies() {
	const limit = 5 * time.Second
	reading, cancel := context.WithTimeout(context.WithoutCancel(v.life), limit)
	defer cancel()
	now, err := v.display.Clipboard(reading)
	clearing, cancel := context.WithTimeout(context.WithoutCancel(v.life), limit)
	defer cancel()
	_ = v.display.Disown(clearing, err != nil || now != v.clipboard || now == "") // A display that is gone holds nothing.
}

// End begins the view's end, and does not wait.
func (v *View) End() { v.end() }

// Over closes once no input of the viewer's can land, and nothing of theirs is down.
func (v *View) Over() <-chan struct{} { return v.over }

// IsOver reports whether Over has closed.
func (v *View) IsOver() bool { return task.IsClosed(v.over) }

// IsRunning reports whether the view has started, and is not over.
func (v *View) IsRunning() bool { return task.IsClosed(v.running) && !v.IsOver() }

// Do carries out a command on the view, and returns its data.
func (v *View) Do(ctx context.Context, op port.Op, step *port.View) ([]byte, error) {
	switch {
	case !v.IsRunning():
		return nil, ErrEnded
	case op == port.ReadView:
		return v.read(ctx)
	case op == port.WriteView && v.control:
		err := v.typist.pass(ctx, step.Data, v.write)
		if err != nil { // The stream has lost its place.
			v.end()
		}
		return nil, err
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

func (v *View) read(ctx context.Context) ([]byte, error) {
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
		v.end()
		return nil, ErrEnded
	}
}

func (v *View) write(ctx context.Context, data []byte) error {
	_ = v.vnc.SetWriteDeadline(time.Now().Add(writeLimit)) // It fails only once Write does.
	defer context.AfterFunc(ctx, func() { _ = v.vnc.SetWriteDeadline(time.Now()) })()
	if _, err := v.vnc.Write(data); err != nil {
		return ErrEnded
	}
	return nil
}
