//go:build !linux

package main

import "os"

// takeStreams has nothing to guard against here, where no app is ever launched.
func takeStreams() (streams, error) { return streams{os.Stdin, os.Stdout, os.Stderr}, nil }
