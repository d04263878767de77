// Cuahost serves the cua-driver runtime, a shared library from its makers' npm
// package, under the command line of the cua-driver executable.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"
)

const (
	exitFailed    = 1
	exitUsage     = 2
	exitNoRuntime = 127 // as a shell reports a missing program, which no retry mends
)

var (
	errUsage     = errors.New("usage")
	errNoRuntime = errors.New("cannot load the driver runtime")
)

// streams are the command's own input and outputs.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

func main() {
	std, err := takeStreams()
	if err != nil {
		fmt.Fprintln(os.Stderr, "cuahost:", err)
		os.Exit(exitFailed)
	}
	os.Exit(run(os.Args[1:], std))
}

func run(args []string, std streams) int {
	err := dispatch(args, std)
	if errors.Is(err, pflag.ErrHelp) {
		_, err = io.WriteString(std.out, help())
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(std.err, "cuahost:", err)
	switch {
	case errors.Is(err, errUsage):
		fmt.Fprintln(std.err, "Run cuahost --help for the commands and their flags.")
		return exitUsage
	case errors.Is(err, errNoRuntime):
		return exitNoRuntime
	default:
		return exitFailed
	}
}

func dispatch(args []string, std streams) error {
	if len(args) == 0 {
		return fmt.Errorf("%w: no command given", errUsage)
	}
	switch args[0] {
	case "-h", "--help", "help":
		return pflag.ErrHelp
	case "-V", "--version":
		return printVersion(std)
	}
	for _, cmd := range commands() {
		if cmd.name == args[0] {
			opts, err := cmd.parse(args[1:])
			if err != nil {
				return err
			}
			return cmd.run(opts, std)
		}
	}
	return fmt.Errorf("%w: unknown command %q", errUsage, args[0])
}
