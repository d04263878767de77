package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand/internal/history"
)

func (a *app) historyCommand() *cobra.Command {
	var (
		filter history.Filter
		since  string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Find past sessions",
		Long: `Find the sessions whose steps are in the store, the latest first. "engine serve" keeps
them, and the other commands do with --history.`,
		Example: "  engine history --since 1d --place mousepad",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if filter.Since, err = parseSince(since, time.Now()); err != nil {
				return err
			}
			var found []history.Summary
			err = a.withHistory(cmd.Context(), filter, func(_ durableStore, matches []history.Summary) error {
				found = matches
				return nil
			})
			if err != nil {
				return err
			}
			headings := []string{"ID", "CLIENT", "OWNER", "BEGAN", "CALLS", "WORKED IN"}
			return printList(a, asJSON, found, "No session in the history matches.", headings, func(s history.Summary) []string {
				return []string{s.ID, s.Client, s.Owner, s.Began.Local().Format(time.DateTime), strconv.Itoa(s.Calls), fmt.Sprintf("%.60s", strings.Join(s.Places, ", "))}
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.Client, "client", "", "Only clients whose name has this `TEXT`")
	flags.StringVar(&filter.Owner, "owner", "", "Only owners whose name has this `TEXT`")
	flags.StringVar(&filter.Place, "place", "", "Only those that worked in a site, an app or a window with this `TEXT`")
	flags.StringVar(&since, "since", "", "Only from this `TIME` on: 90m, 7d, 2026-01-31 or an RFC 3339 time")
	flags.BoolVar(&asJSON, "json", false, "Print one JSON object a line")
	cmd.AddCommand(a.deleteHistoryCommand())
	return showSettings(cmd, stateSettings)
}

// withHistory calls use with the sessions that match, unless there is no store.
func (a *app) withHistory(ctx context.Context, filter history.Filter, use func(durableStore, []history.Summary) error) error {
	engines, err := a.engines()
	if err != nil {
		return err
	}
	if err := engines.SaveHistory(ctx, filter.Session); err != nil {
		a.log.Warn("the latest steps may be missing", "error", err)
	}
	return a.withStore(ctx, func(store durableStore) error {
		found, err := history.Find(ctx, store, filter)
		if err != nil {
			return err
		}
		return use(store, found)
	})
}

func noHistory(id string) error {
	return fmt.Errorf("the history has no session %q; 'engine history' lists those that it has. Commands other than serve need --history to keep any", id)
}

func (a *app) deleteHistoryCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:               "delete [SESSION]",
		Short:             "Delete a session's steps and pictures",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			id := strings.TrimSpace(strings.Join(args, ""))
			if all == (id != "") {
				return usageErrorf("give either a SESSION from 'engine history', or --all")
			}
			engines, err := a.engines()
			if err != nil {
				return err
			}
			found, unreached := engines.DeleteHistory(cmd.Context(), id) // They have the latest in memory too.
			err = a.withStore(cmd.Context(), func(store durableStore) error {
				stored, err := store.DeleteHistory(cmd.Context(), id)
				found = found || stored
				return err
			})
			if err = errors.Join(err, unreached); err == nil && !found && !all {
				return noHistory(id)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "Delete those of every session")
	return showSettings(cmd, stateSettings)
}

func (a *app) exportCommand() *cobra.Command {
	var asHTML, asScript bool
	cmd := &cobra.Command{
		Use:   "export SESSION",
		Short: "Write a session's history as one web page, or as a script",
		Long: `Write a session's history to stdout as one web page that needs no server, with each
step's picture and outline; or its steps that worked as a script for 'engine run'.`,
		Example:           "  engine export mcp-k3v7q2m4 --html > last-night.html",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			id := strings.TrimSpace(args[0])
			switch {
			case asHTML == asScript || id == "":
				return usageErrorf("give a SESSION from 'engine history', and the format: --html or --script")
			case asHTML && isTerminal(a.stdout):
				return usageErrorf("the page goes to stdout; send that to a file, as in: engine export %s --html > session.html", id)
			}
			unwritten := noHistory(id)
			err := a.withHistory(cmd.Context(), history.Filter{Session: id}, func(store durableStore, found []history.Summary) error {
				if len(found) == 0 {
					return nil
				}
				if unwritten = nil; asScript {
					return writeScript(cmd.Context(), a.stdout, store, found[0].ID)
				}
				out := bufio.NewWriter(a.stdout)
				return errors.Join(history.WriteHTML(cmd.Context(), out, store, found[0]), out.Flush())
			})
			return cmp.Or(err, unwritten)
		},
	}
	cmd.Flags().BoolVar(&asHTML, "html", false, "Write a web page")
	cmd.Flags().BoolVar(&asScript, "script", false, "Write actions that do the job again")
	return showSettings(cmd, stateSettings)
}
