package a11y

import (
	"cmp"
	"context"
	"errors"
	"unicode/utf8"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/atspi"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// PrepareSecret implements surface.SecretRoute. The text is addressed to one object
// of one process, so no change of focus can lead it elsewhere.
func (b *Backend) PrepareSecret(ctx context.Context, in *surface.Input, s *surface.Secret) (surface.Delivery, error) {
	if handleOf(s.Field) == nil || s.Entry.Site != "" && s.Field.InPage {
		return nil, surface.ErrNotMine
	}
	var refusal error
	err := b.withBus(ctx, b.Limits.Read(), func(ctx context.Context, bus *atspi.Bus) error {
		refusal = b.checkPlace(ctx, bus, in.Window, s)
		return ctx.Err()
	})
	if err != nil {
		return nil, cmp.Or[error](ctx.Err(), errNoAnswer)
	}
	if refusal != nil {
		return nil, refusal
	}
	return b.deliver(in, func(d *delivery, ctx context.Context) error { return d.enterSecret(ctx, s) }), nil
}

func (b *Backend) checkPlace(ctx context.Context, bus *atspi.Bus, w surface.Window, s *surface.Secret) error {
	switch on := b.Machine(); {
	case on == nil:
		return surface.ErrElementGone
	case !on.Runs(w.PID, s.Entry.App):
		return s.Misplaced(cmp.Or(s.Entry.Site, s.Entry.App), cmp.Or(on.Program(w.PID), "a program that cannot be identified"))
	case !s.Entry.AnyField && !bus.HidesText(ctx, handleOf(s.Field).ref):
		return s.NoPasswordField()
	}
	return nil
}

func (d *delivery) enterSecret(ctx context.Context, s *surface.Secret) error {
	h := handleOf(s.Field)
	if h == nil {
		return surface.ErrElementGone
	}
	n, err := d.live(ctx, h)
	if err != nil {
		return err
	}
	if err := d.checkPlace(ctx, d.bus.Bus, d.in.Window, s); err != nil {
		return err
	}
	if !n.Is(atspi.Editable) || !n.Has("EditableText") {
		return surface.NotSent(m.CodeElementUnavailable, "that element cannot be given a text directly, and a secret is never sent as keys")
	}
	if err := d.sent(d.bus.SetText(ctx, n.Ref, s.Text)); err != nil {
		return err
	}
	d.report.Arrived = true
	err = d.expect(ctx, n.Ref, func(now *atspi.Node) bool {
		return now.Text == "" && d.bus.HidesText(ctx, n.Ref) || utf8.RuneCountInString(now.Text) == utf8.RuneCountInString(s.Text)
	})
	d.report.Effect = "" // A length confirms nothing.
	if errors.Is(err, m.CodeTextMismatch) {
		return surface.Mismatch("the field did not keep the whole secret") // The usual message quotes the field.
	}
	return err
}
