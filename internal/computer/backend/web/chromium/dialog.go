package chromium

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	m "github.com/deskhand-engine/deskhand/messages"
)

// A dialog is a question that a page or the browser has for the user. The engine lists
// it and answers it through the protocol. Tab.dialog stops its page, and stands in for
// it. Tab.questions do not, and are listed before it.
type dialog struct {
	message        string
	site           string // the origin that a sign-in prompt's answer goes to; "" for any other dialog
	entries        []entry
	accept, cancel string // the buttons' labels, or "" for none
	answer         func(ctx context.Context, in *Input, accepted bool, texts []string) error
	// files is the input that a file chooser was opened for.
	files    *Ref
	multiple bool

	// The Browser's mutex guards the entries' texts, and this.
	current int // the entry that typing goes to
}

type entry struct{ role, label, text string }

// A dialogPart is one of these, or an entry's position added to dialogEntry.
type dialogPart int

const (
	dialogMessage dialogPart = iota
	dialogAccept
	dialogCancel
	dialogEntry
)

func (t *Tab) open(d *dialog) { t.dialog, t.dialogs = d, t.dialogs+1 }

// ask adds a question, in the place of an earlier one that says the same.
func (t *Tab) ask(d *dialog) {
	t.questions = append(slices.DeleteFunc(t.questions, func(old *dialog) bool { return old.message == d.message }), d)
	t.asked++
}

func (t *Tab) openDialog() *dialog {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	return t.dialog
}

// HasDialog reports whether a dialog stands in for the tab's page.
func (t *Tab) HasDialog() bool { return t.openDialog() != nil }

func (t *Tab) isOpen(d *dialog) bool {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	return t.dialog == d || t.dialog == nil && slices.Contains(t.questions, d)
}

func (t *Tab) dismiss(d *dialog) {
	t.top.update(func() {
		if t.dialog == d {
			t.dialog = t.signIn()
		}
		t.questions = slices.DeleteFunc(t.questions, func(other *dialog) bool { return other == d })
	})
}

func (d *dialog) elements() (elements []Element) {
	add := func(part dialogPart, e m.Element) {
		if e.Label != "" || e.Role != roleButton {
			elements = append(elements, Element{Element: e, Ref: Ref{dialog: d, part: part}, gap: "\n"})
		}
	}
	add(dialogMessage, m.Element{Role: roleDialog, Label: d.message})
	for i, e := range d.entries {
		if e.role == rolePassword {
			e.text = strings.Repeat("•", utf8.RuneCountInString(e.text))
		}
		add(dialogEntry+dialogPart(i), m.Element{Role: e.role, Label: e.label, Value: e.text})
	}
	add(dialogAccept, m.Element{Role: roleButton, Label: d.accept})
	add(dialogCancel, m.Element{Role: roleButton, Label: d.cancel})
	return elements
}

// readDialog returns the open dialog as a page, or nil.
func (t *Tab) readDialog() *Page {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	if t.dialog == nil {
		return nil
	}
	return &Page{Tab: t, Elements: t.dialog.elements(), StandsIn: true}
}

func (t *Tab) listQuestions() (elements []Element) {
	t.top.mu.Lock()
	defer t.top.mu.Unlock()
	for _, d := range t.questions {
		elements = append(elements, d.elements()...)
	}
	return elements
}

func (in *Input) clickDialog(ctx context.Context, r *Ref) (m.Effect, error) {
	t, d := in.tab, r.dialog
	switch {
	case !t.isOpen(d):
		return "", ErrGone
	case r.part == dialogMessage || r.part >= dialogEntry && d.files != nil:
		return "", Refusal("only a dialog's buttons can be clicked; fill it in with set_value")
	case r.part >= dialogEntry:
		t.top.update(func() { d.current = int(r.part - dialogEntry) })
		return m.EffectConfirmed, nil
	}
	var texts []string
	t.top.update(func() {
		for _, e := range d.entries {
			texts = append(texts, e.text)
		}
	})
	if err := d.answer(ctx, in, r.part == dialogAccept, texts); err != nil {
		return "", err
	}
	t.dismiss(d) // An event that says so may follow the reply.
	in.follow(ctx)
	return m.EffectConfirmed, nil
}

// fillDialog keeps an entry's text, which the protocol takes only together with the answer.
func (in *Input) fillDialog(ctx context.Context, r *Ref, text string) (m.Effect, error) {
	switch d := r.dialog; {
	case !in.tab.isOpen(d):
		return "", ErrGone
	case d.files != nil && r.part != dialogCancel:
		return in.answerChooser(ctx, d, text)
	case r.part < dialogEntry:
		return "", Refusal("only a dialog's entry takes text; click one of its buttons")
	default:
		in.tab.top.update(func() { d.current, d.entries[r.part-dialogEntry].text = int(r.part-dialogEntry), text })
		return m.EffectConfirmed, nil
	}
}

// keyDialog presses one of the keys that a dialog knows.
func (in *Input) keyDialog(ctx context.Context, d *dialog, key string) (m.Effect, error) {
	if key == "tab" && len(d.entries) > 1 {
		in.tab.top.update(func() { d.current = (d.current + 1) % len(d.entries) })
		return m.EffectConfirmed, nil
	}
	part, answers := map[string]dialogPart{"return": dialogAccept, "escape": dialogCancel}[key]
	if !answers {
		return "", ErrDialog
	}
	return in.clickDialog(ctx, &Ref{dialog: d, part: part})
}

// typeDialog fills in entries from r's on, or for nil from the current one. A tab goes to the next, and a last newline accepts.
func (in *Input) typeDialog(ctx context.Context, d *dialog, r *Ref, text string) (effect m.Effect, err error) {
	if r == nil {
		r = &Ref{dialog: d}
		in.tab.top.update(func() { r.part = dialogEntry + dialogPart(d.current) })
	}
	room := len(d.entries) - int(r.part-dialogEntry)
	if room < 1 || r.part < dialogEntry {
		return "", Refusal("only a dialog's entry takes text; click one of its buttons")
	}
	text, accepts := strings.CutSuffix(text, "\n")
	for i, part := range strings.SplitN(text, "\t", room) {
		if effect, err = in.fillDialog(ctx, &Ref{dialog: d, part: r.part + dialogPart(i)}, part); err != nil {
			return "", err
		}
	}
	if accepts && d.files == nil {
		in.Note = cmp.Or(in.Note, pressedEnter)
		return in.keyDialog(ctx, d, "return")
	}
	return effect, nil
}
