package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/port"
	"github.com/deskhand-engine/deskhand/internal/store"
	"github.com/deskhand-engine/deskhand/internal/text/visible"
	"github.com/deskhand-engine/deskhand/messages"
)

// maxRules bounds the tokens and the bars of owners and tokens, each. The hold always fits.
const maxRules = 10_000

var tokenName = regexp.MustCompile(`^\w[\w.@-]{0,63}$`)

func invalid(format string, args ...any) error {
	return refusal(messages.CodeInvalidAction, fmt.Sprintf(format, args...))
}

// Bar stores a bar, and cancels what it forbids. One that is there already is no error.
func (l *List) Bar(ctx context.Context, bar messages.Bar) error {
	rules, err := l.Read(ctx)
	if err != nil {
		return err
	}
	if err := rules.checkBar(bar); err != nil {
		return err
	}
	_, err = l.add(ctx, store.AccessRule{Kind: barPrefix + string(bar.Kind), Name: bar.Name, Reason: visible.Text(fmt.Sprintf("%.500s", bar.Reason))})
	return err
}

// checkBar refuses a bar that could keep nobody out, since the operator would think that it did.
func (r *Rules) checkBar(bar messages.Bar) error {
	switch {
	case bar.Kind == messages.BarAll && bar.Name == "":
		return nil
	case bar.Kind == messages.BarAll:
		return invalid("a bar of all takes no name")
	case bar.Kind != messages.BarOwner && bar.Kind != messages.BarToken:
		return invalid("a bar's kind must be all, owner or token, not %.64q", bar.Kind)
	case bar.Name == "" || store.CheckOwner(bar.Name) != nil:
		return invalid("name the %s to bar, in up to 256 bytes of printable text", bar.Kind)
	case len(r.Bars) >= maxRules:
		return invalid("there are %d bars; lift some first", maxRules)
	case bar.Kind == messages.BarToken && bar.Name != messages.SharedToken &&
		!slices.ContainsFunc(r.Tokens, func(token messages.Token) bool { return token.Name == bar.Name }):
		return invalid("there is no token %q; the one without an owner is named %q", bar.Name, messages.SharedToken)
	}
	return nil
}

// Lift removes the bar of this kind and name, or gives port.ErrNotFound.
func (l *List) Lift(ctx context.Context, bar messages.Bar) error {
	return l.remove(ctx, barPrefix+string(bar.Kind), bar.Name)
}

// CreateToken returns a new token, with its secret. The owner defaults to its name.
func (l *List) CreateToken(ctx context.Context, name, owner string) (messages.Token, error) {
	token := messages.Token{Name: name, Owner: cmp.Or(owner, name), Created: time.Now(), Secret: rand.Text()}
	if !tokenName.MatchString(name) || name == messages.SharedToken {
		return messages.Token{}, invalid("a token's name must be 1 to 64 letters, digits and _ . @ -, and not %q", messages.SharedToken)
	}
	// HTTP drops the spaces around a header's value, so no client could repeat such an owner.
	if err := store.CheckOwner(owner); err != nil || owner != strings.TrimSpace(owner) {
		return messages.Token{}, invalid("an owner must be at most 256 bytes of printable text, with no space at either end")
	}
	if len(l.Recent(ctx).Tokens) >= maxRules {
		return messages.Token{}, invalid("there are %d tokens; revoke some first", maxRules)
	}
	added, err := l.add(ctx, store.AccessRule{Kind: tokenKind, Name: name, Owner: token.Owner, Digest: digest(token.Secret)})
	if err == nil && !added {
		err = invalid("there is a token %q already; revoke it, or choose another name", name)
	}
	if err != nil {
		return messages.Token{}, err
	}
	return token, nil
}

// RevokeToken removes a token and cancels its requests, or gives port.ErrNotFound.
func (l *List) RevokeToken(ctx context.Context, name string) error {
	return l.remove(ctx, tokenKind, name)
}

func (l *List) add(ctx context.Context, rule store.AccessRule) (added bool, err error) {
	rule.Created = time.Now()
	if added, err = l.store.AddAccessRule(ctx, rule); err == nil {
		_, err = l.Read(ctx)
	}
	return added, err
}

func (l *List) remove(ctx context.Context, kind, name string) error {
	found, err := l.store.RemoveAccessRule(ctx, kind, name)
	if err == nil {
		_, err = l.Read(ctx)
	}
	if err == nil && !found {
		return fmt.Errorf("%s %.64q: %w", kind, name, port.ErrNotFound)
	}
	return err
}
