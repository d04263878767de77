package main

import "fmt"

// The exit codes. Of several results, the one with the highest code counts.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitDenied      = 3
	exitUnknown     = 4
	exitInterrupted = 130
)

// exitError ends a command with a code. Any other error gives exitFailed.
type exitError struct {
	code int
	// cause is nil if the command's output has said it all.
	cause error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.cause.Error()
}

func (e *exitError) Unwrap() error { return e.cause }

// exitWith ends a command with code, and prints nothing more.
func exitWith(code int) error {
	if code == exitDone {
		return nil
	}
	return &exitError{code: code}
}

func usageErrorf(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format, args...)}
}
