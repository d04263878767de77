package acpclient

import (
	"cmp"
	"errors"
	"regexp"

	"github.com/deskhand-engine/deskhand/internal/chaterr"
	"github.com/deskhand-engine/deskhand/messages"
)

// providerFailures tell apart the failures that a caller can act on. The protocol
// has a code for none but a missing sign-in, so agents pass on a provider's words.
var providerFailures = []struct {
	code  messages.ChatCode
	words *regexp.Regexp
}{
	{messages.ChatRateLimited, regexp.MustCompile(`(?i)` + status(`429`) + `|rate.?limit|too many requests|resource.exhausted|usage.?limit|quota`)},
	{messages.ChatContextTooLong, regexp.MustCompile(`(?i)context.?(length|window|overflow)|(prompt|input) (is|as) too long|exceeds the maximum number of (input )?tokens`)},
	{messages.ChatAuthRequired, regexp.MustCompile(`(?i)` + status(`401`) + `|unauthorized|unauthenticated|authentication.?(failed|error)|ProviderAuthError|(invalid|incorrect).(x-)?api.?key|api key (not valid|is (invalid|missing))`)},
}

// status matches an HTTP status as agents print it, and no other number.
func status(code string) string {
	return `(^|\(|(status|http|code|error)\W{1,3})` + code + `\b`
}

func classify(cause string) messages.ChatCode {
	for _, known := range providerFailures {
		if known.words.MatchString(cause) {
			return known.code
		}
	}
	return messages.ChatAgentError
}

// codeOf also knows the HTTP statuses, which Gemini CLI passes on as the code.
func codeOf(refusal *rpcError) messages.ChatCode {
	switch refusal.Code {
	case codeAuthRequired, 401:
		return messages.ChatAuthRequired
	case 429:
		return messages.ChatRateLimited
	}
	return classify(refusal.Message + " " + string(refusal.Data))
}

func needsLogin(refusal *rpcError) bool { return codeOf(refusal) == messages.ChatAuthRequired }

// explain words a failure that the agent has reported, with its remedy.
func (p *Process) explain(code messages.ChatCode, cause string) *messages.ChatError {
	label := p.profile.Label
	switch code {
	case messages.ChatAuthRequired:
		return chaterr.New(code, "%s is not signed in (%s); %s. It inherits only the keys that its profile's credentials name",
			label, cause, cmp.Or(p.profile.LoginHint, "sign in with the agent's own command"))
	case messages.ChatRateLimited:
		return chaterr.New(code, "%s has met its provider's rate limit (%s); try again later", label, cause)
	case messages.ChatContextTooLong:
		// Clients look for the words "maximum context length".
		return chaterr.New(code, "%s was sent more than its model's maximum context length (%s); shorten the messages", label, cause)
	default:
		return chaterr.New(code, "%s failed: %s", label, cause)
	}
}

// failure is where every error of a call gets its code and its outcome.
func (p *Process) failure(err error, outcome messages.Outcome) *messages.ChatError {
	failure := chaterr.From(err)
	if refusal, ok := errors.AsType[*rpcError](err); ok {
		failure = chaterr.New(messages.ChatAgentError, "%s answered with error %d: %s", p.profile.Label, refusal.Code, p.describe(refusal))
		if code := codeOf(refusal); code != messages.ChatAgentError {
			failure = p.explain(code, p.describe(refusal))
		}
	}
	failure.Outcome = outcome
	if outcome == messages.Unknown {
		failure.Message += "\nThe agent may have acted on the prompt, which is not sent again."
	}
	return failure
}
