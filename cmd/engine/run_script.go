package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/history"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/script"
)

// maxScriptLines bounds a script, which is read whole.
const maxScriptLines = 10_000

// readScript returns a file's lines with their values and keys, or nil if it is a
// plain list of actions: one with no parameter and no check, run with neither flag.
func readScript(ctx context.Context, input io.Reader, options runOptions) (script.Script, error) {
	var lines script.Script
	isScript := options.runID != "" || len(options.values) > 0
	for reader := newLineReader(input); ; {
		line, err := reader.next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && len(lines) == maxScriptLines {
			err = fmt.Errorf("a script has at most %d lines", maxScriptLines)
		}
		if err != nil && !isScript {
			return nil, nil
		} else if err != nil {
			return nil, usageErrorf("line %d: %w", reader.number, err)
		}
		lines = append(lines, line)
		isScript = isScript || bytes.Contains(line, []byte("{{set:")) || gjson.GetBytes(line, "expect").Exists()
	}
	if !isScript {
		return nil, nil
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
	entries, err := history.Entries(ctx, from, session, maxScriptLines)
	if err != nil {
		return err
	}
	var steps []messages.Step
	for i, entry := range entries {
		if entry.Number != i {
			return fmt.Errorf("%w: a part of its history was dropped", script.ErrNotRepeatable)
		}
		for range entry.Repeats + 1 {
			for _, step := range entry.Steps {
				steps = append(steps, step.Step)
			}
		}
	}
	lines, err := script.FromSteps(steps)
	for _, line := range lines {
		if _, err := fmt.Fprintf(out, "%s\n", line); err != nil {
			return err
		}
	}
	return err
}
