package computer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// smallWindow is the most elements that a form or a dialog has.
const smallWindow = 30

// arrival is what reading a field back showed.
type arrival int

const (
	unreadable arrival = iota
	whole
	cut
)

// readBack looks for text beyond ASCII, which the driver can cut while reporting success.
func (t *Tool) readBack(ctx context.Context, in *input, trust surface.ReadBack, res *m.Result) {
	traits := apps.Of(in.Window.Window, nil)
	if in.Kind == m.Type && traits.Has(apps.CorrectsTyping) {
		res.Notes = append(res.Notes, "this app's AutoCorrect may have changed the text; check it")
	}
	// The engine's own Enter or Tab can spread a text over several fields, so that is
	// read back only to be confirmed, and only in a window that is quick to read.
	isQuick := in.Capture != nil && len(in.Capture.Elements) > 0 && len(in.Capture.Elements) <= smallWindow
	if trust == surface.NoReadBack || surface.IsASCII(in.Entered()) || trust == surface.ToConfirm && !isQuick {
		return
	}
	got := unreadable
	if t.OS != "linux" || !traits.Has(apps.HidesValues) {
		if now, err := t.look(ctx, 0); err == nil {
			fields, field := now.Elements, in.At.Element
			if i := slices.IndexFunc(fields, func(e surface.Element) bool { return field != nil && e.Key == field.Key }); i >= 0 {
				fields = fields[i : i+1]
			}
			got = compare(in.Lines(), fields, field != nil, trust == surface.MayCut)
		}
	}
	switch {
	case got == whole:
		res.Effect, res.Escalation = m.EffectConfirmed, m.Escalation{}
		res.Evidence = append(res.Evidence, m.Evidence{Kind: "value_readback"})
	case trust == surface.ToConfirm:
	case got == cut:
		res.OK, res.Code, res.Effect = false, m.CodeTextMismatch, m.EffectPartial
		res.Message = "the field does not hold the whole text: the driver cuts text beyond ASCII. Write the field's full value with set_value."
		res.Escalation = m.Escalation{Recommended: string(m.SetValue), Reason: string(m.CodeTextMismatch)}
		if in.Kind == m.SetValue {
			res.Message = `the field does not hold the value. Clear it, and type with delivery_mode "foreground" and no element.`
			res.Escalation.Recommended = string(m.Foreground)
		}
	default:
		if res.Effect == m.EffectConfirmed {
			res.Effect = m.EffectUnverifiable
		}
		res.Notes = append(res.Notes, "the text could not be read back, and the driver can cut text beyond ASCII; check it")
	}
}

// compare judges what arrived. A driver that cuts keeps as many bytes as the
// text has characters, so finding that prefix reveals a cut even where the field
// held the whole text before.
func compare(text string, fields []surface.Element, addressed, routeCuts bool) arrival {
	runes := utf8.RuneCountInString(text)
	prefix := strings.ToValidUTF8(text[:runes], "")
	result, readable, hidden := unreadable, false, false
	for i := range fields {
		e := &fields[i]
		content := cmp.Or(e.Value, e.Label) // An old driver gives a field's text as its label.
		if surface.IsPassword(e.Role) {
			if len(fields) == 1 && content != "" && utf8.RuneCountInString(content) < runes {
				return cut
			}
			hidden = true
			continue
		}
		if e.Static || !addressed && !e.HoldsText() {
			continue
		}
		// A browser's field has a label and no value, whatever it holds.
		readable = readable || e.HoldsText() && (e.Value != "" || e.Role != "entry")
		found := strings.Count(content, text)
		switch hasPrefix := prefix != "" && strings.Count(content, prefix) > found*strings.Count(text, prefix); {
		case hasPrefix && routeCuts:
			return cut
		case found > 0:
			result = whole
		}
	}
	if result == unreadable && readable && !hidden && (addressed || routeCuts) {
		return cut
	}
	return result
}
