package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand/cmd/engine/internal/settings"
)

func (a *app) configCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Print the settings in force, and where each came from",
		Long: `Print the settings in force, and where each came from.

A key such as call_timeout is also the flag --call-timeout and the variable
DESKHAND_CALL_TIMEOUT. The flag wins over the variable, and that over the file,
except that deny rules add up. Unless --config names another, the file is
` + settings.UserFile(),
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			if asJSON {
				return writeJSON(a.stdout, struct {
					Settings []settings.Entry `json:"settings"`
				}{a.settings.Report})
			}
			t := newTable(a.stdout, "KEY", "VALUE", "SOURCE")
			for _, entry := range a.settings.Report {
				t.row(entry.Key, entry.Value, strings.TrimSpace(string(entry.Source)+" "+entry.Where))
			}
			return t.flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print JSON")
	for _, d := range settings.Definitions() {
		showSettings(cmd, cmd.Annotations[shownSettings], d.Flag())
	}
	return cmd
}
