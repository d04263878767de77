package computer

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Navigate needs no target, and prefers the one that there is. The window that it went to is the target from then on.
func (t performer) Navigate(ctx context.Context, p *action.Plan) (m.Result, error) {
	row, _ := action.Find(p.Kind) // Run has found it.
	in := newInput(p, row, false)
	if t.View.target != nil {
		in.Window = t.View.target.Window
	}
	res, err := t.send(ctx, in)
	if err != nil || res.Replayed || len(res.Windows) == 0 {
		return res, err
	}
	shown := t.View.aim(surface.Window{Window: res.Windows[0]}, "")
	front, _ := t.Pages.Front(ctx, shown.Window) // If its browser is silent, the first input finds out.
	if shown.document = front.Key; res.Effect != m.EffectConfirmed {
		shown.document = 0 // It has yet to arrive.
	}
	t.forget()
	t.View.trust(surface.SiteOf(p.URL))
	t.View.target, t.View.browserHasKeys, res.Windows = shown, false, nil
	return res, nil
}

// tellNews adds to a result what the browsers have done that no capture shows.
func (t *Tool) tellNews(ctx context.Context, res *m.Result) {
	if t.fileNote != "" {
		res.Notes, t.fileNote = append(res.Notes, t.fileNote), ""
	}
	if ctx.Err() == nil && !res.Replayed {
		t.Pages.AwaitHeld(ctx)
		notes, files := t.Pages.News(ctx)
		res.Notes, res.Downloads = append(res.Notes, notes...), files
	}
}
