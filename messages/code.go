package messages

// Outcome says how far a call got, and so whether it may be repeated.
type Outcome string

// The outcomes.
const (
	NotSent   Outcome = "not_sent"  // nothing reached the child; safe to repeat
	Refused   Outcome = "refused"   // the child answered that it did nothing
	Delivered Outcome = "delivered" // the child answered; Effect says how sure it is
	Unknown   Outcome = "unknown"   // it may have landed: look before doing more
)

// Error lets errors.Is match an outcome: errors.Is(err, messages.Unknown).
func (o Outcome) Error() string { return string(o) }

// Code names why a call failed: one of the engine's codes below, or the
// driver's own, such as background_unavailable.
type Code string

// Error lets errors.Is match a code: errors.Is(err, messages.CodeNoTarget).
func (c Code) Error() string { return string(c) }

// The action itself is wrong.
const (
	CodeInvalidAction                  Code = "invalid_action"
	CodeBadDeliveryMode                Code = "bad_delivery_mode"
	CodeBringToFrontRequiresForeground Code = "bring_to_front_requires_foreground"
	CodeBlocked                        Code = "blocked"
	CodeIdempotencyConflict            Code = "idempotency_conflict"
)

// The gate, or a person, stopped it.
const (
	CodeApprovalDenied      Code = "approval_denied"
	CodeApprovalTimeout     Code = "approval_timeout"
	CodeApprovalUnavailable Code = "approval_unavailable"
	CodeHumanHasControl     Code = "human_has_control"
	CodePersonPending       Code = "person_pending" // AskPerson has no answer yet
	CodeStopped             Code = "stopped"        // the session, for good
	CodeBarred              Code = "barred"         // the caller, until an operator lifts the bar
)

// The target is missing, wrong or out of date.
const (
	CodeNoTarget                   Code = "no_target"
	CodeFreshStateRequired         Code = "fresh_state_required"
	CodeWindowNotFound             Code = "window_not_found"
	CodeElementNotFound            Code = "element_not_found"
	CodeElementAmbiguous           Code = "element_ambiguous"
	CodeElementDisabled            Code = "element_disabled"
	CodeOutOfBounds                Code = "out_of_bounds"
	CodeInputTargetMismatch        Code = "input_target_mismatch"
	CodeTargetChanged              Code = "target_changed"
	CodeBringToFrontTargetRequired Code = "bring_to_front_target_required"
)

// The driver cannot do it, or did not.
const (
	CodeUnsupported             Code = "unsupported"
	CodeForegroundUnsupported   Code = "foreground_unsupported"
	CodeBringToFrontUnsupported Code = "bring_to_front_unsupported"
	CodeCaptureFailed           Code = "capture_failed"
	CodeElementUnavailable      Code = "element_unavailable"
	CodePageUnavailable         Code = "page_unavailable"
	CodeAppFailed               Code = "app_failed"
	CodeTextMismatch            Code = "text_mismatch"
	CodeConditionUnsatisfied    Code = "condition_unsatisfied"
	CodeConditionUnknown        Code = "condition_unknown"
	CodeDriverError             Code = "driver_error"
	CodeDriverUnavailable       Code = "driver_unavailable"
	CodeDesktopLost             Code = "desktop_lost" // a private desktop broke, and its apps ended with it
)

// The session's node, in a fleet, is out of reach or gone.
const (
	CodeNodeUnreachable Code = "node_unreachable" // it may come back, with the desktop
	CodeNodeLost        Code = "node_lost"        // the desktop is gone for good; close the session
)

// A file could not be moved to or from a desktop.
const (
	CodeFileNotFound Code = "file_not_found"
	CodeFileError    Code = "file_error"

	// CodeSecretUnavailable means that there is no such secret, or that its source failed.
	CodeSecretUnavailable Code = "secret_unavailable"
)

// The call was cut short.
const (
	CodeTimeoutOutcomeUnknown   Code = "timeout_outcome_unknown"
	CodeTransportOutcomeUnknown Code = "transport_outcome_unknown"
	CodeCancelled               Code = "cancelled"
	CodeOverloaded              Code = "overloaded"
	CodeClosed                  Code = "closed"
	CodeStoreError              Code = "store_error"
	CodeInternalError           Code = "internal_error"
)

// Error is a failed call as a Go error. It matches its Code, its Outcome and
// its Cause under errors.Is.
type Error struct {
	Outcome Outcome
	Code    Code
	Message string
	// Cause is the underlying error, such as context.Canceled, or nil.
	Cause error
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Is matches e's Code and Outcome.
func (e *Error) Is(target error) bool { return target == error(e.Code) || target == error(e.Outcome) }

// Unwrap returns the Cause.
func (e *Error) Unwrap() error { return e.Cause }
