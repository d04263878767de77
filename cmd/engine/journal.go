package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskhand-engine/deskhand/messages"
)

var (
	entryKinds = []string{string(messages.EntryInput), string(messages.EntryApproval), string(messages.EntryTurn), string(messages.EntryBlocked)}
	outcomes   = []string{string(messages.NotSent), string(messages.Refused), string(messages.Delivered), string(messages.Unknown)}
)

func (a *app) journalCommand() *cobra.Command {
	var (
		filter               messages.JournalFilter
		kind, outcome, since string
		asJSON               bool
	)
	cmd := &cobra.Command{
		Use:   "journal",
		Short: "Show the inputs, approvals and agent turns on record",
		Long: `Show the inputs, approvals and agent turns on record, oldest first. An input whose
engine died before the answer reads as unknown. The journal holds no typed text.`,
		Example:           "  engine journal --outcome unknown --since 24h",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if filter.Kind, err = oneOf[messages.EntryKind]("kind", kind, entryKinds); err != nil {
				return err
			}
			if filter.Outcome, err = oneOf[messages.Outcome]("outcome", outcome, outcomes); err != nil {
				return err
			}
			if filter.Since, err = parseSince(since, time.Now()); err != nil {
				return err
			}
			if filter.Limit < 0 {
				return usageErrorf("--limit: %d is negative; 0 shows all", filter.Limit)
			}
			filter.Action = strings.ToLower(filter.Action)

			var entries []messages.JournalEntry
			err = a.withStore(cmd.Context(), func(store durableStore) (err error) {
				entries, err = store.Journal(cmd.Context(), filter)
				return err
			})
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSONLines(a.stdout, entries)
			}
			return a.printJournal(entries)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.Session, "session", "", "Only the session with this `ID`")
	flags.StringVar(&kind, "kind", "", "Only this `KIND`: input, approval, turn or blocked")
	flags.StringVar(&filter.Action, "action", "", "Only this `ACTION`, such as click")
	flags.StringVar(&outcome, "outcome", "", "Only this `OUTCOME`: not_sent, refused, delivered or unknown")
	flags.StringVar(&filter.IdempotencyKey, "idempotency-key", "", "Only the entries with this idempotency `KEY`")
	flags.StringVar(&filter.CallID, "call-id", "", "Only the entries of the call or turn with this `ID`")
	flags.StringVar(&since, "since", "", "Only from this `TIME` on: 90m, 7d, 2026-01-31 or an RFC 3339 time")
	flags.IntVarP(&filter.Limit, "limit", "n", 0, "Only the newest `N` entries")
	flags.BoolVar(&asJSON, "json", false, "Print one JSON object a line")
	completeWith(cmd, "kind", entryKinds...)
	completeWith(cmd, "outcome", outcomes...)
	return showSettings(cmd, stateSettings)
}

func (a *app) printJournal(entries []messages.JournalEntry) error {
	if len(entries) == 0 {
		fmt.Fprintf(a.stderr, "No matching entries in %s.\n", a.settings.StateDir)
		return nil
	}
	t := newTable(a.stdout, "ID", "TIME", "KIND", "SESSION", "ACTION", "APP", "RESULT", "DETAIL", "IDEMPOTENCY KEY", "CALL ID")
	for _, e := range entries {
		result, detail := cmp.Or(string(e.Answer), string(e.Outcome)), cmp.Or(string(e.Code), string(e.Effect), e.Key)
		if e.Pending {
			detail = "still running"
		}
		t.row(strconv.FormatInt(e.ID, 10), e.Time.Local().Format(time.DateTime), string(e.Kind), e.Session, e.Action, e.App, result, detail, e.IdempotencyKey, e.CallID)
	}
	return t.flush()
}

// oneOf checks a flag's value, unless it is empty. A mistyped filter would
// otherwise just match nothing.
func oneOf[T ~string](flag, value string, choices []string) (T, error) {
	folded := strings.ToLower(strings.TrimSpace(value))
	if folded != "" && !slices.Contains(choices, folded) {
		return "", usageErrorf("--%s: %q is not one of %s", flag, value, strings.Join(choices, ", "))
	}
	return T(folded), nil
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if count, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, usageErrorf("--since: %q is neither an age, such as 90m or 7d, nor a time, such as 2026-01-31", text)
}
