package computer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/naming"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (t performer) Wait(ctx context.Context, p *action.Plan) (m.Result, error) {
	return m.Result{OK: true, Outcome: m.Delivered}, settle.Sleep(ctx, duration(*p.Seconds))
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// A finding is what one look says of a condition.
type finding int

const (
	unsatisfied finding = iota
	satisfied
	unsure
)

func findingOf(exists bool, a *m.Action) finding {
	if exists == (a.Until == "gone") {
		return unsatisfied
	}
	return satisfied
}

// WaitFor succeeds only on what is seen.
func (t performer) WaitFor(ctx context.Context, p *action.Plan) (res m.Result, err error) {
	const pause = 100 * time.Millisecond
	a, look := &p.Action, t.lookForElement
	switch {
	case a.Role != "" || a.Label != "":
	case a.Title != "" || a.App != "" && (t.View.target == nil || !t.View.target.answersTo(a.App)):
		look = t.lookForWindow
	default:
		look = t.lookForTarget
	}
	var found finding
	settle.Every(ctx, pause, duration(*a.Seconds), func() bool {
		found, err = look(ctx, a, &res)
		return found == satisfied || err != nil
	})
	res.Outcome = m.Delivered
	switch {
	case err == nil && found == satisfied:
		res.OK = true
		return res, nil
	case found == unsure:
		res.Code, res.Message = m.CodeConditionUnknown, "only a part of the window could be read, in which no element matches; capture and look"
	default:
		res.Code, res.Message = m.CodeConditionUnsatisfied, "the condition did not come true in time"
	}
	res.NextStep, res.Windows = m.NextFreshState, nil
	return res, cmp.Or(err, ctx.Err())
}

func (t *Tool) lookForWindow(ctx context.Context, a *m.Action, res *m.Result) (finding, error) {
	all, err := t.Driver.Windows(ctx, 0, a.Until != "gone")
	if err != nil {
		return unsure, err
	}
	found, err := t.windowsMatching(ctx, t.relate(ctx, all), a)
	if res.Windows = nil; len(found) > 0 {
		res.Windows = found.Public()
	}
	return findingOf(len(found) > 0, a), err
}

func (t *Tool) lookForTarget(ctx context.Context, a *m.Action, _ *m.Result) (finding, error) {
	w, err := t.View.watched(a, surface.ToWindow)
	if err != nil {
		return unsure, err
	}
	now, err := t.Driver.Locate(ctx, w.Window)
	return findingOf(now != nil, a), cmp.Or(err, t.View.Holds(surface.ToWindow))
}

func (t *Tool) lookForElement(ctx context.Context, a *m.Action, res *m.Result) (finding, error) {
	if _, err := t.View.watched(a, surface.ToWindow); err != nil {
		return unsure, err
	}
	now, err := t.look(ctx, 0)
	if surface.Answered(err) { // An element is gone with its window.
		if found, _ := t.lookForTarget(ctx, &m.Action{Until: "gone"}, res); found == satisfied {
			return findingOf(false, a), nil
		}
	}
	if err != nil {
		return unsure, err
	}
	found := slices.ContainsFunc(now.Elements, func(e surface.Element) bool { return satisfies(&e, a) })
	isWhole := now.IsWhole()
	if !found && (now.Document != 0 || now.Rest != "") && a.Role == "" && a.Value == nil && (a.Until == "exists" || a.Until == "gone") {
		text, complete, _ := now.prose(ctx) // A page's sentence may run across a link, and a document's be out of view.
		found, isWhole = strings.Contains(strings.ToLower(text), strings.ToLower(a.Label)), isWhole && (complete || now.Rest == "")
	}
	switch {
	case found || isWhole:
		return findingOf(found, a), nil
	case now.Loading || now.Hidden: // It may yet show, or may still be there.
		return unsatisfied, nil
	default:
		return unsure, nil
	}
}

// prose is the window's text, as far as that can be had without scrolling.
func (r *reading) prose(ctx context.Context) (text string, complete bool, err error) {
	if r.Prose != nil {
		return r.Prose(), true, nil
	}
	return r.text(ctx, nil)
}

// satisfies takes a field's text for its label too, as the driver does.
func satisfies(e *surface.Element, a *m.Action) bool {
	says := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(a.Label)) }
	return naming.HasRole(e, a.Role) && (says(e.Label) || says(e.Value)) && (a.Value == nil || *a.Value == e.Value || e.Handle == nil && e.Value == "" && *a.Value == e.Label) &&
		(a.Until != "enabled" || !e.Disabled) && (a.Until != "selected" || e.Selected || e.Checked == m.CheckedOn)
}
