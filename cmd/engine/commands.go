package main

import "github.com/spf13/cobra"

// commands lists the commands in the order that help shows them.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.installCommand(),
		a.demoCommand(),
		a.runCommand(),
		a.mcpCommand(),
		a.serveCommand(),
		a.nodeCommand(),

		a.askCommand(),
		a.approvalsCommand(),
		a.sessionsCommand(),
		a.pageCommand(),
		a.barsCommand(),
		a.tokensCommand(),
		a.historyCommand(),
		a.exportCommand(),
		a.journalCommand(),
		a.fleetCommand(),
		a.doctorCommand(),
		a.configCommand(),
		a.toolCommand(),

		a.soakCommand(),
		a.versionCommand(),
	}
}
