package native

import (
	"context"
	"fmt"
	"image"
	"strings"

	m "github.com/deskhand-engine/deskhand/messages"
)

// notExecuted is Anthropic's prescribed wording, and serves the others too.
const notExecuted = "Not executed: an earlier computer action in this turn failed."

const screen = "screen"

// call is one call of a vendor's tool.
type call struct {
	id string
	// plan adds the call's actions to a script.
	plan func(*script)
	// needsSize says that plan converts coordinates by the screenshot's size.
	needsSize bool
	// warning is what the vendor wants a person to agree to first, or "".
	warning string
	shows   showing
	// answer returns the items that tell the model of an outcome.
	answer func(outcome) []object
}

// showing says when a call's answer has a screenshot that it did not ask for.
type showing int

const (
	never showing = iota
	afterSuccess
	always
)

// outcome is what came of a call.
type outcome struct {
	result  m.Result // of the last action that was tried
	failure string   // in words for the model; empty after a success
	agreed  bool     // a person has agreed to the call's warning
	image   *m.Image
	// unseen says why there is no image where the call should have one.
	unseen string
}

// text is all that the model must be told in words, or "".
func (o outcome) text() string {
	parts := append([]string{o.failure, o.unseen}, o.result.Notes...)
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func (t *Tool) run(ctx context.Context, c call) outcome {
	o := t.perform(ctx, c)
	if o.image != nil || c.shows == never || c.shows == afterSuccess && o.failure != "" {
		return o
	}
	seen := t.capture(ctx)
	o.image, o.result.Notes = seen.Image, append(o.result.Notes, seen.Notes...) // They name the secrets that the screen has a field for.
	if !seen.OK {
		o.unseen = "No screenshot could be taken afterwards: " + seen.Message + "."
	}
	return o
}

// perform reads the whole call before it runs any of it, so that a mistake does
// not leave it half done.
func (t *Tool) perform(ctx context.Context, c call) (o outcome) {
	fail := func(res m.Result, where string) outcome {
		return outcome{result: res, failure: explain(res) + where, agreed: o.agreed}
	}
	if c.needsSize && t.size == (image.Point{}) {
		if seen := t.capture(ctx); !seen.OK {
			return fail(seen, "")
		}
	}
	s := script{size: t.size}
	c.plan(&s)
	if s.err != nil {
		return fail(notSent(m.CodeInvalidAction, s.err.Error()), "")
	}
	if c.warning != "" {
		res, _ := t.session.Do(ctx, m.Action{Kind: m.Confirm, Text: c.warning, IdempotencyKey: t.key(c.id, "#confirm")})
		if !res.OK {
			return fail(res, " The safety check was not acknowledged.")
		}
		o.agreed = true
	}
	o.result = m.Result{OK: true, Outcome: m.Delivered}
	for i, a := range s.actions {
		a.IdempotencyKey = t.key(c.id, suffixOf(i))
		res := t.act(ctx, a)
		switch {
		case !res.OK && len(s.actions) > 1:
			return fail(res, fmt.Sprintf(" That was part %d of %d (%s); the parts before it were done, and those after it were not.", i+1, len(s.actions), a.Kind))
		case !res.OK:
			return fail(res, "")
		}
		o.result, o.image = res, res.Image
	}
	return o
}

func suffixOf(action int) string {
	if action == 0 {
		return ""
	}
	return fmt.Sprintf("#%d", action+1)
}

func (t *Tool) key(id, suffix string) string {
	switch {
	case id == "":
		return ""
	case t.Key != nil:
		return t.Key(id + suffix)
	default:
		return id + suffix
	}
}

// act performs an action on the screen. The session may have no screen as its
// target, because it is new or its driver was replaced, while the model still has
// the screenshot. That is mended here. The wait for a fresh look after an unknown
// outcome or a pause has another code, and is left to the model.
func (t *Tool) act(ctx context.Context, a m.Action) m.Result {
	switch a.Kind {
	case m.Capture:
		return t.capture(ctx)
	case m.Wait:
	default:
		a.App = screen
	}
	res, _ := t.session.Do(ctx, a)
	if res.Code != m.CodeNoTarget {
		return res
	}
	before := t.size
	if seen := t.capture(ctx); !seen.OK {
		return seen
	}
	if before != (image.Point{}) && t.size != before {
		return notSent(m.CodeTargetChanged, "the screen has changed its size; take a screenshot")
	}
	res, _ = t.session.Do(ctx, a)
	return res
}

func (t *Tool) capture(ctx context.Context) m.Result {
	seen, _ := t.session.Do(ctx, m.Action{Kind: m.Capture, App: screen, Mode: m.ModeVision, ForceImage: true, MaxPixels: t.dialect.maxPixels})
	if seen.OK {
		t.size = image.Pt(seen.Width, seen.Height)
	}
	return seen
}

func notSent(code m.Code, message string) m.Result {
	return m.Result{Outcome: m.NotSent, Code: code, Message: message}
}

// explain words a failure for a model that knows nothing of the engine's results.
func explain(res m.Result) string {
	why := fmt.Sprintf("%s (%s).", strings.TrimSuffix(res.Message, "."), res.Code)
	switch {
	case res.Outcome == m.Unknown && res.MayStillLand:
		return "The outcome is unknown: " + why + " It may have happened, and may still happen. Wait, take a screenshot, and do not repeat it blindly."
	case res.Outcome == m.Unknown:
		return "The outcome is unknown: " + why + " It may have happened. Take a screenshot, and do not repeat it unless you see that it did not."
	case res.Outcome == m.Delivered:
		return "Only a part was done: " + why + " Take a screenshot before you go on."
	case res.Code == m.CodeFreshStateRequired:
		return fmt.Sprintf("Not done: the screen may have changed unseen (%s). Take a screenshot, and act on what you see.", res.Code)
	default:
		return "Not done: " + why
	}
}
