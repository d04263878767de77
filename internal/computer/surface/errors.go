package surface

import (
	"errors"
	"fmt"

	m "github.com/deskhand-engine/deskhand/messages"
)

var (
	// ErrNotMine passes a window or an input to the next back end.
	ErrNotMine = errors.New("not for this back end")
	// ErrMayStillLand is the Cause of an unknown input whose executor cannot be stopped.
	ErrMayStillLand = errors.New("the input may still land")

	// ErrOwnPage refuses input to the approval page.
	ErrOwnPage = NotSent(m.CodeBlocked, "BLOCKED: that window shows the approval page, which only a person may use.")
	// ErrElementGone reports an element of the last capture that cannot be found again.
	ErrElementGone = NotSent(m.CodeElementNotFound, "that element is no longer there; capture again")
	// ErrNoCapture refuses an element or a pixel of a capture that no longer holds.
	ErrNoCapture = NotSent(m.CodeFreshStateRequired, "elements and pixels need a current capture of this window; capture it")
	// ErrPassword refuses to read a password.
	ErrPassword = Refused(m.CodeUnsupported, "a password field cannot be read")
	// ErrNoText reports a window that can only be looked at.
	ErrNoText = Refused(m.CodeCaptureFailed, `this window offers no text; capture it with mode "vision", and zoom`)
	// ErrOutOfSight says why a window has no picture.
	ErrOutOfSight = Refused(m.CodeCaptureFailed, "the window is minimised or on another workspace; focus_app with raise_window brings it back")
)

// The driver's codes that say which way is left. The other routes use them too.
const (
	CodeBackground   m.Code = "background_unavailable"
	CodeWindowChord  m.Code = "wm_chord_unavailable"
	CodeStaleToken   m.Code = "stale_element_token"
	CodeBadToken     m.Code = "invalid_element_token"
	CodeNoScreenshot m.Code = "screenshot_context_missing"
)

// NotMine is ErrNotMine with its reason, which is for the log.
type NotMine string

func (why NotMine) Error() string { return string(why) }

// Is matches ErrNotMine.
func (NotMine) Is(target error) bool { return target == ErrNotMine }

// NotSent is the error of a step of which nothing was written.
func NotSent(code m.Code, format string, args ...any) *m.Error {
	return &m.Error{Outcome: m.NotSent, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Refused is the error of a step that is known to have done nothing.
func Refused(code m.Code, format string, args ...any) *m.Error {
	return &m.Error{Outcome: m.Refused, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Mismatch is the error of a value that was read back different.
func Mismatch(format string, args ...any) *m.Error {
	return &m.Error{Outcome: m.Delivered, Code: m.CodeTextMismatch, Message: fmt.Sprintf(format, args...)}
}

// TargetChanged refuses an input that would not reach what was observed.
func TargetChanged(how string, args ...any) error {
	return NotSent(m.CodeTargetChanged, how+", so the action was not sent; capture again", args...)
}

// NeedsForeground refuses what the background cannot do.
func NeedsForeground(what string) error {
	return Refused(CodeBackground, "%s only in the foreground", what)
}

// Answered reports whether err is the driver's own refusal of a read.
func Answered(err error) bool { return errors.Is(err, m.Refused) }

// Unsent restates the failure of a read that came before an input, which was
// therefore never sent.
func Unsent(err error) error {
	cause, ok := errors.AsType[*m.Error](err)
	if !ok || cause.Outcome == m.NotSent {
		return err
	}
	code := cause.Code
	if cause.Outcome == m.Unknown && code != m.CodeCancelled && code != m.CodeClosed && code != m.CodeHumanHasControl {
		code = m.CodeDriverUnavailable
	}
	restated := NotSent(code, "the action was not sent, because a check before it failed: %s", cause.Message)
	restated.Cause = cause.Cause
	return restated
}
