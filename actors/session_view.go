package actors

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/deskhand-engine/deskhand/actors/internal/call"
	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/messages"
)

// viewLimit bounds each command of a view that is open.
const viewLimit = port.ViewPoll + 25*time.Second

// View is a connection to a VNC server of a session's private desktop: it reads
// and writes the RFB protocol, with no password. One goroutine may read while
// another writes. A view that nobody has read for a minute ends.
type View struct {
	session *Session
	id      string
	open    context.Context
	close   context.CancelFunc
	chunk   []byte // fetched, and not yet read
}

// Watch opens a live view of the session's private desktop, which must be running.
// The view's server discards all input. It needs x11vnc. The caller closes it.
func (s *Session) Watch(ctx context.Context) (*View, error) { return s.openView(ctx, false) }

// TakeOver is Pause, and then Watch with the keyboard, the mouse and the clipboard.
// One view at a time has them, until it is closed or the session is resumed. It
// fails if Pause does, and so never opens while an input may still land.
func (s *Session) TakeOver(ctx context.Context) (*View, error) { return s.openView(ctx, true) }

// openView starts a live view. ctx governs the start only.
func (s *Session) openView(ctx context.Context, control bool) (*View, error) {
	v := &View{session: s, id: call.NewID()}
	v.open, v.close = context.WithCancel(context.WithoutCancel(ctx))
	reply := s.send(ctx, port.Command{Op: port.OpenView, View: &port.View{ID: v.id, Control: control}})
	if err := reply.Result.Err(); err != nil {
		_ = v.Close() // It may have opened all the same, if only the reply was lost.
		return nil, err
	}
	return v, nil
}

func (v *View) send(ctx context.Context, op port.Op, data []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, viewLimit)
	defer cancel()
	reply := v.session.send(ctx, port.Command{Op: op, View: &port.View{ID: v.id, Data: slices.Clone(data)}})
	return reply.Data, reply.Result.Err()
}

// Read implements io.Reader. It gives io.EOF once the view has ended.
func (v *View) Read(p []byte) (n int, err error) {
	for len(v.chunk) == 0 {
		v.chunk, err = v.send(v.open, port.ReadView, nil)
		if errors.Is(err, messages.CodeClosed) || v.open.Err() != nil {
			return 0, io.EOF
		}
		if err != nil {
			return 0, err
		}
	}
	n = copy(p, v.chunk)
	v.chunk = v.chunk[n:]
	return n, nil
}

// Write implements io.Writer.
func (v *View) Write(p []byte) (n int, err error) {
	for chunk := range slices.Chunk(p, port.MaxChunk) {
		if _, err := v.send(v.open, port.WriteView, chunk); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

// Clipboard returns the text in the desktop's clipboard, if the view has control.
func (v *View) Clipboard(ctx context.Context) (string, error) {
	text, err := v.send(ctx, port.ReadClipboard, nil)
	return string(text), err
}

// SetClipboard puts text in the desktop's clipboard, if the view has control. The
// text goes when the view ends, so the agent cannot read a password there.
func (v *View) SetClipboard(ctx context.Context, text string) error {
	_, err := v.send(ctx, port.WriteClipboard, []byte(text[:min(len(text), port.MaxChunk)])) // What is cut is too long anyway.
	return err
}

// Close ends the view and its server. It leaves a paused session paused.
func (v *View) Close() error {
	v.close()
	_, err := v.send(context.WithoutCancel(v.open), port.CloseView, nil)
	return err
}
