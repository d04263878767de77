package computer

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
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
		if t.checkCorrections(ctx, in, res); !res.OK {
			return
		}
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

// checkCorrections fails a result whose text the app's AutoCorrect has changed.
func (t *Tool) checkCorrections(ctx context.Context, in *input, res *m.Result) {
	const doubt = "this app's AutoCorrect may have changed the text; check it"
	var now *reading
	// Only a LibreOffice that listens can be read whole.
	if t.Machine().Listener(in.Window.PID, apps.OfficePipe) != "" && !strings.ContainsAny(in.Lines(), "\b\x1b") {
		now, _ = t.look(ctx, 0)
	}
	if now == nil || now.Text == nil {
		res.Notes = append(res.Notes, doubt)
		return
	}
	if now.Rest == "" { // The window shows no document, and a dialog corrects nothing.
		return
	}
	var shown strings.Builder
	for _, e := range now.Elements {
		shown.WriteString(e.Label + "\x00" + e.Value + "\x00")
	}
	if firstChanged(in.Lines(), shown.String(), now.Cells != nil) == 0 {
		return
	}
	document, complete, _ := now.Text(ctx, nil)
	switch line := firstChanged(in.Lines(), shown.String()+document, now.Cells != nil); {
	case line == 0:
	case !complete:
		res.Notes = append(res.Notes, doubt)
	default:
		res.OK, res.Code, res.Effect = false, m.CodeTextMismatch, m.EffectPartial
		res.Message = fmt.Sprintf("all was typed, but the document does not hold line %d as it was given; AutoCorrect may have changed it. "+
			"Read it, and mend it with set_value, which is not corrected.", line)
	}
}

var letters = regexp.MustCompile(`\pL+`)

// firstChanged returns the number of the first line of typed that a document lacks,
// or 0. It passes over what a sheet shows in a form of its own, such as a date or a formula.
func firstChanged(typed, document string, isSheet bool) int {
	bare := func(s string) string { return strings.Join(strings.Fields(s), "") }
	isValue := func(cell string) bool {
		return strings.IndexAny(cell, "=+-'") == 0 || strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") ||
			number.MatchString(cell) && len(letters.FindAllString(cell, 2)) < 2
	}
	document = bare(document)
	for i, line := range strings.Split(typed, "\n") {
		for part := range strings.SplitSeq(line, "\t") {
			if (!isSheet || !isValue(part)) && !strings.Contains(document, bare(part)) {
				return i + 1
			}
		}
	}
	return 0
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
