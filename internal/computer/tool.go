package computer

import (
	"context"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/store"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Settings are what the calls of one engine share.
type Settings struct {
	Store store.Store
	// Deny holds the policy's deny rules.
	Deny []string
	// MaxElements bounds the element walk; 0 lifts the bound.
	MaxElements int
	// PageIsLive says that requests can be answered on the approval page, so
	// that every input must first check that its window is not showing it.
	PageIsLive bool
	// EngineSecrets are those of every owner.
	EngineSecrets []m.Secret
}

// Tool runs one call of one session.
type Tool struct {
	*Settings
	surface.Env
	surface.Backends
	Host    Host
	View    *View
	Session string
	Owner   string
	CallID  string
	Secrets Secrets
	// OnStep, if set, gets a step for each action that is run.
	OnStep func(m.Step)

	aimed     *View         // where the step found its names, or nil
	questions int           // that a person has been asked during the call
	held      *heldRequests // nil outside an action
	writing   bool          // an input has passed the gate, and is not over
	// fileRefusal is the call's first for a file that a window shows, and fileNote tells of one that was painted over.
	fileRefusal error
	fileNote    string
}

// performer is the Tool as the table of actions sees it: one method for each
// way to carry an action out.
type performer struct{ *Tool }

// looksOnly reports whether an action, or a raw call of that name, changes nothing.
func looksOnly(kind m.Kind) bool {
	row, err := action.Find(kind)
	return err == nil && row.Kind == kind && row.Effect == action.Looks || action.IsRead(string(kind))
}

// Run performs an action.
func (t *Tool) Run(ctx context.Context, p *action.Plan) (res m.Result) {
	row, err := action.Find(p.Kind)
	if err != nil {
		return Failed(p.Kind, err)
	}
	if t.OnStep != nil && row.Effect != action.RunsSteps {
		defer t.noteStep(row, p, new(*t.View), &res)
	}
	if p.CaptureAfter && t.View.target != nil && t.Machine() == nil {
		t.View.open = t.openWindows(ctx, true) // The driver is not asked between such calls.
	}
	if p.Kind == m.Capture || p.CaptureAfter {
		defer t.awaitLanding(ctx)(&res)
	}
	defer t.attend(ctx, p.Kind)(&res)
	res, err = row.Perform(performer{t}, ctx, p)
	t.Pages.AwaitHeld(ctx)
	if err != nil {
		res = t.failed(ctx, p.Kind, err)
	}
	res.Action = p.Kind
	if len(p.Notes) > 0 {
		res.Notes = slices.Concat(p.Notes, res.Notes)
	}
	switch {
	case res.Outcome == m.Unknown:
		t.releaseHeld(ctx)
	case p.CaptureAfter && !res.OK && !t.View.stale && t.View.target != nil && needsLook(p, &res): // The caller would ask for it next.
		t.captureAfter(ctx, p.Action, &res)
	case res.Replayed || res.Outcome == m.NotSent:
	case p.CaptureAfter && res.OK:
		t.captureAfter(ctx, p.Action, &res)
	default:
		t.noticeWindows(ctx, &res, slices.ContainsFunc(res.Evidence, func(e m.Evidence) bool { return e.Kind == surface.EvidenceOfWindows }))
	}
	res.Opened = slices.DeleteFunc(res.Opened, func(opened m.Window) bool { // It may have named them already.
		return slices.ContainsFunc(res.Windows, func(w m.Window) bool { return w.WindowID == opened.WindowID })
	})
	t.tellNews(ctx, &res)
	t.raiseImage(&res)
	return res
}

// needsLook reports whether an action, or the step at which a batch stopped, did not find what it named or left another value.
func needsLook(p *action.Plan, res *m.Result) bool {
	if n := len(res.Steps); n > 0 {
		p = &p.Plans[n-1]
	}
	return p.HasName() && (res.Code == m.CodeElementNotFound || res.Code == m.CodeTargetChanged) ||
		res.Code == m.CodeConditionUnsatisfied && len(res.Steps) > 0 || res.Code == m.CodeTextMismatch
}

// raiseImage makes the last image of a batch's steps the batch's own, since that
// is the only one that a caller is sure to pass on.
func (t *Tool) raiseImage(res *m.Result) {
	for _, step := range slices.Backward(res.Steps) {
		if res.Image != nil || step.Image == nil {
			continue
		}
		if step.Action == m.Zoom && res.ScreenUnchanged {
			continue // The batch's own capture stands for an earlier one.
		}
		res.Image, res.ScreenUnchanged = step.Image, false
		if step.Action == m.Zoom { // No capture's image was passed on, so the next must not be withheld.
			t.View.lastImage = imageMemo{}
		}
	}
}
