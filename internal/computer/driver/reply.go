package driver

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/internal/computer/picture"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	codeSessionEnded   m.Code = "session_ended"
	codeTypeIncomplete m.Code = "type_text_incomplete"
	codeLaunchHandoff  m.Code = "launch_handoff_timeout"
)

// codeOfAnyFailure is what the executable, from 0.34 on, calls every failure that
// has no code of its own. Only the text then says whether anything was done.
const codeOfAnyFailure = "tool_invocation_failed"

// Structure returns a reply's structured content, or its text if that is JSON.
func Structure(reply driverclient.Reply) jsonscan.Value {
	if reply.Structured != nil {
		return reply.Structured
	}
	v, _ := jsonscan.Parse([]byte(reply.Text()))
	return v
}

// Message returns a reply's text, within bounds.
func Message(reply driverclient.Reply) string { return clip(reply.Text()) }

func clip(s string) string {
	const longest = 2000
	if head, cut := surface.FirstRunes(s, longest); cut {
		return head + " (cut)"
	}
	return s
}

// Refusal returns the error of a read that failed, or nil. The browser tools refuse without isError.
func Refusal(tool string, reply driverclient.Reply) *m.Error {
	if r := readReport(tool, reply); r.failed {
		return surface.Refused(cmp.Or(r.code, m.CodeDriverError), "%s", Message(reply))
	}
	return nil
}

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

func readReport(tool string, reply driverclient.Reply) (r report) {
	var verified, saysRefused bool
	r.deliveredChars = -1
	for key, v := range Structure(reply).Members() {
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
			r.delivery = m.Delivery{Mode: m.DeliveryMode(v.Get("mode").Text()), DeliveredCount: int(raw.Number(v.Get("delivered_count")))}
		case "evidence":
			for item := range v.Elements() {
				r.evidence = append(r.evidence, m.Evidence{Kind: cmp.Or(item.Text(), item.Get("kind").Text()), Detail: clip(item.Get("detail").Text())})
			}
		case "escalation":
			r.escalation = m.Escalation{Recommended: cmp.Or(v.Get("recommended").Text(), v.Get("target").Text()), Reason: v.Get("reason").Text()}
		case "degraded":
			r.degraded = v.True()
		case "requested_chars":
			r.requestedChars = raw.Number(v)
		case "delivered_chars":
			r.deliveredChars = raw.Number(v)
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
	return slices.ContainsFunc(r.evidence, func(e m.Evidence) bool { return e.Kind != surface.EvidenceOfWindows })
}

// notVerified is the driver's stock warning, which it gives whatever it then finds.
var notVerified = regexp.MustCompile(`(?i)[;,]? ?\bnot (driver-)?verified\b[^.\n]*`)

// SessionEnded reports whether the driver did nothing because the call's
// session label has ended.
func SessionEnded(tool string, args []byte, reply driverclient.Reply) bool {
	if !reply.IsError {
		return false
	}
	code, text := readReport(tool, reply).code, reply.Text()
	couldBeEcho := strings.Contains(string(args), "start_session")
	return code == codeSessionEnded || code == "" && !couldBeEcho && strings.Contains(text, "has ended") && strings.Contains(text, "start_session")
}

// CatalogOutdated reports whether the driver does not know a tool or an
// argument that its catalog lists.
func CatalogOutdated(catalog *driverclient.Catalog, tool string, reply driverclient.Reply) bool {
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

// Judge says what a reply to an input means.
func Judge(tool string, reply driverclient.Reply) m.Result {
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
	if res.OK && res.Effect == m.EffectConfirmed {
		res.Message = notVerified.ReplaceAllString(res.Message, "")
	}
	return res
}

// retryAdvice is the driver's call to try again, which must not follow an input that may have landed.
var retryAdvice = regexp.MustCompile(`(?i)(^| ?[—;.:,-] )(re-run|retry|try again)\b.*`)

// Attach passes the driver's own reply on.
func Attach(res *m.Result, reply driverclient.Reply) {
	res.Meta = reply.Structured
	if res.Outcome == m.Unknown && res.Meta != nil {
		res.Meta = appendWithoutAdvice(nil, reply.Structured)
	}
	res.Image, _ = picture.Measure(reply.ImageMIME, reply.ImageBase64) // Most replies have none.
}

// adviceFields are where the driver says what to send next.
var adviceFields = []string{"escalation", "suggestion", "hint", "next_action", "retryable"}

// appendWithoutAdvice copies a reply, but for its advice to send the input again.
func appendWithoutAdvice(out []byte, v jsonscan.Value) []byte {
	var parts [][]byte
	switch v.Kind() {
	case jsonscan.String:
		return gjson.AppendJSONString(out, retryAdvice.ReplaceAllString(v.Text(), ""))
	case jsonscan.Array:
		for item := range v.Elements() {
			parts = append(parts, appendWithoutAdvice(nil, item))
		}
		return fmt.Appendf(out, "[%s]", bytes.Join(parts, []byte(",")))
	case jsonscan.Object:
		for name, member := range v.Members() {
			if !slices.Contains(adviceFields, string(name)) {
				parts = append(parts, appendWithoutAdvice(append(gjson.AppendJSONString(nil, string(name)), ':'), member))
			}
		}
		return fmt.Appendf(out, "{%s}", bytes.Join(parts, []byte(",")))
	default:
		return append(out, v...)
	}
}
