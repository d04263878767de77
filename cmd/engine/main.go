// Command engine works a desktop through cua-driver and runs agent CLIs through
// ACP, behind one approval gate. Run "engine help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	if len(os.Args) > 1 {
		if code, ok := runSimulator(os.Args[1], os.Args[2:]); ok {
			os.Exit(code)
		}
	}
	os.Exit(execute(os.Args[1:]))
}

func execute(args []string) int {
	ctx, stop := untilInterrupted()
	defer stop()

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitDone
	case ctx.Err() != nil:
		return exitInterrupted
	}

	exit, ok := errors.AsType[*exitError](err)
	switch {
	case ok:
	case a.settings == nil: // No command had begun, so the command line is at fault.
		exit = &exitError{exitUsage, fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())}
	default:
		exit = &exitError{exitFailed, err}
	}
	if exit.cause != nil {
		fmt.Fprintln(a.stderr, programName()+":", asInstalled(exit.cause.Error()))
	}
	return exit.code
}

// untilInterrupted returns a context that the first signal ends. A second
// signal ends the process at once.
func untilInterrupted() (context.Context, context.CancelFunc) {
	// A reader that has gone should be a write error, after which we tidy up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
