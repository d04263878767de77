package main

import (
	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand"
)

func (a *app) toolCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "tool",
		Short:             "Print the name, description, schema and guidance of computer_use, as JSON",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			tool := deskhand.ComputerTool()
			return writeJSON(a.stdout, map[string]any{"name": tool.Name, "description": tool.Description, "schema": tool.Schema, "guidance": tool.Guidance})
		},
	}
}
