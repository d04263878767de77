package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/control"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/settings"
	"github.com/deskhand-engine/deskhand/cmd/engine/internal/terminal"
	"github.com/deskhand-engine/deskhand/messages"
)

// approvals is the command of that name, which works on every engine that
// shares the state directory.
type approvals struct {
	*app
	asJSON bool
}

func (a *app) approvalsCommand() *cobra.Command {
	c := &approvals{app: a}
	list := func(cmd *cobra.Command, _ []string) error { return c.list(cmd.Context()) }
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "Answer pending requests, and list and revoke grants",
		Long: `Answer pending requests, and list and revoke grants, in every running engine that
shares the state directory. With no subcommand, list the pending requests.`,
		Example: `  engine approvals
  engine approvals approve k3v7q2m4x6ab --session --scope prepare
  engine approvals deny k3v7q2m4x6ab "that is the wrong account"
  engine approvals revoke cua:click:background`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	cmd.PersistentFlags().BoolVar(&c.asJSON, "json", false, "Print one JSON object a line")
	for _, sub := range []*cobra.Command{
		{Use: "list", Short: "List the pending requests", Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions, RunE: list},
		c.approveCommand(), c.denyCommand(), c.screenshotCommand(), c.revealCommand(), c.grantsCommand(), c.revokeCommand(),
	} {
		cmd.AddCommand(showSettings(sub, stateSettings))
	}
	return showSettings(cmd, stateSettings)
}

func (a *app) engines() (control.Engines, error) {
	dir, err := a.stateDir()
	return control.Engines{StateDir: dir}, err
}

// list prints what it has learnt even if an engine did not answer.
func (c *approvals) list(ctx context.Context) error {
	engines, err := c.engines()
	if err != nil {
		return err
	}
	pending, unreached := engines.Approvals(ctx)
	if c.asJSON {
		return errors.Join(writeJSONLines(c.stdout, pending), unreached)
	}
	if len(pending) == 0 && unreached == nil {
		fmt.Fprintln(c.stderr, "No request is pending.")
	}
	for _, req := range pending {
		shown := terminal.Describe(req.ApprovalRequest, "")
		if req.Revealable {
			shown += "  To see the masked text: engine approvals reveal " + req.ID + "\n"
		}
		if len(req.Offers) > 0 {
			shown += "  With --session or --always, an approval can cover:\n" + terminal.DescribeOffers(req.ApprovalRequest, "--scope ")
		}
		if _, err := fmt.Fprintln(c.stdout, shown); err != nil {
			return err
		}
	}
	return unreached
}

func (c *approvals) approveCommand() *cobra.Command {
	var session, always, onlyApp bool
	var scope string
	cmd := &cobra.Command{
		Use:               "approve ID",
		Short:             "Allow a pending request",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeID,
		RunE: func(cmd *cobra.Command, args []string) error {
			once, _ := cmd.Flags().GetBool("once")
			decision := messages.Decision{Answer: messages.AnswerOnce, Scope: messages.Scope(scope), OnlyApp: onlyApp}
			switch {
			case once && session || once && always || session && always:
				return usageErrorf("give only one of --once, --session and --always")
			case session:
				decision.Answer = messages.AnswerSession
			case always:
				decision.Answer = messages.AnswerAlways
			case onlyApp || scope != "":
				return usageErrorf("--scope and --only-app narrow a grant, so they need --session or --always")
			}
			return c.answer(cmd.Context(), args[0], decision)
		},
	}
	cmd.Flags().Bool("once", false, "Allow this request alone (the default)")
	cmd.Flags().BoolVar(&session, "session", false, "Grant its key until its session closes")
	cmd.Flags().BoolVar(&always, "always", false, "Store a grant of its key")
	cmd.Flags().StringVar(&scope, "scope", "", "What the grant covers: a `SCOPE` that the request offers, such as prepare or this")
	cmd.Flags().BoolVar(&onlyApp, "only-app", false, "Narrow the grant to the request's site, or else its app")
	return cmd
}

func (c *approvals) denyCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:               "deny ID [REASON...]",
		Short:             "Refuse a pending request, with a reason that the model sees",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: c.completeID,
		RunE: func(cmd *cobra.Command, args []string) error {
			reason = strings.TrimSpace(reason + " " + strings.Join(args[1:], " "))
			return c.answer(cmd.Context(), args[0], messages.Decision{Answer: messages.AnswerDeny, Reason: reason})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "The `REASON`, as a flag")
	return cmd
}

func (c *approvals) answer(ctx context.Context, id string, decision messages.Decision) error {
	engines, err := c.engines()
	if err != nil {
		return err
	}
	id = requestID(id)
	switch err := engines.Answer(ctx, id, decision); {
	case errors.Is(err, deskhand.ErrNotFound):
		_, why, _ := strings.Cut(err.Error(), "; ")
		return fmt.Errorf("no request %q is pending: %s; 'engine approvals' lists those that are", id, cmp.Or(why, "no running engine has it"))
	case err != nil:
		return err
	case c.asJSON:
		return writeJSON(c.stdout, struct {
			ID string `json:"id"`
			messages.Decision
		}{id, decision})
	}
	_, err = fmt.Fprintf(c.stdout, "Answered %s: %s\n", id, decision.Answer)
	return err
}

// requestID reads an id as it is copied from a prompt, where a comma follows it.
func requestID(arg string) string { return strings.ToLower(strings.Trim(arg, ", \t\r\n")) }

func (c *approvals) screenshotCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "screenshot ID FILE",
		Short:             "Save the screen that a pending request is about",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: c.completeID,
		RunE: func(cmd *cobra.Command, args []string) error {
			engines, err := c.engines()
			if err != nil {
				return err
			}
			content, err := engines.Screenshot(cmd.Context(), requestID(args[0]))
			if errors.Is(err, deskhand.ErrNotFound) {
				return fmt.Errorf("request %q is not pending, or has no screenshot", args[0])
			} else if err != nil {
				return err
			}
			return os.WriteFile(args[1], content, 0o600)
		},
	}
}

func (c *approvals) revealCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "reveal ID",
		Short:             "Print the text that a pending request masks because it may be a password",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeID,
		RunE: func(cmd *cobra.Command, args []string) error {
			engines, err := c.engines()
			if err != nil {
				return err
			}
			switch text, err := engines.Text(cmd.Context(), requestID(args[0])); {
			case errors.Is(err, deskhand.ErrNotFound):
				return fmt.Errorf("request %q is not pending, or has no text to reveal; what surely goes to a password field is never shown", args[0])
			case err != nil:
				return err
			case c.asJSON:
				return writeJSON(c.stdout, map[string]string{"text": text})
			default:
				_, err = fmt.Fprintln(c.stdout, text) // The gate has spelt out its control characters.
				return err
			}
		},
	}
}

// completeID offers the pending requests. The settings are loaded here, since
// completion parses the flags only after the usual moment.
func (c *approvals) completeID(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	if s, err := settings.Load(cmd.Flags(), os.Getenv); err == nil && s.StateDir != "" {
		pending, _ := control.Engines{StateDir: s.StateDir}.Approvals(cmd.Context())
		for _, req := range pending {
			ids = append(ids, cobra.CompletionWithDesc(req.ID, req.Key))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
