package chromium

import (
	"cmp"
	"context"
	_ "embed" // for the script

	"github.com/chromedp/cdproto/runtime"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

var (
	//go:embed secret.js
	secretScript string
	//go:embed password.js
	passwordScript string
)

var _ surface.PageField = (*Handle)(nil)

// PromptSite implements surface.PageField.
func (r *Ref) PromptSite() string {
	if r.dialog == nil {
		return ""
	}
	return r.dialog.site
}

// Password implements surface.PageField.
func (r *Ref) Password(ctx context.Context) string {
	if r.frame == nil || r.node == 0 {
		return ""
	}
	params, err := r.functionCall(ctx, passwordScript, []any{r.node})
	if err != nil {
		return ""
	}
	defer r.release()
	result, _ := call(ctx, r.frame.session, runtime.CallFunctionOn, params) // Without a result there is no text.
	text, _ := decodeStep[string](result)
	return text
}

// TakesSecret fails unless r is a field in the secret's place. The page is not sent the secret.
func (r *Ref) TakesSecret(ctx context.Context, s *surface.Secret) error {
	if r.dialog != nil {
		return r.dialog.takesSecret(r.part, s)
	}
	_, err := r.runSecretScript(ctx, s, "", func(params runtime.CallFunctionOnParams) (runtime.CallFunctionOnResult, error) {
		result, err := call(ctx, r.frame.session, runtime.CallFunctionOn, params)
		return result, r.orGone(err)
	})
	return err
}

func (d *dialog) takesSecret(part dialogPart, s *surface.Secret) error {
	switch {
	case d.site == "" || part < dialogEntry:
		return Refusal("of the browser's questions, only the entries of a sign-in prompt take a secret")
	case d.site != s.Entry.Site:
		return s.Misplaced(cmp.Or(s.Entry.Site, s.Entry.App), d.site)
	case d.entries[part-dialogEntry].role != rolePassword && !s.Entry.AnyField:
		return s.NoPasswordField()
	}
	return nil
}

// EnterSecret makes a field hold a secret, if it is in the secret's place at that moment.
func (in *Input) EnterSecret(ctx context.Context, r *Ref, s *surface.Secret) (m.Effect, error) {
	if err := r.TakesSecret(ctx, s); err != nil { // Another site's process must not even be sent it.
		return "", err
	}
	if r.dialog != nil {
		return in.fillDialog(ctx, r, s.Text)
	}
	if err := in.takeFocus(ctx); err != nil {
		return "", err
	}
	kept, err := r.runSecretScript(ctx, s, s.Text, func(params runtime.CallFunctionOnParams) (runtime.CallFunctionOnResult, error) {
		result, err := writeOne(ctx, in, r.frame.session, runtime.CallFunctionOn, params)
		return result, cmp.Or(err, in.interrupted)
	})
	if err != nil && in.interrupted == nil {
		return "", err
	}
	in.follow(ctx)
	if !kept { // A row of boxes for a code shares it out among them.
		return m.EffectUnverifiable, nil
	}
	return m.EffectConfirmed, nil
}

func (r *Ref) runSecretScript(
	ctx context.Context, s *surface.Secret, text string, run func(runtime.CallFunctionOnParams) (runtime.CallFunctionOnResult, error),
) (kept bool, err error) {
	if r.frame == nil || r.node == 0 {
		return false, Refusal("a secret goes only into a field of the page")
	}
	params, err := r.functionCall(ctx, secretScript, []any{r.node, s.Entry.Site, s.Entry.AnyField, text})
	if err != nil {
		return false, err
	}
	defer r.release()
	result, err := run(params)
	if err != nil {
		return false, err
	}
	answer, err := decodeStep[struct {
		Elsewhere string `json:"elsewhere"`
		Shows     bool   `json:"shows"`
		Kept      bool   `json:"kept"`
	}](result)
	switch {
	case answer.Elsewhere != "":
		return false, s.Misplaced(cmp.Or(s.Entry.Site, s.Entry.App), answer.Elsewhere)
	case answer.Shows:
		return false, s.NoPasswordField()
	}
	return answer.Kept, err
}
