package surface

import (
	"context"

	m "github.com/deskhand-engine/deskhand/messages"
)

// A SecretRoute is a Route that can tell where a field is at the moment that it
// writes to it. No other is ever given a secret.
type SecretRoute interface {
	// PrepareSecret is Prepare for an input whose text is a placeholder.
	PrepareSecret(ctx context.Context, in *Input, s *Secret) (Delivery, error)
}

// Secret is a secret on its way to a field. Like Input, a Delivery reads it when it is sent.
type Secret struct {
	Entry *m.Secret
	Field *Element
	// Text is what to enter. It is empty until the gate has been passed.
	Text string
}

// Misplaced refuses a secret for a field that is somewhere else.
func (s *Secret) Misplaced(place, found string) error {
	return NotSent(m.CodeBlocked, "BLOCKED: %s may go only to %s, and that field belongs to %.200s. Do not work around it.", s.Entry, place, found)
}

// NoPasswordField refuses a secret for a field that would show it.
func (s *Secret) NoPasswordField() error {
	return NotSent(m.CodeBlocked, "BLOCKED: %s may go only into a password field that hides its text, and that is not one.", s.Entry)
}

// A PageField is the Handle of an element whose Reader knows more of it than it lists.
type PageField interface {
	// PromptSite returns the origin that a sign-in prompt's entry is for, or "".
	PromptSite() string
	// Password returns the text that a password field hides, or "".
	Password(ctx context.Context) string
}

// SecretSite returns the origin that would get what is entered in an element, or "".
func (e *Element) SecretSite() string {
	if field, ok := e.Handle.(PageField); ok && field.PromptSite() != "" {
		return field.PromptSite()
	}
	return e.Origin()
}
