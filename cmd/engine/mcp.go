package main

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/server"
)

func (a *app) mcpCommand() *cobra.Command {
	var options server.StdioOptions
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Give an MCP host the computer_use tool, over stdio",
		Long: `Serve the computer_use tool to the MCP host that started this process.

Input needs a grant: --allow, a stored grant, or an answer to the form that the
host shows. If the host cannot show forms (elicitation), input is refused at once,
unless --queue keeps it pending for "engine approvals".

On Linux the host must pass on your desktop's DISPLAY, XAUTHORITY,
DBUS_SESSION_BUS_ADDRESS and XDG_RUNTIME_DIR, unless you use --desktop private.`,
		Example: `  In the host's configuration:
  {"mcpServers": {"deskhand": {"command": "/path/to/engine", "args": ["mcp"]}}}`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serveMCP(cmd.Context(), options) },
	}
	cmd.Flags().StringVar(&options.Results, "results", "auto", "The `FORM` of results: text for a model, full for a program, or auto to go by the host's name")
	completeWith(cmd, "results", "auto", "text", "full")
	return showSettings(cmd, stateSettings, gateSettings, desktopSettings)
}

func (a *app) serveMCP(ctx context.Context, options server.StdioOptions) error {
	eng, err := a.openEngine(ctx)
	if err != nil {
		return err
	}
	defer a.closeEngine(eng)
	a.announcePending(ctx, eng)

	// Hosts run several at once, and the journal should tell them apart.
	session, err := eng.Session("mcp-" + strings.ToLower(rand.Text()[:8]))
	if err != nil {
		return err
	}
	options.Queue = a.settings.Policy.Queue
	if a.settings.Cron {
		options.Session.Run = approval.Cron
	}
	if display := a.checkSharedDisplay(); display.Status == driverclient.StatusFail && !a.settings.Private() {
		a.log.Warn(display.Message + `, so there are no windows; see "engine mcp --help" for what the host must pass on`)
	}
	if isTerminal(a.stdin) {
		a.log.Info("waiting for MCP messages on stdin; this command is for an MCP host to start")
	}
	err = server.ServeStdio(ctx, session, a.stdin, a.stdout, options)
	if errors.Is(err, server.ErrInvalidOptions) {
		return usageErrorf("%w", err)
	}
	return err
}
