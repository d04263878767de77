package computer

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	m "github.com/deskhand-engine/deskhand/messages"
)

// describe shows an approver what c would do.
func (t *Tool) describe(ctx context.Context, c *change, name m.Kind) m.ApprovalRequest {
	shown := m.ApprovalRequest{Session: t.Session, Action: string(name), Foreground: c.foreground(), Text: c.typed(), Detail: c.detail()}
	target, captured := t.View.target, t.View.capture
	if c.binding() == Unbound || target == nil {
		shown.App = t.programOf(c)
		return shown
	}
	if c.live == nil { // The title may have moved on since the capture. If this fails, so will the recheck.
		c.live, _ = t.locate(ctx, &target.window)
	}
	shown.App, shown.WindowTitle = target.App, cmp.Or(c.live, &target.window).Title
	if shown.Text != "" && captured.mayBePassword(c) {
		text := shown.Text
		shown.Text = strings.Repeat("•", min(utf8.RuneCountInString(text), 64))
		if !captured.isSurelyPassword(c) {
			shown.Unmasked, shown.Detail = text, strings.TrimSpace(shown.Detail+" (masked: it may go to a password field)")
		}
	}
	if captured == nil {
		return shown
	}
	shown.Screenshot, shown.Coordinate, shown.ToCoordinate = t.currentPicture(ctx), cmp.Or(c.Coordinate, c.FromCoordinate), c.ToCoordinate
	shown.Element, shown.ToElement = captured.shown(cmp.Or(c.Element, c.FromElement)), captured.shown(c.ToElement)
	return shown
}

// shown returns the element of an index, or nil if there is none.
func (c *capture) shown(index *int) *m.Element {
	if c == nil || index == nil || c.find(*index) == nil {
		return nil
	}
	element, _ := c.element(*index)
	return &element
}

// mayBePassword errs towards masking: the driver does not say which field has the focus.
func (c *capture) mayBePassword(input *change) bool {
	if c == nil {
		return true
	}
	if input.Element != nil {
		element, _ := c.element(*input.Element)
		return isPassword(element.Role) || mayHidePassword(element.Role) && !showsItsText(element.Value)
	}
	return !c.noPassword
}

func (c *capture) isSurelyPassword(input *change) bool {
	if c == nil || input.Element == nil {
		return false
	}
	element, _ := c.element(*input.Element)
	return isPassword(element.Role)
}

func (c *change) detail() string {
	if c.raw != nil {
		return c.raw.summary()
	}
	return strings.Join(c.row.Describe(c.Plan), ", ")
}
