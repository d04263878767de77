package a11y

import (
	"context"
	"errors"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/office"
	"github.com/deskhand-engine/deskhand/internal/computer/backend/a11y/office/uno"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

var errNoSheet = surface.Refused(m.CodeUnsupported,
	`range needs a sheet of a LibreOffice that launch_app has started on X11; launch_app with app "soffice" also connects to one that is running`)

// prepareCells settles which sheet is meant before anyone is asked, so that a change of tabs cannot move the write.
func (b *Backend) prepareCells(ctx context.Context, in *surface.Input, address string) (surface.Delivery, error) {
	var block *office.Block
	err := b.withOffice(ctx, in.Window.WindowID, func(d *office.Document) error {
		r, err := d.Resolve(address)
		if err == nil {
			block, err = office.NewBlock(r, in.Lines())
		}
		return err
	})
	if errors.Is(err, errNoOffice) {
		return nil, errNoSheet
	}
	if err != nil {
		return nil, surface.Unsent(unread(err))
	}
	return func(ctx context.Context, w surface.Writer, r *surface.Report) error {
		if err := b.checkTakesInput(ctx, in.Window); err != nil {
			return err
		}
		r.Route, r.Delivery.Mode = surface.RouteUNO, m.Background
		err := b.withOffice(ctx, in.Window.WindowID, func(d *office.Document) error {
			differs, holds, err := d.Write(block, func(write func() error) error {
				return w.Write(ctx, func() (surface.Pending, error) {
					err := write()
					if err == nil {
						r.Begin()
					} else if !errors.Is(err, uno.ErrRaised) {
						return b.display.Backlog(in.Window), err
					}
					return nil, err
				})
			})
			if differs != "" {
				return surface.Mismatch("%s now holds %.200q", differs, holds)
			}
			return err
		})
		switch {
		case errors.Is(err, errNoOffice):
			return surface.TargetChanged("the document has gone")
		case errors.Is(err, uno.ErrRaised):
			return surface.Refused(m.CodeElementDisabled, "those cells cannot be changed; the sheet may be protected, or the document read-only")
		case err == nil:
			r.Effect = m.EffectConfirmed
		}
		return err
	}, nil
}

// addressOf returns the cells that an input sets by their address, or "".
func addressOf(in *surface.Input) string {
	if h := handleOf(in.At.Element); in.Kind == m.SetValue && h != nil && h.sheet != "" && !strings.ContainsAny(in.Lines(), "\t\n") {
		return "'" + strings.ReplaceAll(h.sheet, "'", "''") + "'!" + h.name
	}
	return in.Range
}
