// Command canned is package canned as a child process:
//
//	canned CAPTURE_FILE mcp
//
// It is a program of its own so that a thousand of them stay small.
package main

import (
	"fmt"
	"os"

	"github.com/deskhand-engine/deskhand/bench/internal/canned"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: canned CAPTURE_FILE mcp")
		os.Exit(2)
	}
	capture, err := load(os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, "canned:", err)
		os.Exit(1)
	}
	os.Exit(canned.Run(os.Args[2:], capture, os.Stdin, os.Stdout))
}
