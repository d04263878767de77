package a11y

import (
	"context"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/outline"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

func (d *delivery) typeInElement(ctx context.Context) error {
	n, err := d.live(ctx, d.element())
	if err != nil {
		return err
	}
	before, _ := d.valueOf(ctx, n.Ref)
	switch {
	case d.in.Foreground():
		if err := d.focus(ctx, n); err != nil {
			return err
		}
		err = d.devices.Type(ctx, d.in.Lines())
	case n.Has("EditableText") && n.Is(atspi.Editable):
		err = d.sent(d.bus.Insert(ctx, n.Ref, d.in.Lines()))
	default:
		return surface.NeedsForeground("that element takes text")
	}
	if err != nil {
		return err
	}
	return d.awaitTyped(ctx, n, before)
}

// pageFields returns the first fields of a page that the capture has read by its tree.
func pageFields(c *surface.Capture) (fields []atspi.Ref) {
	const most = 50
	for i := 0; c != nil && i < len(c.Elements) && len(fields) < most; i++ {
		if h := handleOf(&c.Elements[i]); h != nil && h.inPage && h.role == "entry" {
			fields = append(fields, h.ref)
		}
	}
	return fields
}

// typeInPage types at the focus, and reads the field back, since a page may drop text without a sign.
func (d *delivery) typeInPage(ctx context.Context) error {
	if err := d.devices.Focus(ctx); err != nil {
		return err
	}
	fields := pageFields(d.in.Capture)
	i := slices.IndexFunc(fields, func(ref atspi.Ref) bool { return d.bus.IsFocused(ctx, ref) })
	if i < 0 {
		return d.devices.TypeInput(ctx)
	}
	field, unread := d.bus.Node(ctx, fields[i])
	before, _ := d.valueOf(ctx, fields[i])
	if err := d.devices.TypeInput(ctx); err != nil || unread != nil {
		return err
	}
	// A browser tells late of a move of the focus, so the text may have been for another field.
	if err := d.awaitTyped(ctx, field, before); d.bus.IsFocused(ctx, field.Ref) {
		return err
	}
	return nil
}

func (d *delivery) valueOf(ctx context.Context, ref atspi.Ref) (value string, found bool) {
	n, _ := d.bus.Tree(ctx, ref)
	if n == nil {
		return "", false
	}
	value, _ = outline.ValueOf(n)
	return value, true
}

// awaitTyped waits for a field, which held before, to show the input's text. It
// fails only if the field is as it was: an app may well format what it takes.
func (d *delivery) awaitTyped(ctx context.Context, n *atspi.Node, before string) error {
	text := d.in.Lines()
	leaves := strings.ContainsAny(text, "\t\b\x1b") || strings.Contains(text, "\n") && !n.Is(atspi.MultiLine)
	if leaves || !n.Is(atspi.Editable) || n.Role != "entry" && n.Role != "text" {
		return nil
	}
	// An editor of rich text makes its own of spaces and lines.
	bare := func(s string) string { return strings.Join(strings.Fields(s), "") }
	now, found := before, true
	d.await(ctx, func() bool {
		if now, found = d.valueOf(ctx, n.Ref); now != before && strings.Contains(bare(now), bare(text)) {
			d.report.Effect = m.EffectConfirmed
		}
		return d.report.Effect == m.EffectConfirmed || !found
	})
	// A chat's field empties itself at Enter, and text may replace itself.
	if found && now == before && !strings.Contains(text, "\n") && !strings.Contains(bare(now), bare(text)) {
		return surface.Mismatch("the text was sent, and the field does not show it; the app may have refused it")
	}
	return nil
}

// await waits for the app to show an effect, and longer while it is at work.
func (d *delivery) await(ctx context.Context, holds func() bool) bool {
	if settle.Until(ctx, settle.Effect, holds) {
		return true
	}
	if !d.Machine().IsAtWork(ctx, d.in.Window.PID) {
		return holds()
	}
	d.Machine().AwaitRest(ctx, d.in.Window.PID, settle.Busy)
	return settle.Until(ctx, settle.Effect, holds)
}
