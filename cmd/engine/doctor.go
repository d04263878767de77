package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
)

// exitNoDriver is doctor's code for a driver that is missing or will not talk.
const exitNoDriver = 2

// doctorNotes are each system's traps that no check can detect.
var doctorNotes = map[string][]string{
	"linux": {`Qt apps may ignore background clicks; use "delivery_mode":"foreground" there.`},
	"darwin": {
		"macOS gives permissions to an app, and applies them only after that app is restarted.",
		"While the screen is locked or asleep, no window can be read.",
	},
	"windows": {"Windows silently drops input to an elevated app, unless the driver runs elevated too."},
}

type check struct {
	Name    string              `json:"name"`
	Status  driverclient.Status `json:"status"`
	Message string              `json:"message"`
	Remedy  string              `json:"remedy,omitempty"`
}

func passed(name, message string) check  { return check{name, driverclient.StatusPass, message, ""} }
func skipped(name, message string) check { return check{name, driverclient.StatusSkip, message, ""} }
func failed(name string, err error, remedy string) check {
	return check{name, driverclient.StatusFail, err.Error(), remedy}
}

type diagnosis struct {
	OK     bool     `json:"ok"`
	Checks []check  `json:"checks"`
	Notes  []string `json:"notes"`
}

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the driver, the display, the store and the agents",
		Long: `Check the driver, the display, accessibility, the store and the configured agents,
and give a remedy for each failure. It sends no input and no prompt. At a terminal it
offers to install the Debian packages that a private desktop lacks.
Beside a running "engine serve --fleet" it checks the nodes in place of the driver.

Exit codes: 0 all is well, 1 a check failed, 2 the driver is missing or will not talk.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !asJSON {
				a.offerPackages(cmd.Context())
			}
			checks, err := a.examine(cmd.Context())
			if err != nil {
				return err
			}
			code := doctorExitCode(checks)
			d := diagnosis{OK: code == exitDone, Checks: checks, Notes: append([]string{}, doctorNotes[runtime.GOOS]...)}
			if asJSON {
				err = writeJSON(a.stdout, d)
			} else {
				_, err = io.WriteString(a.stdout, d.text())
			}
			if err != nil {
				return err
			}
			return exitWith(code)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print JSON")
	return showSettings(cmd, stateSettings, "driver desktop", agentSettings)
}

func (a *app) examine(ctx context.Context) ([]check, error) {
	desktop := a.checkFleet(ctx)
	if desktop == nil { // A gate needs no driver of its own.
		var err error
		if desktop, err = a.checkDesktop(ctx); err != nil {
			return nil, err
		}
	}
	agents, err := a.checkAgents(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(desktop, []check{a.checkStore(ctx)}, agents), ctx.Err()
}

func doctorExitCode(checks []check) int {
	code := exitDone
	for _, c := range checks {
		switch {
		case c.Status != driverclient.StatusFail:
		case c.Name == "binary" || c.Name == "contract" || c.Name == "start":
			return exitNoDriver
		default:
			code = exitFailed
		}
	}
	return code
}

func (d diagnosis) text() string {
	width := 0
	for _, c := range d.Checks {
		width = max(width, len(c.Name))
	}
	var b strings.Builder
	line := func(status, name, text string) {
		fmt.Fprintf(&b, "%-4s  %-*s  %s\n", status, width, visible.Text(name), visible.Text(strings.Join(strings.Fields(text), " ")))
	}
	for _, c := range d.Checks {
		if c.Status != driverclient.StatusFail {
			line(string(c.Status), c.Name, c.Message)
			continue
		}
		line("FAIL", c.Name, c.Message)
		line("", "  remedy:", c.Remedy)
	}
	b.WriteByte('\n')
	for _, note := range d.Notes {
		fmt.Fprintln(&b, "Note:", note)
	}
	return b.String()
}
