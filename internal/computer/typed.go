package computer

import (
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/outline"
	m "github.com/deskhand-engine/deskhand/messages"
)

// This file reads back, through the accessibility bus, what the engine has typed.
// A page above all may drop or refuse text without a sign.

// showsWhatIsTyped reports whether all of a text should stay in an element, and be seen there.
func showsWhatIsTyped(n *atspi.Node, text string) bool {
	leaves := strings.ContainsAny(text, "\t\b\x1b") || strings.Contains(text, "\n") && !n.Is(atspi.MultiLine)
	return n.Is(atspi.Editable) && (n.Role == "entry" || n.Role == "text") && !leaves
}

func fieldValue(ctx context.Context, bus *atspi.Bus, ref atspi.Ref) (value string, found bool) {
	n, _ := bus.Tree(ctx, ref)
	if n == nil {
		return "", false
	}
	value, _ = outline.ValueOf(n)
	return value, true
}

// awaitTyped waits for a field, which held before, to show a text. It fails only
// if the field is as it was: an app may well format what it takes.
func (t *Tool) awaitTyped(ctx context.Context, bus *atspi.Bus, ref atspi.Ref, before, text string) (seen bool, err error) {
	// An editor of rich text makes its own of spaces and lines.
	bare := func(s string) string { return strings.Join(strings.Fields(s), "") }
	now, found := before, true
	t.untilIdle(ctx, func() bool {
		now, found = fieldValue(ctx, bus, ref)
		seen = now != before && strings.Contains(bare(now), bare(text))
		return seen || !found
	})
	// A chat's field empties itself at Enter, and text may replace itself.
	if found && now == before && !strings.Contains(text, "\n") && !strings.Contains(bare(now), bare(text)) {
		return false, &m.Error{Outcome: m.Delivered, Code: m.CodeTextMismatch, Message: "the text was sent, and the field does not show it; the app may have refused it"}
	}
	return seen, nil
}

// watchPageField notes what the field of a page that has the focus holds. It
// returns the check of a result, for once text has been typed there.
func (t *Tool) watchPageField(ctx context.Context, text string) (check func(*m.Result)) {
	const mostFields = 50
	var fields []atspi.Ref
	for i := 0; t.View.capture != nil && i < len(t.View.capture.anchors) && len(fields) < mostFields; i++ {
		if own := t.View.capture.anchors[i].own; own != nil && own.inPage && own.role == "entry" {
			fields = append(fields, own.ref)
		}
	}
	var field *atspi.Node
	var before string
	if len(fields) > 0 {
		_ = t.withBus(ctx, t.busTime(), func(ctx context.Context, bus *atspi.Bus) (err error) { // Without it there is no check.
			if i := slices.IndexFunc(fields, func(ref atspi.Ref) bool { return bus.IsFocused(ctx, ref) }); i >= 0 {
				field, err = bus.Node(ctx, fields[i])
				before, _ = fieldValue(ctx, bus, fields[i])
			}
			return err
		})
	}
	return func(res *m.Result) {
		if !res.OK || field == nil || !showsWhatIsTyped(field, text) {
			return
		}
		_ = t.withBus(ctx, t.busTime(), func(ctx context.Context, bus *atspi.Bus) error {
			// A browser tells late of a move of the focus, so the text may have been for another field.
			switch seen, err := t.awaitTyped(ctx, bus, field.Ref, before, text); {
			case seen:
				res.Effect, res.Notes = m.EffectConfirmed, nil
			case err != nil && bus.IsFocused(ctx, field.Ref):
				res.OK, res.Code, res.Effect, res.Message = false, m.CodeTextMismatch, m.EffectPartial, Failed(m.Type, err).Message
			}
			advise(res)
			return nil
		})
	}
}
