package computer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/text/redact"
	m "github.com/deskhand-engine/deskhand/messages"
)

// noteStep gives an action to t.OnStep. before is the view that it was aimed in.
func (t *Tool) noteStep(row *action.Row, p *action.Plan, before *View, res *m.Result) {
	in := newInput(p, row, false)
	step := m.Step{
		Action: p.Kind, Outcome: res.Outcome, Code: res.Code, Captured: res.Mode != "" && !res.ScreenUnchanged,
		Coordinate: cmp.Or(p.Coordinate, p.FromCoordinate), ToCoordinate: p.ToCoordinate,
		Element: withoutText(before.capture.find(cmp.Or(p.Element, p.FromElement))), ToElement: withoutText(before.capture.find(p.ToElement)),
	}
	if before, t.aimed = cmp.Or(t.aimed, before), nil; res.Found != nil {
		step.Element = withoutText(&surface.Element{Element: *res.Found})
	}
	if step.Changes = row.Effect == action.Changes && p.Kind != m.GetClipboard && p.Kind != m.Confirm && !res.Replayed; step.Changes && res.OK {
		step.Again = t.again(row, p, before, res.Found)
	} else if p.Kind == m.WaitFor && res.OK {
		step.Again = t.View.waitAgain(p)
	}
	switch {
	case row.Target == action.UsesTarget:
		step.App, step.WindowTitle = before.Target()
	case row.Target == action.ChoosesTarget && res.OK:
		step.App, step.WindowTitle = t.View.Target()
	}
	if step.Captured {
		step.Site = t.View.capture.siteOf(nil)
	} else if step.App != "" {
		step.Site = before.capture.siteOf(cmp.Or(p.Element, p.FromElement))
	}
	in.describeStep(&step)
	hideAddresses(&step)
	t.OnStep(step)
}

// hideAddresses masks the passwords and tokens in a step's addresses, since history keeps it.
func hideAddresses(step *m.Step) {
	fields := []*string{&step.Summary, &step.Detail, &step.WindowTitle}
	for _, e := range []*m.Element{step.Element, step.ToElement} {
		if e != nil {
			fields = append(fields, &e.Label)
		}
	}
	for _, field := range fields {
		*field = redact.Addresses(*field)
	}
}

// siteOf returns the site of an element, which may be in a frame, or else that of the page.
func (c *capture) siteOf(index *int) string {
	if c == nil {
		return ""
	}
	if e := c.find(index); e != nil {
		return e.Site()
	}
	for i := range c.Elements {
		if site := c.Elements[i].Site(); site != "" {
			return site
		}
	}
	return ""
}

// isTyping reports whether p's chord is a character, and so a part of some text.
func isTyping(p *action.Plan) bool {
	key, err := action.Find(m.Key)
	return err != nil || slices.Contains(key.AmountsTo(p), m.Type)
}

// withoutText also drops a label that only repeats the value, as that of a field without a name does.
func withoutText(e *surface.Element) *m.Element {
	if e == nil {
		return nil
	}
	bare := &m.Element{Index: e.Index, Role: e.Role, Label: e.Label, Bounds: e.Bounds, Checked: e.Checked}
	if strings.HasPrefix(strings.TrimSpace(e.Value), e.Label) {
		bare.Label = ""
	}
	return bare
}
