package computer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/secret"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file enters secrets. An input keeps its placeholder all along the pipeline, so
// the gate, the journal and the history never have the value: only a SecretRoute does.

// Secrets are those of one call.
type Secrets struct {
	// Own are the session's, which come before the engine's.
	Own []m.Secret
	// Used is what has been entered on the session's desktop.
	Used *secret.Used
}

// usableSecrets returns those that the session's owner may enter.
func (t *Tool) usableSecrets() []m.Secret {
	return append(slices.Clip(t.Secrets.Own), slices.DeleteFunc(slices.Clone(t.EngineSecrets), func(s m.Secret) bool {
		return s.Owner != t.Owner || slices.ContainsFunc(t.Secrets.Own, func(own m.Secret) bool { return own.Name == s.Name })
	})...)
}

// findSecret sets in.secret if the input's text is a placeholder. Where no secret is set, that is text like any other.
func (t *Tool) findSecret(ctx context.Context, in *input) error {
	if len(t.EngineSecrets)+len(t.Secrets.Own) == 0 && t.mask().IsZero() {
		return nil
	}
	name, whole := secret.Named(in.Entered())
	if name == "" {
		return nil
	}
	usable := t.usableSecrets()
	i := slices.IndexFunc(usable, func(s m.Secret) bool { return s.Name == name })
	switch {
	case i < 0:
		return surface.NotSent(m.CodeSecretUnavailable,
			"there is no secret %q; a capture names those of its site or app, and ask_person with the field's label asks for one", name)
	case !whole || in.Raw != nil || in.Kind != m.Type && in.Kind != m.SetValue || in.Range != "":
		return surface.NotSent(m.CodeInvalidAction, "%s must be the whole text of a type, or the whole value of a set_value; press Enter with key", usable[i])
	}
	field, err := t.fieldFor(ctx, in)
	in.secret = &surface.Secret{Entry: &usable[i], Field: field}
	return err
}

// fieldFor returns the element that an input names, or that is at its pixel, or that has the focus.
func (t *Tool) fieldFor(ctx context.Context, in *input) (*surface.Element, error) {
	if in.At.Element != nil {
		return in.At.Element, nil
	}
	now := t.readWithoutDriver(ctx, in.Window)
	if now == nil {
		return nil, cmp.Or[error](ctx.Err(), errNoSecretRoute)
	}
	var field *surface.Element
	if in.At.Pixel != nil {
		at := in.Capture.Space.ToScreen(*in.At.Pixel)
		field = onlyField(now.Elements, func(e *surface.Element) bool { return at.In(surface.FromRect(e.Bounds)) })
	} else {
		field = t.focusedField(ctx, now.Elements)
	}
	if field == nil {
		return nil, surface.NotSent(m.CodeElementNotFound, "it is not clear which field the secret is for; click the field first, or name its element")
	}
	return field, nil
}

// focusedField returns the field that has the focus of its page or window, or nil.
func (t *Tool) focusedField(ctx context.Context, elements []surface.Element) *surface.Element {
	if inPage := t.Pages.Focused(ctx, &surface.Capture{Elements: elements}, isField); inPage != nil {
		return inPage
	}
	return onlyField(elements, func(e *surface.Element) bool { return e.Focused })
}

// onlyField returns nil unless exactly one field passes a test.
func onlyField(elements []surface.Element, test func(*surface.Element) bool) (found *surface.Element) {
	for i := range elements {
		if e := &elements[i]; isField(e) && test(e) {
			if found != nil {
				return nil
			}
			found = e
		}
	}
	return found
}

var errNoSecretRoute = surface.NotSent(m.CodeBlocked, "BLOCKED: a secret goes only where its place can be checked: "+
	"into a page of a Chromium that launch_app has started, or an accessible field of a Linux app")

func (t *Tool) routeSecret(ctx context.Context, in *input) (surface.Delivery, error) {
	for _, route := range t.Routes {
		if route, ok := route.(surface.SecretRoute); ok {
			if deliver, err := route.PrepareSecret(ctx, &in.Input, in.secret); !errors.Is(err, surface.ErrNotMine) {
				return t.remembering(in, deliver), err
			}
		}
	}
	return nil, errNoSecretRoute
}

// remembering has a secret masked before it is written.
func (t *Tool) remembering(in *input, deliver surface.Delivery) surface.Delivery {
	return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
		s := in.secret
		s.Field = cmp.Or(in.At.Element, s.Field) // The last look may have found it afresh.
		if err := t.Secrets.Used.Add(s.Entry, s.Text, fieldOf(in.Window, s.Field)); err != nil {
			return surface.NotSent(m.CodeSecretUnavailable, "%s was not entered: %v", s.Entry, err)
		}
		return deliver(ctx, w, r)
	}
}

func fieldOf(w surface.Window, e *surface.Element) secret.Field {
	return secret.Field{PID: w.PID, Window: w.WindowID, Key: e.Key}
}

// fetchSecret follows the gate, so that a refused input runs no command.
func (t *Tool) fetchSecret(ctx context.Context, in *input) (err error) {
	if in.secret == nil {
		return nil
	}
	if in.secret.Text, err = secret.Fetch(ctx, in.secret.Entry, t.EngineSecrets); err != nil {
		return cmp.Or[error](ctx.Err(), surface.NotSent(m.CodeSecretUnavailable, "the secret %q could not be fetched: %v", in.secret.Entry.Name, err))
	}
	return nil
}

// secretDetail tells an approver which secret goes where.
func (in *input) secretDetail() string {
	return fmt.Sprintf("the secret %q, into %s", in.secret.Entry.Name, secret.Place(in.secret.Entry))
}

// offerSecrets returns a note that names the secrets for which a window has a field.
func (t *Tool) offerSecrets(w surface.Window, elements []surface.Element) []string {
	var offered []string
	for _, s := range t.usableSecrets() {
		inApp := s.App != "" && t.Machine() != nil && t.Machine().Runs(w.PID, s.App)
		fits := func(e surface.Element) bool {
			if inApp { // Qt does not say in a role's name which fields hide their text.
				return isField(&e)
			}
			return s.Site != "" && e.SecretSite() == s.Site && (surface.IsPassword(e.Role) || s.AnyField && isField(&e))
		}
		if !slices.ContainsFunc(elements, fits) && (!inApp || len(elements) > 0) {
			continue
		}
		if offered = append(offered, s.String()); s.TOTP {
			offered[len(offered)-1] += " (a one-time code)"
		}
	}
	if offered == nil {
		return nil
	}
	return []string{"secrets for this site or app, each to be written as the whole text or value: " + strings.Join(offered, ", ")}
}

// offerSecretsOnScreen is offerSecrets for the window that has the keyboard.
func (t *Tool) offerSecretsOnScreen(ctx context.Context) []string {
	if len(t.usableSecrets()) == 0 {
		return nil
	}
	w := t.activeWindow(ctx)
	if w == nil {
		return nil
	}
	var elements []surface.Element
	if now := t.readWithoutDriver(ctx, *w); now != nil {
		elements = now.Elements
	}
	return t.offerSecrets(*w, elements)
}

// activeWindow returns nil if no window has the keyboard, or only the driver could tell.
func (t *Tool) activeWindow(ctx context.Context) *surface.Window {
	if windows := t.Display.Windows(ctx); windows != nil {
		return windows.Find(t.Display.Active(ctx))
	}
	return nil
}
