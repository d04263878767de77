package driverclient

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
)

var (
	// ErrNotSent means that not one byte of a call reached the driver.
	ErrNotSent = jsonrpc.ErrNotSent
	// ErrClosed means that the connection has ended, or the Launcher is closed.
	ErrClosed = jsonrpc.ErrClosed
	// ErrBroken means that the connection ended on a frame that was oversized,
	// cut short or not JSON. Such an error matches ErrClosed too.
	ErrBroken = jsonrpc.ErrBroken
	// ErrPermanent marks a failed start that only a person can put right: a
	// missing program, a broken contract, a missing capability manifest.
	ErrPermanent = errors.New("the driver cannot start as configured")
	// ErrNoDaemon means that the command-line transport has no daemon to call.
	ErrNoDaemon = errors.New("the driver's daemon is not running")
)

// RPCError is the driver's JSON-RPC error answer to a call.
type RPCError struct {
	Code    int
	Message string
}

func (e *RPCError) Error() string { return fmt.Sprintf("%s (JSON-RPC error %d)", e.Message, e.Code) }

// Congested reports whether an error's text says that the way to the driver's
// daemon failed. The call may or may not have been carried out.
func Congested(text string) bool { return congestion.MatchString(text) }

var congestion = regexp.MustCompile(`(?i)\bos error 35\b|\bEAGAIN\b|resource temporarily unavailable|daemon transport error|daemon proxy|daemon request on .* failed`)

// The phases of a start, in order. Only some modes have a daemon to start.
const (
	PhaseBinary     = "binary-check"
	PhaseManifest   = "manifest-discovery"
	PhaseDaemon     = "daemon-start"
	PhaseInitialize = "mcp-initialize"
	PhaseDiscovery  = "capability-discovery"
)

// Timing is how long a phase of a start took.
type Timing struct {
	Phase string
	Took  time.Duration
}

// StartError is a failed start. Nothing of that start is left running.
type StartError struct {
	// Phase is the one that failed.
	Phase string
	// Timings covers every phase that began.
	Timings []Timing
	// Stderr is the last 20 lines from the process that failed.
	Stderr string
	// Err is the cause, with its remedy where one is known.
	Err error
}

func (e *StartError) Unwrap() error { return e.Err }

func (e *StartError) Error() string {
	text := fmt.Sprintf("driver start failed in %s: %v", e.Phase, e.Err)
	if len(e.Timings) > 1 {
		timings := make([]string, len(e.Timings))
		for i, t := range e.Timings {
			timings[i] = fmt.Sprint(t.Phase, " ", t.Took.Round(time.Millisecond))
		}
		text += " (" + strings.Join(timings, ", ") + ")"
	}
	if e.Stderr != "" {
		text += "; stderr: " + e.Stderr
	}
	return text
}

// setupError is a permanent failure and its remedy.
type setupError struct{ cause, remedy string }

func (e *setupError) Error() string { return e.cause + ": " + e.remedy }
func (e *setupError) Unwrap() error { return ErrPermanent }

// stderrError carries a failed process's stderr up to the StartError.
type stderrError struct {
	err    error
	stderr string
}

func (e *stderrError) Error() string { return e.err.Error() }
func (e *stderrError) Unwrap() error { return e.err }

func withStderr(err error, stderr string) error {
	lines := strings.Split(stderr, "\n")
	return &stderrError{err, strings.Join(lines[max(0, len(lines)-20):], "\n")}
}
