package chromium

import (
	"cmp"
	"context"

	"github.com/chromedp/cdproto/page"

	m "github.com/deskhand-engine/deskhand/messages"
)

// A dialog is one that a script has opened with alert, confirm or prompt, or the
// question before a page is left. The page runs nothing until it is answered.
type dialog struct {
	kind, message string
	answer        string // for a prompt; the Browser's mutex guards it
}

type dialogPart int

const (
	dialogMessage dialogPart = iota
	dialogEntry
	dialogAccept
	dialogCancel
)

func (t *Tab) openDialog() *dialog {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	return t.dialog
}

// readDialog returns the open dialog as a page, or nil.
func (t *Tab) readDialog() *Page {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	d := t.dialog
	if d == nil {
		return nil
	}
	p := &Page{Tab: t}
	add := func(part dialogPart, e m.Element) {
		p.Elements = append(p.Elements, Element{Element: e, Ref: Ref{dialog: d, part: part}, gap: "\n"})
	}
	message := d.message
	if d.kind == "beforeunload" {
		message = cmp.Or(message, "Leave this page? Changes may not be saved.")
	}
	add(dialogMessage, m.Element{Role: roleDialog, Label: message})
	if d.kind == "prompt" {
		add(dialogEntry, m.Element{Role: roleEntry, Value: d.answer})
	}
	add(dialogAccept, m.Element{Role: roleButton, Label: "OK"})
	if d.kind != "alert" {
		add(dialogCancel, m.Element{Role: roleButton, Label: "Cancel"})
	}
	return p
}

func (in *Input) clickDialog(ctx context.Context, r *Ref) (m.Effect, error) {
	if r.dialog != in.tab.openDialog() {
		return "", ErrGone
	}
	if r.part != dialogAccept && r.part != dialogCancel {
		return "", Refusal("only a dialog's buttons can be clicked; give its entry text with set_value")
	}
	s := in.tab.top
	s.mu.Lock()
	answer := page.HandleJavaScriptDialogParams{Accept: r.part == dialogAccept, PromptText: r.dialog.answer}
	s.mu.Unlock()
	// The browser itself answers, so the open dialog is no obstacle.
	_, err := writeOne(ctx, in, &session{Browser: s.Browser, id: s.id}, page.HandleJavaScriptDialog, answer)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if in.tab.dialog == r.dialog { // The event that says so may follow the reply.
		in.tab.dialog = nil
	}
	return m.EffectConfirmed, nil
}

// fillDialog keeps the text for a prompt, which the protocol takes only together with its OK.
func (in *Input) fillDialog(r *Ref, text string) (m.Effect, error) {
	in.tab.top.mu.Lock()
	defer in.tab.top.mu.Unlock()
	switch {
	case r.dialog != in.tab.dialog:
		return "", ErrGone
	case r.dialog.kind != "prompt" || r.part != dialogEntry:
		return "", Refusal("only a prompt's entry takes text; click one of the dialog's buttons")
	}
	r.dialog.answer = text
	return m.EffectConfirmed, nil
}
