package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/control"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/settings"
	"github.com/deskhand-engine/deskhand/messages"
)

// sessions is the command of that name, which works on every engine that shares
// the state directory.
type sessions struct {
	*app
	asJSON bool
}

func (a *app) sessionsCommand() *cobra.Command {
	c := &sessions{app: a}
	list := func(cmd *cobra.Command, _ []string) error { return c.list(cmd.Context()) }
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List, pause, resume and stop the open sessions",
		Long: `List, pause, resume and stop the sessions of every running engine that shares the
state directory: those of run, mcp, ask and serve. With no subcommand, list them.`,
		Example: `  engine sessions
  engine sessions pause mcp-k3v7q2m4
  engine sessions resume mcp-k3v7q2m4`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	cmd.PersistentFlags().BoolVar(&c.asJSON, "json", false, "Print one JSON object a line")
	for _, sub := range []*cobra.Command{
		{Use: "list", Short: "List the open sessions", Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions, RunE: list},
		c.change("pause ID", "Stop a session from acting or looking", cobra.ExactArgs(1), c.pause),
		c.change("resume ID", "Hand the screen back, also to an agent that has asked for a person", cobra.ExactArgs(1), c.resume),
		c.change("stop ID", "End a session and its private desktop for good", cobra.ExactArgs(1), c.stop),
		c.change("decline ID [REASON...]", "Refuse an agent that has asked for a person", cobra.MinimumNArgs(1), c.decline),
		c.change("give ID", "Give an agent the secret that it has asked for, from the terminal or stdin", cobra.ExactArgs(1), c.give),
	} {
		cmd.AddCommand(showSettings(sub, stateSettings))
	}
	return showSettings(cmd, stateSettings)
}

// list prints what it has learnt even if an engine did not answer.
func (c *sessions) list(ctx context.Context) error {
	engines, err := c.engines()
	if err != nil {
		return err
	}
	open, unreached := engines.Sessions(ctx)
	if c.asJSON {
		return errors.Join(writeJSONLines(c.stdout, open), unreached)
	}
	if len(open) == 0 {
		if unreached == nil {
			fmt.Fprintln(c.stderr, "No session is open.")
		}
		return unreached
	}
	t := newTable(c.stdout, "ID", "CLIENT", "STATE", "DISPLAY", "APP", "ASKS A PERSON")
	for _, info := range open {
		reason := ""
		if info.Person != nil {
			reason = info.Person.Reason
			if wanted := info.Person.Secret; wanted != nil {
				reason = fmt.Sprintf("(%s) %s", secretWanted(wanted), reason)
			}
		}
		t.row(info.ID, info.Client, standing(info), info.Display, info.App, reason)
	}
	return errors.Join(t.flush(), unreached)
}

func standing(info messages.SessionInfo) string {
	switch {
	case info.Controlled:
		return "taken over"
	case info.Barred:
		return "barred"
	case info.Paused:
		return "paused"
	default:
		return string(info.State)
	}
}

// changed is what a subcommand did to a session.
type changed struct {
	ID           string `json:"id"`
	Done         string `json:"done"`
	MayStillLand bool   `json:"may_still_land,omitempty"`
}

func (c *sessions) change(use, short string, args cobra.PositionalArgs, do func(context.Context, control.Engines, []string) (changed, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: args, ValidArgsFunction: c.completeID,
		RunE: func(cmd *cobra.Command, args []string) error {
			engines, err := c.engines()
			if err != nil {
				return err
			}
			args[0] = strings.TrimSpace(args[0])
			switch result, err := do(cmd.Context(), engines, args); {
			case errors.Is(err, deskhand.ErrNotFound):
				return fmt.Errorf("no session %q is open; 'engine sessions' lists those that are", args[0])
			case err != nil:
				return err
			case c.asJSON:
				return writeJSON(c.stdout, result)
			default:
				_, err = fmt.Fprintf(c.stdout, "Session %s: %s\n", result.ID, result.Done)
				return err
			}
		},
	}
}

func (c *sessions) pause(ctx context.Context, engines control.Engines, args []string) (changed, error) {
	mayStillLand, err := engines.Pause(ctx, args[0])
	if mayStillLand {
		c.log.Warn("the session is paused, but an input that was under way may still land")
	}
	return changed{args[0], "paused", mayStillLand}, err
}

func (*sessions) resume(ctx context.Context, engines control.Engines, args []string) (changed, error) {
	return changed{ID: args[0], Done: "resumed"}, engines.Resume(ctx, args[0])
}

func (*sessions) stop(ctx context.Context, engines control.Engines, args []string) (changed, error) {
	return changed{ID: args[0], Done: "stopped"}, engines.Stop(ctx, args[0])
}

func (*sessions) decline(ctx context.Context, engines control.Engines, args []string) (changed, error) {
	return changed{ID: args[0], Done: "declined"}, engines.Decline(ctx, args[0], strings.Join(args[1:], " "))
}

// completeID loads the settings itself, since completion parses the flags only after the usual moment.
func (*sessions) completeID(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if s, err := settings.Load(cmd.Flags(), os.Getenv); err == nil && s.StateDir != "" && len(args) == 0 {
		open, _ := control.Engines{StateDir: s.StateDir}.Sessions(cmd.Context())
		for _, info := range open {
			ids = append(ids, cobra.CompletionWithDesc(info.ID, standing(info)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
