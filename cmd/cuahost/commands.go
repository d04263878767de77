package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
)

// options are the flags and operands of any command.
type options struct {
	operands       []string
	socket         string
	grants         []string
	screenshotFile string
	permissions    permissions
}

// A command is one verb. The help text and the manifest are built from these.
type command struct {
	name, operands, summary string
	flags                   func(*pflag.FlagSet, *options)
	run                     func(options, streams) error
}

func commands() []command {
	return []command{
		{"manifest", "", "Print the runtime's version and this command line, as JSON.", func(*pflag.FlagSet, *options) {}, printManifest},
		{"mcp", "", "Speak MCP on stdin and stdout. With --socket, pass calls to that daemon.", mcpFlags, runMCP},
		{"serve", "", "Run a daemon on a Unix socket.", serveFlags, runDaemon},
		{"status", "", "Exit 0 if the daemon answers.", socketFlag, runStatus},
		{"stop", "", "Ask the daemon to exit.", socketFlag, runStop},
		{"call", "TOOL [JSON]", "Call one tool on the daemon and print its result.", callFlags, runCall},
	}
}

func socketFlag(flags *pflag.FlagSet, opts *options) {
	flags.StringVar(&opts.socket, "socket", "", "the daemon's socket `path`")
}

// ignoredFlags accepts switches that describe the only way in which the library runs.
func ignoredFlags(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flags.Bool(name, false, "accepted for compatibility; no effect")
	}
}

func mcpFlags(flags *pflag.FlagSet, opts *options) {
	socketFlag(flags, opts)
	flags.StringArrayVar(&opts.grants, "grant", nil, "refused: only the cua-driver executable can give a launch `grant`")
	ignoredFlags(flags, "direct", "embedded", "no-overlay")
}

func serveFlags(flags *pflag.FlagSet, opts *options) {
	socketFlag(flags, opts)
	p := &opts.permissions
	flags.StringVar(&p.mode, "permission-mode", modeStandard, "the `mode`: standard, bounded or unrestricted")
	flags.StringVar(&p.manifest, "capability-manifest", "", "a YAML `file` that lists what is allowed; bounded needs one")
	flags.BoolVar(&p.manifestApproved, "approve-capability-manifest", false, "confirm that the manifest has been reviewed")
	flags.BoolVar(&p.bypass, "dangerously-bypass-approvals", false, "confirm the unrestricted mode")
	ignoredFlags(flags, "embedded", "no-overlay", "no-permissions-gate")
}

func callFlags(flags *pflag.FlagSet, opts *options) {
	socketFlag(flags, opts)
	flags.StringVar(&opts.screenshotFile, "screenshot-out-file", "", "write the image to this `file` instead of printing it")
}

func (c command) flagSet(opts *options) *pflag.FlagSet {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	c.flags(flags, opts)
	return flags
}

func (c command) parse(args []string) (options, error) {
	var opts options
	flags := c.flagSet(&opts)
	if err := flags.Parse(args); errors.Is(err, pflag.ErrHelp) {
		return opts, err
	} else if err != nil {
		return opts, fmt.Errorf("%w: %s: %w", errUsage, c.name, err)
	}
	opts.operands = flags.Args()
	if allowed := len(strings.Fields(c.operands)); len(opts.operands) > allowed {
		return opts, fmt.Errorf("%w: %s: too many arguments", errUsage, c.name)
	}
	return opts, nil
}

func help() string {
	var text strings.Builder
	text.WriteString("cuahost serves the cua-driver runtime library under the cua-driver command line.\n")
	for _, cmd := range commands() {
		fmt.Fprintf(&text, "\n%s\n  %s\n%s", strings.TrimSpace("cuahost "+cmd.name+" "+cmd.operands),
			cmd.summary, cmd.flagSet(new(options)).FlagUsages())
	}
	fmt.Fprintf(&text, "\ncuahost --version\n  Print the runtime's version.\n\n"+
		"The library is the file at %s, else the one that `engine install --library` fetched.\n"+
		"Exit codes: 0 done, 1 failed, 2 usage, 127 the library cannot be loaded.\n", cuaruntime.EnvLibrary)
	return text.String()
}
