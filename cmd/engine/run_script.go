package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/script"
)

// readScript returns a file's lines with their values and keys, or nil if it is a
// plain list of actions: one with no parameter and no check, run with neither flag.
func readScript(ctx context.Context, input io.Reader, options runOptions) (script.Script, error) {
	lines, err := interruptible(ctx, func() (script.Script, error) { return script.Read(input) })
	isScript := options.runID != "" || len(options.values) > 0 || slices.ContainsFunc(lines, func(line json.RawMessage) bool {
		return bytes.Contains(line, []byte("{{set:")) || gjson.GetBytes(line, "expect").Exists()
	})
	if !isScript {
		return nil, nil
	}
	if err != nil {
		return nil, usageErrorf("%w", err)
	}
	values := map[string]string{}
	for _, pair := range options.values {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, usageErrorf("--set takes NAME=VALUE; this script has %q", lines.Parameters())
		}
		values[strings.TrimSpace(name)] = value
	}
	filled, err := lines.With(values, options.runID)
	if err != nil {
		return nil, usageErrorf("%w; give values with --set NAME=VALUE", err)
	}
	return append(script.Script{}, filled...), nil
}

func (a *app) runScript(ctx context.Context, session *deskhand.Session, lines script.Script, images screenshots) error {
	code := exitDone
	do := func(ctx context.Context, line []byte) (deskhand.Result, error) {
		return perform(ctx, session, 0, line), nil
	}
	for result := range lines.Run(ctx, do) {
		code = exitCodeOf(result)
		if err := writeJSON(a.stdout, images.present(result)); err != nil {
			return &exitError{max(code, exitFailed), fmt.Errorf("stopped, since a result could not be written: %w", err)}
		}
	}
	return cmp.Or(ctx.Err(), exitWith(code))
}

// writeScript writes the steps of a session's history that worked.
func writeScript(ctx context.Context, out io.Writer, from durableStore, session string) error {
	entries, err := history.Entries(ctx, from, session, script.MaxLines)
	if err != nil {
		return err
	}
	steps, err := history.Steps(entries)
	if err != nil {
		return fmt.Errorf("%w: %w", script.ErrNotRepeatable, err)
	}
	lines, err := script.FromSteps(steps)
	if err == nil {
		_, err = io.WriteString(out, lines.String())
	}
	return err
}
