package web

import (
	"cmp"
	"context"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/web/chromium"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

// PrepareSecret implements surface.SecretRoute.
func (b *Backend) PrepareSecret(ctx context.Context, in *surface.Input, s *surface.Secret) (surface.Delivery, error) {
	h, isOwn := s.Field.Handle.(*chromium.Handle)
	if !isOwn {
		return nil, surface.ErrNotMine
	}
	tabs, err := b.tabsOf(ctx, in.Window)
	if tabs == nil || err != nil {
		return nil, cmp.Or[error](failure(ctx, err), surface.ErrElementGone)
	}
	if err := h.TakesSecret(ctx, s); err != nil {
		return nil, failure(ctx, err)
	}
	in.Page = surface.PageAim{Site: s.Entry.Site, CanHold: tabs.Front.Aim().CanHold}
	return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
		h, isOwn := s.Field.Handle.(*chromium.Handle)
		if !isOwn {
			return surface.ErrElementGone
		}
		tabs.Front.Conceal(s.Text)
		input := tabs.Front.Input(w, in.Document)
		effect, err := input.EnterSecret(ctx, &h.Ref, s)
		return report(ctx, input, effect, err, r)
	}, nil
}
