package computer

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	codeSessionEnded   m.Code = "session_ended"
	codeBackground     m.Code = "background_unavailable"
	codeStaleToken     m.Code = "stale_element_token"
	codeBadToken       m.Code = "invalid_element_token"
	codeWindowChord    m.Code = "wm_chord_unavailable"
	codeNoScreenshot   m.Code = "screenshot_context_missing"
	codeTypeIncomplete m.Code = "type_text_incomplete"
	codeLaunchHandoff  m.Code = "launch_handoff_timeout"
)

// report is the driver's account of a call, in either of its dialects.
type report struct {
	code       m.Code
	failed     bool
	didNothing bool // the failure is one that proves it
	effect     m.Effect
	route      string
	delivery   m.Delivery
	evidence   []m.Evidence
	escalation m.Escalation
	degraded   bool

	requestedChars, deliveredChars int64 // the latter is -1 if not given
}

func readReport(tool string, reply driverio.Reply) (r report) {
	var verified, saysRefused bool
	r.deliveredChars = -1
	for key, v := range structure(reply).Members() {
		switch string(key) {
		case "code":
			r.code = cmp.Or(readCode(v), r.code)
		case "error":
			r.code = cmp.Or(r.code, readCode(v.Get("code")))
		case "reason_code":
			r.code = cmp.Or(r.code, readCode(v))
		case "refusal":
			r.code, saysRefused = cmp.Or(r.code, readCode(v.Get("code"))), saysRefused || v.Kind() == jsonscan.Object
		case "status":
			saysRefused = saysRefused || v.Text() == "refused"
		case "effect":
			r.effect = readEffect(v, reply.IsError)
		case "verified":
			verified = v.True()
		case "route", "path":
			r.route = v.Text()
		case "delivery_mode":
			r.delivery.Mode = m.DeliveryMode(v.Text())
		case "delivery":
			r.delivery = m.Delivery{Mode: m.DeliveryMode(v.Get("mode").Text()), DeliveredCount: int(number(v.Get("delivered_count")))}
		case "evidence":
			for item := range v.Elements() {
				r.evidence = append(r.evidence, m.Evidence{Kind: cmp.Or(item.Text(), item.Get("kind").Text()), Detail: clip(item.Get("detail").Text())})
			}
		case "escalation":
			r.escalation = m.Escalation{Recommended: cmp.Or(v.Get("recommended").Text(), v.Get("target").Text()), Reason: v.Get("reason").Text()}
		case "degraded":
			r.degraded = v.True()
		case "requested_chars":
			r.requestedChars = number(v)
		case "delivered_chars":
			r.deliveredChars = number(v)
		}
	}
	if verified && r.effect == "" {
		r.effect = m.EffectConfirmed
	}
	if r.effect == m.EffectConfirmed && !r.sawEffect(reply.Text()) {
		r.effect = m.EffectUnverifiable
	}
	r.failed = reply.IsError || saysRefused || r.effect == m.EffectRefused
	if r.failed {
		r.code, r.didNothing = readRefusal(tool, r.code, reply)
	}
	return r
}

// Codes and effects reach the journal, events and metrics, where the driver's
// free text, which can quote what was typed, must not.
var codeShape = regexp.MustCompile(`^[a-z][a-z0-9_.]{0,63}$`)

func readCode(v jsonscan.Value) m.Code {
	if !codeShape.Match(v.Bytes()) || v.Text() == codeOfAnyFailure {
		return ""
	}
	return m.Code(v.Text())
}

func readEffect(v jsonscan.Value, failed bool) m.Effect {
	switch effect := m.Effect(v.Text()); effect {
	case "", m.EffectConfirmed, m.EffectSuspectedNoop, m.EffectPartial, m.EffectRefused:
		return effect
	case "none":
		if failed {
			return m.EffectRefused
		}
		return m.EffectSuspectedNoop
	default:
		return m.EffectUnverifiable
	}
}

// sawEffect reports whether the driver's "confirmed" rests on the effect that was
// asked for. It also says so when any window opened, closed or took the focus.
func (r *report) sawEffect(text string) bool {
	if len(r.evidence) == 0 {
		return !notVerified.MatchString(text)
	}
	return slices.ContainsFunc(r.evidence, func(e m.Evidence) bool { return e.Kind != evidenceOfWindows })
}

const evidenceOfWindows = "window_change"

