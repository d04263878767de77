package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
)

// grants returns the stored grants, then those of open sessions: as many as it
// could learn, beside any error.
func (c *approvals) grants(ctx context.Context) (grants []messages.Grant, err error) {
	engines, err := c.engines()
	if err != nil {
		return nil, err
	}
	unread := c.withStore(ctx, func(store durableStore) (err error) {
		grants, err = store.Grants(ctx)
		return err
	})
	held, unreached := engines.SessionGrants(ctx)
	return append(grants, held...), errors.Join(unread, unreached)
}

func (c *approvals) printGrants(grants []messages.Grant) error {
	if c.asJSON || len(grants) == 0 {
		return writeJSONLines(c.stdout, grants)
	}
	t := newTable(c.stdout, "KEY", "APP", "HELD BY", "SINCE")
	for _, g := range grants {
		holder := "every session"
		if g.Session != "" {
			holder = "session " + g.Session
		}
		if g.Owner != "" {
			holder += " of " + g.Owner
		}
		t.row(g.Key, cmp.Or(g.App, "any"), holder, g.Created.Local().Format(time.DateTime))
	}
	return t.flush()
}

func (c *approvals) grantsCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "grants",
		Short:             "List the stored grants, and those of open sessions",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			grants, err := c.grants(cmd.Context())
			if len(grants) == 0 && err == nil && !c.asJSON {
				fmt.Fprintln(c.stderr, "There are no grants.")
			}
			return errors.Join(c.printGrants(grants), err)
		},
	}
}

func (c *approvals) revokeCommand() *cobra.Command {
	var (
		chosen messages.Grant
		all    bool
	)
	cmd := &cobra.Command{
		Use:   "revoke KEY",
		Short: "Remove every grant of a key, in the store and in running engines",
		Long: `Remove every grant of a key, in the store and in running engines, and list what
was removed. An "allow" setting is not a grant: it holds until its engine ends.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				chosen.Key = strings.TrimSpace(args[0])
			}
			if all == (chosen.Key != "") {
				return usageErrorf("give either a KEY from 'engine approvals grants', or --all")
			}
			return c.revoke(cmd.Context(), chosen)
		},
	}
	cmd.Flags().StringVar(&chosen.App, "app", "", "Only the grants narrowed to this `APP`")
	cmd.Flags().StringVar(&chosen.Session, "session", "", "Only the grants of the session with this `ID`")
	cmd.Flags().StringVar(&chosen.Owner, "owner", "", "Only the grants of this `OWNER`")
	cmd.Flags().BoolVar(&all, "all", false, "Remove the grants of every key")
	return cmd
}

// revoke removes the grants that match the fields set in chosen. It goes on
// after a failure, so that as little as possible stays granted.
func (c *approvals) revoke(ctx context.Context, chosen messages.Grant) error {
	engines, err := c.engines()
	if err != nil {
		return err
	}
	grants, failures := c.grants(ctx)
	grants = slices.DeleteFunc(grants, func(g messages.Grant) bool {
		narrowsIt := strings.EqualFold(chosen.Key, approval.CommitKey) && approval.IsOneCommitKey(g.Key)
		return chosen.Key != "" && !strings.EqualFold(g.Key, chosen.Key) && !narrowsIt ||
			chosen.App != "" && !strings.EqualFold(g.App, chosen.App) ||
			chosen.Owner != "" && g.Owner != chosen.Owner ||
			chosen.Session != "" && g.Session != chosen.Session
	})
	if len(grants) == 0 && failures == nil && chosen.Key != "" {
		return fmt.Errorf("no grant of %q matches; 'engine approvals grants' lists them", chosen.Key)
	}

	var revoked []messages.Grant
	for _, grant := range grants {
		if grant.Session != "" {
			err = engines.Revoke(ctx, grant)
		} else {
			err = c.withStore(ctx, func(store durableStore) error {
				_, err := store.Revoke(ctx, grant.Owner, grant.Key, grant.App)
				return err
			})
		}
		failures = errors.Join(failures, err)
		if err == nil {
			revoked = append(revoked, grant)
		}
	}
	if !c.asJSON {
		fmt.Fprintf(c.stderr, "Revoked %d.\n", len(revoked))
	}
	return errors.Join(c.printGrants(revoked), failures)
}
