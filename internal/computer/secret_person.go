package computer

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/secret"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file looks at the fields for which a person gives a secret, or into which they type one.

// FindSecretField fills in wanted from the field that a call for a person names.
// It fails as the entering would, so that nobody is asked in vain.
func (t *Tool) FindSecretField(ctx context.Context, asked *action.Plan, wanted *m.SecretRequest) m.Result {
	row, _ := action.Find(m.SetValue)
	filling := new(*asked)
	filling.Kind, filling.Value, filling.IdempotencyKey = m.SetValue, new(""), ""
	if t.View.stale {
		return t.failed(ctx, asked.Kind, errStale)
	}
	res, err := t.byName(ctx, filling, func(numbered *action.Plan) (m.Result, error) {
		return m.Result{OK: true}, t.placeSecret(ctx, newInput(numbered, row, false), wanted)
	})
	if err != nil {
		res = t.failed(ctx, asked.Kind, err)
	}
	res.Action = asked.Kind
	return res
}

func (t *Tool) placeSecret(ctx context.Context, in *input, wanted *m.SecretRequest) error {
	if err := t.resolve(ctx, in); err != nil {
		return err
	}
	field := in.At.Element
	if field == nil || !isField(field) {
		return surface.NotSent(m.CodeInvalidAction, "that element is no field; name the field that the secret is for, or none to ask for a takeover")
	}
	wanted.Field = cmp.Or(field.Label, in.Label)
	if wanted.Site = field.SecretSite(); wanted.Site == "" && !field.InPage && t.Machine() != nil {
		wanted.App = t.Machine().Program(in.Window.PID)
	}
	if wanted.App == "" && !strings.HasPrefix(wanted.Site, "http") {
		return errNoSecretRoute
	}
	var err error
	for _, wanted.AnyField = range []bool{false, true} { // Its role would not tell: a field that has had a code reads as a password's.
		in.secret = &surface.Secret{Entry: new(wanted.With("")), Field: field}
		if _, err = t.routeSecret(ctx, in); !errors.Is(err, m.CodeBlocked) {
			break
		}
	}
	return err
}

// Focus says where a person's keys go.
type Focus int

// The places.
const (
	InUnknownPlace Focus = iota
	InPasswordField
	InPlainField
)

// WatchTyping says where the keys of a person who has taken over go, and hides the
// password fields that they have used. typed is what they have just typed, if anything.
// Keys reach an app a moment after they are passed on, so it waits for a sign of them.
func (t *Tool) WatchTyping(ctx context.Context, typed string) (focus Focus) {
	if _, err := t.Host.Connect(ctx); err != nil {
		return InPasswordField
	}
	settle.Until(ctx, settle.Effect, func() (settled bool) {
		focus, settled = t.findFocus(ctx, typed)
		return settled || utf8.RuneCountInString(typed) < secret.ShortestTyped
	})
	if ctx.Err() != nil {
		return InPasswordField
	}
	return focus
}

// findFocus is not settled while the keys may yet turn up in a password field.
func (t *Tool) findFocus(ctx context.Context, typed string) (focus Focus, settled bool) {
	w := t.activeWindow(ctx)
	if w == nil {
		return InUnknownPlace, true
	}
	t.Display.AwaitRead(ctx, *w)
	now := t.readWithoutDriver(ctx, *w)
	if now == nil {
		return InUnknownPlace, true
	}
	hidesText := func(e *surface.Element) bool { // It may have been told to show its password.
		return surface.IsPassword(e.Role) || t.mask().Has(func(f secret.Field) bool { return f == fieldOf(*w, e) })
	}
	settled = true
	for i := range now.Elements {
		if e := &now.Elements[i]; hidesText(e) {
			if settled = false; e.Value != "" { // A menu or the browser may have filled it.
				t.Secrets.Used.AddField(fieldOf(*w, e))
			}
		}
	}
	switch field := t.focusedField(ctx, now.Elements); {
	case now.Document != 0 && !t.Pages.HasKeys(ctx, *w): // A page keeps its focus while the address bar has the keys.
		return InPlainField, settled
	case field == nil:
		return InUnknownPlace, settled
	case hidesText(field):
		t.hidePassword(ctx, *w, field, typed)
		return InPasswordField, true
	case strings.Contains(field.Value, typed):
		return InPlainField, true
	default:
		return InUnknownPlace, settled
	}
}

// hidePassword also masks a page's own word for what the field holds, which the keys
// do not tell if the mouse has placed the caret, or pasted.
func (t *Tool) hidePassword(ctx context.Context, w surface.Window, field *surface.Element, typed string) {
	t.Secrets.Used.AddField(fieldOf(w, field))
	if inPage, ok := field.Handle.(surface.PageField); ok {
		if held := inPage.Password(ctx); len(held) >= len(typed) { // Otherwise some keys are still on their way.
			_ = t.Secrets.Used.AddTyped(held) // The keys' own text meets the same limit, which is then logged.
		}
	}
}
