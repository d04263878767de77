package deskhand

import (
	"context"
	"io"

	"github.com/deskhand-engine/deskhand/actors"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/messages"
)

// Session is one conversation's hold on the desktop. Its driver starts on first
// use, and is replaced whenever it dies or hangs. It is safe for concurrent use;
// calls run one at a time, in the order they came.
type Session struct {
	handle *actors.Session
}

func wrapSession(handle *actors.Session, err error) (*Session, error) {
	if err != nil {
		return nil, err
	}
	return &Session{handle}, nil
}

// ID returns the id that the session was opened with.
func (s *Session) ID() string { return s.handle.ID() }

// Do performs an action. The Result is always filled in, and fit to give to a
// model. The error is nil exactly when Result.OK is true; errors.Is matches it
// against a messages.Code or a messages.Outcome.
//
// If ctx ends first, Do returns at once: not_sent if the action was still
// waiting, and unknown if it had been written.
func (s *Session) Do(ctx context.Context, action Action) (Result, error) {
	res := s.handle.Do(ctx, action)
	return res, res.Err()
}

// DoJSON is Do for the arguments of a computer_use call as a model wrote them:
// numbers may be strings, unused fields null or zero, and names in any case.
func (s *Session) DoJSON(ctx context.Context, arguments []byte) (Result, error) {
	res := s.handle.DoJSON(ctx, arguments)
	return res, res.Err()
}

// Call is Do for one of the driver's own tools. It is gated by what the tool
// does, and a tool that is not known to be a read counts as an input.
func (s *Session) Call(ctx context.Context, call RawCall) (Result, error) {
	res := s.handle.Call(ctx, call)
	return res, res.Err()
}

// PutFile writes content to a path in the session's private desktop, which must
// have a home of its own. The path is relative to that home, with slashes, and
// cannot leave it. The file appears whole or not at all, and needs a grant of
// approval.PutFileKey. idempotencyKey may be empty; see Action.IdempotencyKey.
func (s *Session) PutFile(ctx context.Context, path string, content io.Reader, idempotencyKey string) (Result, error) {
	res := s.handle.PutFile(ctx, path, content, idempotencyKey)
	return res, res.Err()
}

// GetFile opens a file of that home, with a grant of approval.GetFileKey. The
// caller closes content.
func (s *Session) GetFile(ctx context.Context, path string) (content io.ReadCloser, size int64, err error) {
	return s.handle.GetFile(ctx, path)
}

// Capabilities returns the tools, schemas and capabilities of the current
// driver, starting one if need be. If the driver would not list them, the
// Catalog is nil, and answers no to everything.
func (s *Session) Capabilities(ctx context.Context) (*driverio.Catalog, error) {
	return s.handle.Capabilities(ctx)
}

// Configure replaces the session's options, after the calls already queued. If
// the display, the mode or a driver setting changes, the driver is replaced and
// the target cleared.
func (s *Session) Configure(ctx context.Context, options SessionOptions) error {
	return s.handle.Configure(ctx, options)
}

// Pause hands the screen to a person: until Resume, this session's actions fail
// with human_has_control. It returns once the running action can land no more.
//
// An input that a shared daemon or a sandbox never answered cannot be stopped.
// The session is then paused all the same, and the error matches ErrMayStillLand.
func (s *Session) Pause(ctx context.Context) error { return s.handle.SetPaused(ctx, true) }

// Resume hands the screen back: it ends a Pause and a TakeOver, and answers an
// agent that has asked for a person. Input then waits for a fresh capture.
func (s *Session) Resume(ctx context.Context) error { return s.handle.SetPaused(ctx, false) }

// Decline refuses an agent that has asked for a person, with a reason for the model.
func (s *Session) Decline(ctx context.Context, reason string) error {
	return s.handle.Decline(ctx, reason)
}

// Watch opens a live view of the session's private desktop, which must be running.
// The view's server discards all input. It needs x11vnc. The caller closes it.
func (s *Session) Watch(ctx context.Context) (*View, error) { return s.handle.OpenView(ctx, false) }

// TakeOver is Pause, and then Watch with the keyboard, the mouse and the clipboard.
// One view at a time has them, until it is closed or the session is resumed. It
// fails if Pause does, and so never opens while an input may still land.
func (s *Session) TakeOver(ctx context.Context) (*View, error) { return s.handle.OpenView(ctx, true) }

// Info describes the session as it is now, without waiting behind its calls.
func (s *Session) Info(ctx context.Context) (messages.SessionInfo, error) { return s.handle.Info(ctx) }

// LastScreenshot returns the last capture's image without its marks, or nil if
// there is none or Config.CaptureBudget has pushed it out.
func (s *Session) LastScreenshot() *messages.Image { return s.handle.LastScreenshot() }

// Close ends the session's calls, drops its grants, stops its driver and waits
// for that. Apps that it launched live on, unless its desktop was private. The
// id may then be used again.
func (s *Session) Close() error { return s.handle.Close() }
