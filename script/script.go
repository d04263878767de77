// Package script does a job again without a model. It makes a script of the steps
// that worked in a session, and runs one with other values. A script is a list of
// ordinary actions, as JSON, in which {{set:NAME}} stands for a value.
package script

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/messages"
)

var (
	// ErrNotRepeatable reports a session that a script cannot stand for.
	ErrNotRepeatable = errors.New("the session cannot be made a script")
	// ErrInvalid reports a script, or values, with which nothing was run.
	ErrInvalid = errors.New("the script cannot be run")
)

// A Script has one action, or raw call, a line.
type Script []json.RawMessage

// FromSteps makes a script of a session's steps, as Engine.SubscribeSteps gives them.
// It keeps the waits that held, and leaves out other looks and whatever did nothing.
func FromSteps(steps []messages.Step) (Script, error) {
	var s Script
	var app, site string
	chosen := false // whether a capture has chosen the window since the last input
	add := func(a messages.Action) {
		line, _ := json.Marshal(a) // An action that has been run encodes.
		s = append(s, line)
	}
	for i, step := range steps {
		a, didNothing := step.Again, step.Outcome == messages.NotSent || step.Outcome == messages.Refused
		switch {
		case step.Action == messages.Capture:
			chosen = true
			continue
		case step.Action == messages.WaitFor && a != nil && (app == "new" || app == step.App):
			add(*a)
			continue
		case didNothing || !step.Changes || a == nil && step.Action == messages.Scroll: // A name is scrolled to.
			continue
		case isCorrected(step, steps[i+1:]):
			continue
		case a == nil && step.Code != "":
			return nil, fmt.Errorf("%w: step %d, %s, ended in %w, and may have done a part of the job", ErrNotRepeatable, i+1, step.Action, step.Code)
		case a == nil:
			return nil, fmt.Errorf("%w: step %d, %s, went by a pixel, a single character or an element with no name of its own; do it by label", ErrNotRepeatable, i+1, step.Action)
		case a.Kind == messages.LaunchApp || a.Kind == messages.Navigate:
			app, site = "new", "new"
		case a.Kind == messages.FocusApp || a.App == "":
		case app == "" || chosen && app != step.App:
			add(messages.Action{Kind: messages.Capture, App: step.App, Mode: messages.ModeAX})
			app, site = step.App, step.Site
		case site != "new" && site != step.Site && step.Site != "": // Names are only looked for in a site that was captured.
			add(messages.Action{Kind: messages.WaitFor, Role: "page", Label: step.Site, CaptureAfter: true, Mode: messages.ModeAX})
			fallthrough
		default:
			app, site = step.App, cmp.Or(step.Site, site)
		}
		chosen = false
		add(*a)
	}
	if s == nil {
		return nil, fmt.Errorf("%w: it changed nothing", ErrNotRepeatable)
	}
	return s, nil
}

// isCorrected reports whether a step set a value that its field did not keep, and the
// field was then set anew before any input that could have sent it.
func isCorrected(step messages.Step, later []messages.Step) bool {
	if step.Action != messages.SetValue || step.Code != messages.CodeTextMismatch || step.Element == nil {
		return false
	}
	for _, next := range later {
		if next.Changes && next.Action != messages.SetValue {
			return false
		}
		if e := next.Element; next.Changes && next.Again != nil && e != nil && e.Index == step.Element.Index && e.Label == step.Element.Label {
			return true
		}
	}
	return false
}

var placeholder = regexp.MustCompile(`\{\{set:([^{}=]+)\}\}`)

// Parameters returns the names of the values that the script needs, in order.
func (s Script) Parameters() (names []string) {
	for _, line := range s {
		var fields map[string]any
		_ = json.Unmarshal(line, &fields) // With refuses what is not JSON.
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			replace(fields[key], key, func(name, _ string) string {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
				return ""
			})
		}
	}
	return names
}

// replace returns a JSON value with what value gives in place of each placeholder.
func replace(v any, key string, value func(name, key string) string) any {
	switch v := v.(type) {
	case string:
		return placeholder.ReplaceAllStringFunc(v, func(found string) string { return value(placeholder.FindStringSubmatch(found)[1], key) })
	case []any:
		for i := range v {
			v[i] = replace(v[i], key, value)
		}
	case map[string]any:
		for key := range v {
			v[key] = replace(v[key], key, value)
		}
	}
	return v
}

// With returns the script with its values filled in. Given a run's id, each line
// gets an idempotency key, so that a second run with that id repeats no step.
func (s Script) With(values map[string]string, runID string) (filled Script, err error) {
	needed := s.Parameters()
	for name := range values {
		if !slices.Contains(needed, name) {
			return nil, fmt.Errorf("%w: it has no parameter %q; it has %q", ErrInvalid, name, needed)
		}
	}
	if missing := slices.DeleteFunc(needed, func(name string) bool { _, given := values[name]; return given }); len(missing) > 0 {
		return nil, fmt.Errorf("%w: it needs a value for each of %q", ErrInvalid, missing)
	}
	for i, line := range s {
		var fields map[string]any
		decoder := json.NewDecoder(bytes.NewReader(line))
		if decoder.UseNumber(); !utf8.Valid(line) || !json.Valid(line) || decoder.Decode(&fields) != nil || fields == nil {
			return nil, fmt.Errorf("%w: action %d is not a JSON object in UTF-8", ErrInvalid, i+1)
		}
		replace(fields, "", func(name, key string) string {
			if key == "url" || key == "urls" {
				return strings.ReplaceAll(url.QueryEscape(values[name]), "+", "%20")
			}
			return values[name]
		})
		if runID != "" && fields["idempotency_key"] == nil {
			fields["idempotency_key"] = fmt.Sprintf("%s/%d", runID, i+1)
		}
		if line, err = json.Marshal(fields); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		filled = append(filled, line)
	}
	return filled, nil
}

// Do performs one line. Session.DoJSON is one.
type Do func(ctx context.Context, line []byte) (messages.Result, error)

// Run yields the result of each line, and stops after the first that fails.
//
// In a run that is started again, the steps that were done are answered from the
// journal. The screens that they saw are gone, so a look among them may fail, and the
// first step that is left finds its window anew.
func (s Script) Run(ctx context.Context, do Do) iter.Seq[messages.Result] {
	return func(yield func(messages.Result) bool) {
		resumes := false
		for _, line := range s {
			var a messages.Action
			_ = json.Unmarshal(line, &a) // do reads it more kindly, and says what is wrong.
			if resumes && (a.Kind == messages.Capture || a.Kind == messages.WaitFor) {
				continue
			}
			res, _ := do(ctx, line) // The result holds the error too.
			if resumes && res.Outcome == messages.NotSent && slices.Contains(lostWindow, res.Code) {
				look, _ := json.Marshal(messages.Action{Kind: messages.Capture, App: a.App, Mode: messages.ModeAX})
				if res, _ = do(ctx, look); res.OK {
					res, _ = do(ctx, line)
				}
			}
			if resumes = res.Replayed; !yield(res) || !res.OK {
				return
			}
		}
	}
}

var lostWindow = []messages.Code{messages.CodeNoTarget, messages.CodeInputTargetMismatch, messages.CodeTargetChanged}
