package main

import (
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lmittmann/tint"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deskhand-engine/deskhand/cmd/engine/internal/settings"
)

// app is what the commands share. settings and log are set before one runs.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	settings *settings.Settings
	log      *slog.Logger
}

// The settings that the help of a command may list, in groups for showSettings.
const (
	stateSettings   = "config state-dir"
	gateSettings    = "allow deny yolo queue"
	desktopSettings = "driver desktop desktop-size desktop-home desktop-confine desktop-hosts desktop-memory desktop-processes call-timeout"
	agentSettings   = "agent cwd"
	optionSettings  = "mode effort option"
)

const shownSettings = "settings"

// showSettings has cmd's help list these settings. Every command accepts them all.
func showSettings(cmd *cobra.Command, flags ...string) *cobra.Command {
	cmd.Annotations = map[string]string{shownSettings: strings.Join(flags, " ")}
	return cmd
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   programName(),
		Short: "Work a desktop and run agent CLIs, behind one approval gate",
		Long: `Deskhand works a desktop through cua-driver and runs agent CLIs through ACP.
It replaces a child that crashes or hangs, never repeats an action that may have
landed, and changes nothing without a grant. Start with "engine demo".

Each setting is a flag, a DESKHAND_* variable and a key of the YAML file, in that
order of rank. "engine config" lists them all.

Exit codes: 0 done, 1 failed, 2 usage, 3 denied, 4 outcome unknown, 130 interrupted.`,
		Version:           currentBuild().Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.loadSettings,
	}
	root.SetVersionTemplate("engine {{.Version}}\n")
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.AddCommand(a.commands()...)
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		// Only a command that can run checks its arguments. Otherwise a mistyped
		// shell would put the help text into the user's completion file.
		completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}

	settings.AddFlags(root.PersistentFlags())
	for _, d := range settings.Definitions() {
		if choices := d.Choices(); len(choices) > 0 {
			completeWith(root, d.Flag(), choices...)
		}
	}
	_ = root.MarkPersistentFlagFilename("config", "yaml", "yml")
	_ = root.MarkPersistentFlagDirname("state-dir")
	_ = root.MarkPersistentFlagDirname("cwd")

	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		shown := strings.Fields(cmd.Annotations[shownSettings])
		for _, d := range settings.Definitions() {
			root.PersistentFlags().Lookup(d.Flag()).Hidden = !slices.Contains(shown, d.Flag())
		}
		help(cmd, args)
	})
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "Global Flags:", asInstalled(`Settings ("engine config" lists the rest):`), 1))
	nameHelp(root)
	return showSettings(root, stateSettings)
}

// completeWith offers fixed values for one of cmd's flags.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist, which the completion test would show.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func (a *app) loadSettings(cmd *cobra.Command, _ []string) error {
	// These must work even while the configuration is broken.
	for c := cmd; c != nil; c = c.Parent() {
		switch c.Name() {
		case "version", "help", "completion", cobra.ShellCompRequestCmd:
			return nil
		}
	}
	s, err := settings.Load(cmd.Flags(), os.Getenv)
	if err != nil {
		return usageErrorf("%w", err)
	}
	a.settings = s
	a.log = slog.New(tint.NewTextHandler(a.stderr, &tint.Options{Level: s.LogLevel, TimeFormat: time.TimeOnly, NoColor: !wantsColor(a.stderr)}))
	for _, warning := range s.Warnings {
		a.log.Warn(warning)
	}
	return nil
}

func wantsColor(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
