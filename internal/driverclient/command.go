package driverclient

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// command is how one generation runs the driver's verbs.
type command struct {
	host     *child.Host
	program  child.Program
	sandbox  []string
	prefix   []string              // of a native driver
	spawn    func(*exec.Cmd) error // likewise
	argv     []string              // up to the verb
	mcpArgs  []string              // the user's own, for the mcp verb
	socket   string                // of the daemon to talk to, if it is not the default one
	env      []string              // inherited
	settings []string              // applied to env, and carried into a sandbox
}

// command resolves the configured command line.
func (l *Launcher) command(options StartOptions) (command, error) {
	c := command{host: l.host, program: l.config.InProcess, sandbox: slices.Clone(l.config.Sandbox), prefix: options.Prefix, spawn: options.Spawn}
	c.argv, c.mcpArgs, c.socket = splitCommand(l.config.Command)
	c.env, c.settings = l.environment(options)

	var err error
	switch {
	case c.program != nil:
		c.argv = []string{"in-process driver"}
	case c.sandboxed():
		if len(c.argv) == 0 {
			c.argv = []string{"cua-driver"}
		}
		c.sandbox[0], err = locate(c.sandbox[0], "install it, or correct the sandbox prefix; the host's screen is never used instead")
	case len(c.argv) == 0:
		c.argv, err = defaultDriver()
	default:
		c.argv[0], err = locate(c.argv[0], installRemedy)
	}
	if err == nil && c.native() {
		c.argv[0] = cuaruntime.BehindLauncher(c.argv[0])
	}
	return c, err
}

// splitCommand takes apart a command line as it appears in an MCP client's
// settings, such as "cua-driver mcp --socket S".
func splitCommand(words []string) (argv, mcpArgs []string, socket string) {
	into := &argv
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--socket" && i+1 < len(words):
			i++
			socket = words[i]
		case strings.HasPrefix(word, "--socket="):
			socket = strings.TrimPrefix(word, "--socket=")
		case word == "mcp" && i > 0 && into == &argv:
			into = &mcpArgs
		default:
			*into = append(*into, word)
		}
	}
	return argv, mcpArgs, socket
}

func (c command) sandboxed() bool { return len(c.sandbox) > 0 }

// native reports whether the driver is a process of this machine.
func (c command) native() bool { return c.program == nil && !c.sandboxed() }

func (c command) environ() []string { return child.Merge(c.env, c.settings) }

// words is the command line up to the verb, as a person would type it.
func (c command) words() string { return strings.Join(slices.Concat(c.sandbox, c.argv), " ") }

func (c command) spec(args ...string) child.Spec {
	spec := child.Spec{Argv: slices.Concat(c.argv, args), Env: c.environ(), Program: c.program}
	if c.native() {
		spec.Argv, spec.Spawn = slices.Concat(c.prefix, spec.Argv), c.spawn
	} else if c.program == nil {
		spec.Argv = slices.Concat(c.sandbox, envCommand(c.settings), spec.Argv)
	}
	return spec
}

// onSocket adds the daemon's socket, if there is one, to a verb's arguments.
func (c command) onSocket(args ...string) []string {
	if c.socket == "" {
		return args
	}
	return slices.Concat(args, []string{"--socket", c.socket})
}

// run runs a verb to its end.
func (c command) run(ctx context.Context, limit time.Duration, args ...string) (child.Result, error) {
	ctx, cancel := withLimit(ctx, limit)
	defer cancel()
	result, err := c.host.Output(ctx, c.spec(args...))
	return result, spawnError(explained(ctx, err))
}

// spawnError makes a program that cannot be executed a permanent failure.
func spawnError(err error) error {
	noProgram := syscall.ENOEXEC
	if runtime.GOOS == "windows" {
		noProgram = 193 // ERROR_BAD_EXE_FORMAT
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, noProgram) {
		return &setupError{err.Error(), "check that it is a program for this machine, or " + installRemedy}
	}
	return err
}
