//go:build !linux

package agenttest

import (
	"errors"
	"io"
)

var errNoNamespaces = errors.New("real agents are run in a network namespace, which needs Linux; use -short elsewhere")

func rerun([]string, io.Reader, io.Writer, io.Writer) (int, error) { return 1, errNoNamespaces }

func setUp() error { return errNoNamespaces }
