package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/access"
	"github.com/deskhand-engine/deskhand/messages"
)

// accessRules has the commands bars and tokens. They work on the store, so no engine need be running.
type accessRules struct {
	*app
	asJSON bool
}

// group returns a command that lists, with a subcommand list and the others.
func (c *accessRules) group(cmd *cobra.Command, listShort string, list func(*access.Rules) error, others ...*cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		rules := new(access.Rules)
		err := c.withStore(cmd.Context(), func(store durableStore) (err error) {
			rules, err = access.NewList(cmd.Context(), store).Read(cmd.Context())
			return err
		})
		if err != nil {
			return err
		}
		return list(rules)
	}
	cmd.PersistentFlags().BoolVar(&c.asJSON, "json", false, "Print one JSON object a line")
	for _, sub := range append([]*cobra.Command{{Use: "list", Short: listShort, Args: cobra.NoArgs, RunE: cmd.RunE}}, others...) {
		sub.ValidArgsFunction = cobra.NoFileCompletions
		cmd.AddCommand(showSettings(sub, stateSettings))
	}
	return showSettings(cmd, stateSettings)
}

// change returns once the running engines have put the change in force.
func (c *accessRules) change(ctx context.Context, do func(*access.List) error) error {
	engines, err := c.engines()
	if err != nil {
		return err
	}
	store, err := c.openDurable(ctx, engines.StateDir)
	if err != nil {
		return err
	}
	err = errors.Join(do(access.NewList(ctx, store)), store.Close())
	if invalid, ok := errors.AsType[*messages.Error](err); ok {
		return usageErrorf("%s", invalid.Message)
	} else if err != nil {
		return err
	}
	if err := engines.ReadAccessRules(ctx); err != nil {
		c.log.Warn("the change is stored, but an engine has not confirmed it", "error", err)
	}
	return nil
}

func (c *accessRules) say(value any, text string) error {
	if c.asJSON {
		return writeJSON(c.stdout, value)
	}
	_, err := fmt.Fprintln(c.stdout, text)
	return err
}

func (a *app) barsCommand() *cobra.Command {
	c := &accessRules{app: a}
	var reason string
	add := &cobra.Command{
		Use: "add KIND [NAME]", Short: "Bar an owner or a token by its name, or all", Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			bar := barOf(args)
			bar.Reason, bar.Created = reason, time.Now()
			if err := c.change(cmd.Context(), func(list *access.List) error { return list.Bar(cmd.Context(), bar) }); err != nil {
				return err
			}
			return c.say(bar, "Barred: "+strings.Join(args, " "))
		},
	}
	add.Flags().StringVar(&reason, "reason", "", "A `NOTE` for other operators")
	lift := &cobra.Command{
		Use: "lift KIND [NAME]", Short: "Lift a bar", Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := c.change(cmd.Context(), func(list *access.List) error { return list.Lift(cmd.Context(), barOf(args)) })
			if errors.Is(err, deskhand.ErrNotFound) {
				return fmt.Errorf("there is no bar of %q; 'engine bars' lists those that there are", strings.Join(args, " "))
			} else if err != nil {
				return err
			}
			return c.say(map[string]bool{"lifted": true}, "Lifted: "+strings.Join(args, " "))
		},
	}
	return c.group(&cobra.Command{
		Use:   "bars",
		Short: "Bar an owner or a token, or hold everything",
		Long: `A bar refuses its callers' actions and turns, and cancels those in progress, in every
engine that shares the store. It lasts until it is lifted. With no subcommand, list the bars.`,
		Example: `  engine bars add all
  engine bars add owner ada --reason "it keeps ordering"
  engine bars add token shared
  engine bars lift all`,
	}, "List the bars", c.listBars, add, lift)
}

func barOf(args []string) messages.Bar {
	return messages.Bar{Kind: messages.BarKind(args[0]), Name: strings.TrimSpace(strings.Join(args[1:], ""))}
}

func (c *accessRules) listBars(rules *access.Rules) error {
	return printList(c.app, c.asJSON, rules.Bars, "Nobody is barred.", []string{"KIND", "NAME", "SINCE", "REASON"}, func(bar messages.Bar) []string {
		return []string{string(bar.Kind), bar.Name, bar.Created.Local().Format(time.DateTime), bar.Reason}
	})
}

func (a *app) tokensCommand() *cobra.Command {
	c := &accessRules{app: a}
	var owner string
	create := &cobra.Command{
		Use: "create NAME", Short: "Make a token, and print its secret this once", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var token messages.Token
			err := c.change(cmd.Context(), func(list *access.List) (err error) {
				token, err = list.CreateToken(cmd.Context(), args[0], owner)
				return err
			})
			if err != nil {
				return err
			}
			return c.say(token, token.Secret)
		},
	}
	create.Flags().StringVar(&owner, "owner", "", "Bind it to this `OWNER`, in place of its name")
	revoke := &cobra.Command{
		Use: "revoke NAME", Short: "End a token, and cancel its requests", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := c.change(cmd.Context(), func(list *access.List) error { return list.RevokeToken(cmd.Context(), args[0]) })
			if errors.Is(err, deskhand.ErrNotFound) {
				return fmt.Errorf("there is no token %q; 'engine tokens' lists those that there are", args[0])
			} else if err != nil {
				return err
			}
			return c.say(map[string]bool{"revoked": true}, "Revoked: "+args[0])
		},
	}
	return c.group(&cobra.Command{
		Use:   "tokens",
		Short: "Make and revoke a server's named tokens",
		Long: `A named token opens what DESKHAND_TOKEN does, but is bound to one owner, and can be
revoked. With no subcommand, list the tokens.`,
		Example: `  engine tokens create ada-laptop --owner ada
  engine tokens revoke ada-laptop`,
	}, "List the named tokens", c.listTokens, create, revoke)
}

func (c *accessRules) listTokens(rules *access.Rules) error {
	return printList(c.app, c.asJSON, rules.Tokens, "There are no named tokens.", []string{"NAME", "OWNER", "SINCE"}, func(token messages.Token) []string {
		return []string{token.Name, token.Owner, token.Created.Local().Format(time.DateTime)}
	})
}

// printList prints items as JSON lines or as a table. It says none if there are none.
func printList[T any](a *app, asJSON bool, items []T, none string, headings []string, cells func(T) []string) error {
	if asJSON {
		return writeJSONLines(a.stdout, items)
	}
	if len(items) == 0 {
		fmt.Fprintln(a.stderr, none)
		return nil
	}
	t := newTable(a.stdout, headings...)
	for _, item := range items {
		t.row(cells(item)...)
	}
	return t.flush()
}
