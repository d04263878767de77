package access

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/messages"
)

// The refusals. They are known by identity, so none names its caller.
var (
	ErrStopped = refusal(messages.CodeStopped, "an operator has stopped this session for good; do not go on with the task, and tell the user")
	ErrHeld    = refusal(messages.CodeBarred, "an operator has put everything on hold; nothing runs until they lift that")
	ErrBarred  = refusal(messages.CodeBarred, "an operator has barred this client; nothing of it runs until they lift that")
	ErrRevoked = refusal(messages.CodeBarred, "an operator has revoked this token")
)

func refusal(code messages.Code, message string) *messages.Error {
	return &messages.Error{Outcome: messages.NotSent, Code: code, Message: message}
}

// IsRefusal reports whether err is one of the refusals itself.
func IsRefusal(err *messages.Error) bool {
	return err == ErrStopped || err == ErrHeld || err == ErrBarred || err == ErrRevoked
}

// The kinds of stored rule. A bar's is barPrefix and its own kind, and a pause's is
// pausePrefix and its client's.
const (
	tokenKind   = "token"
	barPrefix   = "bar "
	pausePrefix = "pause "
)

// Rules are the bars, the tokens and the pauses at one moment. They never change.
type Rules struct {
	Bars   []messages.Bar
	Tokens []messages.Token
	Pauses map[string]Client // by id

	byDigest map[string]messages.Token
}

func newRules(stored []store.AccessRule) *Rules {
	r := &Rules{Bars: []messages.Bar{}, Tokens: []messages.Token{}, Pauses: map[string]Client{}, byDigest: map[string]messages.Token{}}
	for _, rule := range stored {
		if kind, isBar := strings.CutPrefix(rule.Kind, barPrefix); isBar {
			r.Bars = append(r.Bars, messages.Bar{Kind: messages.BarKind(kind), Name: rule.Name, Reason: rule.Reason, Created: rule.Created})
		} else if kind, isPause := strings.CutPrefix(rule.Kind, pausePrefix); isPause {
			r.Pauses[rule.Name] = Client{Kind: kind, Name: rule.Reason, Owner: rule.Owner}
		} else if rule.Kind == tokenKind {
			token := messages.Token{Name: rule.Name, Owner: rule.Owner, Created: rule.Created}
			r.Tokens, r.byDigest[rule.Digest] = append(r.Tokens, token), token
		}
	}
	return r
}

// A secret is random and long, so a plain hash of it cannot be guessed back.
func digest(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Token returns the named token that has this secret.
func (r *Rules) Token(secret string) (token messages.Token, found bool) {
	token, found = r.byDigest[digest(secret)]
	return token, found
}

// BarsAnOwner reports whether it matters whose a call is.
func (r *Rules) BarsAnOwner() bool {
	return slices.ContainsFunc(r.Bars, func(bar messages.Bar) bool { return bar.Kind == messages.BarOwner })
}

// CheckOwner refuses a caller whom the hold, or a bar of their owner, keeps out.
func (r *Rules) CheckOwner(owner string) error {
	switch {
	case r.has(messages.BarAll, ""):
		return ErrHeld
	case r.has(messages.BarOwner, owner):
		return ErrBarred
	}
	return nil
}

// CheckToken refuses the bearer of a token that is barred.
func (r *Rules) CheckToken(name string) error {
	if r.has(messages.BarToken, name) {
		return ErrBarred
	}
	return nil
}

func (r *Rules) has(kind messages.BarKind, name string) bool {
	return slices.ContainsFunc(r.Bars, func(bar messages.Bar) bool { return bar.Kind == kind && bar.Name == name })
}