// notVerified is the driver's stock warning, which it gives whatever it then finds.
var notVerified = regexp.MustCompile(`(?i)[;,]? ?\bnot (driver-)?verified\b[^.\n]*`)

// SessionEnded reports whether the driver did nothing because the call's
// session label has ended.
func SessionEnded(tool string, args []byte, reply driverio.Reply) bool {
	if !reply.IsError {
		return false
	}
	code, text := readReport(tool, reply).code, reply.Text()
	couldBeEcho := strings.Contains(string(args), "start_session")
	return code == codeSessionEnded || code == "" && !couldBeEcho && strings.Contains(text, "has ended") && strings.Contains(text, "start_session")
}

// CatalogOutdated reports whether the driver does not know a tool or an
// argument that its catalog lists.
func CatalogOutdated(catalog *driverio.Catalog, tool string, reply driverio.Reply) bool {
	if !reply.IsError {
		return false
	}
	text := strings.TrimPrefix(reply.Text(), tool+": ")
	if names, found := strings.CutPrefix(text, unknownArgument); found {
		return catalog.Accepts(tool, argumentName.FindString(names))
	}
	return strings.HasPrefix(text, unknownTool) && catalog.Has(tool)
}

var argumentName = regexp.MustCompile(`\w+`)

// judge says what a reply to an input means.
func judge(tool string, reply driverio.Reply) m.Result {
	r := readReport(tool, reply)
	res := m.Result{
		Outcome: m.Delivered, Code: r.code, Message: clip(reply.Text()), Effect: r.effect, Route: r.route,
		Delivery: r.delivery, Evidence: r.evidence, Escalation: r.escalation, Degraded: r.degraded,
	}
	switch {
	case r.code == codeLaunchHandoff: // It says "refused", but the program did run.
		res.OK, res.Effect = true, m.EffectUnverifiable
	case r.code == codeTypeIncomplete && r.requestedChars > 0 && r.deliveredChars == 0:
		res.Outcome, res.Escalation.Recommended = m.Refused, string(m.SetValue)
	case r.effect == m.EffectPartial || r.deliveredChars > 0 && r.deliveredChars < r.requestedChars || r.failed && r.delivery.DeliveredCount > 0:
		res.Effect, res.Code = m.EffectPartial, cmp.Or(r.code, m.CodeDriverError)
	case r.didNothing:
		res.Outcome, res.Code = m.Refused, cmp.Or(r.code, m.CodeDriverError)
	case r.failed || res.Message == "" && reply.Structured == nil:
		res.Outcome, res.Code, res.Effect = m.Unknown, cmp.Or(r.code, m.CodeDriverError), ""
		res.Escalation = m.Escalation{} // Another route would be a second send.
		res.Message = "the driver failed, and may have acted first: " + cmp.Or(retryAdvice.ReplaceAllString(res.Message, ""), "its answer was empty")
	default:
		res.OK = true
	}
	advise(&res)
	return res
}

// retryAdvice is the driver's call to try again, which must not follow an input that may have landed.
var retryAdvice = regexp.MustCompile(`(?i)(^| ?[—;.:,-] )(re-run|retry|try again)\b.*`)

// escalationFor is the way past a refusal, for when the driver names none.
var escalationFor = map[m.Code]string{
	codeBackground:  string(m.Foreground),
	codeWindowChord: string(m.Foreground),
	// 0.21 refuses its own tokens in an app's second window, however fresh.
	codeBadToken: "pixel",
}

// needCapture lists the failures that a fresh capture cures.
var needCapture = []m.Code{
	m.CodeNoTarget, m.CodeFreshStateRequired, m.CodeTargetChanged, m.CodeElementNotFound,
	codeStaleToken, codeNoScreenshot, "snapshot_id_required",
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
		res.Message = notVerified.ReplaceAllString(res.Message, "")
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

// answered reports whether err is the driver's own refusal of a read.
func answered(err error) bool { return errors.Is(err, m.Refused) }

// unsent restates the failure of a read that came before an input, which was
// therefore never sent.
func unsent(err error) error {
	cause, ok := errors.AsType[*m.Error](err)
	if !ok || cause.Outcome == m.NotSent {
		return err
	}
	code := cause.Code
	if cause.Outcome == m.Unknown && code != m.CodeCancelled && code != m.CodeClosed && code != m.CodeHumanHasControl {
		code = m.CodeDriverUnavailable
	}
	restated := notSent(code, "the action was not sent, because a check before it failed: %s", cause.Message)
	restated.Cause = cause.Cause
	return restated
}
