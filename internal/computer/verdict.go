package computer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// choiceError is a name that singles nothing out, with the windows or the elements to choose from.
type choiceError struct {
	cause   *m.Error
	windows []m.Window
	screen  m.Screen
}

func (e *choiceError) Error() string { return e.cause.Error() }
func (e *choiceError) Unwrap() error { return e.cause }

// Failed turns an error into the result of an action.
func Failed(kind m.Kind, err error) m.Result {
	cause, ok := errors.AsType[*m.Error](err)
	if !ok {
		cause = &m.Error{Outcome: m.NotSent, Code: m.CodeInternalError, Message: err.Error(), Cause: err}
	}
	res := m.Result{Action: kind, Outcome: cause.Outcome, Code: cause.Code, Message: cause.Message, Cause: cause.Cause}
	if choice, ok := errors.AsType[*choiceError](err); ok {
		res.Windows, res.Screen = choice.windows, choice.screen
	}
	res.MayStillLand = errors.Is(err, ErrMayStillLand)
	advise(&res)
	return res
}

// failed is Failed for an error that may be only the end of ctx.
func (t *Tool) failed(ctx context.Context, kind m.Kind, err error) m.Result {
	if _, typed := errors.AsType[*m.Error](err); !typed && ctx.Err() != nil {
		err = t.Host.Ended(ctx)
	}
	return Failed(kind, err)
}

// judge says what a delivery amounts to. cutShort says that it left the app in a
// state that the caller cannot know.
func judge(kind m.Kind, r *surface.Report, err error) (res m.Result, cutShort bool) {
	res = r.Result
	switch {
	case err != nil:
		res = Failed(kind, err)
		res.Route, res.Delivery = r.Route, r.Delivery
	case res.Outcome == "":
		res.OK, res.Outcome, res.Effect = true, m.Delivered, cmp.Or(res.Effect, m.EffectUnverifiable)
	}
	res.NextStep, res.Verdict = "", m.Verdict{}
	if res.OK {
		if r.Doubt != "" && res.Effect != m.EffectConfirmed {
			res.Notes = append(res.Notes, r.Doubt)
		}
		return res, false
	}
	lastDidNothing, p := res.Outcome == m.NotSent || res.Outcome == m.Refused, r.Progress
	switch {
	case p.Sent > 0 && res.Code != m.CodeTextMismatch:
		if lastDidNothing {
			res.Message = map[bool]string{true: "typing", false: "it"}[kind == m.Type] + " stopped, because " + res.Message
		}
		res.Message += fmt.Sprintf("; the first %d of %d %s reached the window", p.Arrived, p.All, p.Unit)
		if p.Sent > p.Arrived {
			res.Message += fmt.Sprintf(", and the next %d may have", p.Sent-p.Arrived)
		}
		res.Delivery.DeliveredCount, res.Escalation, cutShort = p.Arrived, m.Escalation{}, true
	case lastDidNothing && r.Landed != "":
		res.Message, cutShort = r.Landed+", and nothing more was done: "+res.Message, true
	case lastDidNothing:
		if err != nil {
			res.Route, res.Delivery = "", m.Delivery{}
		}
		return res, false
	}
	if res.Outcome != m.Unknown {
		res.Outcome, res.Effect = m.Delivered, m.EffectPartial
	}
	return res, cutShort || res.Outcome == m.Unknown
}

// escalationFor is the way past a refusal, for when the driver names none.
var escalationFor = map[m.Code]string{
	surface.CodeBackground:  string(m.Foreground),
	surface.CodeWindowChord: string(m.Foreground),
	// 0.21 refuses its own tokens in an app's second window, however fresh.
	surface.CodeBadToken: "pixel",
}

// needCapture lists the failures that a fresh capture cures.
var needCapture = []m.Code{
	m.CodeNoTarget, m.CodeFreshStateRequired, m.CodeTargetChanged, m.CodeElementNotFound,
	surface.CodeStaleToken, surface.CodeNoScreenshot, "snapshot_id_required",
}

// advise sets the verdict. Whatever may have landed is looked at first, even
// when the driver advises a retry: it advises one after text that did arrive.
func advise(res *m.Result) {
	verify := m.Verdict{Decision: m.VerdictVerify}
	if res.Outcome == m.Refused {
		res.Escalation.Recommended = cmp.Or(res.Escalation.Recommended, escalationFor[res.Code])
	}
	recommended := res.Escalation.Recommended
	switch {
	case res.Outcome == m.Unknown:
		res.NextStep, verify.Hint = m.NextFreshState, "It may have landed. Capture, and do not repeat it unless you see that it did not."
		if res.MayStillLand {
			verify.Hint = "It may have landed, and may still land later. Wait, capture, and do not repeat it blindly."
		}
	case res.Outcome != m.Delivered && slices.Contains(needCapture, res.Code):
		res.NextStep, verify.Hint = m.NextFreshState, "Nothing was done. Capture, then act on what you see."
	case res.Outcome == m.NotSent || res.Outcome == m.Refused && looksOnly(res.Action):
		return
	case res.Outcome == m.Refused:
		res.Verdict = m.Verdict{Decision: m.VerdictEscalate, Recommended: recommended, Hint: "Nothing was done. Mend the cause, or try another route."}
		switch recommended {
		case string(m.Foreground):
			res.Verdict.Hint = `Nothing was done. Repeat it with delivery_mode "foreground".`
		case "pixel", "px":
			res.Verdict.Hint = "Nothing was done. Repeat it with a coordinate in place of the element."
		}
		return
	case res.OK && res.Effect == m.EffectConfirmed:
		res.Verdict = m.Verdict{Decision: m.VerdictDone}
		return
	case res.Effect == m.EffectPartial:
		res.NextStep, verify.Recommended, verify.Hint = m.NextFreshState, recommended, "Part of it landed. Capture before you mend it."
	case res.Effect == m.EffectSuspectedNoop:
		verify.Recommended, verify.Hint = recommended, "It may have done nothing. Capture, and escalate only if nothing changed."
	default:
		verify.Hint = "Capture before you repeat it."
	}
	res.Verdict = verify
}
